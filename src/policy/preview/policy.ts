import type { LiveNode, Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { isOverridden, type Facts } from '../facts.js';
import { isLost } from '../liveness.js';
import { DO_NOT_DISRUPT, SAFE_TO_EVICT } from './pods.js';
import type { PodPolicy } from './types.js';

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
