import type { Node, NodeTerms, Pod, Volume } from '../cluster/model.js';
import { label, workloadOf } from '../cluster/workload.js';
import { belongsToNode } from './preview/pods.js';
import { meetsTerms, namesNode } from './preview/scheduling.js';

// What is kept on a machine's own disks? `nodes` are all those of the cluster.

/** A successor gets these labels too, so a term that has only them pins nothing. */
const INHERITED =
  /^(topology\.|(beta\.|node\.)?kubernetes\.io\/|eks\.amazonaws\.com\/|karpenter\.)/;

function matchesOnly(terms: NodeTerms | undefined, node: Node, nodes: Node[]): boolean {
  if (!terms || !meetsTerms(node, terms)) return false;
  return !nodes.some((other) => other.uid !== node.uid && meetsTerms(other, terms));
}

/** Whether the volume can be on no other machine. */
export function isOnlyOn({ nodeTerms, onMachine }: Volume, node: Node, nodes: Node[]): boolean {
  return namesNode(nodeTerms, node) || (onMachine === true && matchesOnly(nodeTerms, node, nodes));
}

/** Whether the pod asks for this node, and no successor would do. */
export function selectsOnly({ nodeTerms }: Pod, node: Node, nodes: Node[]): boolean {
  const usesOwnLabel = nodeTerms?.flat().some(({ key }) => !INHERITED.test(key)) === true;
  return namesNode(nodeTerms, node) || (usesOwnLabel && matchesOnly(nodeTerms, node, nodes));
}

/** What this pod keeps on the node, if it runs there and can run nowhere else. */
export function pinnedPaths(pod: Pod, node: Node, nodes: Node[]): string[] {
  const { hostPaths = [], skipsScheduler } = pod;
  if (hostPaths.length === 0 || belongsToNode(pod)) return [];
  const isPinned = skipsScheduler === true || selectsOnly(pod, node, nodes);
  return isPinned ? hostPaths.map((path) => `${path} of ${label(workloadOf(pod))}`) : [];
}
