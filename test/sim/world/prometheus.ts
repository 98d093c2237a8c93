import { HEARTBEAT_ALERT } from '../../../src/alertmanager/port.js';
import { formatDuration } from '../../../src/support/duration.js';
import type { World } from '../world.js';
import { fingerprintOf, type Annotations } from './alertmanager.js';
import { millis, type Span } from './clock.js';
import type { Machine } from './machine.js';

interface Series {
  owner: Machine;
  labels: Record<string, string>;
  firing: boolean;
  settle?: string;
  condition?: string;
  episode?: number;
  /** Calls off the change of `firing` that is under way. */
  callOff?: () => void;
}

const SCRAPE_INTERVAL = '15s';

/** What the shipped rules, and the chart, put beside a `for`. */
export function shippedSettle(wait: Span = 0) {
  return millis(wait) > 0 ? formatDuration(millis(wait) + millis('90s')) : undefined;
}

/** Turns the machines' faults into alerts, as the shipped rules do. */
export class Prometheus {
  /** The NotReady rule. Undefined switches it off. */
  notReady?: { for: Span; remediation: string } = { for: '3m', remediation: 'replace' };
  /** From a cure to the alert's resolution. */
  resolvesIn: Span = '15s';
  /** A second Prometheus, this far behind, whose alerts have other fingerprints. */
  twinLags?: Span;
  /** How far its clock is ahead of everyone else's. */
  skew = 0;
  /** From the end of a boot to the detector's first scrape. */
  detectorStartsIn: Span = 0;
  downSince?: number;
  /** When each machine's detector was last out of sight. */
  private lastUnseen = new Map<Machine, number>();
  private blindUntil = new Map<Machine, number>();
  private booting = new Set<Machine>();
  private series = new Map<string, Series>();

  constructor(private world: World) {
    world.nodes.onChange.push((name) => {
      for (const machine of world.machines) if (machine.name === name) this.scrape(machine);
    });
  }

  get now() {
    return this.world.now + this.skew;
  }

  /** Since when the machine's detector has been scraped without a gap. */
  seenSince(machine: Machine) {
    const isSeen = this.sees(machine) && this.downSince === undefined;
    return isSeen ? (this.lastUnseen.get(machine) ?? -Infinity) : Infinity;
  }

  /** Its series go stale, which resolves their alerts and restarts `for`. Its conditions stay. */
  loseDetector(machine: Machine, span: Span = Infinity) {
    const { clock, timeline, now } = this.world;
    timeline.note('world', `the detector of ${machine.name} is not scraped`);
    this.blindUntil.set(machine, Math.max(this.blindUntil.get(machine) ?? 0, now + millis(span)));
    this.scrape(machine);
    if (span !== Infinity) clock.after(span, () => this.scrape(machine));
  }

  missScrape(machine: Machine) {
    this.loseDetector(machine, millis(SCRAPE_INTERVAL) * 2);
  }

  /** Of two replicas with one fingerprint, one resolves. The other's next resend has the old start. */
  strayResolution(machine: Machine, resendsIn: Span = '1m') {
    const { alertmanager, clock } = this.world;
    for (const series of this.series.values()) {
      const { owner, labels, settle, condition } = series;
      const alert = owner === machine && alertmanager.firing.get(fingerprintOf(labels));
      if (!alert || this.downSince !== undefined) continue;
      const { episode } = series;
      alertmanager.resolve(labels);
      clock.after(resendsIn, () => {
        if (!series.firing || series.episode !== episode || this.downSince !== undefined) return;
        alertmanager.fire(labels, { settle, condition, startsAt: Date.parse(alert.startsAt) });
      });
    }
  }

  get isDown() {
    return this.downSince !== undefined;
  }

  heartbeat(beating: boolean, more: Record<string, string> = {}) {
    const labels = { alertname: HEARTBEAT_ALERT, ...more };
    if (beating) this.world.alertmanager.fire(labels);
    else this.world.alertmanager.resolve(labels);
  }

