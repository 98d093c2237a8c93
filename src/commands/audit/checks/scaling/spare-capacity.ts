import { aboutCluster, eachWorkload, type Check } from '../../check.js';
import type { Workload } from '../../model.js';
import { flagOf, hostsOf, isPlaceholder } from '../../workloads.js';
import { clusterAutoscalers } from './autoscalers.js';

const DEFAULT_CUTOFF = -10;

export const spareCapacity: Check = {
  id: 'spare-capacity',
  severity: 'advice',
  scope: 'cluster',
  title: 'No spare capacity is held',
  why: 'Displaced pods wait minutes for a new node instead of taking the room of a placeholder.',
  fix: 'Run a Deployment of pause pods with priority -1 whose requests add up to about one node.',
  run(cluster) {
    const placeholders = cluster.workloads().filter(isPlaceholder);
    if (placeholders.length === 0) return [aboutCluster('no pod has a negative priority')];
    const [scaler] = clusterAutoscalers(cluster);
    const cutoff = scaler
      ? Number(flagOf(scaler, 'expendable-pods-priority-cutoff') ?? DEFAULT_CUTOFF)
      : -Infinity;
    const flawed = eachWorkload(placeholders, (workload) => flawOf(workload, cutoff));
    return flawed.length === placeholders.length ? flawed : [];
  },
};

function flawOf(workload: Workload, cutoff: number): string | undefined {
  const { requests, traits } = workload.sample;
  if (!requests.cpu && !requests.memory) return 'it requests nothing, so it holds no room';
  if (traits.priority < cutoff) {
    return `Cluster Autoscaler adds no node for priority ${traits.priority}, which is below ${cutoff}`;
  }
  return hostsOf(workload).length === 0 ? 'none of its pods is scheduled' : undefined;
}
