import type { Budget, Node, Pod } from '../../../src/cluster/model.js';
import type { Eviction } from '../../../src/cluster/port.js';
import { matches } from '../../../src/support/selector.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import type { Machine } from './machine.js';
import { OUT_OF_SERVICE, UNSCHEDULABLE } from './nodes.js';

export const ZONE = 'topology.kubernetes.io/zone';

export interface Workload {
  name: string;
  namespace?: string;
  /** `Bare` has no controller, nor has a `Helper`, which serves its node. A `Job` has finished. */
  kind?: 'ReplicaSet' | 'StatefulSet' | 'DaemonSet' | 'Mirror' | 'Bare' | 'Helper' | 'Job';
  /** For a Job that has not finished yet. */
  runsFor?: Span;
  /** Where its pods start out, one for each name. A DaemonSet is on every node. */
  on?: string[];
  /** A budget named like the workload. */
  minAvailable?: number;
  /** The budget also expects this many replicas that never become Ready. */
  unready?: number;
  /** The scheduler prefers the node that a pod started out on, as for its large image. */
  returns?: boolean;
  /** It has a scheduler of its own, which takes no notice of a cordon. */
  ignoresCordons?: boolean;
  /** The scheduler takes this long to bind a pod once there is room. */
  bindsIn?: Span;
  stopsIn?: Span;
  /** The runtime cannot stop its pods. */
  stuck?: boolean;
  /** By default, as long as it takes to stop. */
  grace?: Span;
  /** Each pod gets a volume in its first node's zone, which detaches this long after it. */
  volumeDetachesIn?: Span;
  /** Those volumes are on the machines' own disks. */
  local?: boolean;
  /** Each pod claims a `hostPath` volume, which names no node. */
  hostPath?: boolean;
  /** Its ReplicaSet is a Deployment's. `recreate` is one that allows no second copy. */
  deployment?: 'rolling' | 'recreate';
  /** Its ReplicaSet is gone. */
  deleted?: boolean;
  /** Its new pods start, and never become Ready. */
  crashes?: boolean;
  /** Its pods never start. */
  unpullable?: boolean;
  pod?: Partial<Pod>;
}

export interface StoredPod extends Pod {
  workload: Workload;
  ordinal: number;
  machine?: Machine;
  /** Its containers have started. */
  started: boolean;
}

const is = (key: string, value: string) => [{ key, operator: 'In' as const, values: [value] }];

export const onlyOn = (nodeName: string) => [is('metadata.name', nodeName)];

/** Pods with their controllers, the scheduler, budgets and volumes. */
export class Workloads {
  pods = new Set<StoredPod>();
  budgets: {
    namespace: string;
    name: string;
    app: string;
    minAvailable: number;
    unready?: number;
  }[] = [];
  /** An admission webhook or the API server's throttling, either of which is asked first. */
  admit: (pod: StoredPod) => Eviction | undefined = () => undefined;
  /** The pods that were bound to a cordoned node, and would be again. */
  latecomers = new WeakSet<StoredPod>();
  /** Zones by claim. A claim and its volume share a name. */
  volumes = new Map<string, string>();
  /** The claims whose volumes are a folder on whichever machine runs the pod. */
  hostPaths = new Set<string>();
  /** Node names by volume. */
  attachments = new Map<string, string>();
  onChange: ((pod: StoredPod) => void)[] = [];
  /** The pods that are gone or going, and whose controllers have yet to make the next. */
  owed: StoredPod[] = [];
  private stalls = 0;
  /** The nodes that the scheduler takes for schedulable, whatever they have become. */
  private seenSchedulable = new Set<string>();
  private daemonSets: Workload[] = [];
  private bindsAt = new WeakMap<StoredPod, number>();
  private serial = 0;

  constructor(private world: World) {
    world.nodes.onChange.push((name) => this.nodeChanged(name));
  }

