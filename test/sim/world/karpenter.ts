import type { NodeChange } from '../../../src/cluster/model.js';
import { nodePoolSchema } from '../../../src/cluster/wire/index.js';
import { KarpenterStandIn } from '../../karpenter/controller.js';
import { FINALIZER, INITIALIZED, REGISTERED, UNREGISTERED } from '../../karpenter/port.js';
import type { Claim, Effect, Pool, Snapshot, Why } from '../../karpenter/port.js';
import { labelsOf } from '../../karpenter/provisioning.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import { POOL, type Machine } from './machine.js';
import { Placeholders } from './placeholders.js';
import type { StoredPod } from './workloads.js';

type AsInPool = 'limits' | 'taints' | 'sizes' | 'consolidatesUnderused' | 'expireAfter';

export interface NodePoolOptions extends Partial<Pick<Pool, AsInPool>> {
  /** How many nodes it starts with. A static pool keeps that many. */
  size: number;
  kind?: 'dynamic' | 'static' | 'auto';
  /** As in a NodePool's spec. */
  budgets?: object[];
  consolidateAfter?: Span;
  terminationGracePeriod?: string;
}

export interface NodePool extends Pool {
  kind: NodePoolOptions['kind'];
  terminationGracePeriod?: string;
}

export interface StoredClaim extends Claim {
  uid: string;
  machine: Machine;
  /** Who deleted it: Karpenter for one of its reasons, or someone else. */
  deletedBy?: Why | 'receiver' | 'person';
}

const NAME = 'karpenter';
const SIZE = { cpu: 4000, memory: 2 ** 34, pods: 110 };
/** From a change to the controller's look at it. */
const REACTS_IN = 100;

const budgetsOf = (budgets: object[]) =>
  nodePoolSchema.parse({ metadata: { name: 'any', uid: 'any' }, spec: { disruption: { budgets } } })
    .budgets;

/** NodePools and NodeClaims, with the stand-in as their controller. It sleeps until something changes. */
export class Karpenter {
  pools = new Map<string, NodePool>();
  claims = new Map<string, StoredClaim>();
  placeholders: Placeholders;
  /** As since v1.12, failing status checks end a machine, and a slow boot fails them. */
  pollsStatus = true;
  hasQueue = false;
  /** Called just before the controller deletes a claim. */
  onDeletion: ((machine: Machine, why: Why) => void)[] = [];
  private controller?: KarpenterStandIn;
  private outages = 0;
  private runsAsPod = false;
  private failingSince = new Map<Machine, number>();
  private next?: { at: number; callOff: () => void };
  private serial = 0;

  constructor(private world: World) {
    this.placeholders = new Placeholders(world);
    world.nodes.onChange.push(() => this.poke());
    world.workloads.onChange.push(() => this.poke());
  }

  /** The machines are a day old. Their launches follow `aws.group(name)`, although they are in none. */
  addPool(name: string, options: NodePoolOptions) {
    const { size, kind = 'dynamic', budgets = [], consolidateAfter = 0, ...rest } = options;
    const pool: NodePool = {
      name,
      kind,
      labels: kind === 'auto' ? { 'eks.amazonaws.com/compute-type': 'auto' } : {},
      taints: [],
      zones: this.world.zones,
      sizes: [SIZE],
      replicas: kind === 'static' ? size : undefined,
      budgets: budgetsOf(budgets),
      consolidateAfter: millis(consolidateAfter),
      terminationGracePeriod: kind === 'auto' ? '24h' : undefined,
      ...rest,
    };
    this.pools.set(name, pool);
    for (let count = 0; count < size; count++) {
      const labels = labelsOf(pool, pool.zones[count % pool.zones.length]);
      const claim = this.start(pool, labels, pool.sizes[0], (machineOptions) =>
        this.world.addMachine(name, machineOptions),
      );
      const marks = { [REGISTERED]: 'true', [INITIALIZED]: 'true' };
      this.register(claim, { labels: marks, finalizers: [FINALIZER], taints: pool.taints });
    }
  }

  setBudgets(pool: string, budgets: object[]) {
    this.world.timeline.note('person', `sets the budgets of ${pool}: ${JSON.stringify(budgets)}`);
    this.pools.get(pool).budgets = budgetsOf(budgets);
    this.poke();
  }

  setLimits(pool: string, limits?: Pool['limits']) {
    this.world.timeline.note('person', `sets the limits of ${pool}: ${JSON.stringify(limits)}`);
    this.pools.get(pool).limits = limits;
    this.poke();
  }

  /** From now on it works only while a pod of its own does. */
  runOn(nodeName: string) {
    this.runsAsPod = true;
    this.world.workloads.add({ name: NAME, namespace: 'kube-system', on: [nodeName] });
  }

  /** Returns a function that ends it. */
  outage() {
    const set = (change: number) => {
      this.world.timeline.note('world', `karpenter is ${change > 0 ? 'down' : 'back'}`);
      this.outages += change;
      this.poke();
    };
    set(1);
    return () => set(-1);
  }

  /** As the chart does it: the permissions follow the setting, and the replicas restart. */
  setEnabled(enabled: boolean) {
    const { config, replicas, timeline } = this.world;
    timeline.note('person', `sets karpenter.enabled to ${enabled}`);
    for (const replica of replicas) replica.kill();
    config.karpenter.enabled = enabled;
  }

  deleteClaim(claim: StoredClaim | undefined, by: StoredClaim['deletedBy']) {
    if (!claim || claim.deletedAt !== undefined) return;
    const { timeline, now } = this.world;
    const { name } = claim.machine;
    if (by === 'person') timeline.note(by, `deletes the claim of ${name}`);
    else if (by !== 'receiver') timeline.note(NAME, `deletes the claim of ${name}: ${by}`);
    claim.deletedAt = now;
    claim.deletedBy = by;
    this.poke();
  }

