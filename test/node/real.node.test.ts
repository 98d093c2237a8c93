import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import {
  actionsOn,
  expectNoJobLeft,
  expectReplaced,
  noticesOn,
  sceneAt,
  stepsOn,
} from '../e2e/support.js';
import { OUR_IMAGE } from '../lab/guest/containers.js';
import { repairScript } from '../lab/guest/own-files.js';
import { BOOT_TIMEOUT, type RealMachine } from '../lab/guest/real-machine.js';
import { type Lab, startLab } from '../lab/index.js';
import { shippedMonitors } from '../lab/machines/detector.js';
import { conditionOf } from '../lab/machines/kubelet.js';
import { waitFor } from '../lab/wait.js';
import { deploy, waitForPods } from '../lab/workloads.js';
import { breakPodNetwork, leakInPod, leakOnNode, NETWORK_CURES, panic, podSpec } from './faults.js';

// The cases share one guest, and each can run alone. The last one destroys it.
const node = 'real-1';
/** curl's exit status. */
const REFUSED = 7;
let lab: Lab;
let machine: RealMachine;
let earlier: { actions: number; notices: number; marks: object };

beforeAll(async () => {
  lab = await startLab({
    pools: { real: { size: 2, real: true } },
    speed: 10,
    // At full length, NodeStartsNoPods takes more than ten minutes.
    hurried: ['node-remediator.starts', 'node-remediator.pods'],
    nodeGrace: 50_000,
    image: OUR_IMAGE,
    values: {
      rules: {
        // Still long enough to sit out a check that is slow once.
        NodeKubeletUnhealthy: { for: '25s' },
        NodeContainerRuntimeUnhealthy: { for: '25s' },
        NodeStartsNoPods: { for: '10s', remediation: 'free-addresses,forward-packets' },
        // That is what these cases do to their one node.
        NodeRepeatedRepairs: { enabled: false },
      },
      podTemplates: NETWORK_CURES,
      config: {
        // A case's fault is not the return of an earlier case's, nor limited by it.
        limits: {
          minInterval: '0s',
          newNodeGrace: '0s',
          escalationWindow: '0s',
          maxPerNodePerDay: 10,
        },
        actions: {
          'free-addresses': { job: { podTemplate: 'free-addresses' }, drain: true },
          'forward-packets': { job: { podTemplate: 'forward-packets' } },
        },
        hooks: { beforeUncordon: ['canary'] },
        drain: { loadBalancerWait: '1s' },
        verify: { settle: '10s' },
      },
    },
  });
  machine = lab.fleet.realMachine(node);
});

afterAll(() => lab?.stop());

beforeEach(async () => {
  await until('a Ready node', () => machine.state === 'up' && lab.fleet.isReady(node));
  // A counter's first sample hides what came before it.
  await until('the detector to be scraped', async () => (await counted('OOMKilling')) >= 0);
  earlier = {
    actions: actionsOn(lab, machine).length,
    notices: noticesOn(lab, machine).length,
    marks: await marks(),
  };
});

function until<T>(what: string, check: () => T | Promise<T>) {
  const explain = () => {
    const conditions = lab.fleet.nodes.get(node)?.status.conditions ?? [];
    const notable = conditions.filter(({ status }) => status !== 'False');
    return JSON.stringify({ report: lab.report(node)?.status?.message, notable }, null, 1);
  };
  return waitFor(what, check, { timeout: BOOT_TIMEOUT, interval: 500, explain });
}

async function counted(reason: string) {
  const [sample] = await lab.prometheus.query(`problem_counter{node="${node}",reason="${reason}"}`);
  return Number(sample?.value[1]);
}

/** What a repair must leave as it found it. */
async function marks() {
  const { metadata, spec } = await lab.kube.get(`/api/v1/nodes/${node}`);
  return [metadata.labels, metadata.annotations, spec.unschedulable];
}

