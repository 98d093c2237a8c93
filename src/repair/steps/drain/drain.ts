import type { Budget, Pod } from '../../../cluster/model.js';
import { budgetNames, neverOpens, overBudget } from '../../../policy/preview/budgets.js';
import { budgetsOf, isYetToBeMadeAgain, podName } from '../../../policy/preview/pods.js';
import { isDeploymentPod } from '../../../policy/preview/surge.js';
import type { ReasonMessage } from '../../../policy/reasons/index.js';
import { endsNode, holdsNode } from '../../../policy/steps/registry.js';
import type { DrainProgress, Exclusion, StepRun } from '../../../reports/schema.js';
import { deadline, toMillis, toTimestamp, type Millis } from '../../../support/clock.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../../support/duration.js';
import { listSome, showTime } from '../../../support/text.js';
import { noteStaying } from '../../observe/moved.js';
import { searchRoom } from '../room/search.js';
import { hasRoomLeft } from '../room/stage.js';
import {
  ADVANCE,
  type Context,
  type NodeContext,
  type Outcome,
  type Stage,
  type Wait,
} from '../types.js';
import { isParked, park, unpark } from '../waits.js';
import { evictAll, findGuarded, mayEvictAny } from './evictions.js';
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
import { awaitingTwins, startTwins } from './surge.js';

const EVICTION_RETRY = 5 * SECOND;
const SLOW_POLL = 30 * SECOND;
/** With only blocked pods left for this long, other repairs get the slot. */
const BLOCKED_PATIENCE = 2 * MINUTE;
/** A leader looks at a drain far more often than this. */
const LONGEST_GAP = 3 * MINUTE;
/** Grace periods are waited for until this long after the drain began. */
const LONGEST_GRACE = 2 * HOUR;

/** Asked before each round of evictions, since any may be the last. An outcome stops the round. */
export type DrainObjection = (context: NodeContext) => Promise<Outcome | undefined>;

/** Whether the call to AWS may follow, which can be long after the drain ended. */
export async function isStillDrained(context: NodeContext): Promise<boolean> {
  const { result } = drainOf(context.run);
  if (cannotDrain(context) || (result === 'TimedOut' && proceedsOnTimeout(context))) return true;
  return result === 'Finished' && isEmpty(await findRemaining(context));
}

export function drainUnless(objection?: DrainObjection): Stage {
  return { run: (context) => runDrain(context, objection) };
}

async function runDrain(context: NodeContext, objection?: DrainObjection): Promise<Outcome> {
  const { pass, run, now } = context;
  if (cannotDrain(context)) return unpark(context) ?? end(run, 'Skipped');
  const drain = keepTime(context);
  const remaining = await findRemaining(context);
  const { standing, stopping, latecomers, budgets } = remaining;
  const guarded = new Map([
    ...(await findGuarded(context, standing)),
    ...(await awaitingTwins(context, standing)),
  ]);
  if (standing.length === guarded.size) drain.refusal = undefined;
  const isClear =
    !drain.refusal && guarded.size + overBudget([...standing, ...latecomers], budgets).length === 0;
  if (!isClear) await rejoinLoadBalancers(context);
  const isLate = now >= endsAt(context);
  const due = ownPodLast(context, standing).filter(
    (pod) => !guarded.has(pod) && !hasJustComeBack(context, pod),
  );

  let hasMoved = false;
  if (isParked(context)) {
    const goesOn = isEmpty(remaining) || (isLate && proceedsOnTimeout(context));
    if (goesOn || (await mayEvictAny(pass, due))) return { kind: 'resume' };
  } else {
    const objected =
      due.length > 0 ? await beforeRound(context, due, budgets, objection) : undefined;
    if (objected) return rejoinLoadBalancers(context).then(() => objected);
    let evictable = await startTwins(context, due, remaining);
    if (isClear && evictable.length === due.length)
      evictable = await withoutStranded(context, due, await leaveLoadBalancers(context));
    hasMoved = evictable.length < due.length;
    if (isEmpty(remaining)) return end(run, 'Finished');
    if (evictable.length > 0 && (await evictAll(context, evictable, remaining))) hasMoved = true;
  }
  if (isLate && !hasMoved) return timeOut(context, remaining, guarded);

  const obstacle = obstacleIn(context, remaining, guarded);
  const wait = waitForPods(context, endsAt(context), remaining, obstacle);
  const isBlocked = obstacle !== undefined && !hasMoved && stopping.length === 0;
  drain.blockedSince = isBlocked ? (drain.blockedSince ?? pass.timestamp()) : undefined;
  if (!drain.blockedSince || now < deadline(drain.blockedSince, BLOCKED_PATIENCE)) return wait;
  const parked = park(context, wait, Math.min(endsAt(context), now + SLOW_POLL));
  if (drain.told) return { ...parked, aside: { for: 'Pods' } };
  drain.told = true;
  return parked;
}

