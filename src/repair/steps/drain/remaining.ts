import type { Budget, Pod } from '../../../cluster/model.js';
import { ANY_VERSION } from '../../../cluster/port.js';
import { label, workloadOf } from '../../../cluster/workload.js';
import { startsWithRestart } from '../../../policy/ladder.js';
import { isUnreachable } from '../../../policy/liveness.js';
import { overBudget, readBudgets } from '../../../policy/preview/budgets.js';
import {
  mustLeave,
  podPolicyOf,
  protection,
  toleratesCordon,
} from '../../../policy/preview/pods.js';
import { holdsNode } from '../../../policy/steps/registry.js';
import { shortHash, type DrainProgress, type StepRun } from '../../../reports/schema.js';
import { toMillis, type Millis } from '../../../support/clock.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import type { NodeContext } from '../types.js';

/** A kubelet that has not stopped a pod this long after its grace period never will. */
export const STUCK_AFTER = MINUTE;

/** What still stands between a drain and its end. */
export interface Remaining {
  /** Not evicted yet. */
  standing: Pod[];
  /** Evicted or deleted, and within their grace period. */
  stopping: Pod[];
  /** Ready pods that came after the cordon. They are not chased, and will stop with the machine. */
  latecomers: Pod[];
  /** The latecomers that their budgets cannot spare. */
  needed: Pod[];
  budgets: Budget[];
}

/** Enough of a UID to tell one node's pods apart. */
export function shortUid(pod: Pod): string {
  return pod.uid.slice(-8);
}

export function isEmpty({ standing, stopping, needed }: Remaining): boolean {
  return standing.length + stopping.length + needed.length === 0;
}

export async function findRemaining(context: NodeContext): Promise<Remaining> {
  const { services, run } = context;
  const pods = await remainingPods(context);
  const wasEvicted = (pod: Pod): boolean => drainOf(run).evicted?.includes(shortUid(pod)) === true;
  const late = pods.filter((pod) => !wasEvicted(pod) && cameLate(context, pod));
  const awaited = pods.filter((pod) => !late.includes(pod));
  // The list may be older than our own evictions.
  const isStopping = (pod: Pod): boolean => pod.deleteBy !== undefined || wasEvicted(pod);
  const standing = awaited.filter((pod) => !isStopping(pod));
  const latecomers = late.filter((pod) => pod.ready && !isStopping(pod));
  const budgets = await readBudgets([...standing, ...latecomers], services.cluster);
  const needed = overBudget(latecomers, budgets);
  return { standing, stopping: awaited.filter(isStopping), latecomers, needed, budgets };
}

async function remainingPods(context: NodeContext): Promise<Pod[]> {
  const { services, node, repair, now } = context;
  const kubeletIsHung = node.ready !== 'True' && startsWithRestart(repair.cause);
  const isGivenUp = ({ deleteBy }: Pod): boolean =>
    deleteBy !== undefined && (kubeletIsHung || now >= deleteBy + STUCK_AFTER);
  const list = async (notOlderThan: string): Promise<Pod[]> =>
    (await services.cluster.listPods(node.name, notOlderThan)).filter(
      (pod) => mustLeave(pod) && !isGivenUp(pod),
    );
  const pods = await list(ANY_VERSION);
  // An old answer can only delay us, unless it is "none": that must be as new as the cordoned Node.
  return pods.every((pod) => cameLate(context, pod)) ? list(node.resourceVersion) : pods;
}

export function drainOf(run: StepRun): DrainProgress {
  return (run.progress.drain ??= {});
}

// Pods that reach the node after its drain began: which are evicted again, and at what pace.

/**
 * After an outage of the API server, a scheduler can take a minute to learn of a cordon. The chase
 * is counted in rounds, because the outage itself would use up a span of time.
 */
const CHASES = 8;
const CHASE_AFTER = 15 * SECOND;
/** A pod that comes back this close to the drain's timeout is left, as it could not stop in time. */
const LAST_CALL = MINUTE;

/** A pod that ignores the cordon comes straight back, so chasing it would never end. */
export function cameLate(context: NodeContext, pod: Pod): boolean {
  const { pass, node, repair, run, config, now } = context;
  if (!isNew(context, pod)) return false;
  if (protection(pod, podPolicyOf(pass, node, repair.id), now)) return false;
  if (toleratesCordon(pod)) return true;
  // A scheduler that is late will place the next pod elsewhere. One that heeds no cordon will not.
  const lastRound = drainOf(run).chasedAt?.[CHASES - 1];
  if (lastRound && isNewerThan(pod, toMillis(lastRound))) return true;
  const lastCall = drainStart(context) + config.drain.timeout - LAST_CALL;
  return (pod.skipsScheduler || isNewerThan(pod, lastCall)) && wasEvictedFrom(context, pod);
}

/** Evicted at once, it would be made and bound again as fast as the controllers can. */
export function hasJustComeBack(context: NodeContext, pod: Pod): boolean {
  if (!isNew(context, pod) || context.now >= pod.createdAt + CHASE_AFTER) return false;
  // An operator can give each new pod a new owner, so a chase under way paces them all.
  return drainOf(context.run).chasedAt !== undefined || wasEvictedFrom(context, pod);
}

/** Only an accepted eviction may be noted: refusals must not use up the chase. */
export function noteEviction(context: NodeContext, pod: Pod): void {
  if (isNew(context, pod)) countRound(context);
  if (!wasEvictedFrom(context, pod))
    (drainOf(context.run).evictedWorkloads ??= []).push(workloadKey(pod));
}

/** Evictions close together are one round, however many workloads keep coming. */
function countRound({ pass, run, now }: NodeContext): void {
  const chases = drainOf(run).chasedAt ?? [];
  const last = chases.at(-1);
  if (chases.length >= CHASES || (last && now < toMillis(last) + CHASE_AFTER)) return;
  drainOf(run).chasedAt = [...chases, pass.timestamp()];
}

function isNew(context: NodeContext, pod: Pod): boolean {
  return isNewerThan(pod, drainStart(context));
}

function wasEvictedFrom({ run }: NodeContext, pod: Pod): boolean {
  return drainOf(run).evictedWorkloads?.includes(workloadKey(pod)) === true;
}

function workloadKey(pod: Pod): string {
  return shortHash(label(workloadOf(pod)));
}

/** The API server rounds the time of creation down to a second. */
function isNewerThan(pod: Pod, time: Millis): boolean {
  return pod.createdAt > time - SECOND;
}

function drainStart({ run }: NodeContext): Millis {
  return toMillis(drainOf(run).startedAt ?? run.startedAt);
}

export function cannotDrain({ node, run }: NodeContext): boolean {
  return isUnreachable(node) && run.unreachable === true && !holdsNode(run.step);
}
