import type { LiveNode, Node, NodeEvent } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { expiryOf, factsOf, firstStatus, isOpen, type Facts } from '../../policy/facts.js';
import type { Answers, Objection, Question } from '../../policy/guards/types.js';
import type { Plan } from '../../policy/ladder.js';
import type { ReasonMessage } from '../../policy/reasons/index.js';
import { conditionsOf, phaseOf } from '../../policy/state.js';
import { asksForRepair } from '../../reports/alerts.js';
import type { Ending, Failure, Report, Spec, Status } from '../../reports/schema.js';
import { toTimestamp, type Millis } from '../../support/clock.js';
import { describeError } from '../../support/errors.js';
import { isSame } from '../../support/json.js';
import { oneLine } from '../../support/text.js';
import type { Fleet } from './fleet.js';
import type { RepairObserver, Services } from './services.js';
import type { StatusWriter } from './status-writer.js';

export const MAX_MESSAGE_LENGTH = 1000;

/** Changes that call for the next pass, besides those to the report and its Node. */
export type Interest = 'fleet' | 'workloads' | 'newNodes';

/** One look at one report: its draft, what is known of its Node, and the way to store it. */
export class Pass implements Facts {
  /** The report's next status. */
  readonly status: Status;
  readonly config: Config;
  wakeAt: Millis = Infinity;
  /** Whether interruptions have been looked for since the last call or change of step. */
  isChecked = false;
  /** The first alert that would take over from the repair, and what holds it back. */
  rival: { plan: Plan; objection: Objection } | undefined;
  /** Set once the Node has been read in this pass, and is still this report's. */
  liveNode: LiveNode | undefined;
  /** The report had no status when this pass began. */
  readonly isFirst: boolean;
  readonly interests = new Set<Interest>();
  /** True if a write went over a newer spec, which this pass has not judged. */
  missedSpec = false;
  /** True once a write has failed. The pass must then end, since its draft may hold an intent. */
  hasLostWrite = false;
  private nodeWasRead = false;
  private effects: (() => void)[] = [];

  constructor(
    public report: Report,
    readonly services: Services,
    readonly fleet: Fleet,
    private readonly writer: StatusWriter,
  ) {
    this.config = factsOf(report, services.config, this.now).config;
    this.status = structuredClone(report.status) ?? firstStatus(this.now);
    this.isFirst = report.status === undefined;
  }

  get name(): string {
    return this.report.metadata.name;
  }

  get spec(): Spec {
    return this.report.spec;
  }

  get now(): Millis {
    return this.services.clock.now();
  }

  /** Live if it has been read, otherwise from the cache. Undefined if it is gone. */
  get node(): Node | undefined {
    if (this.nodeWasRead) return this.liveNode;
    const node = this.services.cluster.node(this.spec.nodeName);
    return node?.uid === this.spec.nodeUID ? node : undefined;
  }

  async readNode(): Promise<LiveNode | undefined> {
    const node = await this.services.cluster.readNode(this.spec.nodeName);
    this.nodeWasRead = true;
    this.liveNode = node?.uid === this.spec.nodeUID ? node : undefined;
    return this.liveNode;
  }

  question(node: Node, plan: Plan, answers: Answers = {}, fleet = this.fleet.current()): Question {
    const { name, spec, status, config, now, liveNode } = this;
    const pause = this.services.cluster.pause();
    return { name, spec, status, config, now, plan, node, liveNode, fleet, pause, ...answers };
  }

  timestamp(): string {
    return toTimestamp(this.now);
  }

  wakeBy(time: Millis): void {
    this.wakeAt = Math.min(this.wakeAt, time);
  }

  /** If the time is yet to come, there is another pass then. */
  hasReached(time: Millis): boolean {
    if (this.now < time) this.wakeBy(time);
    return this.now >= time;
  }

  /** Nothing announces that an alert has expired. */
  wakeAtExpiry(alerts = this.spec.alerts.filter(asksForRepair)): void {
    for (const alert of alerts) if (isOpen(this, alert)) this.wakeBy(expiryOf(this, alert));
  }

  /** The one place that sets the phase. The reason may be a stored one, such as a failure's. */
  show({ reason, message }: ReasonMessage | Failure | Ending): void {
    const { status } = this;
    const phase = phaseOf(status, reason);
    if (phase !== status.phase || reason !== status.reason) status.since = this.timestamp();
    Object.assign(status, { phase, reason, message: oneLine(message, MAX_MESSAGE_LENGTH) });
  }

  afterSave(effect: () => void): void {
    this.effects.push(effect);
  }

  count(update: (observer: RepairObserver) => void): void {
    this.afterSave(() => update(this.services.observer));
  }

  /** Logs it and writes a Node Event. The report is the record, so a lost Event stops nothing. */
  emit(event: NodeEvent): void {
    const { cluster, log } = this.services;
    const node = { name: this.spec.nodeName, uid: this.spec.nodeUID };
    this.afterSave(() => {
      log.info({ node: node.name, report: this.name, event: event.reason }, event.message);
      cluster.createEvent(node, event).catch((error: unknown) => {
        log.warn({ node: node.name, error: describeError(error) }, 'could not write an Event');
      });
    });
  }

  /** Stores what has happened, whatever alerts arrived meanwhile. */
  async save(): Promise<void> {
    if (!isSame(this.report.status, this.status)) return this.write('write');
    for (const effect of this.effects.splice(0)) effect();
  }

  /**
   * Stores a decision before it is carried out. If the spec has changed, or the write may not have
   * happened, it throws, and the report goes back to `withdrawn`: we know that nothing was done.
   */
  async commit(withdrawn: Status): Promise<void> {
    try {
      await this.write('refuse');
    } catch (error) {
      if (this.writer.unsavedStatus(this.name)) {
        const status = { ...withdrawn, revision: this.status.revision + 1 };
        this.writer.remember(this.name, { status, effects: [], claim: this.status });
      }
      throw error;
    }
  }

  private async write(onNewSpec: 'write' | 'refuse'): Promise<void> {
    this.status.revision = (this.report.status?.revision ?? 0) + 1;
    this.status.conditions = conditionsOf(this.status, this.timestamp());
    const entry = { status: structuredClone(this.status), effects: this.effects.splice(0) };
    const stored = await this.writer
      .write(this.report, entry, onNewSpec)
      .catch((error: unknown) => {
        this.hasLostWrite = true;
        throw error;
      });
    this.missedSpec ||= !isSame(stored.spec, this.spec);
    this.report = stored;
  }
}
