import type { World } from '../world.js';
import { millis, type Span } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import type { Call, Mishap } from '../world/replica.js';
import type { StoredPod } from '../world/workloads.js';
import { BREAKDOWNS, DECEPTIONS, MEDDLINGS, SICKNESSES } from './incidents.js';
import { KARPENTER_INCIDENTS } from './karpenter.js';
import { OPENINGS, RARER_OPENINGS } from './openings.js';
import { COMMANDS, DOWNTIMES, OPERATIONS } from './people.js';
import { Random } from './random.js';

const MILESTONES = [
  'cordon',
  'evict',
  'command',
  'reboot',
  'tag',
  'detach',
  'terminate',
  'taint',
  'reserve',
  'unreserve',
  'deleteClaim',
];

const { badKernel, cutOff, stop } = SICKNESSES;

const keepsData = ({ workload }: StoredPod) =>
  workload.local || workload.hostPath || workload.pod?.hostPaths;

/** Everything that goes wrong in one seed, until `calm` is called. */
export class Chaos {
  counts: Record<string, number> = {};
  /** The longest that a cache lags. */
  lag: number;
  /** How long the faults last beyond their usual end. */
  overtime = 0;
  /** For what is drawn at each call, so that one call more or less leaves the incidents as they were. */
  private noise: Random;
  private raging = true;
  private undos = new Set<() => unknown>();

  constructor(
    readonly world: World,
    readonly random: Random,
  ) {
    this.noise = new Random(random.between(0, 2 ** 31));
    this.lag = millis(random.pick([50, 50, '2s', '45s']));
  }

  unleash(span: Span) {
    const { random, world } = this;
    const scatter = (incidents, least: number, most: number, choose) => {
      for (let count = random.between(least, most); count > 0; count--) {
        this.later(0, span, () => this.strike(incidents, choose()));
      }
    };
    const anyone = () => random.pick(world.machines.filter(({ node }) => node));
    const patient = () => random.pick(world.machines.filter((each) => each.status?.repair));
    this.strike(random.chance(0.25) ? DECEPTIONS : { fault: SICKNESSES.fault }, anyone());
    scatter({ fault: SICKNESSES.fault }, 0, 3, anyone);
    scatter(SICKNESSES, 0, 3, anyone);
    scatter(MEDDLINGS, 0, 3, () => patient() ?? anyone());
    scatter(BREAKDOWNS, 0, 3, anyone);
    scatter(COMMANDS, 0, 3, () => patient() ?? anyone());
    scatter(DOWNTIMES, 0, 1, anyone);
    if (random.chance(0.4)) scatter(OPERATIONS, 1, 2, anyone);
    if (world.machines.length > 12) this.strike({ procession: SICKNESSES.procession }, anyone());
    const keepers = world.machines.filter(({ pods }) => pods.some(keepsData));
    if (random.chance(0.6)) this.strike({ badKernel, cutOff, stop }, random.pick(keepers));
    if (world.karpenter.pools.size > 0) {
      const claimed = (machines: Machine[]) =>
        random.pick(machines.filter(({ node }) => node?.claim));
      const patients = () => world.machines.filter((each) => each.status?.repair);
      scatter({ fault: SICKNESSES.fault, badKernel: SICKNESSES.badKernel }, 1, 2, () =>
        claimed(world.machines),
      );
      scatter(KARPENTER_INCIDENTS, 0, 3, () => claimed(patients()) ?? claimed(world.machines));
    }
    for (const kind of random.some(['cordon', 'exclude', 'shield'], 0.2)) {
      for (const each of random.some(world.machines, 0.3))
        this.strike({ [kind]: MEDDLINGS[kind] }, each);
    }
    this.ambush();
    this.approveLate();
    this.upsetCalls();
    this.upsetDeliveries();
  }

  open(seed: number) {
    const [openings, turn] =
      seed % 50 === 42 ? [RARER_OPENINGS, (seed - 42) / 50] : [OPENINGS, seed / 5];
    const [name, opening] = Object.entries(openings)[turn % Object.keys(openings).length] ?? [];
    if (opening) this.strike({ [name]: opening }, this.world.pool('web').at(-1));
  }

