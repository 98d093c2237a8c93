import { eachWorkload, type Finding } from '../../check.js';
import type { Container, Traits } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';

/** Judges the containers that run for as long as the pod does, with one finding a workload. */
export function eachContainer(
  cluster: Snapshot,
  judge: (container: Container, shared: Traits['shared']) => string | undefined,
): Finding[] {
  return eachWorkload(cluster.workloads(), ({ sample: { traits } }) => {
    const faults = traits.containers.flatMap((container) => {
      const fault = container.transient ? undefined : judge(container, traits.shared);
      return fault === undefined ? [] : `container ${container.name} ${fault}`;
    });
    return faults.length > 0 ? faults.join('; ') : undefined;
  });
}