  add(given: Workload) {
    const workload: Workload = { namespace: 'shop', kind: 'ReplicaSet', ...given };
    const { namespace, name, kind, minAvailable, unready } = workload;
    if (minAvailable !== undefined)
      this.budgets.push({ namespace, name, app: name, minAvailable, unready });
    if (kind === 'DaemonSet') this.daemonSets.push(workload);
    const names = kind === 'DaemonSet' ? [...this.world.nodes.byName.keys()] : workload.on;
    return names.map((nodeName, ordinal) => {
      const pod = this.create(workload, ordinal);
      const machine = this.world.machine(nodeName);
      for (const claim of pod.claims) this.volumes.set(claim, machine.zone);
      if (workload.hostPath) this.hostPaths.add(pod.claims[0]);
      if (workload.local) machine.localVolumes.add(pod.claims[0]);
      this.bind(pod, machine);
      this.start(pod);
      return pod;
    });
  }

  /** One pod, which is left to the scheduler. */
  submit(given: Workload) {
    const pod = this.create({ namespace: 'shop', kind: 'ReplicaSet', ...given }, 0);
    this.changed(pod);
    this.world.clock.after(1, () => this.schedule());
    return pod;
  }

  /** One pod, which names its node. */
  place(machine: Machine, workload: Workload) {
    const pod = this.create(workload, 0);
    this.bind(pod, machine);
    this.world.clock.after('5s', () => this.start(pod));
    return pod;
  }

  finish(pod: StoredPod) {
    Object.assign(pod, { finished: true, ready: false, started: false });
    this.changed(pod);
    this.schedule();
  }

  /** No pod is made again until the returned function is called, as after an API outage. */
  stallControllers() {
    this.stalls += 1;
    return () => {
      this.stalls -= 1;
      for (const pod of this.owed.splice(0)) this.recreate(pod);
      this.schedule();
    };
  }

  /** The scheduler misses new cordons for that long, as when its watch backs off after an outage. */
  blindScheduler(span: Span) {
    const open = [...this.world.nodes.byName.values()].filter((node) => !node.unschedulable);
    const seen = (this.seenSchedulable = new Set(open.map(({ name }) => name)));
    this.world.clock.after(span, () => seen.clear());
  }

  find({ uid }: Pod) {
    return [...this.pods].find((each) => each.uid === uid);
  }

  /** The machines that could take the pod now. */
  hostsFor(pod: StoredPod) {
    return [...this.world.nodes.byName.values()]
      .filter((node) => this.fits(pod, node))
      .map(({ name }) => this.world.machine(name));
  }

  graceOf({ workload }: StoredPod) {
    return Math.max(30_000, millis(workload.grace ?? workload.stopsIn ?? 0));
  }

  on(nodeName: string) {
    return [...this.pods].filter((pod) => pod.nodeName === nodeName);
  }

  of(workload: string) {
    return [...this.pods].filter((pod) => pod.workload.name === workload);
  }

  listBudgets(namespace: string): Budget[] {
    return this.budgets
      .filter((budget) => budget.namespace === namespace)
      .map((budget) => ({
        namespace,
        name: budget.name,
        selector: is('app', budget.app),
        disruptionsAllowed: Math.max(0, this.spare(budget)),
        desiredHealthy: budget.minAvailable,
        expectedPods:
          this.of(budget.app).filter((pod) => !pod.surged).length +
          this.owedTo(budget.app) +
          (budget.unready ?? 0),
      }));
  }

  /** The machine on whose own disks the volume is, if it is a local one. */
  hostOf(claim: string) {
    return this.world.machines.find(({ localVolumes }) => localVolumes.has(claim));
  }

  readVolume(claim: string) {
    if (this.hostPaths.has(claim)) return { name: claim, onMachine: true };
    const host = this.hostOf(claim);
    if (host) return { name: claim, nodeTerms: [is('metadata.name', host.name)] };
    const zone = this.volumes.get(claim);
    return zone && { name: claim, nodeTerms: [is(ZONE, zone)] };
  }

  budgetsOf(pod: StoredPod) {
    return this.budgets.filter(
      ({ namespace, app }) => namespace === pod.namespace && app === pod.labels.app,
    );
  }

