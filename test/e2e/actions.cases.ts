import { describe, expect, test } from 'vitest';
import { conditionOf } from '../lab/machines/kubelet.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, waitForPods } from '../lab/workloads.js';
import { deployWithDevice, DEVICES, driver, offer } from './devices.js';
import { lab } from './shared-lab.js';
import {
  actionsOn,
  episode,
  expectNoJobLeft,
  expectNothingLeftOn,
  stepsOn,
  waitForJobPod,
} from './support.js';

export const ACTION_POOLS = {
  probed: { size: 2 },
  stalled: { size: 1 },
  checked: { size: 1 },
  agents: { size: 2 },
  cards: { size: 1 },
};

export const ACTION_CONFIG = {
  actions: {
    probe: { job: { podTemplate: 'probe' } },
    stall: { job: { podTemplate: 'probe' }, timeout: '8s' },
    'restart-agent': { evictPod: { namespace: 'default', selector: 'app=network-agent' } },
  },
  pools: { checked: { hooks: { beforeUncordon: ['canary'] } } },
};

const env = [
  { name: 'NODE_NAME', value: 'overridden' },
  { name: 'DEPTH', value: 'full' },
];

export const ACTION_VALUES = {
  podTemplates: { probe: { spec: { containers: [{ name: 'probe', image: 'probe', env }] } } },
  grantSteps: ['isolate-gpu'],
};

const RULES = '/apis/resource.k8s.io/v1alpha3/devicetaintrules';

const runsOn = (node: string) => lab.report(node)?.status?.actions ?? [];

