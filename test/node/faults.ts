import { BUSYBOX } from '../lab/guest/containers.js';
import { BOOT_TIMEOUT, type RealMachine } from '../lab/guest/real-machine.js';
import type { Lab } from '../lab/index.js';
import { waitFor } from '../lab/wait.js';

/** One buffer that is larger than the guest. */
const LEAK = 'dd if=/dev/zero of=/dev/null bs=1500M count=1';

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

/** Where the CNI plugin keeps a file for each address in use. */
const ADDRESSES = '/run/cni/addresses/pods';
const FORWARDING = '/proc/sys/net/ipv4/conf/eth0/forwarding';

/** Two faults, of which the first hides the second: every address is taken, and no answer reaches a pod. */
export async function breakPodNetwork({ shell }: RealMachine) {
  const leak = `for last in $(seq 2 254); do echo leaked > ${ADDRESSES}/10.244.0.$last; done`;
  // The plugin would turn all forwarding on, if it were off altogether.
  await shell.run(
    `mkdir -p ${ADDRESSES}; ${leak}; sysctl net.ipv4.ip_forward=1; echo 0 > ${FORWARDING}`,
  );
}

function onHost(script: string) {
  const volumeMounts = [{ name: 'addresses', mountPath: ADDRESSES }];
  const spec = podSpec(script, { volumeMounts, securityContext: { privileged: true } });
  const volumes = [{ name: 'addresses', hostPath: { path: ADDRESSES } }];
  return { spec: { ...spec, volumes, hostNetwork: true } };
}

/** The chart's `podTemplates`, one for each of those faults. */
export const NETWORK_CURES = {
  'free-addresses': onHost(
    `busybox rm ${ADDRESSES}/10.* && echo "Freed the addresses of $NODE_NAME, for $PROBLEM."`,
  ),
  'forward-packets': onHost(`echo 1 > ${FORWARDING} && echo Forwarding.`),
};

/** Crashes the kernel, which reboots by itself. Resolves once the Node shows the new boot. */
export async function panic({ fleet }: Lab, machine: RealMachine) {
  await machine.waitUntilUp();
  const shownBootId = () => fleet.nodes.get(machine.name)?.status.nodeInfo.bootID;
  const before = shownBootId();
  // It never answers.
  machine.shell.run('sync; echo c > /proc/sysrq-trigger').catch(() => {});
  await waitFor('a new boot ID', () => ![before, undefined].includes(shownBootId()), {
    timeout: BOOT_TIMEOUT,
    explain: () => `The end of its console:\n${machine.instance.console.slice(-3000)}`,
  });
}
