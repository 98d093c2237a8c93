import type { Node } from '../../cluster/model.js';
import type { Cluster } from '../../cluster/port.js';
import type { Config } from '../../config/schema.js';
import { countQuiet, isQuiet, type Sizes } from '../../policy/fleet/census.js';
import type { Report } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';

/** Counts the quiet nodes as they change, so that a survey has to read only the others. */
export class Headcount {
  private readonly sizes: Sizes = { size: 0, poolSizes: new Map(), zoneSizes: new Map() };
  private readonly quiet = new Map<string, Node>();
  /** The names of all other nodes, and of those that have changed. */
  private readonly unsettled: Set<string>;

  constructor(
    private readonly cluster: Pick<Cluster, 'node' | 'nodes'>,
    private readonly config: Config,
  ) {
    this.unsettled = new Set([...cluster.nodes()].map(({ name }) => name));
  }

  nodeChanged(name: string): void {
    const counted = this.quiet.get(name);
    if (counted) countQuiet(this.sizes, counted, this.config, -1);
    this.quiet.delete(name);
    this.unsettled.add(name);
  }

  take(reports: Report[], now: Millis): { nodes: Node[]; quiet: Sizes } {
    const reported = new Set(reports.map(({ spec }) => spec.nodeUID));
    for (const { spec } of reports) {
      if (this.quiet.get(spec.nodeName)?.uid === spec.nodeUID) this.nodeChanged(spec.nodeName);
    }
    const nodes: Node[] = [];
    for (const name of this.unsettled) {
      const node = this.cluster.node(name);
      if (node && (reported.has(node.uid) || !isQuiet(node, this.config, now))) {
        nodes.push(node);
        continue;
      }
      this.unsettled.delete(name);
      if (!node) continue;
      this.quiet.set(name, node);
      countQuiet(this.sizes, node, this.config, 1);
    }
    return { nodes, quiet: this.sizes };
  }
}
