import type { LiveNode, Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import type { Millis } from '../../support/clock.js';
import { isOverridden, type Facts } from '../facts.js';
import { isLost } from '../liveness.js';
import { DO_NOT_DISRUPT, SAFE_TO_EVICT } from '../ownership.js';
import { DRAINS } from '../reasons/drains.js';

/** `safe-to-evict` speaks to an autoscaler about a sound node, so it does not hold a broken one. */
export function podPolicyOn(node: Node, { drain }: Pick<Config, 'drain'>): PodPolicy {
  return { ...drain, ignores: node.ready === 'True' ? [] : [SAFE_TO_EVICT] };
}

/** What protects the node's pods from this repair. */
export function podPolicyOf(
  facts: Facts & { liveNode: LiveNode | undefined },
  node: Node,
  repairId: string,
): PodPolicy {
  if (!isOverridden(facts, repairId)) {
    // Seconds of NotReady must not cost a Job its hours.
    const { liveNode, config } = facts;
    return liveNode && isLost(facts, liveNode) ? podPolicyOn(node, config) : config.drain;
  }
  return {
    unmanagedPods: 'evict',
    emptyDirPods: 'evict',
    unplaceablePods: 'evict',
    ignores: [DO_NOT_DISRUPT, SAFE_TO_EVICT],
  };
}

export interface Obstacle {
  reason: keyof typeof DRAINS;
  /** Names the pods and what would clear the way. Stable while nothing changes. */
  message: string;
}

export interface PodPolicy extends Pick<
  Config['drain'],
  'unmanagedPods' | 'emptyDirPods' | 'unplaceablePods'
> {
  /** The annotations that do not protect a pod in this drain. */
  ignores?: string[];
}

export interface PreviewOptions {
  policy: PodPolicy;
  now: Millis;
  /** A new node will take the pods, so only those that are pinned to this one are judged. */
  successorComing: boolean;
  /** The node comes back, as after a reboot, so pods that are pinned to it can wait for it. */
  nodeReturns?: boolean;
  /** A node to try first, such as the successor. */
  preferredNode?: string;
}
