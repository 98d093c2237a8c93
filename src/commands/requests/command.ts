import { connect } from '../../cluster/api/index.js';
import { REPORTS } from '../../reports/listing.js';
import { storedReport, type Report } from '../../reports/schema.js';
import { toTimestamp } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import { safe, warn } from '../../terminal/text.js';
import { readClusterState } from '../cluster-state.js';
import { findInstallation, type ClusterOptions } from '../installation.js';
import type { Moment } from '../standing.js';
import { findSubject, type Subject } from '../subject.js';
import { effectsOfCancel, JUDGES, type RequestName } from './judge.js';
import { runOverride } from './override.js';
import { OLD_CRD, readReason, warnOfStandstill } from './write.js';

interface Order {
  report: Report;
  value: string;
  effects: string[];
}

export interface RequestOptions extends ClusterOptions {
  override?: boolean;
  reason?: string;
}

const DONE = { approve: 'approved', retry: 'retry requested', cancel: 'cancel requested' };

/** Judges every node before it writes to any, so that a mistyped name changes nothing. */
export async function runRequest(
  name: RequestName,
  nodes: string[],
  options: RequestOptions,
): Promise<void> {
  if (options.override) return runOverride(nodes, options);
  const reason = options.reason === undefined ? '' : readReason(options.reason);
  const api = connect(options);
  const state = await readClusterState(await findInstallation(api, options), nodes);
  const { reports } = state;
  const orders = new Map<string, Order>();
  for (const node of nodes) {
    const order = toOrder(name, await findSubject(api, reports, node), state);
    orders.set(order.report.metadata.name, order);
  }

  for (const [reportName, { report, value, effects }] of orders) {
    const note = { value, at: toTimestamp(state.now), reason };
    const patch = { spec: { requests: { [name]: value, notes: { [name]: note } } } };
    const stored = await api.mergePatch({ ...REPORTS, name: reportName }, patch, storedReport);
    console.log(safe(`${report.spec.nodeName}: ${DONE[name]}`));
    // The call may have gone out since the report was read.
    for (const effect of name === 'cancel' ? effectsOfCancel(stored) : effects) {
      console.log(`  ${safe(effect)}`);
    }
    if (reason && !stored.spec.requests?.notes) warn(`the cluster dropped --reason, ${OLD_CRD}`);
  }
  warnOfStandstill(name === 'cancel' ? { ...state, pause: { message: '' } } : state);
}

function toOrder(name: RequestName, subject: Subject, moment: Moment): Order {
  const refuse = (nodeName: string, why: string): UserError => {
    const meant = subject.namesakes.find((each) => 'value' in JUDGES[name](each, moment));
    const hint = meant
      ? `. Another machine of that name has the report ${meant.metadata.name}`
      : '';
    return new UserError(safe(`nothing to ${name} on ${nodeName}: ${why}${hint}`));
  };
  const { report, node } = subject;
  if (!report) throw refuse(node.name, 'it has no report');
  const judgement = JUDGES[name](report, moment);
  if ('refusal' in judgement) throw refuse(report.spec.nodeName, judgement.refusal);
  return { report, ...judgement };
}
