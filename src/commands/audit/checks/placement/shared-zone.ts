import { eachWorkload, type Check } from '../../check.js';
import { ZONE } from '../../machines.js';
import { ownRules, scheduledPods, services, soleZone, zonesInService } from './topology.js';

export const sharedZone: Check = {
  id: 'shared-zone',
  severity: 'warning',
  scope: 'namespace',
  title: 'Replicas all in one zone, with no rule to part them',
  why: 'An outage of that zone takes every replica.',
  fix: 'Add a topology spread constraint on `topology.kubernetes.io/zone` with `whenUnsatisfiable: ScheduleAnyway`.',
  run(cluster) {
    // In a cluster of one zone the fault is the cluster's, and node-zones reports it once.
    if (zonesInService(cluster).length < 2) return [];
    return eachWorkload(services(cluster), (workload) => {
      const { length } = scheduledPods(workload);
      const parted = ownRules(workload).some(({ topologyKey }) => topologyKey === ZONE);
      if (workload.replicas === 1 || length < 2 || parted) return undefined;
      const zone = soleZone(workload, cluster);
      return zone && `all ${length} pods are in ${zone}`;
    });
  },
};
