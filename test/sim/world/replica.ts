import { CloudError, type CloudFailure } from '../../../src/cloud/port.js';
import { Conflict } from '../../../src/cluster/port.js';
import { startReceiver, type Receiver } from '../../../src/serve/receiver.js';
import { formatDuration } from '../../../src/support/duration.js';
import { alertmanagerPort, cloudPort, publisherPort } from '../ports/services.js';
import { deviceTaintsPort, jobsPort } from '../ports/actions.js';
import { SimCluster } from '../ports/cluster.js';
import { karpenterPort, placeholdersPort } from '../ports/karpenter.js';
import { SimReportStore } from '../ports/report-store.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import { healthPort } from './health.js';
import { loadBalancersPort } from './load-balancers.js';

export type Service = 'kubernetes' | 'aws' | 'sns' | 'alertmanager';

export interface Call {
  service: Service;
  /** The port's method. */
  name: string;
  writes: boolean;
  /** The node or report that it is about, or the instance's ID. */
  subject?: string;
  /** The receiver's role does not allow it. */
  denied?: boolean;
  replica: Replica;
}

export type Mishap =
  | 'crash-before'
  | 'crash-after'
  /** The call has no effect, and the caller cannot know that. */
  | 'lost-request'
  /** The call takes effect, and the caller cannot know that. */
  | 'lost-answer'
  | 'conflict'
  | Exclude<CloudFailure, 'unknown'>
  /** The answer takes this long. */
  | { slow: Span };

function errorFor({ service, name }: Call, mishap: string) {
  if (mishap === 'conflict') return new Conflict(`${name}: the object has been modified`);
  if (service === 'kubernetes' && mishap === 'denied') {
    return Object.assign(new Error(`${name}: forbidden`), { code: 403 });
  }
  if (service === 'kubernetes' || service === 'alertmanager')
    return new Error(`${name}: ${mishap}`);
  const failure = mishap.startsWith('lost') ? 'unknown' : (mishap as CloudFailure);
  return new CloudError(failure, `${name}: ${mishap}`);
}

/** One process of the receiver. Once it is dead, none of its timers, calls or watches answers. */
export class Replica {
  alive = true;
  /** Cut off from the API server. */
  partitioned = false;
  /** Until then it does not run at all, as after SIGSTOP. */
  private frozenUntil = 0;
  cluster: SimCluster;
  reports: SimReportStore;
  receiver?: Receiver;
  leadership;
  private stopping = false;
  private openRequests = new Set<(error: Error) => void>();
  private feeds = new Map<string, (() => void)[]>();

  constructor(
    readonly world: World,
    readonly name: string,
  ) {
    this.cluster = new SimCluster(this);
    this.reports = new SimReportStore(this);
  }

  clock = {
    now: () => this.world.clock.now(),
    after: (delay: number, task: () => void) => {
      const { clock } = this.world;
      const run = () => {
        if (this.frozen) callOff = clock.after(this.frozenUntil - clock.now(), run);
        else if (this.alive) this.world.wake(task);
      };
      let callOff = clock.after(delay, run);
      return () => callOff();
    },
  };

  get frozen() {
    return this.world.now < this.frozenUntil;
  }

  get serving() {
    return this.alive && !this.frozen && !this.stopping && this.receiver !== undefined;
  }

  get connected() {
    return !this.partitioned && !this.world.outages.has('kubernetes');
  }

  start(self?: { namespace: string; name: string }) {
    const { config, election } = this.world;
    this.leadership = election.join(this);
    this.receiver = startReceiver({
      config,
      clock: this.clock,
      log: this.log(),
      cluster: this.cluster,
      karpenter: karpenterPort(this),
      placeholders: placeholdersPort(this),
      jobs: jobsPort(this),
      deviceTaints: deviceTaintsPort(this),
      reports: this.reports,
      cloud: cloudPort(this),
      health: config.ec2Events.enabled ? healthPort(this) : undefined,
      loadBalancers: loadBalancersPort(this),
      publisher: publisherPort(this),
      alertmanager: config.alertmanager.url ? alertmanagerPort(this) : undefined,
      leadership: this.leadership,
      self,
    });
  }

