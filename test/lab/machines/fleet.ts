import { randomInt } from 'node:crypto';
import type { GroupOptions, Instance } from '../cloud/account.js';
import type { LabCloud } from '../cloud/index.js';
import type { ControlPlane } from '../control-plane.js';
import { RealMachine } from '../guest/real-machine.js';
import type { Kube, KubeObject } from '../kube.js';
import { freePort, serve } from '../network.js';
import { startPart } from '../process.js';
import { inBatches, waitFor } from '../wait.js';
import { shippedMonitors } from './detector.js';
import { kubeletMetrics, metricsPage, nodeStateMetrics, podStateMetrics } from './exporters.js';
import { conditionOf } from './kubelet.js';
import { Machine, type MachineSpec, type Surroundings } from './machine.js';

export interface PoolOptions
  extends GroupOptions, Pick<MachineSpec, 'bootTime' | 'listens' | 'taints'> {
  /** The label that names the pool, if not a managed group's. */
  poolLabel?: string;
  /** Beside the pool, zone and opt-in labels. */
  labels?: Record<string, string>;
  optIn?: boolean;
  osImage?: string;
  kernel?: string;
  /** As in a self-managed group, no label names the AMI. */
  hidesImage?: boolean;
  /** Milliseconds from a successor's launch to its Node. `Infinity`: it never joins. */
  joinTime?: number;
  /** Its first machine is a QEMU guest. The others, and all successors, are simulated. */
  real?: boolean;
}

export interface FleetOptions {
  kube: Kube;
  /** Without it there are only cheap nodes. */
  cloud?: LabCloud;
  /** For a real machine's kubelet. */
  controlPlane?: ControlPlane;
  /** Milliseconds between renewals of the nodes' Leases. */
  heartbeat?: number;
}

/** Failed writes are made good at the next heartbeat, as after an API server's restart. */
const attempt = (write: Promise<unknown>) => write.catch(() => {});

class Fleet {
  readonly machines = new Map<string, Machine>();
  /** The API server's Nodes by name and pods by `namespace/name`, kept by watches. */
  nodes = new Map<string, KubeObject>();
  pods = new Map<string, KubeObject>();
  /** Changes apply to later launches. */
  readonly pools = new Map<string, PoolOptions>();

  private readonly network = `127.${randomInt(16, 250)}`;
  private readonly launches = new Map<string, number>();
  private readonly beating = new Set<Machine>();
  private readonly joining = new Set<Machine>();
  private readonly timers = new Set<NodeJS.Timeout>();
  private readonly surroundings: Surroundings;

  constructor(
    private readonly options: FleetOptions,
    readonly ports: Surroundings['ports'],
  ) {
    const sync = (machine: Machine) => this.sync(machine);
    this.surroundings = { kube: options.kube, monitors: shippedMonitors(), ports, sync };
  }

  /** Machines are named `<pool>-1`, `<pool>-2` and so on, successors included. */
  machine(name: string) {
    const machine = this.machines.get(name);
    if (!machine) throw new Error(`There is no machine ${name}`);
    return machine;
  }

  realMachine(name: string) {
    const machine = this.machine(name);
    if (machine instanceof RealMachine) return machine;
    throw new Error(`${name} is simulated`);
  }

  isReady(name: string) {
    return conditionOf(this.nodes.get(name), 'Ready')?.status === 'True';
  }

  podsOn(name: string) {
    return [...this.pods.values()].filter((pod) => pod.spec.nodeName === name);
  }

  /** An Auto Scaling group whose instances, now and later, join the cluster. */
  async addPool(name: string, pool: PoolOptions) {
    const instances = await this.options.cloud!.createGroup(name, pool);
    this.pools.set(name, pool);
    const machines = instances.map((instance) => this.buildFor(instance));
    await inBatches(machines, 20, (machine) => this.join(machine));
    await this.waitForNodes(machines);
    return machines;
  }

  /** Nodes with no instance, ports or heartbeat, by the thousand. They do run pods. */
  async addCheapNodes(name: string, pool: PoolOptions) {
    const zones = pool.zones ?? ['cn-north-1a', 'cn-north-1b'];
    const machines = Array.from({ length: pool.size }, (_, index) => {
      const id = `i-${this.machines.size.toString(16).padStart(17, '0')}`;
      return this.build(name, { ...pool, listens: false }, zones[index % zones.length]!, id);
    });
    await inBatches(machines, 50, (machine) => machine.kubelet.register());
    await this.waitForNodes(machines);
    return machines;
  }