const newActions = () => actionsOn(lab, machine).slice(earlier.actions);
const condition = (type: string) => conditionOf(lab.fleet.nodes.get(node), type);

/** The ladders with which Alertmanager has delivered a problem. */
function laddersOf(problem: string) {
  const alerts = lab.report(node)?.spec.alerts ?? [];
  return alerts.filter((each) => each.problem === problem).map(({ ladder }) => ladder.join());
}

async function notice(subject: RegExp) {
  const fresh = () => noticesOn(lab, machine).slice(earlier.notices);
  const find = () => fresh().find((each) => subject.test(each.subject));
  return (await until(`a notice like ${subject}`, find))!.message;
}

const here = { key: 'kubernetes.io/hostname', operator: 'In', values: [node] };
const preferred = [{ weight: 100, preference: { matchExpressions: [here] } }];
const PREFERS_GUEST = {
  ...podSpec('exec sleep inf'),
  topologySpreadConstraints: [],
  affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } },
};

test('every check finds the healthy machine healthy', async () => {
  const types = shippedMonitors().flatMap(({ conditions = [] }) =>
    conditions.map(({ type }) => type),
  );
  // A condition is False before its check has run, so each script is also asked directly.
  for (const { path, args = [] } of shippedMonitors().flatMap(({ rules }) => rules)) {
    if (path) await machine.shell.run([path, ...args].join(' '));
  }

  await until('every condition', () => types.every((type) => condition(type)?.status === 'False'));
  expect(
    await lab.prometheus.query(`problem_counter{node="${node}",reason=~".*(OOM|Oops).*"} > 0`),
  ).toEqual([]);
});

test('the kubelet and containerd run without being enabled, as on Amazon Linux 2023', async () => {
  for (const unit of ['kubelet', 'containerd']) {
    const state = await machine.shell.run(`systemctl show -p ActiveState,UnitFileState ${unit}`);
    expect(state).toBe('ActiveState=active\nUnitFileState=disabled');
  }
});

test('a pod has an address of its own, at which the node reaches it', async () => {
  await lab.kube.create('/api/v1/namespaces/default/pods', {
    metadata: { name: 'web' },
    spec: { ...podSpec('echo served > /index.html; exec httpd -f -h /'), nodeName: node },
  });
  const address = await until('an address', () => lab.fleet.pods.get('default/web')?.status.podIP);

  expect(address).toMatch(/^10\.244\.0\./);
  const curl = 'curl -sf --retry 10 --retry-all-errors';
  expect(await machine.shell.run(`${curl} ${address}`)).toBe('served');
  expect((await machine.shell.attempt(['curl', '-s', '127.0.0.1'])).status).toBe(REFUSED);

  await lab.kube.delete('/api/v1/namespaces/default/pods/web');
  await until('the pod to go', () => !lab.fleet.pods.has('default/web'));
  expect(await machine.shell.run('ip route')).not.toContain(address);
});

test("a pod reaches the API server from its own network, at the Service's address", async () => {
  // With the node's curl, because a current server may refuse busybox's TLS.
  const ask = 'busybox chroot /node /usr/bin/curl -sSfk https://$KUBERNETES_SERVICE_HOST/version';
  const volumeMounts = [{ name: 'node', mountPath: '/node', readOnly: true }];
  await lab.kube.create('/api/v1/namespaces/default/pods', {
    metadata: { name: 'caller' },
    spec: {
      ...podSpec(`${ask} > /dev/termination-log 2>&1`, { volumeMounts }),
      volumes: [{ name: 'node', hostPath: { path: '/' } }],
      nodeName: node,
      restartPolicy: 'Never',
    },
  });
  const status = () => lab.fleet.pods.get('default/caller')?.status;
  const ended = await until('its end', () => status()?.containerStatuses?.[0].state.terminated);

  expect(ended.message).toContain((await lab.kube.get('/version')).gitCommit);
  expect(ended.exitCode).toBe(0);
  expect(await until('its address', () => status()?.podIP)).toMatch(/^10\.244\.0\./);
});

