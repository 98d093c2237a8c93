import { groupBy } from '../../../support/collections.js';
import { SECOND } from '../../../support/duration.js';
import type { Labels } from '../../../support/selector.js';
import type { Prometheus, Range } from './prometheus.js';

/** A node name can pass to another machine, which has another creation time. */
export interface Machine {
  node: string;
  created: number | undefined;
  from: number;
  to: number;
}

interface LabelSet {
  from: number;
  labels: Labels;
}

/** The first that returns anything tells which nodes there were. Only one knows their age. */
const CENSUSES = [
  'max by (node, exported_node) (kube_node_created)',
  '0 * max by (node, exported_node) (kube_node_info)',
  '0 * max by (node, exported_node) (kube_node_status_condition{condition="Ready"})',
  '0 * max by (node, exported_node) (problem_counter)',
];

export function nodeOf(labels: Labels): string | undefined {
  return [labels.exported_node, labels.node].find(Boolean);
}

/** The name under which kube-state-metrics exports a node's label. */
export function exportedName(key: string): string {
  const name = key.replace(/\W/g, '_').replace(/([a-z0-9])([A-Z])/g, '$1_$2');
  return `label_${name.toLowerCase()}`;
}

/** The cluster's nodes over time, as far as Prometheus knows them. */
export class Fleet {
  private readonly exported: Set<string>;
  private readonly byName: Map<string, Machine[]>;

  private readonly names = new Map<string, string>();

  constructor(
    readonly machines: Machine[],
    private readonly labelSets: Map<string, LabelSet[]> = new Map(),
  ) {
    this.byName = groupBy(machines, ({ node }) => node);
    const sets = [...labelSets.values()].flat();
    this.exported = new Set(sets.flatMap(({ labels }) => Object.keys(labels)));
  }

  at(time: number): Machine[] {
    const present = this.machines.filter(({ from, to }) => from <= time && time < to);
    return [...new Map(present.map((machine) => [machine.node, machine])).values()];
  }

  machine(node: string, time: number): Machine | undefined {
    return this.byName.get(node)?.findLast(({ from }) => from <= time);
  }

  /** Only allow-listed labels are exported, so one that no node has cannot be judged. */
  knows(key: string): boolean {
    return this.exported.has(this.exportedName(key));
  }

  label(node: string, key: string, time: number): string | undefined {
    const sets = this.labelSets.get(node) ?? [];
    return (sets.findLast(({ from }) => from <= time) ?? sets[0])?.labels[this.exportedName(key)];
  }

  knowsOf(node: string, key: string): boolean {
    return this.labelSets.has(node) && this.knows(key);
  }

  /** Asked for every node at every moment. */
  private exportedName(key: string): string {
    const name = this.names.get(key) ?? exportedName(key);
    this.names.set(key, name);
    return name;
  }
}

export async function readFleet(prometheus: Prometheus, range: Range): Promise<Fleet> {
  let machines: Machine[] = [];
  for (const query of CENSUSES) {
    machines = await readMachines(prometheus, query, range);
    if (machines.length > 0) break;
  }
  return new Fleet(machines, await readLabels(prometheus, range));
}

async function readMachines(source: Prometheus, query: string, range: Range): Promise<Machine[]> {
  const machines = new Map<string, Machine>();
  for await (const page of source.pages(query, range)) {
    for (const { metric, values } of page) {
      const node = nodeOf(metric);
      if (!node) continue;
      for (const [seconds, value] of values) {
        const time = seconds * SECOND;
        const created = Number(value) * SECOND || undefined;
        const key = `${node} ${value}`;
        const machine = machines.get(key) ?? { node, created, from: created ?? time, to: time };
        machine.to = Math.max(machine.to, time + range.step);
        machines.set(key, machine);
      }
    }
  }
  return [...machines.values()].sort((one, other) => one.from - other.from);
}

async function readLabels(source: Prometheus, range: Range): Promise<Map<string, LabelSet[]>> {
  const query = 'max without (instance, pod) (kube_node_labels)';
  const byNode = new Map<string, LabelSet[]>();
  for await (const page of source.pages(query, range)) {
    for (const { metric, values } of page) {
      const node = nodeOf(metric);
      if (!node) continue;
      const sets = byNode.get(node) ?? [];
      byNode.set(node, sets);
      values.forEach(([seconds], index) => {
        const gap = (seconds - (values[index - 1]?.[0] ?? 0)) * SECOND;
        if (gap > range.step) sets.push({ from: seconds * SECOND, labels: metric });
      });
    }
  }
  for (const sets of byNode.values()) sets.sort((one, other) => one.from - other.from);
  return byNode;
}
