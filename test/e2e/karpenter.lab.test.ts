import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/cluster/api/index.js';
import { KubernetesKarpenter } from '../../src/cluster/kubernetes-karpenter.js';
import { referenceTo } from '../../src/reports/schema.js';
import { startApiProxy, type Write } from '../lab/api-proxy.js';
import { REPORTS } from '../lab/control-plane.js';
import { type Lab, startLab } from '../lab/index.js';
import { NODE_CLAIMS, NODE_POOLS } from '../lab/karpenter/objects.js';
import { conditionOf } from '../lab/machines/kubelet.js';
import type { Machine } from '../lab/machines/machine.js';
import { NAMESPACE } from '../lab/receivers.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, onNodePool, waitForPods } from '../lab/workloads.js';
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

const OUR_PODS = `/api/v1/namespaces/${NAMESPACE}/pods`;
const SHIELD = { 'karpenter.sh/do-not-disrupt': 'true', 'karpenter.sh/do-not-repair': 'true' };

let lab: Lab;
let proxy: Awaited<ReturnType<typeof startApiProxy>>;
/** For the last test, which needs the receiver to itself. Its node comes up beside the others. */
let crashScene: ReturnType<typeof run>;

beforeAll(async () => {
  // The receiver takes as long to start as ever, so its deadlines must outlast many starts.
  const patient = { timeout: '2h' };
  const config = {
    karpenter: { enabled: true },
    limits: SIDE_BY_SIDE,
    drain: patient,
    replace: patient,
  };
  const hasty = { terminationGracePeriod: '1m' };
  lab = await startLab({
    values: { config },
    pools: { system: { size: 1 } },
    nodePools: {
      spare: {},
      full: { limits: { cpu: '4' } },
      guarded: hasty,
      overridden: hasty,
      auto: { labels: { 'eks.amazonaws.com/compute-type': 'auto' } },
      dead: {},
      kept: {},
      crash: {},
    },
    replicas: 0,
  });
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await lab.kube.patch(`/api/v1/namespaces/${NAMESPACE}`, { metadata: { labels } });
  proxy = await startApiProxy(lab);
  crashScene = run('crash');
  crashScene.catch(() => {});
  await lab.startReplica();
});

afterAll(async () => {
  await lab?.stop();
  await proxy?.stop();
});

/** One pod, which has a new node launched for it unless one has that many of its 4 CPUs free. */
async function run(pool: string, { name = pool, cpu = '3', ...more } = {}) {
  const [pod] = await deploy(lab.kube, { name, pool, spec: onNodePool(pool, cpu), ...more });
  const machine = lab.fleet.machine(pod.spec.nodeName);
  await waitUntilScraped(lab, machine);
  const [claim] = (await lab.kube.get(`/api/v1/nodes/${machine.name}`)).metadata.ownerReferences;
  return { pod, machine, claim, claimPath: `${NODE_CLAIMS}/${claim.name}` };
}

const waitForReason = ({ name }: Machine, reason: string) =>
  lab.waitForReport(name, `to show ${reason}`, ({ status }) => status?.reason === reason);

const placeholdersFor = async ({ name }: Machine) =>
  (await lab.kube.list(OUR_PODS)).filter(({ metadata }) => metadata.name.includes(`-${name}-`));

const deletionsOf = (claimPath: string) =>
  proxy.writes.filter(({ path, body }) => path === claimPath && !body.dryRun);

