import type { Node } from '../../cluster/model.js';
import { isUnasked, machineOf, type Machines } from '../../policy/fleet/machines.js';
import { isInOurCare } from '../../policy/needs.js';
import { reportOn } from '../../reports/recorder.js';
import { reportName } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import { notReadySince } from '../reporting/overdue.js';
import { requireLeadership, type Services } from '../runtime/services.js';

/** Gives a report to a node that stays NotReady with no alert, so that a pass finds it overdue. */
export class UnreportedNodes {
  /** By the Node's UID, when it is worth reading again. The cache does not say since when it is down. */
  private dueAt = new Map<string, Millis>();

  constructor(private readonly services: Services) {}

  /** Follows each poll of the NotReady nodes' machines, which tells the spares from the sick. */
  async look(machines: Machines): Promise<void> {
    const { clock, cluster, reports, config } = this.services;
    const isUnreported = (node: Node): boolean =>
      node.ready !== 'True' &&
      !reports.cached(reportName(node)) &&
      !isUnasked(node, machines) &&
      isInOurCare(node, machineOf(node, machines), config);
    const nodes = [...cluster.nodes()].filter(isUnreported);
    const dueAt = (this.dueAt = new Map(nodes.map(({ uid }) => [uid, this.dueAt.get(uid) ?? 0])));
    for (const { name, uid } of nodes.filter(({ uid }) => clock.now() >= (dueAt.get(uid) ?? 0))) {
      const node = await cluster.readNode(name);
      const since = node && notReadySince(node);
      if (!node || since === undefined) continue;
      dueAt.set(uid, since + config.notices.overdueAfter);
      if (clock.now() < since + config.notices.overdueAfter || !isUnreported(node)) continue;
      requireLeadership(this.services);
      await reports.create(reportOn(node, config));
    }
  }
}
