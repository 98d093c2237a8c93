import type { NodeChange } from '../../src/cluster/model.js';
import { configSchema, type Config } from '../../src/config/schema.js';
import { Actions } from './world/actions.js';
import { Alertmanager, webhookAlert } from './world/alertmanager.js';
import { Aws } from './world/aws.js';
import { drainMicrotasks, EPOCH, millis, VirtualClock, type Span } from './world/clock.js';
import { LeaseElection, QuickElection } from './world/election.js';
import { Fleet } from './world/fleet.js';
import { Gpus } from './world/gpus.js';
import { InstanceRule } from './world/instance-rule.js';
import { Warnings } from './world/health.js';
import { Karpenter, type NodePoolOptions } from './world/karpenter.js';
import { TargetGroups } from './world/load-balancers.js';
import { Machine, type MachineOptions } from './world/machine.js';
import { Nodes } from './world/nodes.js';
import { PodCache } from './world/pod-cache.js';
import { Prometheus } from './world/prometheus.js';
import type { Call, Mishap, Replica, Service } from './world/replica.js';
import { Reports } from './world/reports.js';
import { Timeline } from './world/timeline.js';
import { Workloads } from './world/workloads.js';

export interface WorldOptions {
  /** As in the configuration file. `alertmanager.url` is set unless this says otherwise. */
  config?: Record<string, unknown> & { alertmanager?: object };
  /** Sizes by name. The nodes of `web` are `web-1`, `web-2` and so on, dealt over the zones. */
  pools?: Record<string, number>;
  /** Karpenter's, whose nodes are named alike. They switch `karpenter.enabled` on by default. */
  nodePools?: Record<string, NodePoolOptions>;
  zones?: string[];
  /** How many replicas run outside the cluster, or the nodes that their pods start on. */
  replicas?: number | string[];
  /** Runs the receiver's own election, whose renewals make long stories slow. */
  lease?: boolean;
  /** No DaemonSet, and no pod of the Deployment `app` on each node. */
  empty?: boolean;
  /** Every call and log line goes on the timeline. */
  verbose?: boolean;
}

/** More timers than this in one virtual minute mean that something spins. */
const BUSIEST_MINUTE = 200_000;

/** A cluster, its cloud and its monitoring, in memory, with the real receiver running in it. */
export class World {
  config: Config;
  zones: string[];
  clock = new VirtualClock();
  timeline = new Timeline(this.clock, false);
  machines: Machine[] = [];
  /** Those that are alive. */
  replicas: Replica[] = [];
  /** Called as a webhook arrives, and again once it has been answered with 200. */
  onWebhook: ((alerts: unknown[], accepted: boolean) => void)[] = [];
  nodes = new Nodes(this);
  workloads = new Workloads(this);
  actions = new Actions(this);
  gpus = new Gpus(this);
  podCache = new PodCache(this);
  reports = new Reports(this);
  aws = new Aws(this);
  warnings = new Warnings();
  targetGroups = new TargetGroups(this);
  prometheus = new Prometheus(this);
  instanceRule = new InstanceRule(this);
  alertmanager = new Alertmanager(this);
  election: LeaseElection | QuickElection;
  fleet = new Fleet(this);
  karpenter = new Karpenter(this);
  outages = new Set<Service>();
  /** How often each method of a port was called. */
  calls: Record<string, number> = {};
  logs: { level: string; message: string; fields: object }[] = [];
  latency = () => 5;
  /** How long a watch event takes to reach a cache. */
  watchLag = () => 20;
  /** Asked as each call arrives. The first answer counts. */
  interceptors: ((call: Call) => Mishap | undefined | void)[] = [];
  onEdit: ((machine: Machine, change: NodeChange) => void)[] = [];
  onMishap: ((call: Call, mishap: Mishap) => void)[] = [];
  afterStep: (() => void)[] = [];
  private failure?: Error;
  private woken = false;

  constructor(options: WorldOptions = {}) {
    const { config = {}, nodePools, zones, lease, empty, verbose } = options;
    const { pools = nodePools ? {} : { web: 3 } } = options;
    const karpenter = { enabled: nodePools !== undefined };
    const alertmanager = { url: 'http://alertmanager.invalid', ...config.alertmanager };
    this.config = configSchema.parse({ cluster: 'sim', karpenter, ...config, alertmanager });
    this.election = lease ? new LeaseElection(this) : new QuickElection(this);
    this.zones = zones ?? ['cn-north-1a', 'cn-north-1b', 'cn-north-1d'];
    for (const [pool, size] of Object.entries(pools)) {
      for (let count = 0; count < size; count++) this.addMachine(pool);
    }
    for (const [name, pool] of Object.entries(nodePools ?? {})) this.karpenter.addPool(name, pool);
    if (!empty) {
      this.workloads.add({ name: 'aws-node', namespace: 'kube-system', kind: 'DaemonSet' });
      this.workloads.add({ name: 'app', on: this.machines.map(({ name }) => name) });
    }
    this.prometheus.heartbeat(true);
    this.timeline.entries = [];
    this.timeline.verbose = verbose ?? process.env.SIM_VERBOSE === '1';
  }

  get now() {
    return this.clock.now();
  }
  get leader() {
    return this.replicas.find((replica) => replica.leadership?.held());
  }
  /** What SNS has accepted. */
  get notices() {
    return this.aws.notices;
  }
  /** The names of the nodes that the receiver has changed in any way. */
  get touched() {
    return [...new Set(this.timeline.actions.map(({ machine }) => machine.name))];
  }

