import { connect } from '../../cluster/api/client.js';
import { approves } from '../../policy/guards/people.js';
import { toTimestamp } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import { safe } from '../../terminal/text.js';
import { readClusterState } from '../cluster-state.js';
import { findInstallation, type ClusterOptions } from '../installation.js';
import { findSubject } from '../subject.js';
import { judgeOverride } from './judge.js';
import { readReason, warnOfStandstill, writeRequests } from './write.js';

/** For one node at a time, so that a breaker is not passed by a pasted list. */
export async function runOverride(
  [word = '', ...others]: string[],
  options: ClusterOptions & { reason?: string },
): Promise<void> {
  if (others.length > 0) throw new UserError('--override takes one node at a time');
  const reason = readReason(options.reason ?? 'no reason given');
  const api = connect(options);
  const state = await readClusterState(await findInstallation(api, options), [word]);
  const { report, node } = await findSubject(api, state.reports, word);
  if (!report) throw new UserError(safe(`nothing to override on ${node.name}: it has no report`));
  const { nodeName } = report.spec;
  const judgement = judgeOverride(report);
  if ('refusal' in judgement) {
    throw new UserError(safe(`nothing to override on ${nodeName}: ${judgement.refusal}`));
  }

  const { value: repair, effects } = judgement;
  // Only a question that has been asked is answered. A later one may be about losing data.
  const asked = report.status?.awaitingApproval;
  const approval = approves(asked, repair) ? { approve: asked } : {};
  const override = { repair, at: toTimestamp(state.now), reason };
  await writeRequests(api, report, { ...approval, override });
  console.log([`${nodeName}: overridden`, ...effects].map(safe).join('\n  '));
  warnOfStandstill(state);
}
