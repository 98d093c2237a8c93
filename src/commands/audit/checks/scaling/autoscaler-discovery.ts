import { eachWorkload, type Check } from '../../check.js';
import { flagOf } from '../../workloads.js';
import { clusterAutoscalers } from './autoscalers.js';

export const autoscalerDiscovery: Check = {
  id: 'autoscaler-discovery',
  severity: 'warning',
  scope: 'cluster',
  title: 'Cluster Autoscaler does not discover node groups',
  why: 'A group that is added or recreated is not scaled until someone lists it.',
  fix: 'Pass `--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/CLUSTER`.',
  run: (cluster) =>
    eachWorkload(clusterAutoscalers(cluster), (workload) =>
      flagOf(workload, 'node-group-auto-discovery') ? undefined : 'auto-discovery is not set',
    ),
};