/** The pool is left with one unmarked node, which has the pod, and nothing of the old machine. */
async function expectMovedToSuccessor(machine: Machine) {
  const pool = machine.instance.group;
  await lab.waitForPhase(machine.name, 'Repaired');
  await waitForChange(lab, machine, 'deleted');
  const claims = () => lab.kube.list(`${NODE_CLAIMS}?labelSelector=karpenter.sh/nodepool=${pool}`);
  await waitFor('the old claim to go', async () => (await claims()).length === 1);
  const [pod] = await waitForPods(lab.kube, pool, 1);
  const { metadata } = await lab.kube.get(`/api/v1/nodes/${pool}-2`);

  expect(pod.spec.nodeName).toBe(`${pool}-2`);
  expect(lab.fleet.machines.has(`${pool}-3`)).toBe(false);
  expect(machine.instance.state).toBe('terminated');
  expect(metadata.annotations ?? {}).toEqual({});
  expect(await placeholdersFor(machine)).toEqual([]);
  expect(lab.report(machine.name)?.status?.room).toBeUndefined();
}

describe.concurrent('a Karpenter node', () => {
  test('is rebooted while empty, and consolidated only once its shield is off', async () => {
    await run('spare', { name: 'anchor', cpu: '1' });
    await run('spare', { name: 'filler', cpu: '2' });
    const { machine } = await run('spare', { cpu: '2' });
    await lab.kube.delete('/apis/apps/v1/namespaces/default/deployments/filler');
    await waitForPods(lab.kube, 'filler', 0);
    const scene = sceneAt(lab, 'RebootInstances', machine);
    const { bootId } = machine;

    await runOutOfMemory(machine);
    const { node, pods } = await scene;
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(pods).toEqual([]);
    expect(node.metadata.annotations).toMatchObject(SHIELD);
    expect(machine.bootId).not.toBe(bootId);
    expect(stepsOn(lab, machine)).toEqual(['reboot Succeeded']);
    await waitForChange(lab, machine, 'deleted');
    expect(lab.journal.of(machine.name, 'schedulable')).toHaveLength(2);
    expect(lab.karpenter!.removals.get(machine.instance.id)).toBe('Empty');
  });

  test('in a full cluster keeps its pod until there is room, and its claim until it is empty', async () => {
    const { machine, claimPath } = await run('full');
    await oopsThrice(machine);
    await waitFor('a placeholder that fits nowhere', async () =>
      (await placeholdersFor(machine)).some(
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

  test('keeps its claim under a blocking budget, which its grace period would override', async () => {
    const [ours, theirs] = await Promise.all(
      ['guarded', 'overridden'].map((pool) => run(pool, { minAvailable: 1 })),
    );
    await oopsThrice(ours.machine);
    await waitForReason(ours.machine, 'EvictionBlocked');

    await lab.kube.delete(theirs.claimPath);
    await waitForChange(lab, theirs.machine, 'deleted');

    expect(lab.journal.of(theirs.machine.name, 'pod leaving')).toHaveLength(1);
    expect(lab.journal.of(ours.machine.name, 'pod leaving')).toEqual([]);
    expect((await lab.kube.get(ours.claimPath)).metadata.deletionTimestamp).toBeUndefined();
    await lab.kube.patch(`${BUDGETS}/guarded`, { spec: { minAvailable: 0 } });
    await expectMovedToSuccessor(ours.machine);
  });

  test('that is dead is terminated by us, and its pod runs again', async () => {
    const { machine } = await run('dead');
    await machine.die();
    await expectMovedToSuccessor(machine);
    expect(actionsOn(lab, machine)).toEqual(['TerminateInstances']);
  });

  test('on Auto Mode passes over the reboot, and is replaced with no call to its instance', async () => {
    const { machine } = await run('auto');
    await lab.run('repair', machine.name, '--steps=reboot,replace', '--reason=Slow disk');
    await expectMovedToSuccessor(machine);
    expect(stepsOn(lab, machine)).toEqual(['reboot Skipped', 'replace Succeeded']);
    expect(actionsOn(lab, machine)).toEqual([]);
  });
});

describe.concurrent("the adapter, under the chart's RBAC", () => {
  function adapter(onTestFinished) {
    const api = connect({ kubeconfig: lab.settings.kubeconfig });
    onTestFinished(() => api.close());
    return new KubernetesKarpenter({ api, namespace: NAMESPACE, image: 'ours' });
  }

  test('deletes a claim neither in a dry run nor by a wrong UID', async ({ onTestFinished }) => {
    const karpenter = adapter(onTestFinished);
    const { claim, machine } = await run('kept');
    const expected = { uid: claim.uid, providerId: machine.providerId, deleting: false };

    await karpenter.deleteClaim(claim, { dryRun: true });
    expect(await karpenter.readClaim(claim.name)).toMatchObject(expected);
    await karpenter.deleteClaim({ name: claim.name, uid: 'that-of-an-earlier-claim' });
    expect(await karpenter.readClaim(claim.name)).toMatchObject(expected);
    await karpenter.deleteClaim(claim);
    expect((await karpenter.readClaim(claim.name))?.deleting).not.toBe(false);
  });

  test('makes a placeholder that the restricted Pod Security Standard admits', async ({
    onTestFinished,
  }) => {
    const karpenter = adapter(onTestFinished);
    const plain = {
      metadata: { name: 'plain' },
      spec: { containers: [{ name: 'a', image: 'a' }] },
    };
    await expect(lab.kube.create(OUR_PODS, plain)).rejects.toThrow(/violates PodSecurity/);
    const spec = {
      nodeName: 'system-1',
      nodeUID: lab.fleet.nodes.get('system-1')!.metadata.uid,
      alerts: [],
    };
    const owner = referenceTo(
      await lab.kube.create(REPORTS, {
        apiVersion: 'node-remediator.dev/v1alpha1',
        kind: 'NodeIssueReport',
        metadata: { name: 'trial' },
        spec,
      }),
    );
    const requests = { cpu: 500, 'nvidia.com/gpu': 1 };
    const wish = { owner, nodeSelector: {}, tolerations: [], requests };

    await karpenter.createPlaceholder('trial', wish);
    await karpenter.createPlaceholder('trial', wish);

    expect((await karpenter.readPlaceholder('trial'))?.requests).toMatchObject(requests);
    await karpenter.deletePlaceholder('trial');
    expect(await karpenter.readPlaceholder('trial')).toBeUndefined();
  });
});

/** Writes of one name are alike, as when a status changes only in its message. */
function nameOf({ method, path, body }: Write) {
  const { repair, room, phase } = body.status ?? {};
  if (!path.endsWith('/status')) {
    const marks = Object.entries({ ...body.metadata?.annotations, ...body.metadata?.labels });
    const change = method === 'PATCH' ? marks.map(([key, value]) => (value ? key : `${key}-`)) : [];
    return [method, path, body.dryRun && 'dry run', ...change].filter(Boolean).join(' ');
  }
  const stage = repair?.ending ? 'Ending' : (repair?.steps.at(-1)?.stage ?? phase);
  return `${stage}${room ? ` with ${room.node ? 'a node' : 'a wish'} for room` : ''}`;
}

test('kill -9 at each write of a replacement repeats and forgets nothing', async () => {
  const { pod, machine, claimPath } = await crashScene;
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
  await expectMovedToSuccessor(machine);
  await waitForNotice(lab, machine, /repaired/i);
  await Promise.all(restarts);

  const made = proxy.writes.slice(start).filter(isOfRepair).map(nameOf);
  const changes = [
    `POST ${OUR_PODS}`,
    `POST /api/v1/namespaces/default/pods/${pod.metadata.name}/eviction`,
    `DELETE ${claimPath}`,
  ];
  expect(killedAt).toEqual(
    expect.arrayContaining([
      ...changes,
      'AwaitingRoom with a wish for room',
      'AwaitingTermination with a node for room',
    ]),
  );
  expect(made.filter((name) => changes.includes(name))).toEqual(changes);
  expect(stepsOn(lab, machine)).toEqual(['replace Succeeded']);
  expect(actionsOn(lab, machine)).toEqual([]);
});
