import { zoneOf } from '../../../../cluster/machine.js';
import type { Node, Pod } from '../../../../cluster/model.js';
import { isInService } from '../../../../policy/ownership.js';
import { meetsTerms, toleratesNode } from '../../../../policy/preview/scheduling.js';
import { distinct } from '../../../../support/collections.js';
import { matches } from '../../../../support/selector.js';
import type { SpreadRule, Workload } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';
import { NotChecked } from '../../source.js';
import { hostsOf, isDnsPod, isPlaceholder } from '../../workloads.js';

/** Sets of replicas that someone relies on. CoreDNS has stricter checks of its own. */
export function services(cluster: Snapshot): Workload[] {
  return cluster
    .workloads()
    .filter((each) => each.replicas && !isPlaceholder(each) && !isDnsPod(each.sample));
}

/** The rules that keep a workload's pods from each other, not from some other workload's. */
export function ownRules({ sample }: Workload): SpreadRule[] {
  return sample.traits.rules.filter(({ selector }) => selector && matches(selector, sample.labels));
}

export function suits(node: Node, pod: Pod): boolean {
  return isInService(node) && toleratesNode(pod, node) && meetsTerms(node, pod.nodeTerms);
}

export function zonesInService(cluster: Snapshot): [string, ...string[]] {
  const [first, ...rest] = distinct(cluster.nodes().filter(isInService).map(zoneOf));
  if (first === undefined) throw new NotChecked('no Ready, schedulable node has a zone label');
  return [first, ...rest];
}

/** The one zone that holds all of a workload's pods, if there is such a zone. */
export function soleZone(workload: Workload, cluster: Snapshot): string | undefined {
  const hosts = distinct(hostsOf(workload).map((name) => cluster.nodesByName().get(name)));
  const zones = new Set(hosts.map(zoneOf));
  return zones.size === 1 ? [...zones][0] : undefined;
}

export function scheduledPods(workload: Workload): Pod[] {
  return workload.pods.filter((pod) => pod.nodeName);
}
