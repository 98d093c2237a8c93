import { eachWorkload, type Check } from '../../check.js';
import { clusterAutoscalers, isOn } from './autoscalers.js';

export const autoscalerLocalStorage: Check = {
  id: 'autoscaler-local-storage',
  severity: 'advice',
  scope: 'cluster',
  title: 'Cluster Autoscaler keeps nodes that have local storage',
  why: 'One pod with an emptyDir or hostPath keeps its node from ever being scaled down.',
  fix: 'Pass `--skip-nodes-with-local-storage=false`, and annotate the pods whose data matters `cluster-autoscaler.kubernetes.io/safe-to-evict: "false"`.',
  run: (cluster) =>
    eachWorkload(clusterAutoscalers(cluster), (workload) =>
      isOn(workload, 'skip-nodes-with-local-storage', true)
        ? 'skip-nodes-with-local-storage is on'
        : undefined,
    ),
};
