import { distinct } from '../../../../support/collections.js';
import type { Finding } from '../../check.js';
import type { Snapshot } from '../../snapshot.js';

/** Namespaces that run pods. kube-system is spared: a cap there could keep the CNI from starting. */
export function namespacesOutside(
  cluster: Snapshot,
  covered: Set<string>,
  kind: string,
): Finding[] {
  return distinct(cluster.workloads().map(({ namespace }) => namespace))
    .filter((namespace) => namespace !== 'kube-system' && !covered.has(namespace))
    .map((namespace) => ({ object: `Namespace ${namespace}`, namespace, detail: `no ${kind}` }));
}
