import { randomUUID } from 'node:crypto';
import { RESTARTS, type Step } from '../../../src/policy/steps/registry.js';
import type { Instance } from '../cloud/account.js';
import { captured, type Memory } from '../guest/captured.js';
import type { Kube } from '../kube.js';
import { serve } from '../network.js';
import { Cleanup } from '../process.js';
import { waitFor } from '../wait.js';
import { startBlackHole } from './black-hole.js';
import { Detector, type Finding, type Monitor } from './detector.js';
import { metricsPage, nodeExporterMetrics, type Usage } from './exporters.js';
import { KERNEL } from './kernel-lines.js';
import { Kubelet } from './kubelet.js';

export interface MachineSpec {
  name: string;
  ip: string;
  providerId: string;
  labels: Record<string, string>;
  /** Those that its kubelet registers with. */
  taints?: object[];
  /** Absent if AWS does not know it. */
  instance?: Instance;
  osImage?: string;
  kernel?: string;
  /** Milliseconds that a reboot takes. */
  bootTime?: number;
  /** false: it opens no ports and is not scraped. */
  listens?: boolean;
}

export interface Surroundings {
  kube: Kube;
  monitors: Monitor[];
  ports: Record<'kubelet' | 'detector' | 'exporter' | 'prober', number>;
  /** Brings the machine's Node and pods into line with its state. */
  sync(machine: Machine): void;
}

/** As on the real node, these push the last boot's end far from the end of the console. */
const BOOT_MESSAGES = `[    0.000000] Linux version 6.12.40\n${'[    0.500000] pci 0000:00:04.0: enabling device\n'.repeat(400)}`;

type Page = [port: number, lines: () => string[]];

/** A simulated machine. Tests break it; AWS calls reboot it, send it commands and turn it off. */
export class Machine {
  readonly name: string;
  readonly ip: string;
  readonly providerId: string;
  readonly labels: Record<string, string>;
  readonly osImage: string;
  readonly kubelet: Kubelet;
  detector: Detector;
  bootId: string = randomUUID();
  usage: Usage = { files: 0.02, threads: 0.01 };
  /** Series that a tenant's pod here exports, and slips into the detector's and node_exporter's. */
  forged: string[] = [];
  /** What a working kubelet reports. It is posted at the next heartbeat. */
  ready = true;
  /** false: a pod gets no sandbox, unless it is on the host's network. */
  podNetworkWorks = true;
  sandboxErrors = 0;
  state: 'up' | 'booting' | 'cut off' | 'dead' | 'off' = 'up';

  /** Failing checks by condition, with the steps that cure them. */
  private readonly faults = new Map<string, Step[]>();
  private readonly listeners = new Cleanup();
  private rewiring = Promise.resolve();
  private bootTimer?: NodeJS.Timeout;

  constructor(
    readonly spec: MachineSpec,
    protected readonly surroundings: Surroundings,
  ) {
    ({ name: this.name, ip: this.ip, providerId: this.providerId, labels: this.labels } = spec);
    this.osImage = spec.osImage ?? 'Amazon Linux 2023';
    this.detector = new Detector(surroundings.monitors);
    this.kubelet = new Kubelet(surroundings.kube, this);
  }

  get instance() {
    if (!this.spec.instance) throw new Error(`${this.name} has no instance`);
    return this.spec.instance;
  }

  get kubeletWorks() {
    return this.state === 'up' && !this.faults.has('KubeletUnhealthy');
  }

  async writeKernelLine(...lines: string[]) {
    this.writeToConsole(lines.map((line) => `[   60.000000] ${line}\n`).join(''));
    await this.report(lines.flatMap((line) => this.detector.readKernelLine(line)));
  }

  runOutOfMemory(whose?: Memory, pid?: number) {
    return this.writeKernelLine(...KERNEL.outOfMemory(whose, pid));
  }

  /** No detector lives to see it. The machine reboots by itself, and only its console remembers. */
  panic() {
    this.writeToConsole(captured('panic.console'));
    return this.reboot();
  }

  /** Fails one of the detector's checks. With `KubeletUnhealthy` the kubelet really hangs. */
  async fail(condition: string, { curedBy = ['reboot'] }: { curedBy?: Step[] } = {}) {
    this.faults.set(condition, curedBy);
    await this.report(this.detector.failCheck(condition, `The check for ${condition} failed`));
  }

  recover(condition: string) {
    this.faults.delete(condition);
    this.detector.clear(condition);
    this.surroundings.sync(this);
  }

  /** Falls silent for good, while EC2 shows it running. */
  die({ impaired = false } = {}) {
    if (this.spec.instance) this.instance.impaired = impaired;
    return this.enter('dead');
  }

  /** Runs on behind a broken network, until `connect`. */
  cutOff() {
    return this.enter('cut off');
  }

  connect() {
    return this.enter('up');
  }

  powerOff() {
    return this.enter('off');
  }

  async reboot() {
    if (this.state === 'dead' || this.state === 'off') return;
    await this.enter('booting');
    this.bootTimer = setTimeout(() => void this.boot(), this.spec.bootTime ?? 1000);
  }

  private async boot() {
    this.writeToConsole(BOOT_MESSAGES);
    this.cure('reboot');
    this.bootId = randomUUID();
    this.sandboxErrors = 0;
    this.detector = new Detector(this.surroundings.monitors);
    for (const condition of this.faults.keys()) this.detector.failCheck(condition, 'Still failing');
    await this.enter('up');
  }

  private writeToConsole(text: string) {
    if (this.spec.instance) this.instance.console += text;
  }

  private cure(step: Step) {
    for (const [condition, cures] of this.faults) if (cures.includes(step)) this.recover(condition);
  }

  protected async runCommand(action: string) {
    const restart = RESTARTS.find((each) => each === action);
    if (!restart) throw new Error(`Unknown action ${action}`);
    this.cure(restart);
    return `${restart}: done`;
  }

  protected detectorPage(): Page {
    return [this.surroundings.ports.detector, () => [...this.detector.metrics(), ...this.forged]];
  }

  protected pages(): Page[] {
    const { kubelet, exporter } = this.surroundings.ports;
    return [
      [kubelet, () => []],
      this.detectorPage(),
      [exporter, () => [...nodeExporterMetrics(this.usage), ...this.forged]],
    ];
  }

  /** Like the detector, it keeps trying while the API server is down. */
  protected async report(findings: Finding[]) {
    if (this.state !== 'up') return;
    this.surroundings.sync(this);
    for (const finding of findings) {
      await waitFor(`the Event of ${this.name}`, () => this.kubelet.recordEvent(finding));
    }
  }

  protected enter(state: Machine['state']) {
    if (this.state === 'off') return this.rewiring;
    clearTimeout(this.bootTimer);
    this.state = state;
    const agent = (action: string) => this.runCommand(action);
    if (this.spec.instance) this.instance.agent = state === 'up' ? agent : undefined;
    this.surroundings.sync(this);
    return (this.rewiring = this.rewiring.then(() => this.rewire()));
  }

  private async rewire() {
    const { listeners, ip } = this;
    const { ports } = this.surroundings;
    await listeners.stop();
    if (this.spec.listens === false) return;
    if (this.state === 'cut off') listeners.add(await startBlackHole(ip, ports.kubelet));
    if (this.state !== 'up') return;
    for (const [port, lines] of this.pages())
      listeners.add(await serve(metricsPage(lines), port, ip));
  }
}
