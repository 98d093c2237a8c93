import { connect } from '../../cluster/api/client.js';
import type { Node } from '../../cluster/model.js';
import { protectionOf } from '../../policy/guards/people.js';
import { exclusionOf, forbiddenBy } from '../../policy/guards/scope.js';
import { whyCannotRun } from '../../policy/ladder.js';
import { isHolding, runningStep } from '../../policy/state.js';
import {
  ISOLATE_GPU,
  parseLadder,
  rankOf,
  stepsThat,
  touchesNode,
  type Step,
} from '../../policy/steps/registry.js';
import { reportOn } from '../../reports/recorder.js';
import type { Report } from '../../reports/schema.js';
import { distinct } from '../../support/collections.js';
import { UserError } from '../../support/errors.js';
import { withClusterFlags } from '../../terminal/cluster-flags.js';
import { quote, safe, warn } from '../../terminal/text.js';
import { readClusterState, type ClusterState } from '../cluster-state.js';
import { findInstallation, type ClusterOptions } from '../installation.js';
import { findSubject } from '../subject.js';
import { rehearseRequest } from './dry-run.js';
import { timeOfRequest } from './judge.js';
import { readReason, warnOfStandstill, writeRequests } from './write.js';

export interface RepairOptions extends ClusterOptions {
  steps: string;
  reason?: string;
  dryRun?: boolean;
}

export async function runRepair(word: string, options: RepairOptions): Promise<void> {
  if (options.reason === undefined && !options.dryRun)
    throw new UserError('--reason is missing; say why, for whoever reads the report');
  const reason = readReason(options.reason ?? 'A dry run');
  const api = connect(options);
  const installation = await findInstallation(api, options);
  const state = await readClusterState(installation, [word]);
  const steps = readSteps(options.steps, state);
  const { node, report } = await findSubject(api, state.reports, word);
  if (!node) throw new UserError(safe(`cannot repair ${word}: its Node is gone`));
  const refusal = whyNot(node, report, steps, state);
  if (refusal) throw new UserError(safe(`cannot repair ${node.name}: ${refusal}`));

  const target = report ?? reportOn(node, state.config);
  const repair = { at: timeOfRequest(target, state.now), steps, reason };
  if (options.dryRun) {
    const lines = await rehearseRequest(installation, state, { node, report: target }, repair);
    console.log(lines.map(safe).join('\n  '));
    if (!state.configKnown)
      warn("the receiver's configuration cannot be read, so this is by the defaults");
  } else {
    await writeRequests(api, target, { repair });
    const explain = withClusterFlags(`node-remediator explain ${quote(node.name)}`, options);
    console.log(safe(`${node.name}: ${steps.join(',')} requested`));
    console.log(
      safe(`  The guards apply as they do to an alert. \`${explain}\` shows how it goes.`),
    );
  }
  for (const { message } of distinct(steps.map((step) => whyCannotRun(step, node))))
    warn(`a step will be skipped. ${message}`);
  const protection = protectionOf(node);
  if (protection) warn(`the repair will wait. ${protection.message}`);
  if (state.config.dryRun) warn('the receiver is a dry run, so it only says what it would do');
  warnOfStandstill(state);
}

/** A word is never taken on trust: the receiver would skip a slip, and go on to the next step. */
function readSteps(text: string, { configKnown }: ClusterState): Step[] {
  const reading = parseLadder(text);
  if ('unknownStep' in reading && !configKnown) {
    const why = "which only the receiver's configuration could define, and that cannot be read";
    throw new UserError(safe(`--steps has "${reading.unknownStep}", ${why}`));
  }
  if ('ladder' in reading && reading.ladder.includes(ISOLATE_GPU))
    throw new UserError(`--steps has ${ISOLATE_GPU}, which needs an alert that names the card`);
  const known = stepsThat((step) => touchesNode(step) && step !== ISOLATE_GPU);
  const wrong =
    'unknownStep' in reading
      ? reading.unknownStep
      : reading.ladder.find((step) => !touchesNode(step));
  if (wrong === undefined && 'ladder' in reading) return reading.ladder;
  throw new UserError(safe(`--steps has "${wrong ?? ''}"; expected some of ${known.join(', ')}`));
}

/** What can be seen from here. The receiver asks every guard again. */
function whyNot(
  node: Node,
  report: Report | undefined,
  steps: Step[],
  { config, configKnown }: ClusterState,
): string | undefined {
  const exclusion = configKnown ? exclusionOf(node, config) : undefined;
  if (exclusion) return exclusion.message;
  const [first = 'record'] = steps;
  if (steps.every((step) => whyCannotRun(step, node))) return whyCannotRun(first, node)?.message;
  const setting = forbiddenBy(first, node, config);
  if (setting) return `${first} is forbidden by ${setting}`;
  const status = report?.status;
  // The request would wait, and then run on a node that has just been repaired.
  const held = isHolding(status) ? runningStep(status)?.step : undefined;
  if (status?.repair && !(held && rankOf(first) > rankOf(held))) {
    return `a repair is under way (${status.reason}); let it end, or cancel it first`;
  }
  return status?.detached && 'its instance is outside its group; `retry` resumes its replacement';
}
