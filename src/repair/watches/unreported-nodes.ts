import pLimit from 'p-limit';
import type { Node } from '../../cluster/model.js';
import { isUnasked, machineOf, type Machines } from '../../policy/fleet/machines.js';
import { isInOurCare } from '../../policy/needs.js';
import { reportOn } from '../../reports/recorder.js';
import { reportName } from '../../reports/schema.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { notReadySince } from '../reporting/overdue.js';
import { requireLeadership, type Services } from '../runtime/services.js';

const RETRY = 10 * SECOND;
const CONCURRENT_CHECKS = 4;

/** Gives a report to a node that stays NotReady with no alert, so that a pass finds it overdue. */
export class UnreportedNodes {
  private readonly timers = new Map<string, () => void>();
  private readonly limit = pLimit(CONCURRENT_CHECKS);
  private stopped = false;

  constructor(
    private readonly services: Services,
    private readonly machines: () => Machines,
  ) {}

  start(): void {
    for (const node of this.services.cluster.nodes()) this.consider(node, 0);
  }

  nodeChanged(node: Node): void {
    this.consider(node, Math.min(MINUTE, this.services.config.notices.overdueAfter));
  }

  stop(): void {
    this.stopped = true;
    for (const cancel of this.timers.values()) cancel();
  }

  private isUnreported(node: Node): boolean {
    const { reports, config } = this.services;
    if (node.ready === 'True' || reports.cached(reportName(node))) return false;
    return isInOurCare(node, machineOf(node, this.machines()), config);
  }

  private consider(node: Node, delay: number): void {
    if (this.stopped || this.timers.has(node.name) || !this.isUnreported(node)) return;
    const { clock, cluster, log } = this.services;
    const look = async (): Promise<void> => {
      const next = await this.check(node.name).catch((error: unknown) => {
        log.warn({ node: node.name, error: describeError(error) }, 'could not look at a node');
        return RETRY;
      });
      this.timers.delete(node.name);
      const latest = cluster.node(node.name);
      if (latest) this.consider(latest, next);
    };
    this.timers.set(
      node.name,
      clock.after(delay, () => void this.limit(look)),
    );
  }

  /** Returns how long to wait before the next look, should the node still need one. */
  private async check(name: string): Promise<number> {
    const { clock, cluster, reports, config } = this.services;
    const cached = cluster.node(name);
    if (this.stopped || !cached || !this.isUnreported(cached)) return RETRY;
    const node = await cluster.readNode(name);
    const since = node && notReadySince(node);
    if (!node || since === undefined) return RETRY;
    const left = since + config.notices.overdueAfter - clock.now();
    if (left > 0) return left;
    if (isUnasked(node, this.machines()) || !this.isUnreported(node)) return RETRY;
    requireLeadership(this.services);
    await reports.create(reportOn(node, config));
    return RETRY;
  }
}
