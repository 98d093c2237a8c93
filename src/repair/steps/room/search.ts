import type { Node, Pod } from '../../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../../cluster/port.js';
import { isPlaceholderOf } from '../../../cluster/workload.js';
import { approvalFor, mayGoWithoutRoom } from '../../../policy/guards/people.js';
import { forbiddenBy } from '../../../policy/guards/scope.js';
import { waitFor, type Objection, type Ruling } from '../../../policy/guards/types.js';
import type { Plan } from '../../../policy/ladder.js';
import { isInService } from '../../../policy/ownership.js';
import { overBudget, readBudgets } from '../../../policy/preview/budgets.js';
import { isDnsPod, lastDnsPods } from '../../../policy/preview/dns.js';
import { pinnedPods, placePods, type Placement } from '../../../policy/preview/placement.js';
import { isYetToBeMadeAgain, mustLeave, podPolicyOf } from '../../../policy/preview/pods.js';
import { PREVIEW_POLL } from '../../../policy/preview/preview.js';
import { reviewDrain, type Review } from '../../../policy/preview/review.js';
import { endsNode, entryOf } from '../../../policy/steps/registry.js';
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

/** Whether the step may go on without room, gives way to a replacement, or must wait. */
export async function withoutRoom(
  pass: Pass,
  node: Node,
  plan: Plan,
  search: Search & { supply: Supply },
): Promise<'go' | 'replace' | Objection> {
  const { step, repairId, cause, rung } = plan;
  const { why = '', supply } = search;
  const { unplaceablePods } = podPolicyOf(pass, node, repairId);
  if (unplaceablePods === 'evict' || mayGoWithoutRoom(pass, repairId)) return 'go';
  const until = pass.now + PREVIEW_POLL;
  if (unplaceablePods === 'wait' && !(pass.status.owner && endsNode(step)))
    return waitFor(
      'NowhereToGo',
      `${why}; add a node that can, or change drain.unplaceablePods.`,
      until,
    );
  if (entryOf(step).node === 'returns' && (await canSpare(pass, node, search))) return 'go';
  const isChosen = pass.config.replace.order === 'terminate-first' && !pass.status.owner;
  if (endsNode(step) && isChosen && pass.config.replace.oldInstance !== 'keep') return 'go';
  // Only a group launches a successor for a node that it still has.
  const stronger = pass.status.owner ? undefined : cause.ladder.slice(rung + 1).find(endsNode);
  if (stronger && !forbiddenBy(stronger, node, pass.config)) return 'replace';

  const cost =
    supply === 'Static' && endsNode(step)
      ? await staticPoolRisk(pass)
      : 'They would be down until there is room';
  const message = `${why}. ${cost}. To allow that, run \`node-remediator approve ${node.name}\`.`;
  return { ...waitFor('NoRoom', message, until), approval: approvalFor(repairId, 'drain') };
}

/** Until the node is back, no pod that waits for it can open a budget for the next. */
async function canSpare(
  { services: { cluster } }: Pass,
  node: Node,
  search: Search,
): Promise<boolean> {
  const pods = (await cluster.listPods(node.name, ANY_VERSION)).filter(
    (pod) => mustLeave(pod) && !pod.deleteBy,
  );
  if (overBudget(pods, await readBudgets(pods, cluster)).length > 0) return false;
  return !search.stranded.some(isDnsPod) || !(await lastDnsPods(node, cluster));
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
  const then = {
    ask: 'ask for a new node first',
    go: 'go on without room',
    replace: 'replace the node instead',
  };
  return { ...review, lines: [...review.lines, `${search.why}, so it would ${then[way]}.`] };
}
