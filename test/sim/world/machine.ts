import type { Instance } from '../../../src/cloud/port.js';
import type { LiveNode, NodeChange } from '../../../src/cluster/model.js';
import type { Step } from '../../../src/policy/steps/registry.js';
import { reportName } from '../../../src/reports/schema.js';
import type { World } from '../world.js';
import { EPOCH, millis, type Span } from './clock.js';
import type { NodePool, StoredClaim } from './karpenter.js';
import { ZONE } from './workloads.js';

export const OPT_IN = 'npd-node-replace-enabled';
export const OPT_OUT = 'npd-node-replace-disabled';
export const POOL = 'eks.amazonaws.com/nodegroup';

export interface FaultOptions {
  /** The steps that end it. By default the first of its ladder. No fault outlives its machine. */
  curedBy?: Step[];
  /** More labels for its alert, such as `approval`. */
  labels?: Record<string, string>;
  /** The detector's words, in a Node Event. */
  message?: string;
  /** The rule's `for`. */
  firesAfter?: Span;
  /** The rule's annotation. By default as a shipped rule with that `for` has it; '' is none. */
  settle?: string;
  /** The rule leaves out cordoned nodes, as kubernetes-mixin's do. */
  ifSchedulable?: boolean;
  /** A Node condition that is True while it lasts, and that its rule names. */
  condition?: string;
  /** Only some pod's series says so, and the Node never has the condition. */
  forged?: boolean;
  /** The canary fails on the node. */
  breaksNetwork?: boolean;
  /** `hung`: only the kubelet is silent. `cutOff`: nothing reaches the machine. */
  symptom?: 'notReady' | 'hung' | 'cutOff';
}

export interface Fault extends FaultOptions {
  /** Absent if no detector sees it. */
  alert?: Record<string, string>;
  /** What the node no longer has. */
  lacks?: 'agent' | 'devices';
  since: number;
  clear(): void;
}

export interface MachineOptions {
  name?: string;
  zone?: string;
  standalone?: boolean;
  nodePool?: NodePool;
  labels?: Record<string, string | null>;
  /** Fields of the Node, such as `providerId` or `osImage`. */
  node?: Partial<LiveNode>;
}

const NOT_ACTIONS = ['label', 'unlabel', 'annotate', 'unannotate', 'tag', 'untag', 'unreserve'];

/** An EC2 instance with its kubelet, and the handle by which a story breaks and inspects it. */
export class Machine {
  readonly name: string;
  readonly uid: string;
  readonly instanceId: string;
  readonly zone: string;
  state: Instance['state'] = 'running';
  image = 'ami-0123456789abcdef0';
  impaired = false;
  managed = false;
  /** From termination through the API. Auto Scaling ignores that. */
  protected = false;
  /** Its launch template is no longer its group's. */
  outdated?: true;
  /** The claims whose volumes are on its own disks. */
  localVolumes = new Set<string>();
  /** It never was in an Auto Scaling group. */
  readonly standalone: boolean;
  readonly nodePool?: NodePool;
  /** Kept once it is gone from `karpenter.claims`. */
  claim?: StoredClaim;
  group?: string;
  lifecycle = 'InService';
  detachedTag?: string;
  faults = new Set<Fault>();
  boots = 1;
  bootsIn: Span = '60s';
  terminatesIn: Span = '30s';
  ignoresReboot = false;
  consoleOutput = 'Amazon Linux 2023\nlogin:';
  ssmAgent: 'up' | 'down' | 'stuck' | 'failing' = 'up';
  launchedAt: number;
  /** When a successor was first Ready. */
  readyAt?: number;
  booting = false;
  uncordonedByHand = false;
  rebootedByHand = false;
  /** When it began to leave its group, and to shut down. */
  leftAt?: number;
  shutDownAt?: number;
  stoppedAt?: number;
  shutDownFrom: Instance['state'] = 'running';
  private callOffUnknown?: () => void;

  constructor(
    private world: World,
    readonly pool: string,
    private options: MachineOptions,
  ) {
    const serial = world.machines.length + 1;
    const ordinal = world.machines.filter((each) => each.pool === pool).length;
    this.name = options.name ?? `${pool}-${ordinal + 1}`;
    this.zone = options.zone ?? world.zones[(serial - 1) % world.zones.length];
    this.uid = `node-${serial}`;
    this.instanceId = `i-${serial.toString(16).padStart(17, '0')}`;
    this.standalone = options.standalone ?? false;
    this.nodePool = options.nodePool;
    this.group = this.standalone ? undefined : pool;
    this.launchedAt = world.clock.now();
  }