test('a container at its limit starts nothing, however often', async () => {
  await Promise.all([1, 2, 3].map(() => leakInPod(lab, machine, '32Mi')));

  await until('the record', () => laddersOf('ContainerOOMKilling').length);
  await until('three kills', async () => (await counted('ContainerOOMKilling')) >= 3);

  expect(await counted('ContainerOOMKilling')).toBe(3);
  expect([await counted('OOMKilling'), await counted('PodsOOMKilling')]).toEqual([0, 0]);
  expect(laddersOf('ContainerOOMKilling')).toEqual(['record']);
  expect(newActions()).toEqual([]);
  expect(lab.journal.of(node, 'cordoned')).toEqual([]);
});

test('pods that exhaust the node get a notice, and no repair', async () => {
  await leakInPod(lab, machine);
  await leakInPod(lab, machine);

  expect(await notice(/PodsOOMKilling/)).toContain('oom_memcg=/kubepods.slice,');
  expect([await counted('OOMKilling'), await counted('PodsOOMKilling')]).toEqual([0, 2]);
  expect(newActions()).toEqual([]);
  expect(lab.journal.of(node, 'cordoned')).toEqual([]);
});

test('one OOM of the node is only recorded; a second drains a pod and reboots', async () => {
  const [pod] = await deploy(lab.kube, { name: 'shop', pool: 'real', spec: PREFERS_GUEST });
  expect(pod.status.containerStatuses[0].containerID).toMatch(/^containerd:/);
  const { bootId } = machine;
  const atReboot = sceneAt(lab, 'RebootInstances', machine);

  await leakOnNode(machine);
  await until('the record', () => laddersOf('OOMKilling').length);

  expect(await counted('OOMKilling')).toBe(1);
  expect(await lab.prometheus.query('ALERTS{alertname="NodeOOMKilling"}')).toEqual([]);
  expect(laddersOf('OOMKilling')).toEqual(['record']);

  await leakOnNode(machine);

  expect(await notice(/Repaired by reboot: OOMKilling/)).toContain('global_oom');
  expect(newActions()).toEqual(['RebootInstances']);
  const { node: drained, pods } = await atReboot;
  expect(drained.spec.unschedulable).toBe(true);
  expect(pods.filter(({ status }) => status.phase === 'Running')).toEqual([]);
  expect((await waitForPods(lab.kube, 'shop', 1))[0].spec.nodeName).toBe('real-2');
  expect(lab.fleet.nodes.get(node)?.status.nodeInfo.bootID).not.toBe(bootId);
  expect(lab.report(node)?.status?.evidence?.console).toMatch(/Out of memory: Killed process/);
  expect(lab.report(node)?.status?.unplannedBootCount).toBeUndefined();
  expect(await marks()).toEqual(earlier.marks);
});

test('a broken pod network is cured by actions, and the canary keeps the cordon on until it is', async () => {
  await breakPodNetwork(machine);
  const cordons = lab.journal.of(node, 'cordoned').length;
  const deployed = deploy(
    lab.kube,
    { name: 'search', pool: 'real', replicas: 3, spec: PREFERS_GUEST },
    BOOT_TIMEOUT,
  );

  // The rule blames a node only while others start pods.
  const peer = {
    metadata: { generateName: 'peer-' },
    spec: { ...podSpec(''), nodeName: 'real-2' },
  };
  const starts = setInterval(
    () => void lab.kube.create('/api/v1/namespaces/default/pods', peer),
    10_000,
  );
  await until('the alert', () => laddersOf('StartsNoPods').length).finally(() =>
    clearInterval(starts),
  );
  await deployed;
  await notice(/Repaired by forward-packets: StartsNoPods/);

  const runs = lab.report(node)!.status!.actions!.slice(-4);
  expect(runs.map(({ name, result, output }) => [name, result, output])).toEqual([
    ['free-addresses', 'Succeeded', `Freed the addresses of ${node}, for StartsNoPods.`],
    ['canary', 'Failed', expect.stringContaining('10.96.0.1, which does not answer on port 443')],
    ['forward-packets', 'Succeeded', 'Forwarding.'],
    ['canary', 'Succeeded', expect.stringContaining('10.96.0.1, which answers on port 443')],
  ]);
  expect(lab.journal.of(node, 'cordoned')).toHaveLength(cordons + 1);
  const [uncordon] = lab.journal.of(node, 'schedulable').slice(-1);
  expect(uncordon.at).toBeGreaterThanOrEqual(Date.parse(runs[3].endedAt!));
  expect(newActions()).toEqual([]);
  expect(await marks()).toEqual(earlier.marks);
  await expectNoJobLeft(lab, machine);
  expect((await lab.run('explain', node)).stdout).toContain('which does not answer on port 443');
});