  /** The newest of that name. */
  machine(name: string) {
    const machine = this.machines.findLast((each) => each.name === name);
    if (!machine) throw new Error(`no machine is named ${name}`);
    return machine;
  }

  pool(name: string) {
    return this.machines.filter(({ pool }) => pool === name);
  }

  createMachine(pool: string, options: MachineOptions = {}) {
    const machine = new Machine(this, pool, options);
    this.aws.group(pool);
    this.machines.push(machine);
    return machine;
  }

  /** A Ready node, a day old unless `age` says otherwise. */
  addMachine(pool: string, { age = '1d', ...options }: MachineOptions & { age?: Span } = {}) {
    const machine = this.createMachine(pool, options);
    machine.launchedAt = this.now - millis(age);
    machine.register(machine.launchedAt);
    machine.refresh();
    return machine;
  }

  async run(span: Span) {
    await this.advance(this.now + millis(span), () => false);
  }

  /** Runs until the condition holds, and throws with the timeline if it does not in time. */
  async until(condition: () => unknown, within: Span = '2h') {
    if (await this.advance(this.now + millis(within), condition)) return;
    throw new Error(`Not within ${within}: ${condition}\n${this.timeline.format({ last: 60 })}`);
  }

  /** Lets time pass until the promise settles. */
  async await<T>(promise: Promise<T>) {
    let settled = false;
    const note = () => (settled = true);
    promise.then(note, note);
    await this.until(() => settled);
    return promise;
  }

  /** A webhook entry that starts now, for `post`. */
  alert(labels: Record<string, string>, { startsAt = this.now, endsAt = undefined } = {}) {
    return webhookAlert({ alertname: `Node${labels.problem}`, ...labels }, startsAt, endsAt);
  }

  /** Straight to a replica. Alertmanager knows nothing of these alerts. */
  post(alerts: unknown[], replica = this.replicas[0]) {
    return this.await(replica.record(alerts));
  }

  /** The next calls of that method meet a mishap. A function runs just before they arrive. */
  on(name: string, mishap: Mishap | ((call: Call) => Mishap | undefined | void), times = 1) {
    this.interceptors.push((call) => {
      if (call.name !== name || times-- <= 0) return undefined;
      return typeof mishap === 'function' ? mishap(call) : mishap;
    });
  }

  /** Returns a function that ends it. */
  outage(service: Service) {
    const set = (down: boolean) => {
      this.timeline.note('world', `${service} is ${down ? 'down' : 'back'}`);
      this.outages[down ? 'add' : 'delete'](service);
      this.election.review();
    };
    set(true);
    return () => set(false);
  }

  /** Cuts one replica off from the API server. Returns a function that ends it. */
  partition(replica: Replica) {
    const set = (partitioned: boolean) => {
      this.timeline.note(replica.name, `${partitioned ? 'loses' : 'regains'} the API server`);
      replica.partitioned = partitioned;
      this.election.review();
    };
    set(true);
    return () => set(false);
  }

  /** Returns a function that resumes. */
  pause(reason: string, span?: Span) {
    this.timeline.note('person', `pauses repairs: ${reason}`);
    this.nodes.setPause({ reason, until: span === undefined ? span : this.now + millis(span) });
    return () => {
      this.timeline.note('person', 'resumes repairs');
      this.nodes.setPause(undefined);
    };
  }

  /** The sum of the leader's series that have these labels. The name is without its prefix. */
  async metric(name: string, labels: Record<string, string> = {}, replica = this.leader) {
    const metric = replica.receiver.registry.getSingleMetric(`node_remediator_${name}`);
    if (!metric) throw new Error(`no metric is named ${name}`);
    return (await metric.get()).values
      .filter((each) => Object.entries(labels).every(([key, value]) => each.labels[key] === value))
      .reduce((sum, { value }) => sum + value, 0);
  }

  mishapFor(call: Call) {
    for (const interceptor of this.interceptors) {
      const mishap = interceptor(call);
      if (mishap) return mishap;
    }
    return undefined;
  }

  /** Runs code of a replica, whose promises must then settle before time goes on. */
  wake(task: () => void) {
    this.woken = true;
    task();
  }

  /** Ends the run at the next step, even if the receiver catches the error. */
  fail(cause: string | Error) {
    const error = typeof cause === 'string' ? new Error(cause) : cause;
    this.failure ??= error;
    return error;
  }

  private async advance(limit: number, done: () => unknown) {
    let minute = { start: this.now, ticks: 0 };
    this.woken = true;
    do {
      while (this.woken) {
        this.woken = false;
        await drainMicrotasks();
      }
      for (const check of this.afterStep) check();
      if (this.now - minute.start > 60_000) minute = { start: this.now, ticks: 0 };
      if (++minute.ticks > BUSIEST_MINUTE) this.fail(`spinning: ${JSON.stringify(this.calls)}`);
      if (this.failure) throw this.failure;
      if (done()) return true;
    } while (this.clock.tick(limit));
    return Boolean(done());
  }
}

/** A world whose replicas have started and chosen a leader. */
export async function startWorld(options: WorldOptions = {}, prepare?: (world: World) => void) {
  const world = new World(options);
  const { replicas = 1 } = options;
  prepare?.(world);
  if (Array.isArray(replicas)) world.fleet.deployOn(replicas);
  else for (let count = 0; count < replicas; count++) world.fleet.start();
  await world.until(() => world.leader && world.replicas.every(({ serving }) => serving), '1m');
  await world.run(EPOCH + millis('1m') - world.now);
  return world;
}
