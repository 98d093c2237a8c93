import { NODE_POOL_LABEL, poolOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { claimOwnerOf } from '../../policy/ownership.js';

export const HOSTNAME = 'kubernetes.io/hostname';
export const ZONE = 'topology.kubernetes.io/zone';

/** `fargate`, `auto` or `hybrid`. Absent for an ordinary instance. */
export function computeTypeOf(node: Node): string | undefined {
  const type = node.labels['eks.amazonaws.com/compute-type'];
  return type === 'ec2' ? undefined : type;
}

export function isFargate(node: Node): boolean {
  return computeTypeOf(node) === 'fargate';
}

/** HyperPod's too, which Karpenter launches although we never repair them. */
export function isKarpenters(node: Node): boolean {
  return claimOwnerOf(node) !== undefined || NODE_POOL_LABEL in node.labels;
}

export function isWindows(node: Node): boolean {
  return node.labels['kubernetes.io/os'] === 'windows';
}

/** A Linux host whose kubelet and agents are the user's to set up. */
export function isOwnLinuxHost(node: Node): boolean {
  return !isWindows(node) && !isFargate(node) && computeTypeOf(node) !== 'auto';
}

export function poolNameOf(node: Node, poolLabels: string[]): string {
  return poolOf(node, poolLabels) ?? 'unlabelled';
}
