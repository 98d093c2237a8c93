import { label } from '../../cluster/workload.js';
import { groupBy } from '../../support/collections.js';
import { listSome, plural } from '../../support/text.js';
import { poolNameOf } from './machines.js';
import type { AuditNode, Workload } from './model.js';
import type { Severity } from './severity.js';
import type { Snapshot } from './snapshot.js';

export interface Finding {
  /** Such as `Deployment shop/cart`, `Pool general` or `Cluster`. */
  object: string;
  namespace?: string;
  detail: string;
  /** All the nodes concerned, where `detail` names only a few. */
  nodes?: string[];
  /** If it differs from the check's. */
  severity?: Severity;
  /** From the object's accept annotation. */
  accepts?: string[];
}

export interface Check {
  id: string;
  severity: Severity;
  /** A `cluster` check needs every namespace, so `--namespace` leaves it out. */
  scope: 'cluster' | 'namespace';
  title: string;
  why: string;
  fix: string;
  /** May throw `NotChecked`; what it has yielded by then still counts. */
  run(cluster: Snapshot): Iterable<Finding>;
}

export function aboutCluster(detail: string): Finding {
  return { object: 'Cluster', detail };
}

export function aboutWorkload(workload: Workload, detail: string): Finding {
  const { namespace, accepts } = workload;
  return { object: label(workload), namespace, detail, accepts };
}

/** One finding for each workload of which `judge` has something to say. */
export function eachWorkload(
  workloads: Workload[],
  judge: (workload: Workload) => string | undefined,
): Finding[] {
  return workloads.flatMap((workload) => {
    const detail = judge(workload);
    return detail === undefined ? [] : aboutWorkload(workload, detail);
  });
}

/** One finding for the nodes of a pool that have the same fault and accept the same checks. */
export function eachNode(
  cluster: Snapshot,
  nodes: AuditNode[],
  judge: (node: AuditNode) => string | undefined,
): Finding[] {
  const faults = nodes.flatMap((node) => {
    const detail = judge(node);
    const pool = poolNameOf(node, cluster.config.nodes.poolLabels);
    return detail === undefined ? [] : { node, pool, detail };
  });
  const groups = groupBy(faults, ({ node, pool, detail }) => [pool, detail, node.accepts].join());
  return [...groups.values()].map((group) => {
    const [{ node, pool, detail }] = group;
    const names = group.map((fault) => fault.node.name);
    return {
      object: `Pool ${pool}`,
      detail: `${detail} (${namedNodes(names)})`,
      nodes: names,
      accepts: node.accepts,
    };
  });
}

export function namedNodes(names: string[]): string {
  return `${plural(names.length, 'node')}: ${listSome(names.toSorted())}`;
}
