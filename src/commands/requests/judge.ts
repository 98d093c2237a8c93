import { factsOf, openAlerts } from '../../policy/facts.js';
import { isBeingCancelled } from '../../policy/problems.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { sentStep, standingOf } from '../../policy/state.js';
import { asksForRepair } from '../../reports/alerts.js';
import { isPending, untakenRepair } from '../../reports/requests.js';
import type { Report } from '../../reports/schema.js';
import { toMillis, toTimestamp, type Millis } from '../../support/clock.js';
import { describeSent, servedAlerts, type Moment } from '../standing.js';

export type RequestName = 'approve' | 'retry' | 'cancel';

/** What to write into `spec.requests` and what will come of it, or why there is no point. */
export type Judgement = { value: string; effects: string[] } | { refusal: string };

export const JUDGES: Record<RequestName, (report: Report, moment: Moment) => Judgement> = {
  approve,
  retry,
  cancel,
};

function describePhase({ status }: Report): string {
  return status ? `it is ${status.phase} (${status.reason})` : 'no leader has seen its report yet';
}

/** Requests that no leader has seen are put in order by their times, and laptops' clocks differ. */
export function timeOfRequest(report: Report, now: Millis): string {
  const pending = (['cancel', 'retry'] as const)
    .filter((request) => isPending(report, request))
    .map((request) => report.spec.requests?.[request]);
  const after = [...pending, untakenRepair(report)?.at].map((at = '') => toMillis(at) + 1 || 0);
  return toTimestamp(Math.max(now, ...after));
}

function approve(report: Report): Judgement {
  const id = report.status?.awaitingApproval;
  if (!id) return { refusal: `no repair waits for approval: ${describePhase(report)}` };
  if (isBeingCancelled(report)) return { refusal: 'its repair is being cancelled' };
  const effect = `Repair ${id} may go ahead, with its later steps. Every limit still applies.`;
  return { value: id, effects: [effect] };
}

function retry(report: Report, moment: Moment): Judgement {
  const { status, spec } = report;
  if (status?.repair) return { refusal: `a repair is under way: ${describePhase(report)}` };
  const effects: string[] = [];
  if (status?.failure) {
    effects.push(`The failure (${status.failure.reason}) no longer holds the node or its pool.`);
  }
  if (standingOf(status) === 'left' && !status?.nodeGoneAt) {
    effects.push(
      `The replacement resumes, and ends the detached ${spec.instanceID ?? 'instance'}.`,
    );
  }
  for (const { id } of status?.silences?.filter(({ lost }) => lost) ?? []) {
    effects.push(`The lost silence ${id} no longer holds the node.`);
  }
  const alerts = status?.detached ? [] : servedAlerts(report, moment);
  for (const { problem, ladder } of alerts) {
    effects.push(`${problem} is still open, and gets ${ladder.join(',')} from its first step.`);
  }
  if (effects.length > 0) return { value: timeOfRequest(report, moment.now), effects };
  return {
    refusal: `nothing has failed, and no open alert has been given up: ${describePhase(report)}`,
  };
}

function cancel(report: Report, moment: Moment): Judgement {
  const { status } = report;
  const isUnseen =
    !status && openAlerts(factsOf(report, moment.config, moment.now)).some(asksForRepair);
  const isDue = isUnseen || status?.phase === 'Waiting' || isPending(report, 'retry');
  if (
    !isDue &&
    !(status?.repair ?? status?.waiting?.repair ?? status?.request ?? untakenRepair(report))
  ) {
    return { refusal: `no repair is waiting or under way: ${describePhase(report)}` };
  }
  return { value: timeOfRequest(report, moment.now), effects: effectsOfCancel(report) };
}

export function effectsOfCancel(report: Report): string[] {
  const { status, spec } = report;
  const afterwards = 'The alerts that are open now start no other repair; a new episode does.';
  const sent = sentStep(report.status);
  if (sent) return [`${describeSent(sent)} It runs its course, and no further step follows.`];
  if (!status?.repair)
    return ['Earlier requests, approvals and overrides are withdrawn.', afterwards];
  const stops = 'The repair stops, unless its call to AWS goes out first';
  const detached = status.detached;
  if (!detached) return [`${stops}, and a cordon of ours is lifted.`, afterwards];
  return [
    `${stops}. A detach is not undone: ${spec.instanceID ?? 'the instance'} stays cordoned ` +
      `outside ${detached.group} until you retry or terminate it.`,
  ];
}

/** The ID of the repair that an override would let through. */
export function judgeOverride(report: Report): Judgement {
  const { status } = report;
  const id = status?.waiting?.repair ?? status?.repair?.id;
  const cannotPass = {
    refusal: `an override does not pass what holds it: ${describePhase(report)}`,
  };
  if (!status || !id) {
    if (status?.phase === 'Waiting') return cannotPass;
    return { refusal: `no repair is waiting: ${describePhase(report)}` };
  }
  if (isBeingCancelled(report)) return { refusal: 'its repair is being cancelled' };
  const { overridable, asksApproval } = traitsOf(status.reason);
  // A report that shows its failure is holding another alert back. A drain may wait for any pod.
  const isDraining = status.repair?.steps.at(-1)?.stage === 'Draining';
  if (!overridable && !asksApproval && status.phase !== 'Failed' && !isDraining) return cannotPass;
  const effects = [
    `Repair ${id} passes the limits, halts, breakers and pod protections.`,
    'The scope, `forbid`, a pause, a silence and disruption budgets still hold.',
  ];
  return { value: id, effects };
}