  /** Rejects where the route would answer 503, or the connection would break. */
  record(alerts: unknown[]) {
    const tell = (accepted) => this.world.onWebhook.forEach((each) => each(alerts, accepted));
    tell(false);
    return new Promise<void>((resolve, reject) => {
      this.openRequests.add(reject);
      this.world.wake(() => {
        this.receiver
          .record(alerts)
          .then(() => resolve(tell(true)), reject)
          .finally(() => this.openRequests.delete(reject));
      });
    });
  }

  /** `kill -9`. */
  kill(how = 'is killed') {
    if (!this.alive) return;
    this.world.timeline.note(this.name, how);
    this.alive = false;
    this.world.wake(() => this.openRequests.forEach((reject) => reject(new Error('reset'))));
    this.world.fleet.died(this);
  }

  freeze(span: Span) {
    const { clock, election, timeline } = this.world;
    timeline.note(this.name, `freezes for ${formatDuration(millis(span))}`);
    this.frozenUntil = clock.now() + millis(span);
    election.review();
    // Its overdue timers run first, before it has heard of any change of leader.
    clock.after(millis(span) + 1, () => election.review());
  }

  /** SIGTERM, with the kubelet's SIGKILL thirty seconds later. */
  terminate() {
    if (!this.serving) return this.stopping || this.kill();
    this.stopping = true;
    this.world.timeline.note(this.name, 'gets SIGTERM');
    this.clock.after(30_000, () => this.kill());
    this.world.wake(async () => {
      await this.receiver.stop();
      await this.leadership.stop();
      this.kill('exits');
    });
  }

  /** A request and its answer, each with its time on the wire. */
  call<T>(what: Omit<Call, 'replica'>, effect: () => T) {
    const { world } = this;
    const call = { ...what, replica: this };
    return new Promise<T>((resolve, reject) => {
      if (!this.alive) return;
      world.clock.after(world.latency(), () => {
        const mishap = !this.reaches(call.service)
          ? 'busy'
          : call.denied
            ? 'denied'
            : world.mishapFor(call);
        const answer = (settle) => {
          const delay = typeof mishap === 'object' ? millis(mishap.slow) : world.latency();
          this.clock.after(delay, settle);
        };
        const fail = (error) => answer(() => reject(error));
        this.trace(call, mishap);
        if (mishap) for (const listener of world.onMishap) listener(call, mishap);
        if (mishap === 'crash-before') return this.kill();
        if (typeof mishap === 'string' && mishap !== 'crash-after' && mishap !== 'lost-answer') {
          return fail(errorFor(call, mishap));
        }
        try {
          const result = effect();
          if (mishap === 'lost-answer') fail(errorFor(call, mishap));
          else answer(() => resolve(result));
        } catch (error) {
          if (!(error instanceof Conflict || error instanceof CloudError)) world.fail(error);
          fail(error);
        }
        if (mishap === 'crash-after') this.kill();
      });
    });
  }

  /** Hands a watch event over: late, in the order of its own stream, and not during an outage. */
  watch(stream: string, deliver: () => void) {
    if (!this.feeds.has(stream)) this.feeds.set(stream, []);
    const feed = this.feeds.get(stream);
    feed.push(deliver);
    const pump = () => {
      if (this.connected) feed.shift()();
      else this.clock.after(10_000, pump);
    };
    this.clock.after(this.world.watchLag(), pump);
  }

  private reaches(service: Service) {
    return service === 'kubernetes' ? this.connected : !this.world.outages.has(service);
  }

  private trace({ name, subject = '', service }: Call, mishap?: Mishap) {
    const { timeline, calls } = this.world;
    calls[name] = (calls[name] ?? 0) + 1;
    if (!mishap && !timeline.verbose) return;
    const suffix = mishap ? `: ${typeof mishap === 'object' ? 'slow' : mishap}` : '';
    timeline.note(this.name, `${name} ${subject}${suffix}`, !mishap || !this.reaches(service));
  }

  log() {
    const { timeline, logs } = this.world;
    const write = (level: string) => (fields: object, message: string) => {
      if (level !== 'debug') logs.push({ level, message, fields });
      if (!timeline.verbose) return;
      const text = JSON.stringify(fields, (_, value) => value?.stack ?? value);
      timeline.note(this.name, `${level}: ${message} ${text}`, true);
    };
    return {
      debug: write('debug'),
      info: write('info'),
      warn: write('warn'),
      error: write('error'),
    };
  }
}
