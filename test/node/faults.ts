import { BUSYBOX } from '../lab/guest/image.js';
import { BOOT_TIMEOUT, type RealMachine } from '../lab/guest/real-machine.js';
import type { Lab } from '../lab/index.js';
import { waitFor } from '../lab/wait.js';

/** One buffer that is larger than the guest. */
const LEAK = 'dd if=/dev/zero of=/dev/null bs=1500M count=1';

/** The guest has one image. */
export function podSpec(script: string, container = {}) {
  return {
    terminationGracePeriodSeconds: 2,
    containers: [{ name: 'main', image: BUSYBOX, command: ['sh', '-c', script], ...container }],
  };
}

/** Leaks outside any pod, until the kernel kills the process. */
export async function leakOnNode({ shell }: RealMachine) {
  const unit = 'systemd-run --wait --slice=leak --property=OOMScoreAdjust=1000';
  const { output } = await shell.attempt(`${unit} ${LEAK}`.split(' '));
  if (!output.includes('oom-kill')) throw new Error(`The leak did not end in an OOM: ${output}`);
}

/** Leaks in a container of two processes, until the kernel kills both. */
export async function leakInPod({ kube, fleet }: Lab, { name }: RealMachine, memoryLimit?: string) {
  const resources = { limits: { memory: memoryLimit } };
  const { metadata } = await kube.create('/api/v1/namespaces/default/pods', {
    metadata: { generateName: 'leak-' },
    spec: {
      ...podSpec(`${LEAK}; true`, memoryLimit && { resources }),
      nodeName: name,
      restartPolicy: 'Never',
    },
  });
  const status = () => fleet.pods.get(`default/${metadata.name}`)?.status;
  await waitFor(
    `${metadata.name} to be killed`,
    () => status()?.containerStatuses?.[0].state.terminated?.exitCode === 137,
    { timeout: BOOT_TIMEOUT, explain: () => JSON.stringify(status()) },
  );
}

/** Crashes the kernel, which reboots by itself. Resolves once the Node shows the new boot. */
export async function panic({ fleet }: Lab, machine: RealMachine) {
  await machine.waitUntilUp();
  const shownBootId = () => fleet.nodes.get(machine.name)?.status.nodeInfo.bootID;
  const before = shownBootId();
  // It never answers.
  machine.shell.run('sync; echo c > /proc/sysrq-trigger').catch(() => {});
  await waitFor('a new boot ID', () => shownBootId() !== before, { timeout: BOOT_TIMEOUT });
}