  tryEviction(target: Pod): Eviction {
    const pod = this.find(target);
    if (!pod) return { result: 'gone' };
    const denial = this.admit(pod);
    const message = denial ? undefined : this.refusal(pod);
    return (
      denial ?? (message ? { result: 'refused', by: 'budget', message } : { result: 'accepted' })
    );
  }

  evict(target: Pod, immediately: boolean, by = 'receiver'): Eviction {
    const answer = this.tryEviction(target);
    if (answer.result !== 'accepted') return answer;
    const pod = this.find(target);
    if (by !== 'receiver') this.world.timeline.note(by, `evicts ${pod.name} from ${pod.nodeName}`);
    else if (pod.machine && (immediately || pod.deleteBy === undefined)) {
      if (immediately || !this.world.actions.restarts(pod))
        this.world.timeline.act('evict', pod.machine, pod.name, { pod, immediately });
    }
    if (immediately || pod.finished) this.remove(pod);
    else this.delete(pod);
    return { result: 'accepted' };
  }

  /** Its ReplicaSet starts a twin. Given the pod back, it deletes the one that is least ready. */
  setSurged(target: Pod, surged: boolean) {
    const pod = this.find(target);
    if (!pod || Boolean(pod.surged) === surged) return;
    this.world.timeline.act(surged ? 'surge' : 'unsurge', pod.machine, pod.name, { pod });
    pod.surged = surged || undefined;
    this.changed(pod);
    if (pod.deleteBy) return;
    if (surged) this.recreate(pod);
    else {
      const owed = this.owed.findIndex(({ workload }) => workload === pod.workload);
      const [surplus] = this.of(pod.workload.name)
        .filter((each) => !each.deleteBy && !each.surged)
        .sort((a, b) => Number(a.ready) - Number(b.ready) || b.createdAt - a.createdAt);
      if (owed >= 0) this.owed.splice(owed, 1);
      else this.delete(Object.assign(surplus, { surged: true }));
    }
    this.schedule();
  }

  /** An ordinary deletion, which only the kubelet can finish. */
  delete(pod: StoredPod, grace = this.graceOf(pod)) {
    if (pod.deleteBy !== undefined || !this.pods.has(pod)) return;
    if (!pod.machine) return this.remove(pod);
    pod.deleteBy = this.world.clock.now() + grace;
    this.changed(pod);
    if (pod.workload.kind === 'ReplicaSet' && !pod.surged) this.recreate(pod);
    this.schedule();
    this.stop(pod);
  }

  unready(pods: StoredPod[]) {
    for (const pod of pods) {
      pod.ready = false;
      this.changed(pod);
    }
  }

  kubeletResumed(machine: Machine) {
    for (const pod of this.pods) {
      if (pod.machine !== machine) continue;
      if (pod.deleteBy !== undefined) this.stop(pod);
      else if (!pod.ready) this.world.clock.after('5s', () => this.start(pod));
    }
  }

  private refusal(pod: StoredPod) {
    if (pod.finished || !pod.started || pod.deleteBy !== undefined) return undefined;
    const [budget, second] = this.budgetsOf(pod);
    if (second) return 'This pod has more than one PodDisruptionBudget';
    if (!budget || this.spare(budget) >= (pod.ready ? 1 : 0)) return undefined;
    return "Cannot evict pod as it would violate the pod's disruption budget.";
  }

  spare({ app, minAvailable }) {
    return this.of(app).filter((pod) => pod.ready && !pod.deleteBy).length - minAvailable;
  }

  private recreate(pod: StoredPod) {
    if (pod.workload.deleted) return;
    if (this.stalls > 0) this.owed.push(pod);
    else this.create(pod.workload, pod.ordinal);
  }

  private owedTo(workload: string) {
    return this.owed.filter((pod) => pod.workload.name === workload).length;
  }

