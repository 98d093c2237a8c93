import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startApiProxy, type Write } from '../lab/api-proxy.js';
import type { LabOptions } from '../lab/index.js';
import { NODE_CLAIMS, NODE_POOLS, type NodePoolOptions } from '../lab/karpenter/objects.js';
import {
  claimsOf,
  newHost,
  outlastAnEmptyNode,
  waitUntilGone,
  PATIENCE,
} from '../contract/karpenter-stage.js';
import { conditionOf } from '../lab/machines/kubelet.js';
import { KERNEL } from '../lab/machines/kernel-lines.js';
import type { Machine } from '../lab/machines/machine.js';
import { NAMESPACE } from '../lab/receivers.js';
import { waitFor } from '../lab/wait.js';
import {
  awaitNode,
  BUDGETS,
  deploy,
  localVolume,
  onNodePool,
  waitForPods,
} from '../lab/workloads.js';
import { lab } from './shared-lab.js';
import {
  actionsOn,
  oopsThrice,
  runOutOfMemory,
  sceneAt,
  SIDE_BY_SIDE,
  stepsOn,
  waitForChange,
  waitForNotice,
  waitUntilScraped,
} from './support.js';

// Repairs beside Karpenter, for the lab with its stand-in and for the one with the real controller.

export const OUR_PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
const DEPLOYMENTS = '/apis/apps/v1/namespaces/default/deployments';
const SHIELD = { 'karpenter.sh/do-not-disrupt': 'true', 'karpenter.sh/do-not-repair': 'true' };

// Neither the receiver's starts nor the real Karpenter are hurried, so deadlines must outlast them.
const patient = { timeout: '2h' };
const packed: NodePoolOptions = { consolidationPolicy: 'WhenEmptyOrUnderutilized' };

export const KARPENTER_LAB: LabOptions = {
  values: {
    config: {
      karpenter: { enabled: true },
      limits: SIDE_BY_SIDE,
      // Dozens of machines start at once, which would cost the receiver a short Lease.
      leaderElection: { leaseDuration: '5m' },
      drain: patient,
      reboot: patient,
      replace: patient,
      // Or the node whose pod lacks a device would be rebooted without room.
      pools: { cards: { drain: { unplaceablePods: 'wait' } } },
    },
  },
  pools: { system: { size: 1 } },
  nodePools: {
    spare: {},
    shard: {},
    full: { ...packed, limits: { cpu: '4' } },
    guarded: { ...packed, terminationGracePeriod: '1m' },
    auto: { ...packed, labels: { 'eks.amazonaws.com/compute-type': 'auto' } },
    crash: packed,
    tight: {},
    taken: {},
  },
  replicas: 0,
};

let proxy: Awaited<ReturnType<typeof startApiProxy>>;

/** One pod, which has a new node launched for it unless one has that many of its 4 CPUs free. */
export async function run(pool: string, { name = pool, cpu = '3', ...more } = {}) {
  const [pod] = await deploy(lab.kube, { name, pool, spec: onNodePool(pool, cpu), ...more });
  const machine = lab.fleet.machine(pod.spec.nodeName);
  await waitUntilScraped(lab, machine);
  const [claim] = (await lab.kube.get(`/api/v1/nodes/${machine.name}`)).metadata.ownerReferences;
  return { pod, machine, claim, claimPath: `${NODE_CLAIMS}/${claim.name}` };
}

const waitForReason = ({ name }: Machine, reason: string) =>
  lab.waitForReport(name, `to show ${reason}`, ({ status }) => status?.reason === reason);

const placeholdersFor = ({ name }: Machine, pods = lab.journal.pods()) =>
  pods.filter(
    ({ metadata }) => metadata.namespace === NAMESPACE && metadata.name.includes(`-${name}-`),
  );

const deletionsOf = (claimPath: string) =>
  proxy.writes.filter(({ path, body }) => path === claimPath && !body.dryRun);

