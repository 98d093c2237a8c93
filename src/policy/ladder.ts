import type { Node } from '../cluster/model.js';
import { appliesTo, asksForRepair, demandOf, NOT_READY } from '../reports/alerts.js';
import {
  shortHash,
  type Alert,
  type Attempt,
  type Demand,
  type Repair,
  type Status,
} from '../reports/schema.js';
import { toTimestamp } from '../support/clock.js';
import { oneLine } from '../support/text.js';
import { isMarked, isOpen, type Facts } from './facts.js';
import { isUnreachable } from './liveness.js';
import { claimOwnerOf } from './ownership.js';
import { coveringStep, isRelapse, isServed, lastTried, problemOf } from './problems.js';
import type { ReasonMessage } from './reasons/index.js';
import { runningStep } from './state.js';
import {
  CANARY,
  drainsNode,
  endsNode,
  entryOf,
  goesBeyond,
  holdsNode,
  isKnownStep,
  ISOLATE_GPU,
  isRestart,
  rankOf,
  type Step,
} from './steps/registry.js';
import { hasCardsToIsolate, isDisproved, lacksCondition } from './verdict.js';

/** A step that wants to run: the first of a new repair, or the next of the one under way. */
export interface Plan {
  repairId: string;
  cause: Demand;
  rung: number;
  step: Step;
  dryRun: boolean;
  /** The step from which it goes on. */
  after?: Attempt;
  /** That step ran for another alert, after this one had begun. */
  isCovered?: boolean;
  /** The problem is back after a cure. */
  isRelapse?: boolean;
  /** The problem has outlasted `step`, and the ladder has nothing stronger. */
  exhausted?: boolean;
}

export function isDryRun(facts: Pick<Facts, 'config'>, cause: Demand): boolean {
  return facts.config.dryRun || cause.dryRun === true;
}

/** Open alerts that ask for a repair and have not had one. */
export function waitingAlerts(facts: Facts): Alert[] {
  return facts.spec.alerts.filter(
    (alert) =>
      asksForRepair(alert) &&
      isOpen(facts, alert) &&
      !isServed(facts, alert) &&
      !(isDryRun(facts, alert) && isMarked(facts, alert, 'rehearsed')),
  );
}

