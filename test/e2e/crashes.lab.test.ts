import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Call } from '../lab/cloud/wire.js';
import { type Lab, startLab } from '../lab/index.js';
import type { KubeObject } from '../lab/kube.js';
import type { Replica } from '../lab/receivers.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, waitForPods } from '../lab/workloads.js';
import {
  actionsOn,
  expectNothingLeftOn,
  expectReplaced,
  oopsThrice,
  runOutOfMemory,
  stepsOn,
  waitForChange,
  waitForNotice,
} from './support.js';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/node-remediator/leases/node-remediator';

const TERMINATE_IN_GROUP = 'TerminateInstanceInAutoScalingGroup';

let lab: Lab;

/**
 * Killed between the tag and the detach, the receiver watches for 90 unscaled seconds before it
 * sends the detach. That story starts first and is judged last, so the others run meanwhile.
 */
const tagged = () => lab.fleet.machine('tagged-1');

beforeAll(async () => {
  const limits = { maxConcurrent: 2, maxPerDay: 10 };
  const pools = { solo: { drain: { surge: true }, replace: { order: 'terminate-first' } } };
  lab = await startLab({
    // The receiver takes as long to start as ever, so the shortest deadline needs room for that.
    values: { config: { limits, verify: { restartTimeout: '10m' }, pools } },
    pools: {
      web: { size: 7 },
      queue: { size: 2 },
      tagged: { size: 1 },
      solo: { size: 2, reserved: 2, hook: { name: 'flush-logs', takes: 3000 } },
    },
    // Kubernetes' own, so that a restart of the API server makes no node Unknown.
    nodeGrace: 50_000,
  });
  await deploy(lab.kube, { name: 'cart', pool: 'web', replicas: 7, minAvailable: 5 });

  const killer = killAfter(({ operation }) => operation === 'CreateTags');
  await oopsThrice(tagged());
  await waitFor('the kill after the tag', () => killer.killedAt.length);
  await killer.stop();
  expect(actionsOn(lab, tagged())).toEqual([]);
});

afterAll(() => lab?.stop());

/** Kills the receiver between the effect and the answer of each operation's first such call. */
function killAfter(isChosen: (call: Call) => boolean) {
  const killedAt: string[] = [];
  const restarts = new Map<Replica, Promise<unknown>>();
  const remove = lab.cloud.afterCall(async (call) => {
    const name = call.dryRun ? `${call.operation} (dry run)` : call.operation;
    const [replica] = lab.receivers.running();
    // Of calls made together, the first one's kill serves all.
    if (!isChosen(call) || killedAt.includes(name) || !replica || restarts.has(replica)) return;
    killedAt.push(name);
    const dead = replica.stop('SIGKILL');
    const restart = () => lab.receivers.start({ ...lab.settings, podName: replica.name });
    // A restart may be killed in turn before it is ready.
    restarts.set(
      replica,
      dead.then(restart).catch(() => {}),
    );
    await dead;
  });
  async function stop() {
    remove();
    await Promise.all(restarts.values());
    expect(lab.receivers.running()).toHaveLength(1);
  }
  return { killedAt, stop };
}

/** Returns the operations after which the receiver has been killed so far. */
function killAfterEachCall() {
  const { killedAt, stop } = killAfter(
    ({ operation, instanceIds }) =>
      operation !== 'CreateTags' && !instanceIds.includes(tagged().instance.id),
  );
  onTestFinished(stop);
  return killedAt;
}

async function waitUntilRepairedAndTold(node: string) {
  await lab.waitForPhase(node, 'Repaired');
  await waitForNotice(lab, lab.fleet.machine(node), /repaired/i);
  await lab.waitForReport(node, 'to have sent all', ({ status }) => !status?.notices?.length);
}

describe('kill -9 after each cloud call', () => {
  test('a restart is sent once', async () => {
    const machine = lab.fleet.machine('web-1');
    const killedAt = killAfterEachCall();

    await machine.fail('NTPProblem', { curedBy: ['restart-ntp'] });
    await waitUntilRepairedAndTold(machine.name);

    expect(killedAt).toEqual(expect.arrayContaining(['SendCommand', 'ListCommands', 'Publish']));
    expect(actionsOn(lab, machine)).toEqual(['restart-ntp']);
    expect(stepsOn(lab, machine)).toEqual(['restart-ntp Succeeded']);
    await expectNothingLeftOn(lab, machine);
  });

  test('a reboot is sent once', async () => {
    const machine = lab.fleet.machine('web-2');
    const killedAt = killAfterEachCall();

    await runOutOfMemory(machine);
    await waitUntilRepairedAndTold(machine.name);

    expect(killedAt).toEqual(expect.arrayContaining(['RebootInstances', 'Publish']));
    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    expect(stepsOn(lab, machine)).toEqual(['reboot Succeeded']);
    await expectNothingLeftOn(lab, machine);
  });

  test('a replacement detaches once, launches once and terminates', async () => {
    const machine = lab.fleet.machine('web-3');
    const killedAt = killAfterEachCall();

    await oopsThrice(machine);
    await waitUntilRepairedAndTold(machine.name);

    const changes = ['DetachInstances', 'TerminateInstances'];
    expect(killedAt).toEqual(expect.arrayContaining([...changes, 'Publish']));
    expect(actionsOn(lab, machine)).toEqual(changes);
    await expectReplaced(lab, machine, 7);
    await expectNothingLeftOn(lab, lab.fleet.machine('web-8'));
  });
});

