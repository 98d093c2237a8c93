import { isInService } from '../../../../policy/ownership.js';
import { plural } from '../../../../support/text.js';
import { aboutCluster, type Check } from '../../check.js';
import { isFargate } from '../../machines.js';

export const nodeCount: Check = {
  id: 'node-count',
  severity: 'critical',
  scope: 'cluster',
  title: 'Fewer than two nodes',
  why: 'The pods of a lone node have nowhere to go, so its loss or repair is an outage.',
  fix: 'Raise the minimum size of the node group to 2 or more.',
  *run(cluster) {
    const nodes = cluster.nodes();
    if (nodes.length > 0 && nodes.every(isFargate)) return;
    const { length } = nodes.filter((node) => isInService(node) && !isFargate(node));
    if (length < 2) yield aboutCluster(`${plural(length, 'node')} Ready and schedulable`);
  },
};
