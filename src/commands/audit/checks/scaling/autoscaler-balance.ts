import { eachWorkload, type Check } from '../../check.js';
import { clusterAutoscalers, isOn } from './autoscalers.js';

export const autoscalerBalance: Check = {
  id: 'autoscaler-balance',
  severity: 'warning',
  scope: 'cluster',
  title: 'Cluster Autoscaler does not balance zones',
  why: 'With a group for each zone, new nodes can pile up in one of them.',
  fix: 'Pass `--balance-similar-node-groups`.',
  run: (cluster) =>
    eachWorkload(clusterAutoscalers(cluster), (workload) =>
      isOn(workload, 'balance-similar-node-groups', false)
        ? undefined
        : 'balance-similar-node-groups is off',
    ),
};
