import { HEARTBEAT_ALERT, type Alertmanager } from '../alertmanager/port.js';
import type { Message, Publisher } from '../cloud/port.js';
import type { Cluster, Leadership } from '../cluster/port.js';
import type { Config } from '../config/schema.js';
import type { Clock, Millis } from '../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../support/duration.js';
import { describeError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { listSome, showTime } from '../support/text.js';
import type { HeardClusters } from './clusters.js';
import type { NoticeObserver } from './courier.js';
import { toMessage } from './wording.js';

export interface HeartbeatServices {
  config: Config;
  clock: Clock;
  log: Log;
  cluster: Pick<Cluster, 'nodes'>;
  alertmanager: Alertmanager;
  clusters: HeardClusters;
  publisher: Publisher;
  leadership: Leadership;
  observer: NoticeObserver;
}

/** Prometheus resends every minute, and after four Alertmanager resolves its alerts. */
const LAPSE = 3 * MINUTE;
/** Longer than any shipped rule's `for`. */
const RECOVERY = 6 * MINUTE;

/**
 * Monitoring can die with the node that it runs on, and then no alert says so. Every replica
 * listens for the heartbeat, so that a new leader knows how long it has been missing.
 */
export class HeartbeatWatch {
  private lastBeat: Millis;
  private readonly startedAt: Millis;
  private heard = false;
  /** The last time that there was no heartbeat, before this replica had heard any. */
  private lastMiss: Millis = -Infinity;
  private lastLapse: Millis = -Infinity;
  private told = false;
  private lastError: string | undefined;
  private cancelTimer: (() => void) | undefined;
  private stopped = false;

  constructor(private readonly services: HeartbeatServices) {
    this.startedAt = this.lastBeat = services.clock.now();
  }

  start(delay = 0): void {
    const { clock, config } = this.services;
    const interval = Math.min(
      30 * SECOND,
      Math.max(SECOND, config.alertmanager.heartbeatTimeout / 20),
    );
    if (this.stopped) return;
    this.cancelTimer = clock.after(delay, () => void this.check().then(() => this.start(interval)));
  }

  stop(): void {
    this.stopped = true;
    this.cancelTimer?.();
  }

  /** Alertmanager repeats an alert for minutes after Prometheus has died, so this is second best. */
  noteDelivery(): void {
    if (!this.heard) this.lastBeat = this.services.clock.now();
  }

  private hear(at: Millis): void {
    // The first may be older than this process, and already the last before an outage.
    this.lastBeat = this.heard ? Math.max(this.lastBeat, at) : at;
    this.heard = true;
  }

  hasHeard(): boolean {
    return this.heard;
  }

  /** `knownSince` is for a replica that started in the outage, and so has heard none. */
  isMissing(knownSince: () => Millis | undefined): boolean {
    return this.heard ? this.isSilent() : (knownSince() ?? Infinity) < this.startedAt;
  }

  isSilent(): boolean {
    return this.services.clock.now() - this.lastBeat >= LAPSE;
  }

  /** Where no replica has ever heard a heartbeat, its absence says nothing. */
  isSteady(knownSince: Millis = Infinity): boolean {
    const wasExpected = knownSince < this.startedAt;
    const lapse = Math.max(this.lastLapse, wasExpected ? this.lastMiss : -Infinity);
    return (this.heard || !wasExpected) && this.services.clock.now() - lapse >= RECOVERY;
  }

  private async check(): Promise<void> {
    const { alertmanager, clock, config, leadership, publisher, observer, log } = this.services;
    try {
      const beats = await alertmanager.heartbeats();
      for (const { labels } of beats) this.services.clusters.note(labels);
      const times = beats.flatMap(({ updatedAt }) => updatedAt ?? []);
      if (times.length > 0) this.hear(Math.max(...times));
      else if (!this.heard) this.lastMiss = clock.now();
      this.lastError = undefined;
    } catch (error) {
      this.lastError = describeError(error);
    }
    if (this.heard && clock.now() - this.lastBeat >= LAPSE) this.lastLapse = clock.now();
    const missing = clock.now() - this.lastBeat >= config.alertmanager.heartbeatTimeout;
    if (missing === this.told || !leadership.held()) return;
    try {
      await publisher.publish(missing ? this.wordLoss() : this.wordReturn());
      this.told = missing;
      observer.noticeTried('sent');
    } catch (error) {
      observer.noticeTried('failed');
      log.error({ error: describeError(error) }, 'could not send a notice about the heartbeat');
    }
  }

  private wordLoss(): Message {
    const { cluster, config } = this.services;
    const notReady = [...cluster.nodes()].filter((node) => node.ready !== 'True');
    const timeout = formatDuration(config.alertmanager.heartbeatTimeout);
    return toMessage(
      `heartbeat-lost-${this.lastBeat}`,
      config.cluster,
      `Monitoring is down: no heartbeat for ${timeout}`,
      [
        `The alert ${HEARTBEAT_ALERT} has been missing since ${showTime(this.lastBeat)}.`,
        this.heard
          ? 'Only a dead node that holds them is repaired until kube-state-metrics, Prometheus and Alertmanager work again.'
          : 'A sick node may raise no alert. Check kube-state-metrics, Prometheus, Alertmanager and alerts.match.',
        ...(this.lastError ? [`Alertmanager does not answer: ${this.lastError}`] : []),
        '',
        `NotReady nodes: ${
          listSome(
            notReady.map((node) => node.name),
            200,
          ) || 'none'
        }`,
      ],
    );
  }

  private wordReturn(): Message {
    const { cluster } = this.services.config;
    return toMessage(
      `heartbeat-back-${this.lastBeat}`,
      cluster,
      'Monitoring is back',
      [`The alert ${HEARTBEAT_ALERT} arrived again at ${showTime(this.lastBeat)}.`],
      { needsAttention: false },
    );
  }
}