  /** Alertmanager resolves what is not sent again within four minutes. Returns the way back. */
  outage() {
    const { alertmanager, clock, machines, timeline } = this.world;
    if (this.downSince !== undefined) return () => {};
    timeline.note('world', 'prometheus is down');
    this.downSince = clock.now();
    for (const series of this.series.values()) this.steer(series, series.firing, 0);
    const callOff = clock.after('4m', () => {
      for (const { labels } of [...alertmanager.firing.values()]) alertmanager.resolve(labels);
      this.series.clear();
    });
    return () => {
      timeline.note('world', 'prometheus is back');
      callOff();
      this.downSince = undefined;
      this.heartbeat(true);
      for (const machine of machines) {
        this.lastUnseen.set(machine, clock.now());
        this.scrape(machine);
      }
      // A stray resolution that the outage kept from being mended.
      for (const { firing, labels, settle, condition } of this.series.values()) {
        if (firing) alertmanager.fire(labels, { settle, condition });
      }
    };
  }

  scrape(machine: Machine) {
    if (machine.booting) this.booting.add(machine);
    else if (this.booting.delete(machine) && this.detectorStartsIn) {
      return this.loseDetector(machine, this.detectorStartsIn);
    }
    const isSeen = this.sees(machine);
    if (!isSeen || this.lastUnseen.get(machine) === Infinity) {
      this.lastUnseen.set(machine, isSeen ? this.world.now : Infinity);
    }
    if (this.downSince !== undefined) return;
    const wanted = new Set<Series>();
    const want = (
      alert: Record<string, string>,
      delay: Span,
      { settle = shippedSettle(delay), condition }: Annotations = {},
    ) => {
      const labels = { ...alert, node: machine.name };
      const key = machine.uid + JSON.stringify(labels);
      if (!this.series.has(key))
        this.series.set(key, { owner: machine, labels, firing: false, settle, condition });
      const series = this.series.get(key);
      // A later fault may come with another `for`, and its `settle` goes with that.
      if (!series.firing && !series.callOff) series.settle = settle;
      wanted.add(series);
      this.steer(series, true, delay);
    };
    for (const { alert, firesAfter, ifSchedulable, ...annotations } of isSeen
      ? machine.faults
      : []) {
      if (alert && !(ifSchedulable && machine.cordoned)) want(alert, firesAfter ?? 0, annotations);
    }
    if (this.notReady && machine.node && machine.node.ready !== 'True') {
      const { remediation } = this.notReady;
      want({ alertname: 'NodeNotReady', problem: 'NotReady', remediation }, this.notReady.for);
    }
    for (const series of this.series.values()) {
      if (series.owner !== machine || wanted.has(series)) continue;
      // A detector that dies with its machine looks like a recovery, once its series is stale.
      this.steer(series, false, isSeen || !machine.node ? this.resolvesIn : SCRAPE_INTERVAL);
    }
  }

  private sees(machine: Machine) {
    const isBlind = this.world.now < (this.blindUntil.get(machine) ?? 0);
    return machine.node !== undefined && machine.reachable && !isBlind;
  }

  private steer(series: Series, firing: boolean, delay: Span) {
    if (series.firing === firing) {
      series.callOff?.();
      series.callOff = undefined;
      return;
    }
    series.callOff ??= this.world.clock.after(delay, () => {
      series.firing = firing;
      series.callOff = undefined;
      series.episode = (series.episode ?? 0) + 1;
      const { alertmanager } = this.world;
      const send = (labels) =>
        firing
          ? alertmanager.fire(labels, { settle: series.settle, condition: series.condition })
          : alertmanager.resolve(labels);
      send(series.labels);
      if (this.twinLags === undefined) return;
      this.world.clock.after(this.twinLags, () =>
        send({ ...series.labels, prometheus_replica: 'b' }),
      );
    });
  }
}
