// The caps on cordons and on replacements in a row.
import type { Node } from '../../cluster/model.js';
import { signalOf } from '../../reports/alerts.js';
import type { Repair } from '../../reports/schema.js';
import { toMillis, toTimestamp } from '../../support/clock.js';
import { DAY } from '../../support/duration.js';
import { plural, showTime } from '../../support/text.js';
import { alertOf, type Facts } from '../facts.js';
import { heirsOf, usageFor } from '../fleet/activity.js';
import type { Survey } from '../fleet/survey.js';
import { whyCannotRun, type Plan } from '../ladder.js';
import { hasOurCordon } from '../marks.js';
import { isPlacedFor, problemOf } from '../problems.js';
import { cordonsNode, disruptsNode, endsNode, touchesNode } from '../steps/registry.js';
import { waitFor, type Guard } from './types.js';

/** The key of the cap's one notice. Dry runs have their own, which must not stand in for it. */
function capKey(dryRun: boolean): string {
  return signalOf({ problem: 'DailyCapReached', dryRun });
}

function isReached(fleet: Survey, dryRun: boolean): boolean {
  return usageFor(fleet, dryRun).recentCordons.size >= fleet.dailyLimit;
}

export function reachedCaps(fleet: Survey): string[] {
  return [false, true].filter((dryRun) => isReached(fleet, dryRun)).map(capKey);
}

export const underDailyCap: Guard = ({ plan: { step, dryRun }, name, fleet }) => {
  const { recentCordons } = usageFor(fleet, dryRun);
  if (!disruptsNode(step) || recentCordons.has(name) || !isReached(fleet, dryRun)) return undefined;
  const freedFirst = [...recentCordons.values()].sort((a, b) => b - a)[fleet.dailyLimit - 1];
  const until = freedFirst === undefined ? undefined : freedFirst + DAY;
  const message =
    `${plural(recentCordons.size, 'node')} ${dryRun ? 'would have been' : 'were'} cordoned in the ` +
    `last 24 hours, and the limit is ${fleet.dailyLimit} (limits.maxPerDay).` +
    (until ? ` There is room again at ${showTime(until)}.` : '');
  const headline = dryRun
    ? 'Dry run: the daily cap would be reached'
    : 'Daily cap reached: no more nodes are cordoned';
  const detail = `${message} Look for a pod that takes its fault from node to node. Restarts go on.`;
  const summary = { key: capKey(dryRun), headline, detail };
  return { ...waitFor('DailyCapReached', message, until), summary };
};

/** When the node was cordoned in the last 24 hours. */
function cordonsToday({ status, now }: Facts): string[] {
  return status.cordons?.filter((at) => now - toMillis(at) < DAY) ?? [];
}

export function hasCordoned(repair: Repair | undefined): boolean {
  return repair?.steps.some((run) => run.progress.cordon) ?? false;
}

/**
 * The steps of one ladder share a cordon. So does a quarantine, and a repair that takes over from another, or that may
 * pass a standing failure. Any other counts the cordon that it finds, or it could run without end.
 */
function sharesCordon({ status }: Facts, { cause }: Plan, node: Node): boolean {
  const { repair, failure } = status;
  if (hasCordoned(repair) || problemOf(status, failure?.problem ?? '').cordon === 'Due')
    return true;
  const isQuarantined = cause.quarantine === true && isPlacedFor(status, cause.problem);
  const isInherited = isQuarantined || (repair?.inheritsCordon ?? failure) !== undefined;
  return isInherited && hasOurCordon(node) && node.unschedulable;
}

/** Counted as it begins rather than at its cordon, or two repairs could both take the last place. */
export function countStep(facts: Facts, plan: Plan, node: Node): void {
  const [{ status }, { step, dryRun }] = [facts, plan];
  const at = toTimestamp(facts.now);
  if (dryRun && touchesNode(step)) status.lastDryRunAt = at;
  if (!disruptsNode(step) || whyCannotRun(step, node)) return;
  status[dryRun ? 'lastDryCordonAt' : 'lastCordonAt'] = at;
  if (!dryRun && cordonsNode(step) && !sharesCordon(facts, plan, node))
    status.cordons = [...cordonsToday(facts), at];
}

export const underNodeCap: Guard = (question) => {
  const { plan, node, config } = question;
  const isFree = !cordonsNode(plan.step) || sharesCordon(question, plan, node);
  if (isFree || cordonsToday(question).length < config.limits.maxPerNodePerDay) return undefined;
  const message =
    `${plan.cause.problem} asks for ${plan.step}, but the node has had ` +
    `${plural(cordonsToday(question).length, 'cordon')} in 24 hours, and the limit is ` +
    `${config.limits.maxPerNodePerDay} (limits.maxPerNodePerDay).`;
  return { verdict: 'fail', reason: 'NodeCapReached', message };
};

export const notInherited: Guard = (question) => {
  const { plan, spec, status, fleet, config, now } = question;
  const { limits } = config;
  if (!endsNode(plan.step) || status.lastRetryAt) return undefined;
  const raisedAt = toMillis(alertOf(question, plan.cause.key)?.firstSeen ?? toTimestamp(now));
  const fault = { instanceId: spec.instanceID, problem: plan.cause.problem, raisedAt };
  if (heirsOf(fault, fleet, config).length < limits.maxInheritedFaults) return undefined;
  const message =
    `${plural(limits.maxInheritedFaults, 'successor')} in a row raised ${plan.cause.problem} ` +
    `again (limits.maxInheritedFaults), so another would too. Look at the image, launch template and workload.`;
  return { verdict: 'fail', reason: 'InheritedFault', message };
};
