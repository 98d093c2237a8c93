import { instanceIdOf } from '../../../../cluster/machine.js';
import { eachNode, type Check } from '../../check.js';
import { computeTypeOf, isKarpenters } from '../../machines.js';

export const nodeGroup: Check = {
  id: 'node-group',
  severity: 'warning',
  scope: 'cluster',
  title: 'Nodes that nothing would replace',
  why: 'When such a machine dies, its capacity is gone until a person launches another.',
  fix: 'Move the pods to a managed node group, an Auto Scaling group or a Karpenter NodePool.',
  run(cluster) {
    const nodes = cluster.nodes().filter((node) => !computeTypeOf(node) && !isKarpenters(node));
    if (nodes.length === 0) return [];
    const members = new Set(cluster.groups().flatMap((group) => group.instanceIds));
    return eachNode(cluster, nodes, (node) =>
      members.has(instanceIdOf(node) ?? '') ? undefined : 'in no Auto Scaling group',
    );
  },
};
