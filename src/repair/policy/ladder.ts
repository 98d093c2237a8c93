import type { Node } from '../../cluster/model.js';
import { appliesTo, asksForRepair, demandOf } from '../../reports/alerts.js';
import { shortHash } from '../../reports/schema.js';
import type { Alert, Demand } from '../../reports/spec.js';
import type { Repair, StepRun } from '../../reports/status.js';
import { toMillis } from '../../support/clock.js';
import { isRestart, strength, type Step } from '../../support/steps.js';
import { isMarked, isOpen, onsetOf, type Facts } from './facts.js';
import { demandOfRequest } from './requested.js';
import { isDisproved, lacksCondition, settleFor } from './verdict.js';

/** A step that wants to run: the first of a new repair, or the next of the one under way. */
export interface Plan {
  repairId: string;
  cause: Demand;
  rung: number;
  step: Step;
  dryRun: boolean;
  /** The problem came back after `step`, and the ladder has nothing stronger. */
  exhausted?: boolean;
  /** The problem is back after a repair that was called Repaired. */
  isRelapse?: boolean;
  /** The first step has run since the alert began, for another alert. */
  coveredBy?: StepRun;
}

export function isDryRun(facts: Facts, cause: Demand): boolean {
  return facts.config.dryRun || cause.dryRun === true;
}

/** Open alerts that ask for a repair and have not had one. */
export function waitingAlerts(facts: Facts): Alert[] {
  return facts.spec.alerts.filter(
    (alert) =>
      asksForRepair(alert) &&
      isOpen(facts, alert) &&
      !isMarked(facts, alert, 'served') &&
      !(isDryRun(facts, alert) && isMarked(facts, alert, 'rehearsed')),
  );
}

/** Real repairs before dry runs, then the strongest first step, then a request, then the oldest alert. */
export function waitingPlans(facts: Facts): Plan[] {
  const alerts = waitingAlerts(facts).sort((a, b) => a.startsAt.localeCompare(b.startsAt));
  // A request's step counts for an alert that waited. The other way round it would run twice.
  return [...requestedPlans(facts), ...alerts.map((alert) => planFor(facts, alert))].sort(
    (a, b) => Number(a.dryRun) - Number(b.dryRun) || strength(b.step) - strength(a.step),
  );
}

/** The plans that could really go on from the repair under way. */
export function rivalPlans(facts: Facts, node: Node, cause: Demand): Plan[] {
  return waitingPlans(facts).filter(
    (plan) =>
      (plan.cause.key !== cause.key || plan.cause.requestedAt !== cause.requestedAt) &&
      !plan.dryRun &&
      !plan.exhausted &&
      appliesTo(plan.cause, node.labels) &&
      !isDisproved(plan.cause, node) &&
      !lacksCondition(plan.cause, node),
  );
}

/** The same plan from its first step that goes beyond the one given, if it has one. */
export function above(plan: Plan, step: Step): Plan | undefined {
  // One service's restart says nothing about another's.
  const goesBeyond = (each: Step): boolean =>
    isRestart(each) && isRestart(step) ? each !== step : strength(each) > strength(step);
  const rung = plan.cause.ladder.findIndex((each, index) => index >= plan.rung && goesBeyond(each));
  const next = plan.cause.ladder[rung];
  return next && { ...plan, rung, step: next };
}

export function startsWithRestart(cause: Demand): boolean {
  return isRestart(cause.ladder[0]);
}

export function nextPlan({ id, cause, rung }: Repair): Plan | undefined {
  const step = cause.ladder[rung];
  return step && { repairId: id, cause, rung, step, dryRun: false };
}

/**
 * Known before the repair begins, so that an approval or override can name it and no later one. A
 * cancel changes it, and so does the loss of the status, which withdraws them.
 */
export function nextRepairId({ status }: Facts, episode: string): string {
  const { repairCount = 0, firstSeenAt = '', seenRequests } = status;
  return `${repairCount + 1}-${shortHash(episode + firstSeenAt + (seenRequests?.cancel ?? ''))}`;
}

function requestedPlans(facts: Facts): Plan[] {
  const { request } = facts.status;
  const step = request?.steps[0];
  if (!request || !step) return [];
  const cause = demandOfRequest(request);
  const repairId = nextRepairId(facts, cause.key + request.at);
  return [{ repairId, cause, rung: 0, step, dryRun: isDryRun(facts, cause) }];
}

