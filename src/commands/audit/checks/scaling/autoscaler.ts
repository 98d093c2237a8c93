import { aboutCluster, eachWorkload, type Check } from '../../check.js';
import { computeTypeOf, isFargate } from '../../machines.js';
import { clusterAutoscalers, running } from './autoscalers.js';

export const autoscaler: Check = {
  id: 'autoscaler',
  severity: 'warning',
  scope: 'cluster',
  title: 'No working node autoscaler',
  why: 'Pods that lose their node stay Pending when the others are full.',
  fix: 'Run Cluster Autoscaler or Karpenter.',
  run(cluster) {
    const found = [
      ...clusterAutoscalers(cluster),
      ...running(cluster, /(?:^|[/-])karpenter(?:$|\/)/),
    ];
    if (found.some(({ pods }) => pods.some((pod) => pod.ready))) return [];
    if (found.length > 0) return eachWorkload(found, () => 'no pod is Ready');

    const nodes = cluster.nodes();
    const scaledByAws =
      nodes.some((node) => computeTypeOf(node) === 'auto') ||
      (nodes.length > 0 && nodes.every(isFargate));
    return scaledByAws ? [] : [aboutCluster('neither Cluster Autoscaler nor Karpenter runs here')];
  },
};
