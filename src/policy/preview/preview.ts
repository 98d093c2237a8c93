import type { Node, Pod } from '../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../cluster/port.js';
import { SECOND } from '../../support/duration.js';
import { isSetByOthers } from '../marks.js';
import { DO_NOT_DISRUPT } from '../ownership.js';
import { readBudgets } from './budgets.js';
import { isDnsPod, lastDnsPods } from './dns.js';
import { pinnedPods, placePods } from './placement.js';
import {
  budgetsOf,
  isProtectedJob,
  mustLeave,
  podName,
  podNames,
  protection,
  type Obstacle,
  type PodPolicy,
  type PreviewOptions,
} from './pods.js';

export const PREVIEW_POLL = 30 * SECOND;

/**
 * The first thing that would make a drain harmful or endless. What passes by itself, such as a
 * budget that allows no eviction at this moment, is left to the drain. Protected Jobs come last,
 * so that they are named only when nothing else is in the way.
 */
export async function previewDrain(
  node: Node,
  workloads: Workloads,
  options: PreviewOptions,
): Promise<Obstacle | undefined> {
  const { policy, now } = options;

  const all = (await workloads.listPods(node.name, ANY_VERSION)).toSorted((a, b) =>
    podName(a) < podName(b) ? -1 : 1,
  );
  const jobs = all.filter((pod) => isProtectedJob(pod, policy, now));
  const pods = all.filter((pod) => !jobs.includes(pod));
  const toEvict = pods.filter((pod) => mustLeave(pod) && pod.deleteBy === undefined);
  // Of two that are here, one can leave first.
  const lastDns =
    toEvict.filter(isDnsPod).length > 1 ? undefined : await lastDnsPods(node, workloads);
  return (
    lastDns ??
    annotatedNode(node, policy) ??
    protectedPod(pods, options) ??
    (await overlappingBudgets(toEvict, workloads)) ??
    (await unplaceablePods(node, toEvict, workloads, options)) ??
    runningJobs(jobs)
  );
}

async function unplaceablePods(
  node: Node,
  pods: Pod[],
  workloads: Workloads,
  { policy, successorComing }: PreviewOptions,
): Promise<Obstacle | undefined> {
  if (policy.unplaceablePods === 'evict') return undefined;
  const recreated = pods.filter((pod) => pod.controller);
  const judged = successorComing ? await pinnedPods(node, recreated, workloads) : recreated;
  const { why } = await placePods(node.name, judged, workloads);
  const advice = 'add a node that can, or set drain.unplaceablePods to evict';
  return why ? { reason: 'NowhereToGo', message: `${why}; ${advice}` } : undefined;
}

function runningJobs(jobs: Pod[]): Obstacle | undefined {
  if (jobs.length === 0) return undefined;
  return { reason: 'AwaitingJobs', message: `Protected Jobs must finish first: ${podNames(jobs)}` };
}

function annotatedNode(node: Node, { ignores }: PodPolicy): Obstacle | undefined {
  if (!isSetByOthers(node, DO_NOT_DISRUPT) || ignores?.includes(DO_NOT_DISRUPT)) return undefined;
  const message = `Node ${node.name} is annotated ${DO_NOT_DISRUPT}; remove that to let it be drained`;
  return { reason: 'DoNotDisrupt', message };
}

function protectedPod(pods: Pod[], { policy, now }: PreviewOptions): Obstacle | undefined {
  const obstacles = pods.flatMap((pod) => protection(pod, policy, now) ?? []);
  const first = obstacles.find(({ reason }) => reason === 'DoNotDisrupt') ?? obstacles[0];
  if (!first || obstacles.length === 1) return first;
  return { ...first, message: `${first.message} (1 of ${obstacles.length} protected pods)` };
}

/** The API server refuses to evict a pod that two budgets select, whatever they allow. */
async function overlappingBudgets(
  pods: Pod[],
  workloads: Workloads,
): Promise<Obstacle | undefined> {
  const budgets = await readBudgets(pods, workloads);
  for (const pod of pods) {
    const names = budgetsOf(pod, budgets).map((budget) => budget.name);
    if (names.length < 2) continue;
    const message = `Pod ${podName(pod)} cannot be evicted while budgets ${names.sort().join(' and ')} overlap; let only one select it`;
    return { reason: 'OverlappingBudgets', message };
  }
  return undefined;
}
