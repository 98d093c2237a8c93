import { instanceIdOf, zoneOf } from '../../../../cluster/machine.js';
import { meetsTerms } from '../../../../policy/preview/scheduling.js';
import { distinct } from '../../../../support/collections.js';
import { listSome } from '../../../../support/text.js';
import { eachWorkload, type Check } from '../../check.js';
import { isKarpenters } from '../../machines.js';
import type { AuditNode, AuditPod, Group } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';
import { optional } from '../../source.js';
import { suits } from './topology.js';

export const volumeZone: Check = {
  id: 'volume-zone',
  severity: 'critical',
  scope: 'namespace',
  title: 'EBS volumes that no other node could attach',
  why: 'A volume stays in its zone, and a group that spans zones may launch the replacement in another.',
  fix: 'Keep a second node in that zone, or give each zone a node group of its own.',
  run(cluster) {
    const groups = optional(cluster.groups);
    return eachWorkload(cluster.workloads(), ({ pods }) => {
      const stranded = distinct(pods.flatMap((pod) => strandedVolumes(pod, cluster, groups ?? [])));
      if (stranded.length === 0) return undefined;
      return groups
        ? `no other node or group can serve ${listSome(stranded.toSorted())}`
        : `no other node can serve ${listSome(stranded.toSorted())}; the groups could not be read`;
    });
  },
};

function strandedVolumes(pod: AuditPod, cluster: Snapshot, groups: Group[]): string[] {
  const volumes = distinct(
    pod.claims.map((claim) => cluster.volumes().get(`${pod.namespace}/${claim}`)),
  ).filter((volume) => volume.ebs && volume.nodeTerms);
  if (volumes.length === 0) return [];

  const host = cluster.nodesByName().get(pod.nodeName);
  // Karpenter launches a node in whichever zone the volume needs.
  if (host && isKarpenters(host)) return [];
  const nodes = cluster.nodes();
  return volumes.flatMap(({ name, nodeTerms }) => {
    const reaches = (node: AuditNode): boolean => meetsTerms(node, nodeTerms) && suits(node, pod);
    if (nodes.some((node) => node !== host && reaches(node))) return [];
    const zoneTerm = nodeTerms?.flat().find(({ key }) => key.endsWith('/zone'));
    const zone = zoneTerm?.values[0] ?? (host && zoneOf(host)) ?? 'its zone';
    const served = groups.some((group) => isConfined(group, zone) && couldHost(group, pod, nodes));
    return served ? [] : `${name} in ${zone}`;
  });
}

function isConfined({ zones, maxSize }: Group, zone: string): boolean {
  return maxSize > 0 && zones.length === 1 && zones[0] === zone;
}

/** An empty group shows no labels, so it is trusted only with a pod that asks for none. */
function couldHost(group: Group, pod: AuditPod, nodes: AuditNode[]): boolean {
  const members = nodes.filter((node) => group.instanceIds.includes(instanceIdOf(node) ?? ''));
  if (members.length === 0) return !pod.nodeTerms;
  return members.some((node) => node.name === pod.nodeName || suits(node, pod));
}