// A check may see its fault, which only the next case, with a stopped kubelet of its own, can bear.
test('a kubelet that stopped with the containerd it requires comes back with it', async () => {
  const { shell } = machine;
  const folder = '/run/systemd/system/kubelet.service.requires';
  await shell.run(`mkdir -p ${folder}; ln -s /lib/systemd/system/containerd.service ${folder}`);
  await shell.run('systemctl daemon-reload');
  await shell.run('systemctl stop containerd');
  expect((await shell.attempt(['systemctl', 'is-active', 'kubelet'])).output).toBe('inactive');

  await shell.run(repairScript('restart-runtime').script);

  await shell.run('systemctl is-active kubelet');
  await shell.run(`rm -r ${folder}; systemctl daemon-reload`);
});

const HANG = 'kill --signal=STOP --kill-whom=main';

async function expectCured(unit: string, fault: string, problem: string, step: string) {
  const mainPid = async () => Number(await machine.shell.run(`systemctl show -P MainPID ${unit}`));
  const [pid, { bootId }] = [await mainPid(), machine];

  await machine.shell.run(`systemctl ${fault} ${unit}`);
  await notice(new RegExp(`Repaired by ${step}: .*${problem}`));

  expect(newActions()).toEqual([step]);
  expect(stepsOn(lab, machine).at(-1)).toBe(`${step} Succeeded`);
  expect(lab.cloud.commands.at(-1)?.output).toMatch(`restarted ${unit}`);
  expect([0, pid]).not.toContain(await mainPid());
  expect(machine.bootId).toBe(bootId);
  expect(await marks()).toEqual(earlier.marks);
  await until(`${problem} to be False`, () => condition(problem)?.status === 'False');
}

test.for([
  ['stopped', 'kubelet', 'KubeletUnhealthy', 'restart-kubelet'],
  ['stopped', 'containerd', 'ContainerRuntimeUnhealthy', 'restart-runtime'],
  ['stopped', 'chrony', 'NTPProblem', 'restart-ntp'],
  ['hung', 'kubelet', 'KubeletUnhealthy', 'restart-kubelet'],
  ['hung', 'containerd', 'ContainerRuntimeUnhealthy', 'restart-runtime'],
])('a %s %s is cured by a restart', ([state, unit, problem, step]) =>
  expectCured(unit, state === 'hung' ? HANG : 'stop', problem, step),
);

test('three panics replace the node, and the notice quotes the panic', async () => {
  for (const count of [1, 2]) {
    await panic(lab, machine);
    await until(`boot ${count}`, () => lab.report(node)?.status?.unplannedBootCount === count);
  }
  expect(newActions()).toEqual([]);

  await panic(lab, machine);
  const message = await notice(/Repaired by replace: UnplannedReboots/);

  expect(message.match(/Kernel panic - not syncing: sysrq triggered crash/g)).toHaveLength(3);
  expect(newActions()).toEqual(['DetachInstances', 'TerminateInstances']);
  await expectReplaced(lab, machine, 2);
  await until('the guest to be off', () => !machine.isPowered);
});
