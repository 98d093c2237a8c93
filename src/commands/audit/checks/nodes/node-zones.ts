import { aboutCluster, type Check } from '../../check.js';
import { zonesInService } from '../placement/topology.js';

export const nodeZones: Check = {
  id: 'node-zones',
  severity: 'warning',
  scope: 'cluster',
  title: 'All nodes in one zone',
  why: 'An outage of that Availability Zone takes the whole cluster with it.',
  fix: 'Add nodes in the subnets of a second and a third zone.',
  *run(cluster) {
    const [zone, another] = zonesInService(cluster);
    if (!another) yield aboutCluster(`every Ready, schedulable node is in ${zone}`);
  },
};
