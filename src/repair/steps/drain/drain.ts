import type { Pod } from '../../../cluster/model.js';
import { budgetNames, neverOpens, overBudget } from '../../../policy/preview/budgets.js';
import { budgetsOf, podName, podNames } from '../../../policy/preview/pods.js';
import type { ReasonMessage } from '../../../policy/reasons/index.js';
import { holdsNode } from '../../../policy/steps/registry.js';
import type { DrainProgress, StepRun } from '../../../reports/step-run.js';
import { deadline, toMillis, toTimestamp, type Millis } from '../../../support/clock.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../../support/duration.js';
import { listSome, showTime } from '../../../support/text.js';
import { placeMarks } from '../../marks/sync.js';
import { ADVANCE, type Context, type NodeContext, type Outcome, type Stage } from '../types.js';
import { isParked, park, unpark } from '../waits.js';
import { evictAll, findGuarded } from './evictions.js';
import { leaveLoadBalancers, rejoinLoadBalancers } from './load-balancers.js';
import {
  cannotDrain,
  drainOf,
  findRemaining,
  hasJustComeBack,
  isEmpty,
  STUCK_AFTER,
  type Remaining,
} from './remaining.js';

const EVICTION_RETRY = 5 * SECOND;
const SLOW_POLL = 30 * SECOND;
/** The time that an operator gets to move a pod whose budget never opens, before the slot is freed. */
const OPERATORS_TURN = 2 * MINUTE;
/** Grace periods are waited for until this long after the drain began. */
const LONGEST_GRACE = 2 * HOUR;

/** Asked before each round of evictions, since any may be the last. An outcome stops the round. */
export type DrainObjection = (context: NodeContext) => Promise<Outcome | undefined>;

/** Whether the call to AWS may follow, which can be long after the drain ended. */
export async function isStillDrained(context: NodeContext): Promise<boolean> {
  if (cannotDrain(context) || drainOf(context.run).result === 'TimedOut') return true;
  return drainOf(context.run).result === 'Finished' && isEmpty(await findRemaining(context));
}

export function drainUnless(objection?: DrainObjection): Stage {
  return { run: (context) => runDrain(context, objection) };
}

async function runDrain(context: NodeContext, objection?: DrainObjection): Promise<Outcome> {
  const { pass, run, now } = context;
  if (cannotDrain(context)) return unpark(context) ?? end(run, 'Skipped');
  const isFirstLook = drainOf(run).startedAt === undefined;
  drainOf(run).startedAt ??= pass.timestamp();
  const remaining = await findRemaining(context);
  const { standing, latecomers, budgets } = remaining;
  const guarded = await findGuarded(context, standing);
  const stuck = standing.filter((pod) => !pod.pending && budgetsOf(pod, budgets).some(neverOpens));
  drainOf(run).stuckSince =
    stuck.length > 0 ? (drainOf(run).stuckSince ?? pass.timestamp()) : undefined;
  if (standing.length === guarded.size) drainOf(run).refusal = undefined;

  const isClear =
    !drainOf(run).refusal &&
    guarded.size + overBudget([...standing, ...latecomers], budgets).length === 0;
  if (!isClear) await rejoinLoadBalancers(context);
  const parked = sitOut(context, remaining, stuck);
  if (parked) return parked;

  const isLate = now >= endsAt(context) && !isFirstLook;
  const isDue = (pod: Pod): boolean => !guarded.has(pod) && !hasJustComeBack(context, pod);
  const due = isLate ? [] : nextPods(context, standing, stuck).filter(isDue);
  const objected = due.length > 0 ? await objection?.(context) : undefined;
  if (objected) {
    await rejoinLoadBalancers(context);
    return objected;
  }
  if (isClear && (!isLate || standing.length === 0)) await leaveLoadBalancers(context);
  if (isEmpty(remaining)) return end(run, 'Finished');
  if (isLate) return timeOut(context, remaining, guarded);

  if (due.length > 0) {
    // The deadline is stored first, for whichever replica goes on once our own pod is evicted.
    await pass.save();
    // Should someone have taken it off, Karpenter would delete the node with the last eviction.
    if (pass.status.owner) await placeMarks(pass, 'shield');
    await evictAll(context, due, budgets);
  }
  const obstacle = obstacleIn(run, remaining, guarded);
  return waitForPods(context, endsAt(context), remaining, obstacle);
}

function end(run: StepRun, result: DrainProgress['result']): Outcome {
  drainOf(run).result = result;
  drainOf(run).evicted = drainOf(run).refusal = drainOf(run).stuckSince = undefined;
  return ADVANCE;
}

function endsAt({ config, run }: Context): Millis {
  return deadline(drainOf(run).startedAt ?? run.startedAt, config.drain.timeout);
}

function proceedsOnTimeout({ config, run }: Context): boolean {
  return config.drain.onTimeout === 'proceed' && !holdsNode(run.step);
}