/** Real repairs before dry runs, then the strongest first step, then a request, then the oldest alert. */
export function waitingPlans(facts: Facts): Plan[] {
  const alerts = waitingAlerts(facts).sort((a, b) => a.startsAt.localeCompare(b.startsAt));
  // A request's step counts for an alert that waited. The other way round it would run twice.
  return [...requestedPlans(facts), ...alerts.map((alert) => planFor(facts, alert))].sort(
    (a, b) => Number(a.dryRun) - Number(b.dryRun) || rankOf(b.step) - rankOf(a.step),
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

/** The same plan from its first step that goes beyond the one that was tried, if it has one. */
export function above(plan: Plan, tried: Attempt): Plan | undefined {
  const { ladder } = plan.cause;
  const rung = ladder.findIndex(
    (step, index) => index >= plan.rung && goesBeyond(step, tried.step),
  );
  const step = ladder[rung];
  if (!step) return undefined;
  return rung === plan.rung ? plan : { ...plan, rung, step, after: tried };
}

/** What counts for other problems of a step that this one's repair has reached. */
export function reached(facts: Facts, step: Step): Attempt {
  const now = toTimestamp(facts.now);
  return { step, judgedFrom: now, endedAt: now };
}

export function startsWithRestart(cause: Demand): boolean {
  return isRestart(cause.ladder[0]);
}

export function planOf({ id, cause, rung }: Repair): Plan {
  return { repairId: id, cause, rung, step: cause.ladder[rung] ?? 'record', dryRun: false };
}

/**
 * Known before the repair begins, so that an approval or override can name it and no later one. A
 * cancel changes it, and so does the loss of the status, which withdraws them.
 */
export function nextRepairId({ status }: Facts, episode: string): string {
  const { repairCount = 0, firstSeenAt = '', seenRequests } = status;
  return `${repairCount + 1}-${shortHash(episode + firstSeenAt + (seenRequests?.cancel ?? ''))}`;
}

/** What stands in for a rule when a person asks for a repair. */
export function demandOfRequest({ at, steps, reason }: NonNullable<Status['request']>): Demand {
  const rule = { key: 'request', alertname: 'RepairRequest', problem: REQUESTED };
  return { ...rule, ladder: steps, summary: oneLine(reason, 300), requestedAt: at };
}

export const REQUESTED = 'RepairRequested';

function requestedPlans(facts: Facts): Plan[] {
  const { request } = facts.status;
  const step = request?.steps[0];
  if (!request || !step) return [];
  const cause = demandOfRequest(request);
  const repairId = nextRepairId(facts, cause.key + request.at);
  return [{ repairId, cause, rung: 0, step, dryRun: isDryRun(facts, cause) }];
}

function planFor(facts: Facts, alert: Alert): Plan {
  const { ladder } = alert;
  const covering = coveringStep(facts, alert);
  const after = lastTried(facts, alert) ?? covering;
  const plan: Plan = {
    repairId: nextRepairId(facts, alert.key + alert.startsAt),
    cause: demandOf(alert),
    rung: 0,
    step: ladder[0] ?? 'record',
    dryRun: isDryRun(facts, alert),
    after,
    isCovered: covering !== undefined && after?.endedAt === covering.endedAt,
    isRelapse: isRelapse(facts, alert),
  };
  if (!after) return plan;
  const index = ladder.indexOf(after.step);
  const rung = after.unjudged ? index : index + 1;
  const step = ladder[rung];
  const next = index < 0 ? above(plan, after) : step && { ...plan, rung, step };
  if (next) return next;
  // A step that only holds the node can always be taken again.
  if (holdsNode(after.step)) return plan;
  return { ...plan, rung: ladder.length - 1, step: after.step, exhausted: true };
}

/** A dry run tries no step, so it passes here over those that a real repair would find it cannot. */
export function firstRunnable(plan: Plan, node: Node): Plan {
  const { ladder } = plan.cause;
  const rung = ladder.findIndex((step, index) => index >= plan.rung && !whyCannotRun(step, node));
  const step = ladder[rung];
  return step && !plan.exhausted ? { ...plan, rung, step } : plan;
}

/** Why the step cannot run on this kind of node, if it cannot. The ladder then passes over it. */
export function whyCannotRun(step: Step, node: Node): ReasonMessage | undefined {
  const { needs } = entryOf(step);
  const unable = (message: string): ReasonMessage => ({ reason: 'StepUnavailable', message });
  if (!isKnownStep(step)) return unable(`This receiver has no step ${step}.`);
  if (step === CANARY && /windows/i.test(node.osImage))
    return unable('The canary runs only on Linux.');
  if (needs === 'kubelet')
    return isUnreachable(node)
      ? unable(`${step} needs a kubelet, and the node is unreachable.`)
      : undefined;
  if (needs && claimOwnerOf(node) === 'AutoMode')
    return unable(`An EKS Auto Mode node cannot get a ${step}.`);
  if (needs !== 'ssm' || !/bottlerocket|windows/i.test(node.osImage)) return undefined;
  return unable(`On ${node.osImage}, SSM cannot reach the host's systemd.`);
}

export function deathAmong(rivals: Plan[], node: Node): Plan | undefined {
  return isUnreachable(node) ? rivals.find((plan) => plan.cause.problem === NOT_READY) : undefined;
}

/** The other alerts' plans that may take over from the repair under way. */
export function claimants(facts: Facts, repair: Repair, node: Node): Plan[] {
  const { status } = facts;
  const rivals = rivalPlans(facts, node, repair.cause);
  const run = runningStep(status);
  const death = deathAmong(rivals, node);
  if (status.detached ?? (run && endsNode(run.step))) return [];
  if (death && repair.cause.problem !== NOT_READY && !run?.unreachable) {
    const restarts = rivals.filter((plan) => plan !== death && startsWithRestart(plan.cause));
    return startsWithRestart(repair.cause) ? [death] : [death, ...restarts];
  }
  // A repair that only waits must not keep another from the node. Only a step that has run is skipped.
  if (repair.slot) return [];
  if (!run) return rivals.flatMap((plan) => betweenSteps(facts, repair, plan) ?? []);
  // To withdraw one card does nothing for another.
  const isForOtherCard = ({ step, cause }: Plan): boolean =>
    step === ISOLATE_GPU && run.step === step && hasCardsToIsolate(facts, cause.problem);
  if (status.waiting?.for !== 'Pods')
    return rivals.flatMap((plan) =>
      isForOtherCard(plan) ? plan : (above(plan, reached(facts, run.step)) ?? []),
    );
  // A restart needs no drain. A person's request would not come back after it, as an alert does.
  return rivals.filter(
    ({ step }) => rankOf(step) > rankOf(run.step) || (isRestart(step) && !repair.cause.requestedAt),
  );
}

/** An alert repeats no reboot that has just failed, and puts nothing milder in a request's place. */
function betweenSteps(facts: Facts, repair: Repair, rival: Plan): Plan | undefined {
  const { tried } = problemOf(facts.status, repair.cause.problem);
  const hasHad =
    tried?.step === rival.step &&
    tried.sentAt &&
    drainsNode(tried.step) &&
    !rival.cause.requestedAt;
  const plan = hasHad ? above(rival, tried) : rival;
  const { step } = planOf(repair);
  const isKept =
    repair.cause.requestedAt !== undefined && !holdsNode(step) && !rival.cause.requestedAt;
  return plan && isKept && rankOf(plan.step) < rankOf(step) ? undefined : plan;
}