  /** No more incidents, and those that can end do. Sick machines stay sick. */
  calm() {
    this.raging = false;
    for (const undo of this.undos) undo();
    this.undos.clear();
    for (const group of Object.values(this.world.aws.groups)) group.onJoin = undefined;
  }

  later(least: Span, most: Span, task: () => unknown) {
    this.world.clock.after(this.random.between(least, most), () => this.raging && task());
  }

  forAWhile(undo: () => unknown, longest: Span = '8m') {
    this.undos.add(undo);
    this.later('5s', longest, () => this.undos.delete(undo) && undo());
  }

  /** Returns a function that ends it sooner. */
  untilCalm(undo: () => unknown) {
    this.undos.add(undo);
    return () => this.undos.delete(undo) && undo();
  }

  beyondTheNight(undo: () => unknown, span: Span) {
    this.undos.add(undo);
    this.overtime = Math.max(this.overtime, millis(span));
  }

  private count(name: string) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  strike(incidents, machine?: Machine) {
    if (!machine) return;
    const name = this.random.pick(Object.keys(incidents));
    this.count(name);
    incidents[name](this, machine);
  }

  /** The worst moments are those just after the receiver has done something. */
  private ambush() {
    const { random, world } = this;
    const rate = random.pick([0, 0.05, 0.2]);
    world.timeline.onAction.push(({ kind, machine }) => {
      if (!this.raging || !MILESTONES.includes(kind) || !random.chance(rate)) return;
      const own = machine.nodePool ? [KARPENTER_INCIDENTS, KARPENTER_INCIDENTS] : [];
      const incidents = random.pick([
        SICKNESSES,
        MEDDLINGS,
        MEDDLINGS,
        COMMANDS,
        BREAKDOWNS,
        ...own,
      ]);
      this.later(0, random.pick([50, '5s', '1m']), () => this.strike(incidents, machine));
    });
  }

  private approveLate() {
    this.world.reports.onChange.push(({ spec, status }, before) => {
      const id = status?.awaitingApproval;
      if (!id || id === before.status?.awaitingApproval || this.random.chance(0.2)) return;
      const machine = this.world.machines.find(({ uid }) => uid === spec.nodeUID);
      this.later('10s', '10m', () => {
        this.count('approve');
        machine.request('approve', id);
      });
    });
  }

  private upsetCalls() {
    const { noise: random, world } = this;
    const rate = random.pick([0, 0.01, 0.04, 0.12]);
    world.latency = () => random.between(1, 40);
    world.watchLag = () => (this.raging ? random.between(1, this.lag) : 20);
    world.interceptors.push((call) => {
      const weight = !call.writes ? 0.15 : call.service === 'aws' ? 4 : 1;
      if (!this.raging || !random.chance(rate * weight)) return undefined;
      const mishap = this.mishapFor(call);
      this.count(typeof mishap === 'object' ? 'slow-answer' : mishap);
      return mishap;
    });
  }

  private mishapFor({ name, writes }: Call): Mishap {
    const mishaps: Mishap[] = ['lost-request', 'busy', { slow: this.noise.between('1s', '12s') }];
    if (writes) mishaps.push('crash-before', 'crash-after', 'lost-answer');
    if (['changeNode', 'replaceSpec', 'replaceStatus'].includes(name)) mishaps.push('conflict');
    return this.noise.pick(mishaps);
  }

  private upsetDeliveries() {
    const { noise: random, world } = this;
    const rate = random.pick([0, 0.1, 0.4]);
    world.alertmanager.deliveries = () => {
      if (!this.raging || !random.chance(rate)) return [0];
      const late = random.between('1s', '4m');
      const ways = {
        'lost-webhook': [],
        'late-webhook': [late],
        'double-webhook': [0, random.pick([0, late])],
      };
      const way = random.pick(Object.keys(ways));
      this.count(way);
      return ways[way];
    };
  }
}
