import { label, workloadOf } from '../../cluster/workload.js';
import { configOf } from '../../policy/facts.js';
import { isDeploymentPod } from '../../policy/preview/surge.js';
import { lazy } from '../../support/lazy.js';
import type { Indexed } from './facts.js';
import type { AuditPod } from './model.js';
import { optional } from './source.js';

/** `on`: a repair gives the pods twins first. `off`: it would, with drain.surge. Undefined: it cannot. */
export type Surge = 'on' | 'off' | undefined;

export function surgeFinder(cluster: Indexed): (pods: AuditPod[]) => Surge {
  const rolling = lazy(
    () =>
      new Set(
        optional(cluster.workloads)
          ?.filter((each) => !each.forbidsSurge)
          .map(label),
      ),
  );
  const canHaveTwin = (pod: AuditPod): boolean =>
    isDeploymentPod(pod) &&
    rolling().has(label(workloadOf(pod))) &&
    pod.claims.every(
      (claim) => optional(cluster.volumes)?.get(`${pod.namespace}/${claim}`)?.sharable,
    );
  const isOn = (pod: AuditPod): boolean => {
    const node = optional(cluster.nodesByName)?.get(pod.nodeName);
    return (node ? configOf(node, cluster.config) : cluster.config).drain.surge;
  };
  return (pods) => {
    if (pods.length === 0 || !pods.every(canHaveTwin)) return undefined;
    return pods.every(isOn) ? 'on' : 'off';
  };
}