/** Pods that may never leave go first, so that none is evicted for nothing. Our own pod goes last. */
function nextPods(context: NodeContext, standing: Pod[], stuck: Pod[]): Pod[] {
  if (stuck.length > 0 && !proceedsOnTimeout(context)) return stuck;
  const { self } = context.services;
  const others = standing.filter(
    (pod) => pod.name !== self?.name || pod.namespace !== self.namespace,
  );
  return others.length > 0 ? others : standing;
}

/** Frees the slot while a budget that never opens holds the drain, and takes it back afterwards. */
function sitOut(context: NodeContext, remaining: Remaining, stuck: Pod[]): Outcome | undefined {
  const { run, now } = context;
  const { standing, stopping, budgets } = remaining;
  const ends = endsAt(context);
  const [first] = stuck;
  const drain = drainOf(run);
  if (!first || !drain.stuckSince) {
    const resuming = unpark(context);
    if (resuming || !drain.pausedAt || !drain.startedAt) return resuming;
    // The other pods have not had their time yet.
    drain.startedAt = toTimestamp(deadline(drain.startedAt, now - toMillis(drain.pausedAt)));
    drain.pausedAt = undefined;
    return undefined;
  }
  const proceeds = proceedsOnTimeout(context);
  if (now >= ends) return proceeds ? unpark(context) : undefined;
  const othersMove = proceeds && standing.length + stopping.length > stuck.length;
  const turnEnds = deadline(drain.stuckSince, OPERATORS_TURN);
  if (now < turnEnds) context.pass.wakeBy(turnEnds);
  if (!isParked(context) && (othersMove || now < turnEnds)) return undefined;
  drain.pausedAt ??= context.pass.timestamp();
  const message =
    `Budget ${budgetNames(first, budgets).join(' and ')} allows no eviction even with every pod healthy. ` +
    `Move ${podNames(stuck)}, or loosen the budget, before ${showTime(ends)}.`;
  return park(context, { reason: 'BudgetNeverOpens', message }, Math.min(ends, now + SLOW_POLL));
}

function obstacleIn(
  run: StepRun,
  { needed, budgets }: Remaining,
  guarded: Map<Pod, string>,
): ReasonMessage | undefined {
  const { refusal } = drainOf(run);
  const texts = [
    ...(refusal ? [refusal.message] : []),
    ...guarded.values(),
    ...needed.map(
      (pod) =>
        `Budget ${budgetNames(pod, budgets).join(' and ')} cannot spare ${podName(pod)}, which came back to the cordoned node`,
    ),
  ];
  if (texts.length === 0) return undefined;
  const isFailing = refusal !== undefined && refusal.reason !== 'EvictionBlocked';
  return { reason: isFailing ? 'EvictionFailed' : 'EvictionBlocked', message: listSome(texts) };
}

function waitForPods(
  { now }: Context,
  ends: Millis,
  { standing, stopping }: Remaining,
  obstacle?: ReasonMessage,
): Outcome {
  const why: ReasonMessage = obstacle ?? {
    reason: 'Draining',
    message: `Waiting for ${listSome([...standing, ...stopping].map(podName).sort())} to stop`,
  };
  const stuckAt = stopping.map((pod) => (pod.deleteBy ?? Infinity) + STUCK_AFTER);
  const poll = obstacle || standing.length > 0 ? EVICTION_RETRY : SLOW_POLL;
  const message = `${why.message}; the drain may take until ${showTime(ends)}.`;
  const until = Math.min(ends, now + poll, ...stuckAt);
  return { kind: 'wait', reason: why.reason, message, until, on: 'workloads' };
}

function timeOut(context: Context, remaining: Remaining, guarded: Map<Pod, string>): Outcome {
  const { config, run, now } = context;
  const { standing, stopping, needed } = remaining;
  const proceeds = proceedsOnTimeout(context);
  const isHopeless = !proceeds && standing.length + needed.length > 0;
  const gracesEnd = deadline(drainOf(run).startedAt ?? run.startedAt, LONGEST_GRACE);
  if (stopping.length > 0 && !isHopeless && now < gracesEnd)
    return waitForPods(context, gracesEnd, { ...remaining, standing: [] });
  if (proceeds) return end(run, 'TimedOut');

  const obstacle = obstacleIn(run, remaining, guarded);
  const isRefused = drainOf(run).refusal !== undefined || needed.length > 0;
  const left = [...standing, ...stopping].map((pod) => `${podName(pod)} is still there`);
  const why = obstacle?.message ?? listSome(left);
  const allowed = isHopeless ? config.drain.timeout : Math.max(config.drain.timeout, LONGEST_GRACE);
  return {
    kind: 'fail',
    reason: isRefused ? (obstacle?.reason ?? 'EvictionBlocked') : 'DrainTimeout',
    message: `The drain did not finish in ${formatDuration(allowed)}: ${why}.`,
  };
}
