import type { Node, Pod } from '../../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../../cluster/port.js';
import { isPlaceholderOf } from '../../../cluster/workload.js';
import { describeWay, wayWithoutRoom, type Way } from '../../../policy/guards/room.js';
import type { Ruling } from '../../../policy/guards/types.js';
import type { Plan } from '../../../policy/ladder.js';
import { isInService } from '../../../policy/ownership.js';
import { pinnedPods, placePods, type Placement } from '../../../policy/preview/placement.js';
import { isYetToBeMadeAgain } from '../../../policy/preview/pods.js';
import { reviewDrain, type Review } from '../../../policy/preview/review.js';
import { endsNode } from '../../../policy/steps/registry.js';
import type { Supply } from '../../../reports/room.js';
import { Pass } from '../../runtime/pass.js';
import { staticPoolRisk } from '../replace/karpenter/objections.js';
import { ownerOf } from '../replace/owner.js';

// Where would the node's pods go, and what if there is nowhere?

export type Search = Placement & { pods: Pod[] };

/** The pods that a drain would send looking for another node. */
export async function movingPods({ services, liveNode }: Pass, node: Node): Promise<Pod[]> {
  // No older than the cordon, so that none is missed that was bound just before it.
  const version = liveNode?.unschedulable ? liveNode.resourceVersion : ANY_VERSION;
  const pods = (await services.cluster.listPods(node.name, version)).filter(isYetToBeMadeAgain);
  const pinned = await pinnedPods(node, pods, services.cluster);
  return pods.filter((pod) => !pinned.includes(pod));
}

/**
 * What our own placeholders hold counts as free. Given the nodes to avoid, it asks the API server and
 * not its caches: others may just have taken the room, and a node that has gone looks empty.
 */
export async function searchRoom(pass: Pass, pods: Pod[], avoid?: Set<string>): Promise<Search> {
  const { cluster } = pass.services;
  const view: Workloads = {
    nodes: () => [...cluster.nodes()].filter(({ name }) => !avoid?.has(name)),
    async hasLeftService(seen) {
      const node = avoid ? await cluster.readNode(seen.name) : seen;
      return node?.uid !== seen.uid || !isInService(node);
    },
    listPods: async (name, version) =>
      (await cluster.listPods(name, avoid ? undefined : version)).filter(
        (pod) => !isPlaceholderOf(pod, pass.name),
      ),
    listDnsPods: () => cluster.listDnsPods(),
    listLabelledPods: (namespace, label) => cluster.listLabelledPods(namespace, label),
    listBudgets: (namespace) => cluster.listBudgets(namespace),
    readVolume: (namespace, claim) => cluster.readVolume(namespace, claim),
    readDevices: () => cluster.readDevices(),
  };
  return { pods, ...(await placePods(pass.spec.nodeName, pods, view)) };
}

/** Asked before the cordon, so that a node is not cordoned only to wait for a person. */
export async function roomObjection(pass: Pass, node: Node, plan: Plan): Promise<Ruling> {
  if (endsNode(plan.step) && (await ownerOf(pass).hasSuccessorFirst(pass, node))) return undefined;
  const search = await searchRoom(pass, await movingPods(pass, node));
  const supply = search.why ? await ownerOf(pass).supply(pass) : undefined;
  if (!supply || supply === 'Autoscaler') return undefined;
  const way = await withoutRoom(pass, node, plan, { ...search, supply });
  return typeof way === 'object' ? way : undefined;
}

export function withoutRoom(
  pass: Pass,
  node: Node,
  plan: Plan,
  search: Search & { supply: Supply; mayWait?: boolean },
): Promise<Way> {
  const deletesFirst = search.supply === 'Static' && endsNode(plan.step);
  const risk = deletesFirst ? () => staticPoolRisk(pass) : undefined;
  return wayWithoutRoom(pass, node, plan, { ...search, cluster: pass.services.cluster, risk });
}

/** For a dry run: the drain, and how room would be had. */
export async function reviewStep(pass: Pass, node: Node, plan: Plan): Promise<Review> {
  const review = await reviewDrain(node, pass.services.cluster, pass.config);
  if (endsNode(plan.step) && (await ownerOf(pass).hasSuccessorFirst(pass, node))) return review;
  const search = await searchRoom(pass, await movingPods(pass, node));
  if (!search.why) return review;
  const supply = await ownerOf(pass).supply(pass);
  const way =
    supply === 'Autoscaler' ? 'ask' : await withoutRoom(pass, node, plan, { ...search, supply });
  if (typeof way === 'object') return review;
  return { ...review, lines: [...review.lines, describeWay(search.why, way)] };
}
