import { instanceIdOf } from '../../../../cluster/machine.js';
import { toTimestamp } from '../../../../support/clock.js';
import { eachNode, type Check } from '../../check.js';
import { computeTypeOf } from '../../machines.js';

export const deprecatedAmi: Check = {
  id: 'deprecated-ami',
  severity: 'warning',
  scope: 'cluster',
  title: 'Deprecated AMIs',
  why: 'They lack kernel and runtime fixes, and once one is withdrawn no replacement can launch from it.',
  fix: 'Update the node group or launch template to a current AMI.',
  run(cluster) {
    const nodes = cluster.nodes().filter((node) => !computeTypeOf(node));
    return eachNode(cluster, nodes, (node) => {
      const id = cluster.instances().get(instanceIdOf(node) ?? '') ?? '';
      const image = cluster.images().get(id);
      if (!image) return undefined;
      if (!image.available) return `${id} is no longer available`;
      if (image.deprecatedAt === undefined || image.deprecatedAt > cluster.now) return undefined;
      return `${id} has been deprecated since ${toTimestamp(image.deprecatedAt).slice(0, 10)}`;
    });
  },
};