describe.concurrent("the owner's actions", () => {
  test('a Job runs on its node, is told the problem, and is gone afterwards', async () => {
    const machine = lab.fleet.machine('probed-2');
    const alert = episode(lab, machine.name, 'SlowCard', 'probe', { gpu_uuid: 'GPU-7' });

    await alert.fire();
    const pod = await waitForJobPod(lab, machine, 'probe');
    await machine.kubelet.endPod(pod, 0);
    await alert.resolve();
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(pod.spec.containers[0].env).toEqual([
      { name: 'NODE_NAME', value: 'probed-2' },
      { name: 'PROBLEM', value: 'SlowCard' },
      { name: 'GPU_UUID', value: 'GPU-7' },
      { name: 'DEPTH', value: 'full' },
    ]);
    expect(stepsOn(lab, machine)).toEqual(['probe Succeeded']);
    // The API server lets the receiver ask, but a simulated kubelet has no address for logs.
    const output = expect.stringMatching(/^Its log cannot be read: .*no preferred addresses/);
    expect(runsOn(machine.name)).toMatchObject([{ result: 'Succeeded', output }]);
    expect(lab.journal.of(machine.name, 'pod ready')).toHaveLength(1);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
    await expectNoJobLeft(lab, machine);
  });

  test('a Job is ended at its timeout, and its pod has gone before the next step', async () => {
    const machine = lab.fleet.machine('stalled-1');
    const alert = episode(lab, machine.name, 'Stalls', 'stall,restart-ntp');

    await alert.fire();
    await waitForJobPod(lab, machine, 'stall');
    await waitFor('the next step', () => actionsOn(lab, machine).length);
    await alert.resolve();
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');

    expect(stepsOn(lab, machine)).toEqual(['stall Failed', 'restart-ntp Succeeded']);
    const [run] = runsOn(machine.name);
    expect(run.message).toBe('stall did not end within 8s: its pod is Running.');
    const { sentAt } = status!.history![0].steps[0].calls.StartAction!;
    const [ended] = lab.journal.of(machine.name, 'pod leaving');
    expect(ended.at).toBeGreaterThanOrEqual(Date.parse(sentAt) + 8000);
    expect(ended.at).toBeLessThan(lab.cloud.callsTo('SendCommand', machine.instance.id)[0].at);
    await expectNoJobLeft(lab, machine);
  });

  test('a canary that fails keeps the cordon on and makes the ladder climb', async () => {
    const machine = lab.fleet.machine('checked-1');
    const alert = episode(lab, machine.name, 'NoRoute', 'reboot,restart-runtime');

    await alert.fire();
    await waitFor('the reboot', () => actionsOn(lab, machine).length);
    await alert.resolve();
    const first = await waitForJobPod(lab, machine, 'canary');
    await machine.kubelet.endPod(first, 1);
    const second = await waitForJobPod(lab, machine, 'canary', first);

    expect(actionsOn(lab, machine)).toEqual(['RebootInstances', 'restart-runtime']);
    expect(lab.journal.of(machine.name, 'cordoned')).toHaveLength(1);
    expect(lab.fleet.nodes.get(machine.name)?.spec.unschedulable).toBe(true);

    await machine.kubelet.endPod(second, 0);
    await lab.waitForPhase(machine.name, 'Repaired');
    expect(stepsOn(lab, machine)).toEqual(['reboot Failed', 'restart-runtime Succeeded']);
    await expectNothingLeftOn(lab, machine);
    await expectNoJobLeft(lab, machine);
  });

  test("evictPod has one node's pod of a DaemonSet made anew, and no other", async () => {
    const machine = lab.fleet.machine('agents-1');
    const daemon = { kind: 'DaemonSet', pool: 'agents', replicas: 2 } as const;
    const before = await deploy(lab.kube, { ...daemon, name: 'network-agent' });
    await deploy(lab.kube, { ...daemon, name: 'log-agent' });
    const old = before.find(({ spec }) => spec.nodeName === machine.name)!.metadata.name;
    const alert = episode(lab, machine.name, 'AgentHung', 'restart-agent');

    await alert.fire();
    await lab.waitForReport(
      machine.name,
      'to have a result',
      () => runsOn(machine.name)[0]?.result,
    );
    await alert.resolve();
    await lab.waitForPhase(machine.name, 'Repaired');

    const output = `default/${old}: evicted`;
    expect(runsOn(machine.name)).toMatchObject([{ result: 'Succeeded', output }]);
    const left = ['agents-1', 'agents-2'].flatMap((node) => lab.journal.of(node, 'pod leaving'));
    expect(left.map(({ pod }) => pod)).toEqual([old]);
    await waitForPods(lab.kube, 'network-agent', 2);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });

  test('isolate-gpu withdraws one card, within its budget, and pods get the others', async () => {
    const machine = lab.fleet.machine('cards-1');
    const claims = () => lab.kube.list(`${DEVICES}/namespaces/default/resourceclaims`);
    /** By the pod's name. */
    async function cardsInUse() {
      const pairs = (await claims()).flatMap(({ status }) =>
        (status.reservedFor ?? []).map(({ name }) => [
          name,
          status.allocation.devices.results[0].device,
        ]),
      );
      return Object.fromEntries(pairs);
    }
    const { metadata } = await offer(lab, machine.name, 'large', 3);
    const [victim, other] = (
      await deployWithDevice(lab, { name: 'trainer', pool: 'cards', replicas: 2, minAvailable: 2 })
    ).map((pod) => pod.metadata.name);
    const { [victim]: bad, [other]: kept } = await cardsInUse();
    const gpu_uuid = `GPU-${metadata.name}-${bad}`;
    const alert = episode(lab, machine.name, 'GPUNeedsReset', 'isolate-gpu', { gpu_uuid });

    await alert.fire();
    await lab.waitForReport(
      machine.name,
      'to name the budget',
      ({ status }) => status?.reason === 'EvictionBlocked' && status.message.includes('trainer'),
    );
    expect((await lab.kube.list(RULES)).map(({ spec }) => spec)).toEqual([
      {
        deviceSelector: { driver, pool: metadata.name, device: bad },
        taint: expect.objectContaining({ effect: 'NoSchedule' }),
      },
    ]);
    expect(lab.journal.of(machine.name, 'pod leaving')).toEqual([]);

    await lab.kube.patch(`${BUDGETS}/trainer`, { spec: { minAvailable: 1 } });
    await lab.waitForReport(machine.name, 'to hold', ({ status }) => status?.reason === 'Isolated');
    await waitForPods(lab.kube, 'trainer', 2);
    await waitFor("the evicted pod's claim to go", async () => (await claims()).length === 2);
    await lab.kube.patch('/apis/apps/v1/namespaces/default/deployments/trainer', {
      spec: { replicas: 3 },
    });
    await waitFor('the third pod to find no card', async () => {
      const pods = await lab.kube.list('/api/v1/pods?labelSelector=app=trainer');
      return pods.some((pod) => /cannot allocate/.test(conditionOf(pod, 'PodScheduled')?.message));
    });

    const inUse = await cardsInUse();
    const good = ['gpu-0', 'gpu-1', 'gpu-2'].filter((card) => card !== bad);
    expect(Object.values(inUse).sort()).toEqual(good);
    expect(inUse[other]).toBe(kept);

    await alert.resolve();
    await lab.waitForPhase(machine.name, 'Repaired');
    await waitForPods(lab.kube, 'trainer', 3);
    expect(await lab.kube.list(RULES)).toEqual([]);
    expect(lab.journal.of(machine.name, 'pod leaving').map(({ pod }) => pod)).toEqual([victim]);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });
});
