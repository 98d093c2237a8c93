import { computeTypeOf } from '../../machines.js';
import type { Workload } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';
import { NotChecked } from '../../source.js';
import { isDnsPod } from '../../workloads.js';

export const NO_COREDNS = 'nothing in kube-system is labelled k8s-app=kube-dns';

export function findCoreDns(cluster: Snapshot): Workload[] {
  return cluster.workloads().filter(({ sample }) => isDnsPod(sample));
}

/** EKS Auto Mode serves DNS from each node, outside any pod. */
export function hasBuiltInDns(cluster: Snapshot): boolean {
  const nodes = cluster.nodes();
  return nodes.length > 0 && nodes.every((node) => computeTypeOf(node) === 'auto');
}

export function coreDns(cluster: Snapshot): Workload[] {
  const found = findCoreDns(cluster);
  if (found.length === 0 && !hasBuiltInDns(cluster)) throw new NotChecked(NO_COREDNS);
  return found;
}
