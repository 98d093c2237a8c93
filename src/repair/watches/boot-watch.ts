import type { Node } from '../../cluster/model.js';
import type { Cluster } from '../../cluster/port.js';
import { reportName } from '../../reports/schema.js';
import type { Clock, Millis } from '../../support/clock.js';
import { MINUTE } from '../../support/duration.js';

export interface SeenBoot {
  id: string;
  previousId: string;
  at: Millis;
}

/** Fewer than a report keeps, so that none is counted again after the report has dropped it. */
const KEPT_PER_NODE = 3;
const KEPT_FOR = 15 * MINUTE;

/**
 * Notices the new boot ID of a node that nobody had cordoned. Every replica watches, so that a boot
 * during a change of leader is not lost.
 */
export class BootWatch {
  private readonly known = new Map<string, Node>();
  private readonly unrecorded = new Map<string, { node: Node; boots: SeenBoot[] }>();

  constructor(private readonly services: { cluster: Cluster; clock: Clock }) {}

  start(): void {
    for (const node of this.services.cluster.nodes()) this.known.set(node.name, node);
  }

  /** Returns the name of the node's report if the node has booted. */
  nodeChanged(name: string): string | undefined {
    const before = this.known.get(name);
    const node = this.services.cluster.node(name);
    if (node) this.known.set(name, node);
    else this.known.delete(name);
    if (!node?.bootId || !before?.bootId || node.uid !== before.uid) return undefined;
    if (node.bootId === before.bootId || node.unschedulable || before.unschedulable)
      return undefined;

    this.forgetOld();
    const report = reportName(node);
    const boot = { id: node.bootId, previousId: before.bootId, at: this.services.clock.now() };
    const boots = [...(this.of(report)?.boots ?? []), boot].slice(-KEPT_PER_NODE);
    this.unrecorded.set(report, { node, boots });
    return report;
  }

  of(report: string): { node: Node; boots: SeenBoot[] } | undefined {
    return this.unrecorded.get(report);
  }

  /** The reports that may lack a boot. */
  reports(): string[] {
    this.forgetOld();
    return [...this.unrecorded.keys()];
  }

  recorded(report: string, boots: SeenBoot[]): void {
    if (this.of(report)?.boots === boots) this.unrecorded.delete(report);
  }

  private forgetOld(): void {
    const oldest = this.services.clock.now() - KEPT_FOR;
    for (const [report, { boots }] of this.unrecorded) {
      if (boots.every(({ at }) => at < oldest)) this.unrecorded.delete(report);
    }
  }
}
