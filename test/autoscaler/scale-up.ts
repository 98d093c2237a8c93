import type { Resources } from '../../src/cluster/model.js';
import type { Pod as PlainPod } from '../karpenter/port.js';
import { fits } from '../karpenter/provisioning.js';

/** The default of `--expendable-pods-priority-cutoff`. No node is added for a pod below it. */
const CUTOFF = -10;

export interface Pod extends PlainPod {
  priority: number;
}

export interface NodeGroup {
  name: string;
  /** Its desired capacity. */
  size: number;
  maxSize: number;
  /** Members that are asked for, and have no Ready node yet. */
  upcoming: number;
  /** What a new node would be. */
  template: { labels: Record<string, string>; size: Resources };
}

/**
 * A stand-in for Cluster Autoscaler's scale-up, after its FAQ: pods that the scheduler has marked
 * unschedulable go onto the upcoming nodes, then onto copies of a group's template, up to the
 * group's maximum. It removes no node. Returns the new size of each group that must grow.
 */
export function scaleUp(groups: NodeGroup[], pods: Pod[]) {
  const nodeOf = (group: NodeGroup) => ({
    ...group.template,
    taints: [],
    pods: [] as Pod[],
    group,
  });
  const nodes = groups.flatMap((group) =>
    Array.from({ length: group.upcoming }, () => nodeOf(group)),
  );
  const sizes = new Map<string, number>();
  const sizeOf = ({ name, size }: NodeGroup) => sizes.get(name) ?? size;
  for (const pod of pods.filter((each) => each.unschedulable && each.priority >= CUTOFF)) {
    const spares = groups.filter((group) => sizeOf(group) < group.maxSize).map(nodeOf);
    const node = [...nodes, ...spares].find((each) => fits(each, pod));
    node?.pods.push(pod);
    if (!node || nodes.includes(node)) continue;
    nodes.push(node);
    sizes.set(node.group.name, sizeOf(node.group) + 1);
  }
  return sizes;
}