function planFor(facts: Facts, alert: Alert): Plan {
  const coveredBy = stepSinceAlertBegan(facts, alert);
  const undone = repairThatDidNotLast(facts, alert);
  const plan: Plan = {
    coveredBy,
    isRelapse: undone?.ending?.outcome === 'Repaired',
    repairId: nextRepairId(facts, alert.key + alert.startsAt),
    cause: demandOf(alert),
    rung: 0,
    step: alert.ladder[0] ?? 'record',
    dryRun: isDryRun(facts, alert),
  };
  const resumed = interruptedRepair(facts, alert)?.rung ?? 0;
  const resumedStep = alert.ladder[resumed];
  if (resumed > 0 && resumedStep) return { ...plan, rung: resumed, step: resumedStep };

  const tried = (undone?.steps.at(-1) ?? coveredBy)?.step;
  if (!tried) return plan;
  const rung = alert.ladder.indexOf(tried) + 1;
  const step = alert.ladder[rung];
  const next = rung > 0 ? step && { ...plan, rung, step } : above(plan, tried);
  if (next) return next;
  // A step that only holds the node can always be taken again.
  if (strength(tried) <= strength('drain')) return plan;
  return { ...plan, rung: alert.ladder.length - 1, step: tried, exhausted: true };
}

/** An episode whose repair was called off goes on where it was, so no step runs twice for it. */
export function interruptedRepair(facts: Facts, alert: Alert): Repair | undefined {
  const { status } = facts;
  const last = status.history?.findLast(
    (repair) => repair.cause.key === alert.key && repair.ending?.outcome !== 'DryRun',
  );
  if (!last?.endedAt || last.startedAt < onsetOf(facts, alert)) return undefined;
  const wasCalledOff =
    last.ending?.outcome === 'Cancelled' || last.ending?.outcome === 'Superseded';
  return wasCalledOff && last.endedAt > (status.retriedAt ?? '') ? last : undefined;
}

function stepSinceAlertBegan(facts: Facts, alert: Alert): StepRun | undefined {
  const { history, retriedAt = '' } = facts.status;
  return history
    ?.filter((repair) => repair.ending?.outcome === 'Repaired' && repair.cause.key !== alert.key)
    .flatMap((repair) => repair.steps.slice(-1))
    .findLast((run) => {
      const { step, sentAt = '' } = run;
      const beganBefore = sentAt > alert.startsAt || wasHiddenBy(run, alert, facts);
      return step === alert.ladder[0] && beganBefore && sentAt > retriedAt;
    });
}

/** A reboot makes the detector's series stale, so a problem that survives it has a new episode. */
function wasHiddenBy({ sentAt = '', endedAt = '' }: StepRun, alert: Alert, facts: Facts): boolean {
  const { earlierStarts = [], lastEndedAt = '', startsAt } = alert;
  const wasFiring = lastEndedAt > sentAt && earlierStarts.some((start) => start < sentAt);
  return wasFiring && toMillis(startsAt) < toMillis(endedAt) + settleFor(facts, alert.problem);
}

/**
 * The last repair of this problem, if the problem is back within the escalation window. One that
 * failed and handed over counts too, since the failure that followed may be another problem's.
 */
export function repairThatDidNotLast(facts: Facts, alert: Alert): Repair | undefined {
  const { status, config } = facts;
  const last = status.history?.findLast(
    ({ cause, ending, steps }) =>
      cause.problem === alert.problem &&
      (ending?.outcome === 'Repaired' ||
        (ending?.outcome === 'Superseded' && steps.at(-1)?.outcome === 'Failed')),
  );
  const run = last?.steps.at(-1);
  if (!last?.endedAt || !run || last.endedAt <= (status.retriedAt ?? '')) return undefined;
  const onset = onsetOf(facts, alert);
  const beganAfterCure = onset > (run.sentAt ?? run.startedAt);
  // A maintenance window can hold an alert back for days, so its own start counts if that is earlier.
  const curedAt = endOfTakeover(status.history ?? [], last) ?? last.endedAt;
  const gap = Math.min(toMillis(onset), toMillis(alert.startsAt)) - toMillis(curedAt);
  const window = config.limits.escalationWindow;
  return beganAfterCure && window > 0 && gap < window ? last : undefined;
}

/** When the repair that took this one over succeeded, which can be hours after the handover. */
function endOfTakeover(history: Repair[], repair: Repair): string | undefined {
  if (repair.ending?.outcome !== 'Superseded') return repair.endedAt;
  const next = history[history.indexOf(repair) + 1];
  // A full history may have dropped the one that took over.
  if (!next || next.startedAt > (repair.endedAt ?? '')) return undefined;
  const { outcome } = next.ending ?? {};
  return outcome === 'Repaired' || outcome === 'Superseded'
    ? endOfTakeover(history, next)
    : undefined;
}
