import { describe, expect, test } from 'vitest';
import { KERNEL } from '../lab/machines/kernel-lines.js';
import type { Machine } from '../lab/machines/machine.js';
import { stepsOf } from '../lab/reports.js';
import { waitFor } from '../lab/wait.js';
import { deploy } from '../lab/workloads.js';
import { ACTION_CONFIG, ACTION_POOLS, ACTION_VALUES } from './actions.cases.js';
import { lab, shareLab } from './shared-lab.js';
import {
  actionsOn,
  expectNothingLeftOn,
  expectReplaced,
  SIDE_BY_SIDE,
  stepsOn,
  waitForChange,
  waitForNotice,
} from './support.js';
import { VERDICT_POOLS } from './verdicts.cases.js';

const failing = (condition: string) => (machine: Machine) => machine.fail(condition);
const writing = (line: string) => (machine: Machine) => machine.writeKernelLine(line);

/** The check alone would ask for a restart, and PLEG's takes the longest to fire. */
async function hangRuntime(machine: Machine) {
  await machine.writeKernelLine(KERNEL.deadlock);
  await machine.fail('PLEGUnhealthy');
}

/** The problem, its first action and, unless a check of that name fails, its signal. */
const FIRST_STEPS: [string, string, ((machine: Machine) => unknown)?][] = [
  ['KubeletUnhealthy', 'restart-kubelet'],
  ['PLEGUnhealthy', 'restart-runtime'],
  ['PodSandboxNotFound', 'prune-sandboxes'],
  ['ContainerRuntimeUnhealthy', 'restart-runtime'],
  ['NTPProblem', 'restart-ntp'],
  ['SystemdOffline', 'RebootInstances'],
  ['FrequentKubeletRestart', 'RebootInstances'],
  ['FrequentContainerdRestart', 'RebootInstances'],
  ['FrequentDockerRestart', 'RebootInstances'],
  ['ReadonlyFilesystem', 'RebootInstances', writing(KERNEL.readOnly)],
  ['KernelDeadlock', 'RebootInstances', hangRuntime],
  ['XfsShutdown', 'RebootInstances', writing(KERNEL.xfsShutdown)],
  ['CperHardwareErrorFatal', 'DetachInstances', writing(KERNEL.fatalHardwareError)],
];

const NOTICES: [string, (machine: Machine) => unknown][] = [
  ['FDPressure', (machine) => (machine.usage.files = 0.8)],
  ['ThreadPressure', (machine) => (machine.usage.threads = 0.9)],
  ['ConntrackFull', failing('ConntrackFull')],
  ['KernelHang', writing(KERNEL.deadlock)],
];

const machineFor = (problem: string) => lab.fleet.machine(`${problem.toLowerCase()}-1`);

const rows = [...FIRST_STEPS, ...NOTICES].map(([problem]) => [problem.toLowerCase(), { size: 1 }]);

shareLab({
  values: {
    ...ACTION_VALUES,
    config: { ...ACTION_CONFIG, limits: SIDE_BY_SIDE },
    optionalRules: ['ec2'],
    rules: { NodeContainerRuntimeUnhealthy: { remediation: 'restart-runtime,reboot,replace' } },
  },
  pools: {
    ...Object.fromEntries(rows),
    ...VERDICT_POOLS,
    ...ACTION_POOLS,
    retiring: { size: 2 },
    rebooting: { size: 1 },
    cured: { size: 1 },
    stubborn: { size: 1 },
    hung: { size: 2 },
    stateful: { size: 2, shutdownTime: 3000 },
    bottlerocket: { size: 1, osImage: 'Bottlerocket OS 1.49.0 (aws-k8s-1.34)' },
  },
});

