import type { Budget, Pod } from '../../../cluster/model.js';
import { ANY_VERSION } from '../../../cluster/port.js';
import { startsWithRestart } from '../../../policy/ladder.js';
import { overBudget, readBudgets } from '../../../policy/preview/budgets.js';
import { mustLeave } from '../../../policy/preview/pods.js';
import type { DrainProgress, StepRun } from '../../../reports/step-run.js';
import { MINUTE } from '../../../support/duration.js';
import type { NodeContext } from '../types.js';
import { cameLate } from './returning.js';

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