  private create(workload: Workload, ordinal: number) {
    const { name, namespace, kind } = workload;
    const serial = ++this.serial;
    const hasClaim = workload.volumeDetachesIn !== undefined || workload.hostPath;
    const inherited = {
      ReplicaSet: { 'pod-template-hash': name },
      StatefulSet: { 'statefulset.kubernetes.io/pod-name': `${name}-${ordinal}` },
    };
    const pod: StoredPod = {
      namespace,
      name: kind === 'StatefulSet' ? `${name}-${ordinal}` : `${name}-p${serial}`,
      uid: `pod-${serial}`,
      nodeName: '',
      createdAt: this.world.clock.now(),
      controller:
        kind === 'Bare' || kind === 'Helper'
          ? undefined
          : {
              kind: kind === 'Mirror' ? 'Node' : kind,
              name: workload.deployment ? `${name}-${name}` : name,
            },
      mirror: kind === 'Mirror',
      finished: kind === 'Job' && workload.runsFor === undefined,
      pending: true,
      ready: false,
      usesEmptyDir: false,
      claims: hasClaim ? [`data-${name}-${ordinal}`] : [],
      requests: { cpu: 100, memory: 2 ** 27 },
      tolerations: kind === 'DaemonSet' || kind === 'Mirror' ? [{ operator: 'Exists' }] : [],
      ...workload.pod,
      labels: { app: name, ...inherited[kind], ...workload.pod?.labels },
      workload,
      ordinal,
      started: false,
    };
    this.pods.add(pod);
    return pod;
  }

  private bind(pod: StoredPod, machine: Machine) {
    pod.nodeName = machine.name;
    pod.machine = machine;
    if (pod.workload.kind === 'Helper') pod.nodeTerms = onlyOn(machine.name);
    this.changed(pod);
  }

  private start(pod: StoredPod) {
    if (!this.pods.has(pod) || pod.finished || pod.deleteBy || !pod.machine.reporting) return;
    if (pod.machine.node?.ready !== 'True' || pod.workload.unpullable) return;
    const elsewhere = (claim) => (this.attachments.get(claim) ?? pod.nodeName) !== pod.nodeName;
    if (pod.claims.some(elsewhere)) return;
    for (const claim of this.disksOf(pod)) this.attachments.set(claim, pod.nodeName);
    pod.started = true;
    pod.ready = !pod.workload.crashes && !(pod.critical && pod.machine.lacks('agent'));
    pod.pending = false;
    this.changed(pod);
    if (pod.workload.runsFor === undefined) return;
    this.world.clock.after(pod.workload.runsFor, () => this.finish(pod));
  }

  private stop(pod: StoredPod) {
    const left = pod.deleteBy - this.world.now;
    const takes = millis(pod.workload.stopsIn ?? '5s');
    this.world.clock.after(left > 0 ? Math.min(takes, left) : takes, () => {
      if (pod.machine.reporting && !pod.workload.stuck) this.remove(pod);
    });
  }

  remove(pod: StoredPod) {
    if (!this.pods.delete(pod)) return;
    this.changed(pod);
    const { kind, volumeDetachesIn } = pod.workload;
    if (pod.started && this.disksOf(pod).length > 0) {
      const fenced = pod.machine.node?.taints.some(({ key }) => key === OUT_OF_SERVICE);
      const delay = pod.machine.reporting ? volumeDetachesIn : fenced ? '1s' : '6m';
      this.world.clock.after(delay, () => this.detach(pod));
    }
    if (
      kind === 'StatefulSet' ||
      (kind === 'ReplicaSet' && pod.deleteBy === undefined && !pod.surged)
    ) {
      this.recreate(pod);
    }
    this.schedule();
  }

  private disksOf({ claims }: StoredPod) {
    return claims.filter((claim) => !this.hostPaths.has(claim));
  }

  private detach(pod: StoredPod) {
    const [claim] = pod.claims;
    const heir = [...this.pods].find((each) => each.claims.includes(claim) && each.machine);
    if (heir?.started || this.attachments.get(claim) !== pod.nodeName) return;
    this.attachments.delete(claim);
    this.changed(pod);
    if (heir) this.world.clock.after('5s', () => this.start(heir));
  }

