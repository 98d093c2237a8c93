import { instanceIdOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import {
  doubtfulInstance,
  isOffOnPurpose,
  isUnasked,
  machineOf,
  type MachineFacts,
  type Machines,
} from '../../policy/fleet/machines.js';
import { notReadySince } from '../../policy/liveness.js';
import { isInOurCare } from '../../policy/needs.js';
import { reportOn } from '../../reports/recorder.js';
import { reportName } from '../../reports/schema.js';
import { Alarm, type Millis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { isSame } from '../../support/json.js';
import { requireLeadership, type Services } from '../runtime/services.js';

/** Nodes that fail together are asked about together. */
const LEAST_GAP = SECOND;

/** A machine that is going off is about to need its pods released, and a spare hardly changes. */
function pollOf(machine: MachineFacts | undefined): number {
  if (isOffOnPurpose(machine)) return MINUTE;
  return machine?.state === 'stopping' || machine?.state === 'shutting-down'
    ? 5 * SECOND
    : 15 * SECOND;
}

/** Asks AWS about the machines of NotReady nodes. While every node is Ready, it makes no call. */
export class MachineWatch {
  machines: Machines = new Map();
  private askedAt: Millis = -Infinity;
  private asking = false;
  readonly alarm: Alarm;

  constructor(
    private readonly services: Pick<Services, 'clock' | 'cloud' | 'cluster' | 'log'>,
    /** Called after each poll, with the nodes of which something new is known. */
    private readonly onPoll: (news: Node[]) => void,
  ) {
    this.alarm = new Alarm(services.clock, () => this.poll());
  }

  nodeChanged(node: Node): void {
    const id = instanceIdOf(node) ?? '';
    if (isUnasked(node, this.machines)) this.askAt(this.askedAt + LEAST_GAP);
    // What was true of a spare must not excuse its next fault.
    else if (node.ready === 'True' && this.machines.has(id))
      this.machines = new Map([...this.machines].filter(([each]) => each !== id));
  }

  private doubtfulNodes(): Node[] {
    return [...this.services.cluster.nodes()].filter(doubtfulInstance);
  }

  planNext(): void {
    const nodes = this.doubtfulNodes();
    const isBehind = nodes.some((node) => isUnasked(node, this.machines));
    const polls = nodes.map((node) => pollOf(machineOf(node, this.machines)));
    if (nodes.length > 0) this.askAt(this.askedAt + (isBehind ? LEAST_GAP : Math.min(...polls)));
  }

  private askAt(at: Millis): void {
    if (!this.asking) this.alarm.within(at - this.services.clock.now());
  }

  private async poll(): Promise<void> {
    this.asking = true;
    const answers = await this.ask(distinct(this.doubtfulNodes().map(doubtfulInstance)));
    this.asking = false;
    this.askedAt = this.services.clock.now();
    if (this.alarm.stopped) return;

    const before = this.machines;
    const nodes = this.doubtfulNodes();
    const wanted = new Set(nodes.map(doubtfulInstance));
    this.machines = new Map([...answers].filter(([id]) => wanted.has(id)));
    const news = nodes.filter(
      (node) => !isSame(machineOf(node, before), machineOf(node, this.machines)),
    );
    this.onPoll(news);
    this.planNext();
  }

  /** Where AWS does not answer, its last word stands. */
  private async ask(ids: string[]): Promise<Machines> {
    const { cloud } = this.services;
    const [memberships, states] = await Promise.all([
      this.orNothing(cloud.listMemberships(ids)),
      this.orNothing(cloud.listStates(ids)),
    ]);
    const factsOf = (id: string): MachineFacts => ({
      ...this.machines.get(id),
      ...(memberships && { membership: memberships.get(id) }),
      ...(states && { state: states.get(id) }),
    });
    return new Map(ids.map((id) => [id, factsOf(id)]));
  }

  private orNothing<T>(call: Promise<T>): Promise<T | undefined> {
    return call.catch((error: unknown) => {
      this.services.log.warn({ error: describeError(error) }, 'could not ask about NotReady nodes');
      return undefined;
    });
  }
}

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
      isInOurCare(node, config, machineOf(node, machines));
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
