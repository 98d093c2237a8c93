import { NODE_POOL_LABEL } from '../cluster/machine.js';
import type { Node, Taint } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import type { ClaimOwner, Status } from '../reports/schema.js';
import { toMillis, type Millis } from '../support/clock.js';
import { MINUTE } from '../support/duration.js';
import { matches } from '../support/selector.js';

export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const SAFE_TO_EVICT = 'cluster-autoscaler.kubernetes.io/safe-to-evict';

// Who owns the node, and is it leaving?

const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';
const HYPERPOD = 'sagemaker.amazonaws.com/compute-type';
const KARPENTER = [NODE_POOL_LABEL, 'karpenter.sh/provisioner-name'];

/** The labels that tell who owns a node. */
export const OWNER_LABELS = [COMPUTE_TYPE, HYPERPOD, ...KARPENTER];

const COMPUTE_TYPES = new Map([
  ['fargate', 'a Fargate'],
  ['auto', 'an EKS Auto Mode'],
  ['hybrid', 'a hybrid'],
]);

/** Auto Mode nodes carry Karpenter's label too, so the compute type goes first. */
export function otherOwner({ labels, providerId }: Node): string | undefined {
  const computeType = COMPUTE_TYPES.get(labels[COMPUTE_TYPE] ?? '');
  if (computeType) return computeType;
  if (labels[HYPERPOD] === 'hyperpod') return 'a HyperPod';
  if (KARPENTER.some((key) => labels[key])) return 'a Karpenter';
  if (providerId.startsWith('eks-hybrid:')) return 'a hybrid';
  return /\/fargate-[^/]*$/.test(providerId) ? 'a Fargate' : undefined;
}

/** Who holds the node's NodeClaim. Karpenter before v1 had none, and HyperPod has its own repair. */
export function claimOwnerOf({ labels }: Pick<Node, 'labels'>): ClaimOwner | undefined {
  if (labels[COMPUTE_TYPE] === 'auto') return 'AutoMode';
  const isOthers = COMPUTE_TYPES.has(labels[COMPUTE_TYPE] ?? '') || labels[HYPERPOD] === 'hyperpod';
  return labels[NODE_POOL_LABEL] && !isOthers ? 'Karpenter' : undefined;
}

const REMOVERS: [taint: RegExp, who: string][] = [
  [/^ToBeDeletedByClusterAutoscaler$/, 'Cluster Autoscaler'],
  [/^karpenter\.sh\/(disrupt|rebooting$)/, 'Karpenter'],
  [
    /^aws-node-termination-handler\/(?!rebalance-recommendation$)/,
    'a spot interruption or scheduled EC2 event',
  ],
];

/** A tool that crashes or changes its mind leaves its taint behind. */
const MARK_BELIEVED_FOR = 30 * MINUTE;

function placerOf({ key, value }: Taint): string | undefined {
  const isUpdate = key === 'eks.amazonaws.com/nodegroup' && value === 'unschedulable';
  return isUpdate ? 'a node group update' : REMOVERS.find(([pattern]) => pattern.test(key))?.[1];
}

/** Who is already removing this node, as far as the Node shows. */
export function remover(node: Node): string | undefined {
  return node.deleting ? 'a pending deletion' : node.taints.map(placerOf).find(Boolean);
}

/** The node's removal taints as one text, which changes when one is placed anew. */
export function removalTaints(node: Node): string {
  return node.taints
    .filter(placerOf)
    .map(({ key, value }) => (value ? `${key}=${value}` : key))
    .sort()
    .join();
}

/** From when those taints alone prove nothing. Only AWS can then say that the node is leaving. */
export function markStaleAt(node: Node, status: Status | undefined): Millis {
  const mark = status?.removalMark;
  const isKnown = mark && !node.deleting && mark.taints === removalTaints(node);
  return isKnown ? toMillis(mark.seenAt) + MARK_BELIEVED_FOR : Infinity;
}

/** A Fargate pod or a hybrid machine, whose faults are not those of the cluster's instances. */
export function isOfAnotherKind({ labels, providerId }: Node): boolean {
  const isLabelled = /^(fargate|hybrid)$/.test(labels[COMPUTE_TYPE] ?? '');
  return isLabelled || /^eks-hybrid:|\/fargate-[^/]*$/.test(providerId);
}

export function isOptedIn({ labels }: Node, { nodes }: Config): boolean {
  return matches(nodes.optIn.selector, labels) && !matches(nodes.optOut.selector, labels);
}

/** EKS marks the nodes of a zone that an ARC zonal shift has moved away from. */
export function isShifted({ taints }: Node): boolean {
  return taints.some(({ key }) => key === 'eks-arc-zonal-shift/impaired-zone');
}

/** Ready, schedulable and not on its way out. */
export function isInService(node: Node): boolean {
  return node.ready === 'True' && !node.unschedulable && !remover(node) && !isShifted(node);
}
