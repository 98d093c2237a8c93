import { createHash } from 'node:crypto';
import {
  HEARTBEAT_ALERT,
  stateOfCopies,
  type AlertQuery,
  type AlertState,
  type ListedAlert,
  type Suppressor,
} from '../../../src/alertmanager/port.js';
import { matches } from '../../../src/support/selector.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import { Silences } from './silences.js';

type Labels = Record<string, string>;
export interface Annotations {
  settle?: string;
  condition?: string;
}

export function fingerprintOf(labels: Labels) {
  const text = JSON.stringify(Object.entries(labels).sort());
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

/** One entry of a webhook's `alerts`. */
export function webhookAlert(
  labels: Labels,
  startsAt: number,
  endsAt?: number,
  { settle, condition }: Annotations = {},
) {
  return {
    status: endsAt === undefined ? 'firing' : 'resolved',
    labels,
    annotations: {
      summary: `${labels.problem ?? labels.alertname} on ${labels.node}`,
      ...(settle && { settle }),
      ...(condition && { condition }),
    },
    startsAt: new Date(startsAt).toISOString(),
    endsAt: endsAt === undefined ? '0001-01-01T00:00:00Z' : new Date(endsAt).toISOString(),
    generatorURL: '',
    fingerprint: fingerprintOf(labels),
  };
}

export type WebhookAlert = ReturnType<typeof webhookAlert>;

/** Groups by rule, sends a whole group on any change, and repeats it every five minutes. */
export class Alertmanager {
  firing = new Map<string, WebhookAlert>();
  silences: Silences;
  onResolve: ((alert: WebhookAlert) => void)[] = [];
  /** When to deliver copies of a payload: `[]` loses it, and `[0, 60000]` repeats it late. */
  deliveries: (alerts: WebhookAlert[]) => number[] = () => [0];
  /** What a time interval or a route keeps from the receiver. Its API does not say so. */
  withholds: (labels: Labels) => unknown = () => false;
  private resolved = new Map<string, WebhookAlert>();
  /** By fingerprint, the resolution of each alert that is over. */
  private endings = new Map<string, WebhookAlert>();
  /** The resolutions that no replica has accepted, or that a late copy has undone. */
  private unheard = new Map<string, WebhookAlert>();
  private flushes = new Map<string, { at: number; callOff: () => void }>();
  private startedAt = -Infinity;
  private turn = 0;

  constructor(private world: World) {
    this.silences = new Silences(world);
    world.onWebhook.push((alerts: WebhookAlert[], accepted) => {
      for (const { status, fingerprint } of accepted ? alerts.filter(Boolean) : [])
        if (status === 'firing' && this.endings.has(fingerprint))
          this.unheard.set(fingerprint, this.endings.get(fingerprint));
    });
  }

  /** The times on an alert are Prometheus's. */
  fire(
    labels: Labels,
    {
      startsAt = this.world.prometheus.now,
      ...annotations
    }: Annotations & { startsAt?: number } = {},
  ) {
    const alert = webhookAlert(labels, startsAt, undefined, annotations);
    if (this.firing.has(alert.fingerprint)) return;
    this.changed(alert);
    this.resolved.delete(alert.fingerprint);
    this.unheard.delete(alert.fingerprint);
    this.endings.delete(alert.fingerprint);
    this.firing.set(alert.fingerprint, alert);
  }

  resolve(labels: Labels) {
    const firing = this.firing.get(fingerprintOf(labels));
    if (!firing) return;
    const endsAt = new Date(this.world.prometheus.now).toISOString();
    const alert = { ...firing, status: 'resolved', endsAt };
    this.changed(alert);
    this.firing.delete(alert.fingerprint);
    this.resolved.set(alert.fingerprint, alert);
    if (!labels.node) return;
    this.unheard.set(alert.fingerprint, alert);
    this.endings.set(alert.fingerprint, alert);
    for (const listener of this.onResolve) listener(alert);
  }

  /** The real one never does this. False if no resolution was lost. */
  resendLostResolutions() {
    if (this.unheard.size === 0) return false;
    this.world.timeline.note('person', 'posts the resolutions that were lost');
    this.send([...this.unheard.values()], 1000);
    return true;
  }

  /** Returns a function that ends the silence. */
  silence(matchers: Labels, by = 'silence 1f0c', lasts: Span = '20d') {
    return this.silences.add(matchers, by, lasts);
  }

  silenced(labels: Labels) {
    return this.silences.meantFor(labels).find(({ lostAt }) => !lostAt)?.by;
  }

  /** A restart with no storage. What was silenced is sent as soon as Prometheus sends it again. */
  loseSilences() {
    this.world.timeline.note('alertmanager', 'loses its silences');
    this.restart();
    this.silences.lose();
    for (const { labels } of this.firing.values()) this.flushIn(labels.alertname, millis('61s'));
  }

  /** It knows no alert until Prometheus sends them again, a minute later. */
  restart() {
    this.world.timeline.note('alertmanager', 'restarts');
    this.startedAt = this.world.clock.now();
    this.resolved.clear();
  }

  lookUp({ labels, isCopy }: AlertQuery): AlertState {
    const found = stateOfCopies(this.listed((each) => each.node === labels.node).filter(isCopy));
    if (found) return found;
    const trusted = this.isWarm();
    const suppressor = this.suppressorOf(labels);
    return suppressor
      ? { state: 'suppressed', ...suppressor, firing: false, trusted }
      : { state: 'absent', trusted };
  }

  isWarm() {
    return this.age >= millis('2m');
  }

  heartbeats() {
    return this.listed(({ alertname }) => alertname === HEARTBEAT_ALERT);
  }

  list() {
    return this.listed(({ remediation }) => remediation);
  }

  /** To the invariants, a list that is pulled is a delivery that may or may not be stored. */
  notePull() {
    const offered = this.list().filter(({ suppressor }) => !suppressor);
    const alerts = offered.map(({ fingerprint }) => this.firing.get(fingerprint));
    for (const listener of this.world.onWebhook) listener(alerts, false);
  }

  private listed(filter: (labels: Labels) => unknown): ListedAlert[] {
    const { config, prometheus, now } = this.world;
    if (this.age < millis('1m')) return [];
    return [...this.firing.values()]
      .filter(({ labels }) => filter(labels) && matches(config.alerts.match.selector, labels))
      .map(({ fingerprint, labels, annotations, startsAt }) => ({
        fingerprint,
        labels,
        annotations,
        startsAt: Date.parse(startsAt),
        updatedAt: prometheus.downSince ?? now,
        receivers: ['node-remediator'],
        suppressor: this.suppressorOf(labels),
      }));
  }

  private suppressorOf(labels: Labels): Suppressor | undefined {
    const by = this.silenced(labels);
    return by ? { kind: by.startsWith('silence') ? 'silence' : 'inhibition', by } : undefined;
  }

  get age() {
    return this.world.clock.now() - this.startedAt;
  }

  private changed({ labels, status }: WebhookAlert) {
    const { alertname, node } = labels;
    if (node) this.world.timeline.note('alertmanager', `${alertname} on ${node} is ${status}`);
    this.flushIn(alertname, 1000);
  }

  private flushIn(rule: string, delay: number) {
    const { clock } = this.world;
    const planned = this.flushes.get(rule);
    if (planned && planned.at <= clock.now() + delay) return;
    planned?.callOff();
    const callOff = clock.after(delay, () => this.flush(rule));
    this.flushes.set(rule, { at: clock.now() + delay, callOff });
  }

  private flush(rule: string) {
    const { clock, outages } = this.world;
    this.flushes.delete(rule);
    if (outages.has('alertmanager')) return this.flushIn(rule, 30_000);
    const group = [...this.firing.values(), ...this.resolved.values()].filter(
      ({ labels }) => labels.alertname === rule,
    );
    for (const { fingerprint } of group) this.resolved.delete(fingerprint);
    if (group.some(({ status }) => status === 'firing')) this.flushIn(rule, millis('5m'));
    const alerts = group.filter(({ labels }) => !this.silenced(labels) && !this.withholds(labels));
    if (alerts.length === 0 || this.world.config.alertmanager.pull) return;
    for (const delay of this.deliveries(alerts)) clock.after(delay, () => this.send(alerts, 1000));
  }

  private send(alerts: WebhookAlert[], backOff: number) {
    const retry = () => {
      if (backOff > millis('5m')) return;
      // A group's next flush takes the place of its retries, so none is minutes behind a resolution.
      const isStale = ({ status, fingerprint }: WebhookAlert) =>
        backOff > millis('1m') && status === 'firing' && !this.firing.has(fingerprint);
      this.world.clock.after(backOff, () => alerts.some(isStale) || this.send(alerts, backOff * 2));
    };
    const ready = this.world.replicas.filter((replica) => replica.serving);
    if (ready.length === 0) return retry();
    ready[this.turn++ % ready.length].record(alerts).then(() => {
      for (const alert of alerts)
        if (this.unheard.get(alert.fingerprint) === alert) this.unheard.delete(alert.fingerprint);
    }, retry);
  }
}