  /** Its own Node, not another's that has the name. */
  get node() {
    const node = this.world.nodes.byName.get(this.name);
    return node?.uid === this.uid ? node : undefined;
  }
  get report() {
    return this.world.reports.byName.get(reportName(this));
  }
  get status() {
    return this.report?.status;
  }
  get phase() {
    return this.status?.phase;
  }
  get reason() {
    return this.status?.reason;
  }
  get cordoned() {
    return this.node?.unschedulable ?? false;
  }
  get pods() {
    return [...this.world.workloads.pods].filter((pod) => pod.machine === this);
  }
  get events() {
    return this.world.nodes.events.filter(({ uid }) => uid === this.uid);
  }
  get actions() {
    return this.world.timeline.actions.filter(({ machine }) => machine === this);
  }
  /** What the receiver did, without labels, annotations and tags. Evictions in a row are one. */
  get story() {
    return this.actions
      .filter(({ kind }) => !NOT_ACTIONS.includes(kind))
      .map(({ kind, detail }) => (['command', 'action', 'hook'].includes(kind) ? detail : kind))
      .filter((word, index, all) => word !== 'evict' || all[index - 1] !== 'evict');
  }
  /** When the receiver first did that. */
  timeOf(kind: string) {
    return this.actions.find((action) => action.kind === kind)?.at;
  }

  get off() {
    return this.state === 'stopped' || this.state === 'terminated';
  }
  get reachable() {
    return this.state === 'running' && !this.booting && !this.shows('cutOff');
  }
  get reporting() {
    return this.reachable && !this.shows('hung');
  }

  register(createdAt = this.world.clock.now()) {
    const labels = { [POOL]: this.pool, [ZONE]: this.zone, [OPT_IN]: 'true' };
    this.world.nodes.put({
      name: this.name,
      uid: this.uid,
      createdAt,
      deleting: false,
      labels: Object.fromEntries(
        Object.entries({ ...labels, ...this.options.labels }).filter(([, value]) => value !== null),
      ),
      annotations: {},
      providerId: `aws:///${this.zone}/${this.instanceId}`,
      unschedulable: false,
      taints: [],
      ready: 'False',
      trueConditions: [],
      bootId: `${this.uid}-boot-${this.boots}`,
      osImage: 'Amazon Linux 2023',
      kernel: '6.12.40',
      ami: this.image,
      internalIp: `10.0.0.${this.uid.slice(5)}`,
      allocatable: { cpu: 4000, memory: 2 ** 34, pods: 110 },
      conditions: [{ type: 'Ready', status: 'False', reason: '', message: '', since: createdAt }],
      ...this.options.node,
    });
  }

  /** A fault that a detector sees and a rule alerts on. */
  fault(problem: string, remediation: string, options: FaultOptions = {}) {
    const alert = { alertname: `Node${problem}`, problem, remediation, ...options.labels };
    if (options.message) this.world.nodes.addDetectorEvent(this.name, problem, options.message);
    const curedBy = remediation.split(',').slice(0, 1) as Step[];
    return this.suffer(`has ${problem} (${remediation})`, { curedBy, ...options }, alert);
  }
  /** Ready is False, and the kubelet still works. */
  turnNotReady(curedBy: Step[] = []) {
    return this.suffer('turns NotReady', { symptom: 'notReady', curedBy });
  }
  /** Ready goes Unknown, and for all that anyone knows its pods still run. */
  cutOff() {
    return this.suffer('is cut off', { symptom: 'cutOff', curedBy: [] });
  }
  /** Cut off, and EC2's status checks fail. */
  die() {
    this.impaired = true;
    this.world.aws.checkHealth(this);
    return this.suffer('dies', { symptom: 'cutOff', curedBy: [] });
  }
  /** As the shipped rule has it. */
  hangKubelet(options: FaultOptions = {}) {
    const hung = { symptom: 'hung', condition: 'KubeletUnhealthy', firesAfter: '3m' } as const;
    return this.fault('KubeletUnhealthy', 'restart-kubelet,reboot', { ...hung, ...options });
  }
  /** No detector sees it, and no step cures it. */
  lose(lacks: Fault['lacks'], onReturn?: () => void) {
    const fault = this.suffer(`loses its ${lacks}`, { curedBy: [] }, undefined, onReturn);
    return Object.assign(fault, { lacks });
  }
  /** No detector sees it. */
  breakNetwork(curedBy: Step[] = []) {
    return this.suffer('loses its pod network', { curedBy, breaksNetwork: true });
  }
  lacks(what?: Fault['lacks']) {
    return [...this.faults].some(({ lacks }) => lacks && lacks === (what ?? lacks));
  }
  stop() {
    this.world.timeline.note('aws', `${this.name} stops`);
    this.state = 'stopped';
    this.stoppedAt = this.world.now;
    this.refresh();
    this.world.aws.checkHealth(this);
  }
  /** Someone starts a stopped instance again. */
  start() {
    if (this.state !== 'stopped') return;
    this.world.timeline.note('person', `starts ${this.name}`);
    this.state = 'running';
    this.rebootedByHand = true;
    this.boot();
  }

