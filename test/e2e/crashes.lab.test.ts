import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CONSISTENT_AFTER } from '../../src/repair/steps/types.js';
import { startApiProxy, type Write } from '../lab/api-proxy.js';
import type { Call } from '../lab/cloud/wire.js';
import { type Lab, startLab } from '../lab/index.js';
import type { KubeObject } from '../lab/kube.js';
import type { Replica } from '../lab/receivers.js';
import { type Report, stepsOf } from '../lab/reports.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, waitForPods } from '../lab/workloads.js';
import {
  actionsOn,
  episode,
  expectNoJobLeft,
  expectNothingLeftOn,
  expectReplaced,
  oopsThrice,
  runOutOfMemory,
  stepsOn,
  waitForChange,
  waitForJobPod,
  waitForNotice,
} from './support.js';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/node-remediator/leases/node-remediator';

const TERMINATE_IN_GROUP = 'TerminateInstanceInAutoScalingGroup';

let lab: Lab;
let proxy: Awaited<ReturnType<typeof startApiProxy>>;

/**
 * Killed between the tag and the detach, the receiver watches for 90 unscaled seconds before it
 * sends the detach. That story starts first and is judged last, so the others run meanwhile.
 */
const tagged = () => lab.fleet.machine('tagged-1');

/** The same holds for a kill between the intent to send a document and its call. */
const intended = () => lab.fleet.machine('intended-1');
let resendAt = Infinity;

const waitForResend = () =>
  waitFor('the second try of the document', () => actionsOn(lab, intended()).length, {
    timeout: 2 * CONSISTENT_AFTER,
  });

/** A command gets two tries, so the other stories' kills must not cost the document its second. */
const spareTheResend = () => Date.now() > resendAt - 2000 && waitForResend();

const actions = {
  collect: { ssm: { document: 'collector', parameters: { depth: ['full'] } } },
  mend: { job: { podTemplate: 'mend' } },
};
const podTemplates = { mend: { spec: { containers: [{ name: 'mend', image: 'mend' }] } } };

beforeAll(async () => {
  const limits = { maxConcurrent: 3, maxPerDay: 10 };
  const pools = { solo: { drain: { surge: true }, replace: { order: 'terminate-first' } } };
  lab = await startLab({
    // The receiver takes as long to start as ever, so the shortest deadline needs room for that.
    values: { podTemplates, config: { actions, limits, verify: { restartTimeout: '10m' }, pools } },
    pools: {
      web: { size: 7 },
      queue: { size: 2 },
      tagged: { size: 1 },
      intended: { size: 1 },
      acted: { size: 1 },
      solo: { size: 2, reserved: 2, hook: { name: 'flush-logs', takes: 3000 } },
    },
    // Kubernetes' own, so that a restart of the API server makes no node Unknown.
    nodeGrace: 50_000,
    replicas: 0,
  });
  proxy = await startApiProxy(lab);
  await lab.startReplica();
  await deploy(lab.kube, { name: 'cart', pool: 'web', replicas: 7, minAvailable: 5 });

  const killer = killAfter(({ operation }) => operation === 'CreateTags');
  await oopsThrice(tagged());
  await waitFor('the kill after the tag', () => killer.killedAt.length);
  await killer.stop();
  expect(actionsOn(lab, tagged())).toEqual([]);

  const alert = episode(lab, intended().name, 'Odd', 'collect');
  intended().instance.agent = () => alert.resolve().then(() => 'Collected.');
  const second = killAfter(undefined, (write) => intendsDocument(write) && 'the intent');
  await alert.fire();
  await waitFor('the kill after the intent', () => second.killedAt.length);
  await second.stop();
  const intent = proxy.writes.find(intendsDocument)!.body as Report;
  resendAt = Date.parse(stepsOf(intent).at(-1)!.calls.StartAction.sentAt) + CONSISTENT_AFTER;
  expect(actionsOn(lab, intended())).toEqual([]);
});

afterAll(async () => {
  await proxy?.stop();
  await lab?.stop();
});

function intendsDocument({ body }: Write) {
  const run = stepsOf(body as Report).at(-1);
  return (
    run?.step === 'collect' &&
    run.calls.StartAction &&
    !run.calls.StartAction.accepted &&
    !run.calls.StartAction.answer
  );
}

/**
 * Kills the receiver between the effect and the answer of each operation's first such call, and of
 * the first write to Kubernetes that gets each name.
 */
