import type { Node, Pod } from '../../cluster/model.js';
import type { Workloads } from '../../cluster/port.js';
import { isInService } from '../ownership.js';
import { podNames, type Obstacle } from './pods.js';

export function isDnsPod(pod: Pod): boolean {
  return pod.namespace === 'kube-system' && pod.labels['k8s-app'] === 'kube-dns';
}

/** `draining` names the nodes under repair. Of those, the last by name keeps its replica longest. */
export async function lastDnsPods(
  node: Node,
  workloads: Workloads,
  draining: string[] = [],
): Promise<Obstacle | undefined> {
  const serving = (await workloads.listDnsPods()).filter(isServing);
  const here = serving.filter((pod) => pod.nodeName === node.name);
  if (here.length === 0) return undefined;

  // A replica on a cordoned node does not count: another drain may be about to evict it.
  const hosts = new Set(serving.map((pod) => pod.nodeName));
  for (const other of workloads.nodes()) {
    if (other.name === node.name || !hosts.has(other.name)) continue;
    const waitsForUs = other.name > node.name && other.ready === 'True';
    if (draining.includes(other.name) ? waitsForUs : isInService(other)) return undefined;
  }
  const message = `Cluster DNS depends on ${podNames(here)}; a CoreDNS pod must first be Ready on another Ready, schedulable node`;
  return { reason: 'LastDnsPods', message };
}

function isServing(pod: Pod): boolean {
  return pod.ready && !pod.finished && pod.deleteBy === undefined;
}