/** The pool is left with one unmarked node, which has the pod, and nothing of the old machine. */
export async function expectMovedToSuccessor(machine: Machine) {
  const pool = machine.instance.group;
  await lab.waitForPhase(machine.name, 'Repaired');
  await waitForChange(lab, machine, 'deleted');
  await waitFor('the old claim to go', async () => (await claimsOf(pool)).length === 1);
  const [pod] = await waitForPods(lab.kube, pool, 1);
  const { metadata } = await lab.kube.get(`/api/v1/nodes/${pool}-2`);

  expect(pod.spec.nodeName).toBe(`${pool}-2`);
  expect(lab.fleet.machines.has(`${pool}-3`)).toBe(false);
  expect(machine.instance.state).toBe('terminated');
  const marks = Object.keys(metadata.annotations ?? {});
  expect(marks.filter((key) => key in SHIELD || key.startsWith('node-remediator.dev/'))).toEqual(
    [],
  );
  expect(placeholdersFor(machine, await lab.kube.list(OUR_PODS))).toEqual([]);
}

/** These run side by side, each in a pool of its own. A new one runs beside both Karpenters. */
function repairs() {
  test('is rebooted while empty, and consolidated only once its shield is off', async () => {
    await run('spare', { name: 'anchor', cpu: '1' });
    await run('spare', { name: 'filler', cpu: '2' });
    const { machine } = await run('spare', { cpu: '2' });
    await lab.kube.delete(`${DEPLOYMENTS}/filler`);
    await waitForPods(lab.kube, 'filler', 0);
    const scene = sceneAt(lab, 'RebootInstances', machine);
    const { bootId } = machine;
    // It is slow to go down, and so stands empty for as long as Karpenter takes over another node.
    const reboot = machine.reboot.bind(machine);
    machine.reboot = async () => {};

    await runOutOfMemory(machine);
    const { node, pods } = await scene;
    await outlastAnEmptyNode();
    expect(lab.karpenter!.removals.has(machine.instance.id)).toBe(false);
    await reboot();
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(pods).toEqual([]);
    expect(node.metadata.annotations).toMatchObject(SHIELD);
    expect(machine.bootId).not.toBe(bootId);
    expect(stepsOn(lab, machine)).toEqual(['reboot Succeeded']);
    await waitFor('its consolidation', () => machine.instance.offAt, PATIENCE);
    expect(lab.journal.of(machine.name, 'schedulable')).toHaveLength(2);
    expect(lab.karpenter!.removals.get(machine.instance.id)).toBe('Empty');
  });

  test('with a local volume keeps its shield after a reboot, until the pod is back', async () => {
    const { machine } = await run('shard', { name: 'opener', cpu: '1' });
    const volumes = await localVolume(lab.kube, 'shard', machine.name);
    await run('shard', { spec: { ...onNodePool('shard', '3'), volumes } });
    await lab.kube.delete(`${DEPLOYMENTS}/opener`);
    await waitForPods(lab.kube, 'opener', 0);
    const scale = (replicas) => lab.kube.patch(`${DEPLOYMENTS}/shard`, { spec: { replicas } });
    const isShielded = () =>
      lab.fleet.nodes.get(machine.name)!.metadata.annotations?.['karpenter.sh/do-not-disrupt'];
    // Its controller is slow to make the pod again, so the node is handed back empty.
    const reboot = machine.reboot.bind(machine);
    machine.reboot = () => scale(0).then(() => reboot());

    await runOutOfMemory(machine);
    await waitForReason(machine, 'AwaitingPods');
    await outlastAnEmptyNode();
    expect(lab.karpenter!.removals.has(machine.instance.id)).toBe(false);
    await scale(1);

    const [pod] = await waitForPods(lab.kube, 'shard', 1);
    expect(pod.spec.nodeName).toBe(machine.name);
    await lab.waitForPhase(machine.name, 'Repaired');
    await waitFor('its shield to come off', () => !isShielded());
    expect(stepsOn(lab, machine)).toEqual(['reboot Succeeded']);
  });

  test('in a full cluster keeps its pod until there is room, and its claim until it is empty', async () => {
    const { machine, claimPath } = await run('full');
    await oopsThrice(machine);
    await waitFor('a placeholder that fits nowhere', () =>
      placeholdersFor(machine).some(
        (pod) => conditionOf(pod, 'PodScheduled')?.reason === 'Unschedulable',
      ),
    );
    await waitForReason(machine, 'AwaitingRoom');
    expect(lab.journal.of(machine.name, 'pod leaving')).toEqual([]);
    let podsAtDeletion;
    proxy.afterWrite(async (write) => {
      if (write !== deletionsOf(claimPath)[0]) return;
      podsAtDeletion = await lab.kube.list(
        `/api/v1/pods?fieldSelector=spec.nodeName=${machine.name}`,
      );
    });

    await lab.kube.patch(`${NODE_POOLS}/full`, { spec: { limits: { cpu: '8' } } });
    await expectMovedToSuccessor(machine);

    const [eviction] = lab.journal.of(machine.name, 'pod leaving');
    const [roomFreed] = lab.journal.of('full-2', 'pod leaving');
    expect(roomFreed.pod).toMatch(/^placeholder-/);
    expect(eviction.revision).toBeGreaterThan(roomFreed.revision);
    expect(podsAtDeletion).toEqual([]);
    expect(actionsOn(lab, machine)).toEqual([]);
    await waitForNotice(lab, machine, /repaired/i);
  });

  test('that is packed gets a new node for its pod, and then its reboot', async () => {
    const { machine } = await run('tight');

    await machine.writeKernelLine(KERNEL.xfsShutdown);
    await lab.waitForPhase(machine.name, 'Repaired');

    const [roomFreed] = lab.journal.of('tight-2', 'pod leaving');
    const [eviction] = lab.journal.of(machine.name, 'pod leaving');
    expect(roomFreed.pod).toMatch(/^placeholder-/);
    expect(eviction.revision).toBeGreaterThan(roomFreed.revision);
    expect(stepsOn(lab, machine)).toEqual(['reboot Succeeded']);
    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    expect((await waitForPods(lab.kube, 'tight', 1))[0].spec.nodeName).toBe('tight-2');
    expect(placeholdersFor(machine, await lab.kube.list(OUR_PODS))).toEqual([]);
  });

  test('whose room a pending pod takes keeps its pod until another node has come', async () => {
    const { machine } = await run('taken');
    const rival = await awaitNode(lab.kube, 'taken-2', '3');

    await oopsThrice(machine);
    await lab.waitForPhase(machine.name, 'Repaired');

    const [joined] = lab.journal.of('taken-3', 'Ready=True');
    const [eviction] = lab.journal.of(machine.name, 'pod leaving');
    expect(lab.fleet.pods.get(rival)!.spec.nodeName).toBe('taken-2');
    expect(eviction.revision).toBeGreaterThan(joined.revision);
    expect(stepsOn(lab, machine)).toEqual(['replace Succeeded']);
    expect((await waitForPods(lab.kube, 'taken', 1))[0].spec.nodeName).toBe('taken-3');
    expect(placeholdersFor(machine, await lab.kube.list(OUR_PODS))).toEqual([]);
  });

  test('keeps its claim under a blocking budget, which its grace period would override', async () => {
    const [ours, theirs] = await Promise.all([
      run('guarded', { minAvailable: 1 }),
      newHost({ terminationGracePeriod: '1m' }, { metadata: { annotations: SHIELD } }),
    ]);
    await oopsThrice(ours.machine);
    await waitForReason(ours.machine, 'EvictionBlocked');

    await lab.kube.delete(theirs.claim);
    await waitUntilGone(theirs);

    expect(lab.journal.of(ours.machine.name, 'pod leaving')).toEqual([]);
    expect((await lab.kube.get(ours.claimPath)).metadata.deletionTimestamp).toBeUndefined();
    await lab.kube.patch(`${BUDGETS}/guarded`, { spec: { minAvailable: 0 } });
    await expectMovedToSuccessor(ours.machine);
  });

  test('on Auto Mode passes over the reboot, and is replaced with no call to its instance', async () => {
    const { machine } = await run('auto');
    await lab.run('repair', machine.name, '--steps=reboot,replace', '--reason=Slow disk');
    await expectMovedToSuccessor(machine);
    expect(stepsOn(lab, machine)).toEqual(['reboot Skipped', 'replace Succeeded']);
    expect(actionsOn(lab, machine)).toEqual([]);
  });
}

