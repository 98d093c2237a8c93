import { reportsCapacity, withheldOn } from '../../../harden/allocatable.js';
import { MIB } from '../../../harden/quantities.js';
import { eachNode, type Check } from '../../check.js';
import { isOwnLinuxHost } from '../../machines.js';

/** The kubelet's default eviction threshold, which is withheld even when nothing is reserved. */
const EVICTION_MARGIN = 100 * MIB;

export const noReservation: Check = {
  id: 'no-reservation',
  severity: 'critical',
  scope: 'cluster',
  title: 'Nothing reserved for the kubelet and the system',
  why: 'Pods may take the whole machine, which starves the kubelet and turns the node NotReady.',
  fix: 'Apply the kubelet settings that `node-remediator harden` prints.',
  run(cluster) {
    const nodes = cluster.nodes().filter((node) => isOwnLinuxHost(node) && reportsCapacity(node));
    return eachNode(cluster, nodes, (node) => {
      const { cpu, memory } = withheldOn(node);
      const lacking = [cpu <= 0 && 'CPU', memory <= EVICTION_MARGIN && 'memory'].filter(Boolean);
      return lacking.length > 0 ? `no ${lacking.join(' or ')} reserved` : undefined;
    });
  },
};
