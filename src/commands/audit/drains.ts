import { NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Workloads } from '../../cluster/port.js';
import { protectionOf } from '../../policy/guards/people.js';
import { claimOwnerOf } from '../../policy/ownership.js';
import { newestFirst } from '../../policy/preview/placement.js';
import { mustLeave, podPolicyOn } from '../../policy/preview/pods.js';
import { previewDrain } from '../../policy/preview/preview.js';
import { groupBy } from '../../support/collections.js';
import type { Indexed } from './facts.js';
import { isFargate } from './machines.js';
import type { AuditPod, DrainVerdict } from './model.js';
import { isDnsPod } from './workloads.js';

/** Asks the repair's own preview about each node, as for a drain: no successor is coming. */
export async function judgeDrains(cluster: Indexed): Promise<DrainVerdict[]> {
  const podsByNode = groupBy(cluster.pods(), (pod) => pod.nodeName);
  const workloads = inMemory(cluster, podsByNode);
  const verdicts: DrainVerdict[] = [];
  for (const node of cluster.nodes().filter((each) => !isFargate(each))) {
    const policy = podPolicyOn(node, cluster.config);
    const options = { policy, now: cluster.now, successorComing: false };
    const obstacle =
      (await previewDrain(node, workloads, options)) ??
      protectionOf(node) ??
      exhaustedBudget(podsByNode.get(node.name) ?? [], cluster);
    const owner = claimOwnerOf(node);
    verdicts.push({
      node: node.name,
      ...(owner && { owner, nodePool: node.labels[NODE_POOL_LABEL] }),
      drainable: !obstacle,
      ...(obstacle && { reason: obstacle.reason, message: obstacle.message }),
    });
  }
  return verdicts;
}

function inMemory(cluster: Indexed, podsByNode: Map<string, AuditPod[]>): Workloads {
  // Sorted here once, the preview's own sort has nothing left to do for each node.
  const nodes = cluster.nodes().toSorted(newestFirst);
  const dnsPods = cluster.pods().filter(isDnsPod);
  // The preview looks at budgets only for overlaps, so it is spared those that have none.
  const overlaps = cluster
    .pods()
    .map(cluster.budgetsFor)
    .filter(({ length }) => length > 1);
  const budgets = groupBy(new Set(overlaps.flat()), (budget) => budget.namespace);
  return {
    nodes: () => nodes,
    listPods: (name) => Promise.resolve(podsByNode.get(name) ?? []),
    listDnsPods: () => Promise.resolve(dnsPods),
    listBudgets: (namespace) => Promise.resolve(budgets.get(namespace) ?? []),
    readVolume: (namespace, claim) =>
      Promise.resolve(cluster.volumes().get(`${namespace}/${claim}`)),
    readDevices: () => Promise.resolve(cluster.devices()),
  };
}

/** A repair would start and wait for this budget, but the question here is "now". */
function exhaustedBudget(
  pods: AuditPod[],
  cluster: Indexed,
): Pick<DrainVerdict, 'reason' | 'message'> | undefined {
  const budget = pods
    .filter((pod) => mustLeave(pod) && pod.ready && pod.deleteBy === undefined)
    .flatMap((pod) => cluster.budgetsFor(pod))
    .find(({ disruptionsAllowed }) => disruptionsAllowed === 0);
  if (!budget) return undefined;
  return {
    reason: 'EvictionBlocked',
    message: `Budget ${budget.namespace}/${budget.name} allows no eviction now`,
  };
}