/** Time in which no leader worked on the drain is not the drain's. */
export function keepTime({ pass, run, now }: Context): DrainProgress {
  const drain = drainOf(run);
  const gap = drain.startedAt && drain.lookedAt ? now - toMillis(drain.lookedAt) : undefined;
  drain.startedAt ??= pass.timestamp();
  if (gap && gap > LONGEST_GAP) drain.startedAt = toTimestamp(deadline(drain.startedAt, gap));
  if (gap === undefined || gap >= MINUTE) drain.lookedAt = pass.timestamp();
  return drain;
}

async function beforeRound(
  context: NodeContext,
  due: Pod[],
  budgets: Budget[],
  objection?: DrainObjection,
): Promise<Outcome | undefined> {
  const objected = await objection?.(context);
  const free = due.filter((pod) => overBudget([pod], budgets).length === 0);
  if (objected ?? (await hasRoomLeft(context, free))) return objected;
  return { kind: 'advance', to: 'AwaitingRoom' };
}

/** Pods with nowhere to go are down until the node is back, so they serve through the load balancers' time. */
async function withoutStranded(context: Context, pods: Pod[], { at }: Exclusion): Promise<Pod[]> {
  const { pass, config, run } = context;
  const isOver = pass.now >= deadline(at, config.drain.loadBalancerWait);
  if (isOver || !run.progress.room?.without || holdsNode(run.step)) return pods;
  const { stranded } = await searchRoom(pass, pods.filter(isYetToBeMadeAgain));
  return pods.filter((pod) => !stranded.includes(pod));
}

function ownPodLast({ services: { self } }: Context, pods: Pod[]): Pod[] {
  const others = pods.filter((pod) => pod.name !== self?.name || pod.namespace !== self.namespace);
  return others.length > 0 ? others : pods;
}

function end(run: StepRun, result: DrainProgress['result']): Outcome {
  drainOf(run).result = result;
  drainOf(run).evicted = drainOf(run).refusal = drainOf(run).blockedSince = undefined;
  return ADVANCE;
}

function endsAt({ config, run }: Context): Millis {
  return deadline(drainOf(run).startedAt ?? run.startedAt, config.drain.timeout);
}

function proceedsOnTimeout({ config, run }: Context): boolean {
  return config.drain.onTimeout === 'proceed' && !holdsNode(run.step);
}

function obstacleIn(
  { run, config }: Context,
  { standing, needed, budgets }: Remaining,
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
  const isStuck = (pod: Pod): boolean =>
    isDeploymentPod(pod) && pod.claims.length === 0 && budgetsOf(pod, budgets).some(neverOpens);
  const hint = !config.drain.surge && standing.some(isStuck) ? ' (drain.surge would move it)' : '';
  return {
    reason: isFailing ? 'EvictionFailed' : 'EvictionBlocked',
    message: listSome(texts) + hint,
  };
}

function waitForPods(
  { now }: Context,
  ends: Millis,
  { standing, stopping }: Remaining,
  obstacle?: ReasonMessage,
): Wait {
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
  if (proceeds) {
    if (!endsNode(run.step)) noteStaying(context.pass, standing);
    return end(run, 'TimedOut');
  }

  const obstacle = obstacleIn(context, remaining, guarded);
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