  poke(delay = REACTS_IN) {
    const { clock, now } = this.world;
    if (this.pools.size === 0 || delay === Infinity || this.next?.at <= now + delay) return;
    this.next?.callOff();
    this.next = { at: now + delay, callOff: clock.after(delay, () => this.step()) };
  }

  private get isUp() {
    const serves = (pod: StoredPod) => pod.ready && !pod.deleteBy && pod.machine.reachable;
    return this.outages === 0 && (!this.runsAsPod || this.world.workloads.of(NAME).some(serves));
  }

  private step() {
    this.next = undefined;
    this.controller = this.isUp ? (this.controller ?? new KarpenterStandIn()) : undefined;
    if (!this.controller) return;
    const { effects, wakeAt } = this.controller.step(this.snapshot());
    for (const effect of effects) this.apply(effect);
    this.poke(wakeAt - this.world.now);
  }

  private snapshot(): Snapshot {
    const { now, nodes, workloads } = this.world;
    const claims = [...this.claims.values()];
    return {
      now,
      hasQueue: this.hasQueue,
      pools: [...this.pools.values()],
      claims,
      nodes: [...nodes.byName.values()],
      pods: [...workloads.pods].map((pod) => ({
        ...pod,
        unschedulable: !pod.machine,
        grace: workloads.graceOf(pod),
        // None is wholly blocked, since each budget here is a number in `minAvailable`.
        isBlocked: workloads.budgetsOf(pod).some((each) => workloads.spare(each) <= 0),
        // Karpenter takes no notice of the host that a local volume names.
        zone: workloads.volumes.get(pod.claims[0]),
      })),
      instances: claims.map(({ providerId, machine }) => ({
        providerId,
        state: machine.state,
        failingSince: this.watchChecks(machine),
      })),
      attachments: [...workloads.attachments].map(([claim, nodeName]) => ({ claim, nodeName })),
    };
  }

  private watchChecks(machine: Machine) {
    const { state, impaired, booting } = machine;
    if (!this.pollsStatus || state !== 'running' || !(impaired || booting))
      this.failingSince.delete(machine);
    else if (!this.failingSince.has(machine)) this.failingSince.set(machine, this.world.now);
    return this.failingSince.get(machine);
  }

  private apply(effect: Effect) {
    const { aws, nodes, timeline, workloads } = this.world;
    const claim = 'claim' in effect && this.claims.get(effect.claim.name);
    const pod = 'pod' in effect && workloads.find(effect.pod);
    switch (effect.kind) {
      case 'launch': {
        const pool = this.pools.get(effect.pool.name);
        const launch = (options) => aws.launch(pool.name, options.zone, options);
        // Without capacity, it tries again.
        return this.poke(this.start(pool, effect.labels, effect.size, launch) ? REACTS_IN : 60_000);
      }
      case 'register':
        return this.register(claim, effect.change);
      case 'changeNode':
        return this.change(this.world.machine(effect.node.name), effect.change);
      case 'deleteClaim':
        for (const listener of this.onDeletion) listener(claim.machine, effect.why);
        claim.deadline ??= effect.deadline;
        this.deleteClaim(claim, effect.why);
        return this.poke();
      case 'releaseClaim':
        this.claims.delete(claim.name);
        return this.poke();
      case 'deleteNode':
        timeline.note(NAME, `deletes the Node ${effect.node.name}`);
        return nodes.delete(effect.node.name);
      case 'evict':
        return pod && workloads.evict(pod, false, NAME);
      case 'deletePod':
        timeline.note(
          NAME,
          `deletes ${effect.pod.name} on ${effect.pod.nodeName}, past any budget`,
        );
        return pod && workloads.delete(pod, effect.grace);
      case 'terminate':
        return claim.machine.terminate();
    }
  }

  private start(pool: NodePool, labels, size, launch: (options) => Machine | undefined) {
    const machine = launch({
      zone: labels['topology.kubernetes.io/zone'],
      standalone: true,
      nodePool: pool,
      labels: { ...labels, [POOL]: null },
      node: { taints: [...pool.taints, UNREGISTERED], allocatable: size, ami: undefined },
    });
    if (!machine) return undefined;
    const { terminationGracePeriod } = pool;
    const serial = ++this.serial;
    const claim: StoredClaim = {
      name: `${pool.name}-c${serial}`,
      uid: `claim-${serial}`,
      pool: pool.name,
      createdAt: machine.launchedAt,
      labels,
      taints: pool.taints,
      size,
      providerId: `aws:///${machine.zone}/${machine.instanceId}`,
      registered: false,
      terminationGracePeriod: terminationGracePeriod && millis(terminationGracePeriod),
      machine,
    };
    machine.managed = pool.kind === 'auto';
    machine.claim = claim;
    this.claims.set(claim.name, claim);
    return claim;
  }

  private register(claim: StoredClaim, change: NodeChange) {
    const { nodes } = this.world;
    const { name, uid, machine } = claim;
    claim.registered = true;
    nodes.put({ ...machine.node, claim: { name, uid } });
    nodes.patch(machine.name, change);
  }

  private change(machine: Machine, change: NodeChange) {
    const { nodes, onEdit, timeline } = this.world;
    timeline.note(NAME, `edits ${machine.name}: ${JSON.stringify(change)}`);
    for (const listener of onEdit) listener(machine, change);
    nodes.patch(machine.name, change);
  }
}