function killAfter(
  isChosen?: (call: Call) => boolean,
  nameOf?: (write: Write) => string | false | undefined,
) {
  const killedAt: string[] = [];
  const restarts = new Map<Replica, Promise<unknown>>();
  async function kill(name: string | false | undefined) {
    if (name && !killedAt.includes(name)) await spareTheResend();
    const [replica] = lab.receivers.running();
    // Of calls made together, the first one's kill serves all.
    if (!name || killedAt.includes(name) || !replica || restarts.has(replica)) return;
    killedAt.push(name);
    const dead = replica.stop('SIGKILL');
    const restart = () => lab.receivers.start({ ...lab.settings, podName: replica.name });
    // A restart may be killed in turn before it is ready.
    restarts.set(
      replica,
      dead.then(restart).catch(() => {}),
    );
    await dead;
  }
  const removers = [
    lab.cloud.afterCall((call) =>
      kill(isChosen?.(call) && (call.dryRun ? `${call.operation} (dry run)` : call.operation)),
    ),
    proxy.afterWrite((write) => kill(nameOf?.(write))),
  ];
  async function stop() {
    for (const remove of removers) remove();
    await Promise.all(restarts.values());
    expect(lab.receivers.running()).toHaveLength(1);
  }
  return { killedAt, stop };
}

/** Returns the operations after which the receiver has been killed so far. */
function killAfterEachCall() {
  const waiting = [tagged(), intended()].map(({ instance }) => instance.id);
  const { killedAt, stop } = killAfter(
    ({ operation, instanceIds }) =>
      operation !== 'CreateTags' && !instanceIds.some((id) => waiting.includes(id)),
  );
  onTestFinished(stop);
  return killedAt;
}

/** Tells the writes about one node apart. One that is made again after its kill has the same name. */
function nameWrite(node: string, write: Write) {
  const { method, path, body, dryRun } = write;
  if (dryRun || intendsDocument(write)) return undefined;
  if (path.includes('/jobs')) return `${method} Job`;
  if (!path.includes('/nodeissuereports') || !body.metadata?.name.startsWith(node))
    return undefined;
  if (!path.endsWith('/status')) return `${method} report`;
  const facts =
    'phase reason repair history steps step stage outcome calls StartAction accepted answer actions result open notices';
  return JSON.stringify(body.status, facts.split(' '));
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

test('a document and a Job each run once, under kill -9 after every write', async () => {
  const machine = lab.fleet.machine('acted-1');
  const { id } = machine.instance;
  machine.instance.agent = () => Promise.reject(new Error('No space left.'));
  const alert = episode(lab, machine.name, 'Strange', 'collect,mend');
  const { killedAt, stop } = killAfter(
    ({ operation, instanceIds }) => operation === 'SendCommand' && instanceIds.includes(id),
    (write) => nameWrite(machine.name, write),
  );
  onTestFinished(stop);

  await alert.fire();
  await machine.kubelet.endPod(await waitForJobPod(lab, machine, 'mend'), 0);
  await alert.resolve();
  await waitUntilRepairedAndTold(machine.name);
  await expectNoJobLeft(lab, machine);

  const writes = proxy.writes.flatMap((write) => nameWrite(machine.name, write) ?? []);
  expect(killedAt).toEqual(expect.arrayContaining(['SendCommand', 'POST Job', 'DELETE Job']));
  expect(killedAt.length).toBeGreaterThan(12);
  expect(writes.filter((name) => name === 'POST Job')).toHaveLength(1);
  expect(
    lab.journal.of(machine.name, 'pod ready').filter(({ pod }) => pod!.startsWith('mend-')),
  ).toHaveLength(1);
  expect(lab.cloud.callsTo('SendCommand', id).map(({ params }) => params)).toMatchObject([
    { DocumentName: 'collector', Parameters: { depth: ['full'] } },
  ]);
  expect(stepsOn(lab, machine)).toEqual(['collect Failed', 'mend Succeeded']);
  expect(lab.report(machine.name)?.status?.actions?.[0].output).toBe('No space left.');
}, 300_000);

test('when the leader dies during a drain, the other replica finishes the repair', async () => {
  const machine = lab.fleet.machine('queue-1');
  const holder = async () => (await lab.kube.get(LEASE)).spec.holderIdentity;
  const [leader] = lab.receivers.running();
  const standby = await lab.startReplica();
  await deploy(lab.kube, { name: 'broker', pool: 'queue', replicas: 2, minAvailable: 2 });
  await runOutOfMemory(machine);
  await waitForChange(lab, machine, 'cordoned');
  expect(await holder()).toContain(leader.name);

  await spareTheResend();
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

  await waitForResend();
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

test('after a kill -9 between the intent and the call, the document is sent once', async () => {
  await waitUntilRepairedAndTold(intended().name);

  expect(actionsOn(lab, intended())).toEqual(['collector']);
  expect(lab.report(intended().name)?.status?.actions).toMatchObject([{ output: 'Collected.' }]);
});
