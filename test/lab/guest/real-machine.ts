import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describeError } from '../../../src/support/errors.js';
import type { ControlPlane } from '../control-plane.js';
import type { KubeObject } from '../kube.js';
import { Detector } from '../machines/detector.js';
import { Machine, type MachineSpec, type Surroundings } from '../machines/machine.js';
import { freePort, LOOPBACK } from '../network.js';
import { createFolder, type LabProcess } from '../process.js';
import { sleep, waitFor } from '../wait.js';
import { followKernel, runChecks } from './monitors.js';
import { DETECTOR_PORT, realDetectorCommand, repairScript, writeOwnFiles } from './own-files.js';
import { createDisks, startQemu, type Wiring } from './qemu.js';
import { Shell } from './shell.js';

/** Far above a boot's usual length, for a host that is busy with other things. */
export const BOOT_TIMEOUT = 300_000;

/** EC2 resets an instance that has not shut down by then. */
const RESET_AFTER = 240_000;

/** A QEMU guest with a real kernel, systemd, containerd, chrony and kubelet. */
export class RealMachine extends Machine {
  override state: Machine['state'] = 'booting';
  shell!: Shell;

  private readonly folder = createFolder('guest');
  private readonly hasRealDetector = Boolean(process.env.LAB_DETECTOR);
  private qemu?: LabProcess;
  private life?: Promise<void>;
  /** Why the detector last ended. Most often it has only lost the guest. */
  private detectorEnd = 'none';

  constructor(
    spec: MachineSpec,
    surroundings: Surroundings,
    private readonly controlPlane: ControlPlane,
  ) {
    super(spec, surroundings);
  }

  /** The simulated kubelet leaves this machine's Node and pods to the real one. */
  override get kubeletWorks() {
    return false;
  }

  get isPowered() {
    return this.qemu?.running() ?? false;
  }

  /** Resolves once the first boot is over. */
  async powerOn() {
    const [shellPort, ownFiles] = [await freePort(), join(this.folder.path, 'own')];
    const { ports } = this.surroundings;
    const detector = { [DETECTOR_PORT]: `${this.ip}:${ports.detector}` };
    this.shell = new Shell(shellPort);
    writeOwnFiles(ownFiles, this.spec, this.controlPlane, ports.kubelet);
    await createDisks(this.folder, ownFiles);
    this.life = this.live({
      apiServerPort: Number(new URL(this.controlPlane.url).port),
      forwards: {
        2222: `${LOOPBACK}:${shellPort}`,
        [ports.kubelet]: `${this.ip}:${ports.kubelet}`,
        ...(this.hasRealDetector && detector),
      },
    });
    await Promise.race([this.life, this.waitUntilUp()]);
    await waitFor(`the Node ${this.name}`, () => this.initializeNode(), { timeout: BOOT_TIMEOUT });
  }

  waitUntilUp() {
    const explain = () =>
      `Detector error: ${this.detectorEnd}\nThe end of its console:\n${this.instance.console.slice(-3000)}`;
    const options = { timeout: BOOT_TIMEOUT, explain };
    return waitFor(`${this.name} to boot`, () => this.state === 'up', options);
  }

  override async reboot() {
    const { qemu } = this;
    await this.enter('booting');
    setTimeout(() => void qemu?.stop(), RESET_AFTER).unref();
    // The shutdown may cut the answer off, and a hung guest gives none.
    await this.shell.attempt(['systemctl', 'reboot']).catch(() => {});
  }

  override async powerOff() {
    await this.enter('off');
    await this.qemu?.stop();
    await this.life;
    this.folder.remove();
  }

  protected override runCommand(action: string) {
    const { script, timeout } = repairScript(action);
    return this.shell.run(script, timeout);
  }

  protected override pages() {
    return this.hasRealDetector ? [] : [this.detectorPage()];
  }

  /** A cloud's controller does this. The API server asks for logs at the external address. */
  private async initializeNode() {
    const { kube } = this.surroundings;
    const path = `/api/v1/nodes/${this.name}`;
    const addresses = [
      { type: 'InternalIP', address: '10.0.2.15' },
      { type: 'ExternalIP', address: this.ip },
    ];
    const { metadata, spec } = await kube.patch(`${path}/status`, { status: { addresses } });
    const taints = spec.taints?.filter(({ key }: KubeObject) => !key.endsWith('/uninitialized'));
    const { resourceVersion } = metadata;
    return kube.patch(path, { metadata: { resourceVersion }, spec: { taints } });
  }

  private async live(wiring: Wiring) {
    for (let boot = 1; this.state !== 'off'; boot++) {
      const qemu = (this.qemu = startQemu(`${this.name}-boot-${boot}`, this.folder, wiring));
      const ended = new AbortController();
      this.detect(ended.signal).catch((error) => (this.detectorEnd = describeError(error)));
      await this.followConsole(qemu, ended);
      await this.enter('booting');
      if (await qemu.exited) throw new Error(`QEMU failed: ${qemu.log().slice(-3000)}`);
    }
  }

  private async followConsole(qemu: LabProcess, ended: AbortController) {
    const earlier = this.instance.console;
    for (let isRunning = true; isRunning; await sleep(250)) {
      isRunning = qemu.running();
      const text = stripVTControlCharacters(qemu.log());
      this.instance.console = earlier + text;
      // After a panic the kernel waits ten seconds, in which nothing on it answers.
      if (ended.signal.aborted || (isRunning && !text.includes('Kernel panic'))) continue;
      ended.abort();
      await this.enter('booting');
    }
  }

  /** The detector is a pod, so it starts after the kubelet and forgets all at a reboot. */
  private async detect(signal: AbortSignal) {
    const { shell, surroundings, hasRealDetector } = this;
    const health = 'until curl -sf -o /dev/null 127.0.0.1:10248/healthz; do sleep 2; done';
    const bootId = () => shell.run(`${health}; cat /proc/sys/kernel/random/boot_id`, 20_000);
    const started = async () => signal.aborted || (this.bootId = await bootId());
    await waitFor('the kubelet', started, { timeout: BOOT_TIMEOUT, interval: 1000 });
    signal.throwIfAborted();

    const monitors = hasRealDetector ? [] : surroundings.monitors;
    const detector = (this.detector = new Detector(monitors));
    if (hasRealDetector) await shell.run(realDetectorCommand(this.name));
    await this.enter('up');
    const checks = monitors
      .filter(({ plugin }) => plugin === 'custom')
      .map((monitor) =>
        runChecks(shell, monitor, signal, (rule, status, output) =>
          this.report(detector.noteCheck(rule.condition!, status, output)),
        ),
      );
    await Promise.all([this.readKernel(detector), this.readKubelet(signal), ...checks]);
  }

  /** Prometheus cannot reach the guest's kubelet, so the fleet's page repeats what it counts. */
  private async readKubelet(signal: AbortSignal) {
    const script = 'curl -sf 127.0.0.1:10255/metrics | grep ^kubelet_run_podsandbox_errors_total';
    for (this.sandboxErrors = 0; !signal.aborted; await sleep(10_000, undefined, { signal })) {
      const line = await this.shell.run(script, 20_000).catch(() => undefined);
      if (line) this.sandboxErrors = Number(line.split(' ').at(-1));
    }
  }

  private async readKernel(detector: Detector) {
    for await (const message of followKernel(this.shell)) {
      await this.report(detector.readKernelLine(message));
    }
  }
}
