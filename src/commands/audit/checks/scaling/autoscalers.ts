import type { Workload } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';
import { flagOf, isPlaceholder, runs } from '../../workloads.js';

/** Placeholders are often named after the autoscaler that they are meant for. */
export function running(cluster: Snapshot, program: RegExp): Workload[] {
  return cluster
    .workloads()
    .filter((each) => each.kind === 'Deployment' && !isPlaceholder(each) && runs(each, program));
}

export function clusterAutoscalers(cluster: Snapshot): Workload[] {
  return running(cluster, /cluster-autoscaler(?:$|[:@]|-a[mr][dm]64)/);
}

/** Go reads `1`, `t` and `true` alike. */
export function isOn(workload: Workload, flag: string, byDefault: boolean): boolean {
  const value = flagOf(workload, flag);
  return value === undefined ? byDefault : /^(1|t|true)$/i.test(value);
}