  schedule() {
    for (const pod of this.pods) {
      if (pod.machine) continue;
      const home = pod.workload.returns && pod.workload.on[pod.ordinal];
      const load = ({ name }) => (name === home ? -1 : this.on(name).length);
      const [node] = [...this.world.nodes.byName.values()]
        .filter((each) => this.fits(pod, this.asSchedulerSees(pod, each)))
        .sort((a, b) => load(a) - load(b));
      if (!node || this.backsOff(pod)) continue;
      const wouldAgain = pod.skipsScheduler || pod.workload.ignoresCordons || this.fits(pod, node);
      if (node.unschedulable && wouldAgain) this.latecomers.add(pod);
      this.bind(pod, this.world.machine(node.name));
      this.world.clock.after('5s', () => this.start(pod));
    }
  }

  private asSchedulerSees(pod: StoredPod, node: Node) {
    const isBlind =
      pod.skipsScheduler || pod.workload.ignoresCordons || this.seenSchedulable.has(node.name);
    if (!node.unschedulable || !isBlind) return node;
    const taints = node.taints.filter(({ key }) => key !== UNSCHEDULABLE);
    return { ...node, unschedulable: false, taints };
  }

  private backsOff(pod: StoredPod) {
    const { clock, now } = this.world;
    const delay = millis(pod.workload.bindsIn ?? 0);
    if (delay > 0 && !this.bindsAt.has(pod)) {
      this.bindsAt.set(pod, now + delay);
      clock.after(delay, () => this.schedule());
    }
    return now < this.bindsAt.get(pod);
  }

  private fits(pod: StoredPod, node: Node) {
    const tolerated = ({ key }) => pod.tolerations.some((each) => (each.key ?? key) === key);
    const taints = [...node.taints, ...(node.unschedulable ? [{ key: UNSCHEDULABLE }] : [])];
    if (node.ready !== 'True' || !taints.every(tolerated)) return false;
    const fields = { ...node.labels, 'metadata.name': node.name };
    if (pod.nodeTerms && !pod.nodeTerms.some((term) => matches(term, fields))) return false;
    if (this.disksOf(pod).some((claim) => this.volumes.get(claim) !== node.labels[ZONE]))
      return false;
    if (pod.claims.some((claim) => (this.hostOf(claim) ?? node).name !== node.name)) return false;
    if (pod.deviceClaims && !this.world.gpus.freeOn(node.name)) return false;
    const used = this.on(node.name)
      .filter((each) => !each.finished)
      .reduce((sum, each) => sum + each.requests.cpu, 0);
    return used + pod.requests.cpu <= node.allocatable.cpu;
  }

  private nodeChanged(name: string) {
    const { clock, nodes } = this.world;
    const node = nodes.byName.get(name);
    const pods = this.on(name);
    if (!node) return void clock.after('40s', () => pods.forEach((pod) => this.remove(pod)));
    if (node.ready !== 'True') this.nodeFailed(node, pods);
    for (const workload of this.daemonSets) {
      if (pods.some((pod) => pod.workload === workload)) continue;
      this.place(this.world.machine(name), workload);
    }
    this.schedule();
  }

  private nodeFailed(node, pods: StoredPod[]) {
    const { clock, nodes } = this.world;
    const movable = pods.filter((pod) => !pod.tolerations.some((each) => !each.key));
    if (node.taints.some(({ key }) => key === OUT_OF_SERVICE)) {
      // Kubernetes forces a deletion only if the taint is still there when it looks.
      const isFenced = () =>
        nodes.byName.get(node.name)?.taints.some(({ key }) => key === OUT_OF_SERVICE) ?? true;
      clock.after('10s', () =>
        movable.forEach((pod) => (isFenced() ? this.remove(pod) : this.delete(pod))),
      );
    }
    const ready = pods.filter((pod) => pod.ready);
    this.unready(ready);
    if (ready.length === 0) return;
    // The default toleration of an unready node runs out.
    clock.after('5m', () => {
      const now = nodes.byName.get(node.name);
      if (now?.ready !== 'True' && now?.conditions[0].since <= clock.now() - millis('5m')) {
        movable.forEach((pod) => this.delete(pod));
      }
    });
  }

  private changed(pod: StoredPod) {
    for (const replica of this.world.replicas) replica.cluster.workloadsChanged(pod.nodeName);
    for (const listener of this.onChange) listener(pod);
  }
}
