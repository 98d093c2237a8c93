import type { Alertmanager, ListedAlert, Silence } from '../../alertmanager/port.js';
import type { Cluster, Leadership } from '../../cluster/port.js';
import type { Config } from '../../config/schema.js';
import { asksForRepair, openUntil } from '../../reports/alerts.js';
import type { Delivery } from '../../reports/episodes.js';
import type { ReportStore } from '../../reports/port.js';
import { readDelivery } from '../../reports/reading.js';
import { reportOn } from '../../reports/recorder.js';
import { reportName, type Report } from '../../reports/schema.js';
import { unended } from '../../reports/silences.js';
import { Alarm, toMillis, toTimestamp, type Clock, type Millis } from '../../support/clock.js';
import { groupBy } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';

/** An alert that asks for a repair, read exactly as a webhook's would be. */
export interface Listed extends Delivery, Pick<ListedAlert, 'receivers' | 'suppressor'> {
  /** It has been on the list for long enough to have been delivered. */
  isDue: boolean;
}

/** One node's part of the list. */
export interface Listing {
  askedAt: Millis;
  alerts: Listed[];
}

interface ListServices {
  config: Config;
  clock: Clock;
  log: Log;
  reports: ReportStore;
  leadership: Pick<Leadership, 'held'>;
  cluster: Pick<Cluster, 'node'>;
  alertmanager: Alertmanager;
  wake: (report: string) => void;
  /** With `alertmanager.pull`, it is given each list that was read whole. */
  puller?: { take(listed: ListedAlert[], askedAt: Millis): Promise<void> };
}

const INTERVAL = 30 * SECOND;
/** Above Alertmanager's default group_wait. */
const DELIVERY_TIME = MINUTE;

/**
 * What Alertmanager holds, which the leader reads in one request. The list bypasses routes and time
 * intervals, so nothing on it is recorded as a delivery unless `alertmanager.pull` asks for that.
 */
export class AlertList {
  readonly silences: SilenceWatch;
  private latest: { askedAt: Millis; byNode: Map<string, Listed[]> } | undefined;
  private firstListed = new Map<string, Millis>();
  readonly alarm: Alarm;

  constructor(private readonly services: ListServices) {
    this.silences = new SilenceWatch(services.alertmanager, services.clock);
    this.alarm = new Alarm(services.clock, () => this.refresh().then(() => this.start()));
  }

  start(): void {
    const { pull, pullInterval } = this.services.config.alertmanager;
    this.alarm.within(pull ? Math.max(SECOND, pullInterval) : INTERVAL);
  }

  /** Undefined until this leader has read the list. */
  of(nodeName: string): Listing | undefined {
    const { latest } = this;
    return latest && { askedAt: latest.askedAt, alerts: latest.byNode.get(nodeName) ?? [] };
  }

  private async refresh(): Promise<void> {
    const { alertmanager, clock, leadership, log, puller, reports, wake } = this.services;
    // On every replica, since the drain that moves Alertmanager may move the leader too.
    await this.silences.read().catch((error: unknown) => {
      log.warn({ error: describeError(error) }, "could not read Alertmanager's silences");
    });
    if (!leadership.held()) {
      this.latest = undefined;
      return;
    }
    try {
      const askedAt = clock.now();
      const alerts = await alertmanager.list();
      const listed = this.read(alerts, askedAt);
      this.latest = { askedAt, byNode: groupBy(listed, ({ nodeName }) => nodeName) };
      if (!this.alarm.stopped) await puller?.take(alerts, askedAt);
      for (const report of reports.all()) if (this.differs(report)) wake(report.metadata.name);
      await this.createReports(listed);
    } catch (error) {
      log.warn({ error: describeError(error) }, "could not follow Alertmanager's list");
    }
  }

  private read(alerts: ListedAlert[], now: Millis): Listed[] {
    const before = this.firstListed;
    const listedAt = ({ fingerprint }: ListedAlert): Millis => before.get(fingerprint) ?? now;
    this.firstListed = new Map(alerts.map((alert) => [alert.fingerprint, listedAt(alert)]));
    return alerts.flatMap((alert) => {
      const reading = readDelivery(alert, now);
      if (reading.kind !== 'delivery' || !asksForRepair(reading.delivery.demand)) return [];
      const { delivery } = reading;
      // An older alert is about the machine that had this name before.
      const node = this.services.cluster.node(delivery.nodeName);
      if (!node || toMillis(delivery.startsAt) < node.createdAt) return [];
      const { receivers, suppressor } = alert;
      return { ...delivery, receivers, suppressor, isDue: now - listedAt(alert) >= DELIVERY_TIME };
    });
  }

  /** Whether the report has, or may get, anything but the listed alerts as open ones. */
  private differs({ spec, status }: Report): boolean {
    const { clock, config } = this.services;
    if (status?.nodeGoneAt) return false;
    const open = spec.alerts
      .filter(asksForRepair)
      .filter((alert) => clock.now() < openUntil(alert, status, config.alertmanager.alertExpiry))
      .map(({ key }) => key);
    const alerts = this.of(spec.nodeName)?.alerts ?? [];
    const listed = alerts.map(({ demand }) => demand.key);
    return (
      (status?.held ?? status?.silences) !== undefined ||
      alerts.some(({ suppressor }) => suppressor) ||
      open.some((key) => !listed.includes(key)) ||
      listed.some((key) => !open.includes(key))
    );
  }

  /** An alert that is held back may be the first thing to happen to a node. */
  private async createReports(listed: Listed[]): Promise<void> {
    const { cluster, config, leadership, reports } = this.services;
    for (const { nodeName, suppressor, isDue } of listed) {
      const node = cluster.node(nodeName);
      if (this.alarm.stopped || !leadership.held()) return;
      if (node && (suppressor ?? isDue) && !reports.cached(reportName(node))) {
        await reports.create(reportOn(node, config));
      }
    }
  }
}

export interface SeenSilence extends Silence {
  seenAt: string;
}

/** Remembers every silence that has not ended, since its node may have no alert and no report yet. */
export class SilenceWatch {
  /** What Alertmanager last listed, and those that it has lost. */
  remembered: SeenSilence[] = [];

  constructor(
    private readonly alertmanager: Pick<Alertmanager, 'silences'>,
    private readonly clock: Clock,
  ) {}

  /** What Alertmanager knows now. */
  async read(): Promise<Silence[]> {
    const askedAt = this.clock.now();
    const known = await this.alertmanager.silences();
    const ids = new Set(known.map(({ id }) => id));
    const lost = this.remembered.filter(({ id }) => !ids.has(id));
    const seenAt = toTimestamp(askedAt);
    const listed = known.map((each) => ({ ...each, seenAt }));
    this.remembered = [...unended(lost, [], askedAt), ...listed];
    return known;
  }
}