describe.concurrent('the mildest step that works', () => {
  test('a restart cures a node with no cordon and no eviction', async () => {
    const machine = lab.fleet.machine('cured-1');
    await deploy(lab.kube, { name: 'cart', pool: 'cured' });

    await machine.fail('PLEGUnhealthy', { curedBy: ['restart-runtime'] });
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['restart-runtime']);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
    expect(lab.journal.of(machine.name, 'pod leaving')).toEqual([]);
    await expectNothingLeftOn(lab, machine);
  });

  test('a fault that nothing cures climbs from restart to reboot to replace', async () => {
    const machine = lab.fleet.machine('stubborn-1');

    await machine.fail('ContainerRuntimeUnhealthy', { curedBy: [] });
    await lab.waitForPhase(machine.name, 'Repaired');

    await expectReplaced(lab, machine, 1);
    expect(actionsOn(lab, machine)).toEqual([
      'restart-runtime',
      'RebootInstances',
      'DetachInstances',
      'TerminateInstances',
    ]);
  });

  test('a hung kubelet gets its restart and its reboot, although NotReady asks for more', async () => {
    const machine = lab.fleet.machine('hung-1');
    await deploy(lab.kube, { name: 'search', pool: 'hung', replicas: 2 });

    await machine.fail('KubeletUnhealthy', { curedBy: ['reboot'] });
    const { spec } = await lab.waitForPhase(machine.name, 'Repaired');

    expect(spec.alerts).toContainEqual(
      expect.objectContaining({ problem: 'NotReady', ladder: ['replace'] }),
    );
    expect(actionsOn(lab, machine)).toEqual(['restart-kubelet', 'RebootInstances']);
    expect(lab.fleet.isReady(machine.name)).toBe(true);
    await expectNothingLeftOn(lab, machine);
  });

  test("a dead node's stateful pod is released only once the machine is off", async () => {
    const [pod] = await deploy(lab.kube, { name: 'db', pool: 'stateful', kind: 'StatefulSet' });
    const machine = lab.fleet.machine(pod.spec.nodeName);

    await machine.die({ impaired: true });
    const released = await waitForChange(lab, machine, 'pod leaving');
    const fenced = await waitForChange(lab, machine, 'out of service');

    const { offAt = Infinity } = machine.instance;
    expect(released.at).toBeGreaterThanOrEqual(offAt);
    expect(fenced.at).toBeGreaterThanOrEqual(offAt);
    await waitFor('db-0 to run elsewhere', () =>
      lab.journal
        .all('pod ready')
        .some((each) => each.pod === 'db-0' && each.node !== machine.name),
    );
    await expectReplaced(lab, machine, 2);
  });

  test('Bottlerocket, where SSM cannot restart a service, goes straight to the reboot', async () => {
    const machine = lab.fleet.machine('bottlerocket-1');

    await machine.fail('ContainerRuntimeUnhealthy');
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(stepsOn(lab, machine)).toEqual(['restart-runtime Skipped', 'reboot Succeeded']);
    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
  });

  test('a retirement notice ends in a replacement, after a drain', async () => {
    const [pod] = await deploy(lab.kube, { name: 'mail', pool: 'retiring' });
    const machine = lab.fleet.machine(pod.spec.nodeName);

    const event = { code: 'instance-retirement', description: 'Degraded hardware' };
    lab.cloud.events.push({ instanceId: machine.instance.id, ...event });

    await expectReplaced(lab, machine, 2);
    const [{ cause, steps }] = (await lab.waitForPhase(machine.name, 'Repaired')).status.history;
    expect([cause.problem, steps[0].progress.drain?.result]).toEqual([
      'RetirementScheduled',
      'Finished',
    ]);
  });

  test('a scheduled reboot gets one reboot, although EC2 goes on listing it', async () => {
    const machine = lab.fleet.machine('rebooting-1');

    const event = { code: 'instance-reboot', description: 'Scheduled reboot' };
    lab.cloud.events.push({ instanceId: machine.instance.id, ...event });
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
  });

  test.for(FIRST_STEPS)('%s leads first to %s', async ([problem, action, signal]) => {
    const machine = machineFor(problem);

    await (signal ?? failing(problem))(machine);
    await lab.waitForReport(machine.name, `to get ${action}`, () => actionsOn(lab, machine)[0]);

    expect(actionsOn(lab, machine)[0]).toBe(action);
    const { repair, history = [] } = lab.report(machine.name)!.status!;
    expect((history[0] ?? repair).cause.problem).toBe(problem);
  });

  test.for(NOTICES)('%s leads to a notice and no more', async ([problem, signal]) => {
    const machine = machineFor(problem);

    await signal(machine);
    await waitForNotice(lab, machine, new RegExp(problem));

    expect(actionsOn(lab, machine)).toEqual([]);
    expect(stepsOf(lab.report(machine.name)).filter(({ step }) => step !== 'notify')).toEqual([]);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });
});