  async start() {
    const { kube, cloud, heartbeat = 10_000 } = this.options;
    const nodes = await kube.watch('/api/v1/nodes', (node, gone) => gone || this.tendNode(node));
    const pods = await kube.watch('/api/v1/pods', (pod, gone) => gone || this.tendPod(pod));
    [this.nodes, this.pods] = [nodes.objects, pods.objects];
    const machineOn = (instance: Instance) =>
      [...this.machines.values()].find(({ spec }) => spec.instance === instance);
    cloud?.on('launch', (instance) => this.launch(instance));
    cloud?.on('reboot', (instance) => void machineOn(instance)?.reboot());
    cloud?.on('off', (instance) => void machineOn(instance)?.powerOff());
    this.timers.add(setInterval(() => this.beat(), heartbeat));
    return {
      stop: async () => {
        for (const each of [nodes, pods]) each.stop();
        for (const timer of this.timers) clearTimeout(timer);
        this.pools.clear();
        for (const machine of this.machines.values()) await machine.powerOff();
      },
    };
  }

  private launch(instance: Instance) {
    const pool = this.pools.get(instance.group);
    if (!pool || pool.joinTime === Infinity) return;
    const machine = this.buildFor(instance);
    this.timers.add(setTimeout(() => attempt(this.join(machine)), pool.joinTime ?? 500));
  }

  private buildFor(instance: Instance) {
    const { group, zone, id } = instance;
    return this.build(group, this.pools.get(group)!, zone, id, instance);
  }

  private build(
    poolName: string,
    pool: PoolOptions,
    zone: string,
    id: string,
    instance?: Instance,
  ) {
    this.launches.set(poolName, (this.launches.get(poolName) ?? 0) + 1);
    const name = `${poolName}-${this.launches.get(poolName)}`;
    const index = this.machines.size;
    const labels = {
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': 'linux',
      'beta.kubernetes.io/os': 'linux',
      'topology.kubernetes.io/zone': zone,
      [pool.poolLabel ?? 'eks.amazonaws.com/nodegroup']: poolName,
      ...(!pool.hidesImage && { 'eks.amazonaws.com/nodegroup-image': 'ami-0fedcba9876543210' }),
      'node.kubernetes.io/instance-type': 'm5.xlarge',
      ...(pool.optIn !== false && { 'npd-node-replace-enabled': 'true' }),
      ...pool.labels,
    };
    const ip = `${this.network}.${Math.floor(index / 250)}.${(index % 250) + 1}`;
    const spec = { ...pool, name, ip, labels, instance, providerId: `aws:///${zone}/${id}` };
    const machine =
      pool.real && this.launches.get(poolName) === 1
        ? new RealMachine(spec, this.surroundings, this.options.controlPlane!)
        : new Machine(spec, this.surroundings);
    this.machines.set(name, machine);
    return machine;
  }

  private async join(machine: Machine) {
    const isReal = machine instanceof RealMachine;
    await (isReal ? machine.powerOn() : machine.connect());
    this.beating.add(machine);
    if (!isReal) await this.register(machine);
  }

  private async register(machine: Machine) {
    this.joining.delete(machine);
    try {
      await machine.kubelet.register();
    } catch (error) {
      if (!this.nodes.has(machine.name)) this.joining.add(machine);
      throw error;
    }
  }

  private waitForNodes(machines: Machine[]) {
    return waitFor('the new Nodes', () => machines.every(({ name }) => this.nodes.has(name)));
  }

  private beat() {
    for (const machine of this.beating) {
      if (machine.kubeletWorks) attempt(machine.kubelet.renewLease());
      if (machine.kubeletWorks && this.joining.has(machine)) attempt(this.register(machine));
      this.sync(machine);
    }
  }

  private sync(machine: Machine) {
    const node = this.nodes.get(machine.name);
    if (!node || machine.state !== 'up') return;
    this.tendNode(node);
    for (const pod of this.podsOn(machine.name)) this.tendPod(pod);
  }

  private tendNode(node: KubeObject) {
    const machine = this.machines.get(node.metadata.name);
    if (machine?.state === 'up') attempt(machine.kubelet.correct(node));
  }

  private tendPod(pod: KubeObject) {
    const machine = this.machines.get(pod.spec.nodeName);
    if (machine?.kubeletWorks) attempt(machine.kubelet.tend(pod));
  }
}

/** The simulated machines, an endpoint in kube-state-metrics' format, and one for all kubelets. */
export function startFleet(options: FleetOptions) {
  return startPart(async (cleanup) => {
    const fleet = new Fleet(options, {
      kubelet: await freePort(),
      detector: await freePort(),
      exporter: await freePort(),
      prober: await freePort(),
    });
    cleanup.add(await fleet.start());
    const addressOf = async (lines: () => string[]) =>
      cleanup.add(await serve(metricsPage(lines))).address;
    return Object.assign(fleet, {
      stateMetrics: await addressOf(() => [
        ...[...fleet.nodes.values()].flatMap(nodeStateMetrics),
        ...[...fleet.pods.values()].flatMap(podStateMetrics),
      ]),
      kubeletMetrics: await addressOf(() => [...fleet.machines.values()].flatMap(kubeletMetrics)),
    });
  });
}

export type LabFleet = Awaited<ReturnType<typeof startFleet>>;