test('when the leader dies during a drain, the other replica finishes the repair', async () => {
  const machine = lab.fleet.machine('queue-1');
  const holder = async () => (await lab.kube.get(LEASE)).spec.holderIdentity;
  const [leader] = lab.receivers.running();
  const standby = await lab.startReplica();
  await deploy(lab.kube, { name: 'broker', pool: 'queue', replicas: 2, minAvailable: 2 });
  await runOutOfMemory(machine);
  await waitForChange(lab, machine, 'cordoned');
  expect(await holder()).toContain(leader.name);

  await leader.stop('SIGKILL');
  await lab.kube.patch(`${BUDGETS}/broker`, { spec: { minAvailable: 1 } });
  await waitUntilRepairedAndTold(machine.name);

  expect(await holder()).toContain(standby.name);
  expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
  expect(lab.report(machine.name)?.status?.history).toHaveLength(1);
  await expectNothingLeftOn(lab, machine);
});

test('a surge and a terminate-first each outlive a kill -9, with no gap and no orphan', async () => {
  // The twin is slow to start, so the kill comes while the old pod has no owner.
  const readinessProbe = { exec: { command: ['true'] }, initialDelaySeconds: 2 };
  const spec = { containers: [{ name: 'till', image: 'till', readinessProbe }] };
  const [old] = await deploy(lab.kube, { name: 'till', pool: 'solo', minAvailable: 1, spec });
  const machine = lab.fleet.machine(old.spec.nodeName);
  const isOrphan = ({ metadata }: KubeObject) => !metadata.ownerReferences?.length;
  const { killedAt, stop } = killAfter(({ operation }) => operation === TERMINATE_IN_GROUP);
  onTestFinished(stop);

  await oopsThrice(machine);
  await waitFor('its ReplicaSet to let the pod go', () =>
    lab.fleet.podsOn(machine.name).some(isOrphan),
  );
  const [replica] = lab.receivers.running();
  await replica.stop('SIGKILL');
  expect(lab.journal.of(machine.name, 'pod leaving')).toEqual([]);
  // The termination's kill may come before it is ready.
  await lab.receivers.start({ ...lab.settings, podName: replica.name }).catch(() => {});
  await waitUntilRepairedAndTold(machine.name);

  const [twin] = await waitForPods(lab.kube, 'till', 1);
  const served = lab.journal.all('pod ready').find(({ pod }) => pod === twin.metadata.name)!;
  const [eviction] = lab.journal.of(machine.name, 'pod leaving');
  expect(eviction.revision).toBeGreaterThan(served.revision);
  expect(lab.journal.pods().filter(isOrphan)).toEqual([]);
  expect(killedAt).toEqual([TERMINATE_IN_GROUP]);
  expect(actionsOn(lab, machine)).toEqual([TERMINATE_IN_GROUP]);
  expect(machine.instance.hook).toBe('done');
  await expectReplaced(lab, machine, 2);
});

test('an API server restart delays a repair and an alert, and loses neither', async () => {
  const [first, second] = [lab.fleet.machine('web-4'), lab.fleet.machine('web-5')];
  const [receiver] = lab.receivers.running();
  const answerReboot = lab.cloud.inject({ kind: 'hold', operation: 'RebootInstances', times: 1 });
  await runOutOfMemory(first);
  await lab.waitForReport(first.name, 'to be rebooted', () => actionsOn(lab, first).length);

  await lab.controlPlane.stopApiServer();
  answerReboot();
  const lines = runOutOfMemory(second);
  await waitFor('a delivery to be refused', async () => {
    const refused = 'node_remediator_webhook_requests_total{code="503"} > 0';
    return (await lab.prometheus.query(refused)).length;
  });
  await lab.controlPlane.startApiServer();
  await lines;

  for (const machine of [first, second]) {
    await waitUntilRepairedAndTold(machine.name);
    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    await expectNothingLeftOn(lab, machine);
  }
  expect(receiver.running()).toBe(true);
});

test('after a kill -9 between the tag and the detach, the detach is not forgotten', async () => {
  await waitUntilRepairedAndTold(tagged().name);

  expect(actionsOn(lab, tagged())).toEqual(['DetachInstances', 'TerminateInstances']);
  await expectReplaced(lab, tagged(), 1);
});
