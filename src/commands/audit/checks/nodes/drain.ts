import { label } from '../../../../cluster/workload.js';
import { podName } from '../../../../policy/preview/pods.js';
import { groupBy } from '../../../../support/collections.js';
import { namedNodes, type Check, type Finding } from '../../check.js';
import type { DrainVerdict, Workload } from '../../model.js';
import type { Snapshot } from '../../snapshot.js';

export const drain: Check = {
  id: 'drain',
  severity: 'warning',
  scope: 'cluster',
  title: 'Nodes that could not be drained now',
  why: 'A repair, an upgrade or a scale-down of these nodes would have to wait.',
  fix: 'Clear the obstacle that each line names. A node may have more behind it.',
  run(cluster) {
    const blocked = cluster.drains().filter((verdict) => !verdict.drainable);
    if (blocked.length === 0) return [];
    const owners = new Map(
      cluster.workloads().flatMap((each) => each.pods.map((pod) => [podName(pod), each] as const)),
    );
    const findings = blocked.map((verdict) => toFinding(verdict, owners, cluster));
    const groups = groupBy(findings, ({ key, accepts }) => [key, accepts].join());
    return [...groups.values()].map((group) => {
      const [{ object, namespace, detail, accepts }] = group;
      const nodes = group.map(({ node }) => node);
      return { object, namespace, detail: `${detail} (${namedNodes(nodes)})`, nodes, accepts };
    });
  },
};

/** Blames the workload of the first pod that the obstacle names, so that its nodes share a line. */
function toFinding(
  { node, reason, message = '' }: DrainVerdict,
  owners: Map<string, Workload>,
  cluster: Snapshot,
): Finding & { node: string; key: string } {
  const accepts = cluster.nodesByName().get(node)?.accepts ?? [];
  const words = reason === 'EvictionBlocked' ? [] : message.split(/[\s,;:]+/);
  const owner = words.map((word) => owners.get(word)).find(Boolean);
  if (!owner) return { node, key: message, object: 'Nodes', detail: message, accepts };
  return {
    node,
    key: [label(owner), reason].join(),
    object: label(owner),
    namespace: owner.namespace,
    detail: message,
    accepts: [...accepts, ...owner.accepts],
  };
}
