import { groupBy } from '../../../../support/collections.js';
import { eachWorkload, type Check } from '../../check.js';
import { ownRules, scheduledPods, services } from './topology.js';

export const sharedNode: Check = {
  id: 'shared-node',
  severity: 'warning',
  scope: 'namespace',
  title: 'Replicas that share a node, with no rule to part them',
  why: 'One lost node takes several replicas at once.',
  fix: 'Add a topology spread constraint on `kubernetes.io/hostname` with `whenUnsatisfiable: ScheduleAnyway`.',
  run: (cluster) =>
    eachWorkload(services(cluster), (workload) => {
      if (workload.replicas === 1 || ownRules(workload).length > 0) return undefined;
      const pods = scheduledPods(workload);
      const [fullest] = [...groupBy(pods, (pod) => pod.nodeName).values()].sort(
        (a, b) => b.length - a.length,
      );
      if (!fullest || fullest.length < 2) return undefined;
      return `${fullest.length} of ${pods.length} pods are on ${fullest[0].nodeName}`;
    }),
};
