import { instanceIdOf, NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Workloads } from '../../cluster/port.js';
import { configOf } from '../../policy/facts.js';
import { protectionOf } from '../../policy/guards/people.js';
import { claimOwnerOf } from '../../policy/ownership.js';
import { neverOpens } from '../../policy/preview/budgets.js';
import { newestFirst, placePods } from '../../policy/preview/placement.js';
import { isYetToBeMadeAgain, mustLeave, podPolicyOn } from '../../policy/preview/pods.js';
import { previewDrain } from '../../policy/preview/preview.js';
import { judgeSparing } from '../../policy/preview/sparing.js';
import { distinct, groupBy } from '../../support/collections.js';
import type { Indexed } from './facts.js';
import { isFargate } from './machines.js';
import type { AuditPod, DrainVerdict } from './model.js';
import { optional } from './source.js';
import { surgeFinder, type Surge } from './surge.js';
import { isDnsPod } from './workloads.js';

type Hindrance = Pick<DrainVerdict, 'reason' | 'message'> | undefined;

/** Asks the repair's own preview about each node, as for a drain. */
export async function judgeDrains(cluster: Indexed): Promise<DrainVerdict[]> {
  const podsByNode = groupBy(cluster.pods(), (pod) => pod.nodeName);
  const workloads = inMemory(cluster, podsByNode);
  const [grows, surgeOf] = [growthOf(cluster), surgeFinder(cluster)];
  const verdicts: DrainVerdict[] = [];
  for (const node of cluster.nodes().filter((each) => !isFargate(each))) {
    const policy = podPolicyOn(node, configOf(node, cluster.config));
    const pods = podsByNode.get(node.name) ?? [];
    const obstacle =
      (await previewDrain(node, workloads, { policy, now: cluster.now, successorComing: true })) ??
      (grows(node) ? undefined : await lackOfRoom(node, pods, workloads, cluster)) ??
      protectionOf(node) ??
      exhaustedBudget(pods, cluster, surgeOf);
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

/** Whether an autoscaler would answer a placeholder. The receiver knows one by the same labels. */
function growthOf(cluster: Indexed): (node: Node) => boolean {
  const isAutoscaler = ({ ready, labels }: AuditPod): boolean =>
    ready &&
    [labels['app.kubernetes.io/name'], labels.app].some((name) =>
      /^(aws-)?cluster-autoscaler$/.test(name ?? ''),
    );
  const hasAutoscaler = cluster.pods().some(isAutoscaler);
  const full = optional(cluster.groups)?.filter(
    ({ instanceIds, maxSize }) => instanceIds.length >= maxSize,
  );
  const inFullGroup = new Set(full?.flatMap(({ instanceIds }) => instanceIds));
  return (node) =>
    claimOwnerOf(node) !== undefined ||
    (hasAutoscaler && !inFullGroup.has(instanceIdOf(node) ?? ''));
}

async function lackOfRoom(
  node: Node,
  pods: AuditPod[],
  workloads: Workloads,
  cluster: Indexed,
): Promise<Hindrance> {
  const { unplaceablePods } = configOf(node, cluster.config).drain;
  if (unplaceablePods === 'evict') return undefined;
  const { why, stranded } = await placePods(node.name, pods.filter(isYetToBeMadeAgain), workloads);
  if (!why) return undefined;
  if (unplaceablePods === 'wait')
    return {
      reason: 'NowhereToGo',
      message: `${why}; add a node that can, or change drain.unplaceablePods`,
    };
  const budgets = distinct(pods.flatMap(cluster.budgetsFor));
  const listBudgets: Workloads['listBudgets'] = (namespace) =>
    Promise.resolve(budgets.filter((budget) => budget.namespace === namespace));
  const then =
    (await judgeSparing(node, stranded, { ...workloads, listBudgets }, false)) === 'yes'
      ? 'a reboot would go on, with those pods down until the node is back'
      : 'a reboot would give way to a replacement, or ask a person';
  return { reason: 'NoRoom', message: `${why}; ${then}` };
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
    listLabelledPods: (namespace, { key, value }) =>
      Promise.resolve(
        cluster.pods().filter((pod) => pod.namespace === namespace && pod.labels[key] === value),
      ),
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
  surgeOf: (pods: AuditPod[]) => Surge,
): Hindrance {
  const budget = pods
    .filter((pod) => mustLeave(pod) && pod.ready && pod.deleteBy === undefined)
    .flatMap((pod) =>
      cluster.budgetsFor(pod).filter((each) => !neverOpens(each) || surgeOf([pod]) !== 'on'),
    )
    .find(({ disruptionsAllowed }) => disruptionsAllowed === 0);
  if (!budget) return undefined;
  return {
    reason: 'EvictionBlocked',
    message: `Budget ${budget.namespace}/${budget.name} allows no eviction now`,
  };
}
