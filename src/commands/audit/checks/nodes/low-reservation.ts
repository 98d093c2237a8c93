import { machineOf, reportsCapacity, withheldBy, withheldOn } from '../../../harden/allocatable.js';
import { recommend } from '../../../harden/formulas.js';
import { describeAmounts, MIB } from '../../../harden/quantities.js';
import { eachNode, type Check } from '../../check.js';
import { isOwnLinuxHost } from '../../machines.js';

export const lowReservation: Check = {
  id: 'low-reservation',
  severity: 'warning',
  scope: 'cluster',
  title: 'Reservations below the hardened values',
  why: 'Under load the kernel kills processes, or the kubelet stalls, before any pod is evicted.',
  fix: 'Apply the kubelet settings that `node-remediator harden` prints.',
  run(cluster) {
    const nodes = cluster.nodes().filter((node) => isOwnLinuxHost(node) && reportsCapacity(node));
    return eachNode(cluster, nodes, (node) => {
      const machine = machineOf(node);
      const wanted = withheldBy(recommend(machine), machine);
      const actual = withheldOn(node);
      if (actual.cpu >= wanted.cpu && actual.memory + MIB > wanted.memory) return undefined;
      return `withholds ${describeAmounts(actual)} from pods; hardened is ${describeAmounts(wanted)}`;
    });
  },
};