  /** A change by a person or another controller. */
  edit(change: NodeChange) {
    if (!this.node) return;
    this.world.timeline.note('person', `edits ${this.name}: ${JSON.stringify(change)}`);
    for (const listener of this.world.onEdit) listener(this, change);
    this.world.nodes.patch(this.name, change);
  }
  cordon() {
    this.edit({ unschedulable: true });
  }
  uncordon() {
    this.uncordonedByHand = true;
    this.edit({ unschedulable: false });
  }
  optOut() {
    this.edit({ labels: { [OPT_OUT]: 'true' } });
  }
  taint(key: string) {
    this.edit({ taints: [...(this.node?.taints ?? []), { key, effect: 'NoSchedule' }] });
  }
  deleteNode(actor = 'person') {
    if (!this.node) return;
    this.world.timeline.note(actor, `deletes the Node ${this.name}`);
    this.world.nodes.delete(this.name);
  }
  rebootByHand() {
    this.rebootedByHand = true;
    this.world.timeline.note('person', `reboots ${this.name}`);
    this.reboot();
  }
  /** The kernel reboots by itself, and only the console remembers why. */
  panic() {
    this.world.timeline.note('machine', `${this.name} panics`);
    this.rebootedByHand = true;
    this.consoleOutput += [
      '',
      `[  91.1] BUG: kernel NULL pointer dereference, address: ${this.boots}`,
      '[  91.2] Kernel panic - not syncing: Fatal exception',
      '[  91.3] Rebooting in 10 seconds..',
      '[   0.0] Linux version 6.1.141',
      ...Array(200).fill('[   1.0] systemd[1]: Started a unit.'),
    ].join('\n');
    this.reboot();
  }
  /** As `node-remediator approve`, `cancel` and `retry` do. */
  request(kind: 'approve' | 'cancel' | 'retry', value?: string) {
    const { report } = this;
    const now = new Date(this.world.clock.now()).toISOString();
    value ??= kind === 'approve' ? report.status.awaitingApproval : now;
    this.world.timeline.note('person', `requests ${kind} for ${this.name}`);
    const requests = { ...report.spec.requests, [kind]: value };
    this.world.reports.replaceSpec({ ...report, spec: { ...report.spec, requests } });
  }

  reboot() {
    if (this.ignoresReboot || this.state !== 'running') return;
    this.world.clock.after('5s', () => this.boot());
  }

  private boot() {
    const boot = ++this.boots;
    this.booting = true;
    this.refresh();
    this.world.clock.after(this.bootsIn, () => {
      if (boot !== this.boots) return;
      this.booting = false;
      this.cure('reboot');
      this.refresh();
    });
  }

  /** EC2 gives a hung system four minutes to shut down, unless it is told not to. */
  terminate({ skipShutdown = false } = {}) {
    if (this.state === 'terminated' || this.state === 'shutting-down') return;
    const { clock, timeline, aws } = this.world;
    timeline.note('aws', `${this.name} shuts down`);
    this.shutDownAt = clock.now();
    this.shutDownFrom = this.state;
    this.state = 'shutting-down';
    const patience = this.impaired && !skipShutdown ? millis('4m') : 0;
    this.refresh();
    aws.leaveGroup(this);
    clock.after(millis(this.terminatesIn) + patience, () => {
      timeline.note('aws', `${this.name} is terminated`);
      this.state = 'terminated';
      aws.collectNode(this);
      this.world.karpenter.poke();
    });
  }

  cure(step: Step) {
    for (const fault of this.faults) if (fault.curedBy.includes(step)) fault.clear();
  }

  /** Brings the Node, the pods and the alerts into line with the machine. */
  refresh() {
    const { nodes, clock, workloads, prometheus } = this.world;
    if (this.node && this.reporting) {
      this.callOffUnknown?.();
      this.callOffUnknown = undefined;
      const ready = this.shows('notReady') ? 'False' : 'True';
      nodes.setReady(this.name, ready, `${this.uid}-boot-${this.boots}`);
      if (ready === 'True' && this.launchedAt > EPOCH) this.readyAt ??= clock.now();
      workloads.kubeletResumed(this);
    } else if (this.node) {
      this.callOffUnknown ??= clock.after('40s', () => {
        if (this.node) nodes.setReady(this.name, 'Unknown');
      });
    }
    prometheus.scrape(this);
    this.world.fleet.follow();
    this.world.karpenter.poke();
  }

  private shows(symptom: FaultOptions['symptom']) {
    for (const fault of this.faults) if (fault.symptom === symptom) return true;
    return false;
  }

  private suffer(
    text: string,
    options: FaultOptions,
    alert?: Record<string, string>,
    onClear?: () => void,
  ) {
    const { timeline, nodes } = this.world;
    const update = () => {
      const { condition } = options;
      const holds = [...this.faults].some((each) => each.condition === condition && !each.forged);
      if (condition && this.node) nodes.setCondition(this.name, condition, holds);
      this.refresh();
    };
    const fault: Fault = {
      ...options,
      alert,
      since: this.world.now,
      clear: () => {
        if (!this.faults.delete(fault)) return;
        timeline.note(
          'machine',
          `${this.name} is rid of ${alert?.problem ?? options.symptom ?? 'its loss'}`,
        );
        onClear?.();
        if (!this.shows('cutOff')) this.impaired = false;
        update();
      },
    };
    timeline.note('machine', `${this.name} ${text}`);
    this.faults.add(fault);
    update();
    return fault;
  }
}