/** Writes of one name are alike, as when a status changes only in its message. */
function nameOf({ method, path, body }: Write) {
  const { repair, phase } = body.status ?? {};
  if (!path.endsWith('/status')) {
    const marks = Object.entries({ ...body.metadata?.annotations, ...body.metadata?.labels });
    const change = method === 'PATCH' ? marks.map(([key, value]) => (value ? key : `${key}-`)) : [];
    return [method, path, body.dryRun && 'dry run', ...change].filter(Boolean).join(' ');
  }
  const stage = repair?.ending ? 'Ending' : (repair?.steps.at(-1)?.stage ?? phase);
  const namesSuccessor = JSON.stringify(body.status).includes('"crash-2"');
  return [stage, ...Object.keys(body.status).sort(), namesSuccessor].join(' ');
}

async function killAtEachWrite(
  { pod, machine, claimPath }: Awaited<ReturnType<typeof run>>,
  onTestFinished,
) {
  const start = proxy.writes.length;
  const killedAt: string[] = [];
  const restarts: Promise<unknown>[] = [];
  const isOfRepair = (write: Write) =>
    /crash-/.test(write.path + write.body.metadata?.name) &&
    !/(events|nodeissuereports(\/[^/]+)?)$/.test(write.path);
  onTestFinished(
    proxy.afterWrite(async (write) => {
      if (!isOfRepair(write) || killedAt.includes(nameOf(write))) return;
      killedAt.push(nameOf(write));
      const [replica] = lab.receivers.running();
      await replica.stop('SIGKILL');
      // A restart may be killed in turn before it is ready.
      restarts.push(
        lab.receivers.start({ ...lab.settings, podName: replica.name }).catch(() => {}),
      );
    }),
  );

  await oopsThrice(machine);
  // A busy machine takes seconds over each of the restarts.
  const hasEnded = () => lab.report(machine.name)?.status?.history?.length;
  const explain = () => killedAt.join('\n');
  await waitFor('the repair to end', hasEnded, { timeout: 240_000, explain });
  await expectMovedToSuccessor(machine);
  await waitForNotice(lab, machine, /repaired/i);
  await Promise.all(restarts);

  const made = proxy.writes.slice(start).filter(isOfRepair).map(nameOf);
  const changes = [
    `POST ${OUR_PODS}`,
    `POST /api/v1/namespaces/default/pods/${pod.metadata.name}/eviction`,
    `DELETE ${claimPath}`,
  ];
  const shielding = expect.stringMatching(/^PATCH \S+crash-2 .*do-not-disrupt( |$)/);
  expect(killedAt).toEqual(expect.arrayContaining([...changes, shielding]));
  expect(made.filter((name) => changes.includes(name))).toEqual(changes);
  expect(stepsOn(lab, machine)).toEqual(['replace Succeeded']);
  expect(actionsOn(lab, machine)).toEqual([]);
}

/** `more` adds cases that need the receiver, which the last case keeps killing. */
export function karpenterRepairs(more = () => {}) {
  let crashScene: ReturnType<typeof run>;

  beforeAll(async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await lab.kube.patch(`/api/v1/namespaces/${NAMESPACE}`, { metadata: { labels } });
    proxy = await startApiProxy(lab);
    crashScene = run('crash');
    crashScene.catch(() => {});
    await lab.startReplica();
  });
  afterAll(() => proxy?.stop());

  describe.concurrent('a Karpenter node', () => {
    repairs();
    more();
    test(
      'is replaced through kill -9 at each write, with nothing repeated or left',
      { concurrent: false, timeout: 360_000 },
      async ({ onTestFinished }) => killAtEachWrite(await crashScene, onTestFinished),
    );
  });
}
