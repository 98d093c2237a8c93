import { randomUUID } from 'node:crypto';
import { LEASE_NAME } from '../../src/cluster/kubernetes-lease.js';
import { ARCHIVED_LABEL } from '../../src/reports/archive.js';
import { REPORTS } from '../lab/control-plane.js';
import { ignore, type KubeObject } from '../lab/kube.js';
import { NAMESPACE, type Replica } from '../lab/receivers.js';
import { sleep, waitFor } from '../lab/wait.js';
import { type Alert, type Host, host, podOn } from './objects.js';
import {
  deliver,
  loggedAt,
  NODES,
  patchStatus,
  PODS,
  register,
  type Stage,
  webhookBody,
} from './stage.js';
import type { Note } from './table.js';
import { memoryOf } from './usage.js';

const NO_WAITS = {
  limits: { newNodeGrace: '0s', minInterval: '0s' },
  drain: { loadBalancerWait: '0s' },
  verify: { settle: '0s' },
};

const UNLABELLED = `${REPORTS}?resourceVersion=0&labelSelector=!${ARCHIVED_LABEL}`;
const LEASES = `/apis/coordination.k8s.io/v1/namespaces/${NAMESPACE}/leases`;

/** Long enough for the receiver to go to sleep, and shorter than any of its polls. */
const DOZE = 700;

interface Scene extends Stage {
  receiver: Replica;
}

async function until<T>({ kube }: Scene, what: string, check: () => T) {
  const explain = async () =>
    JSON.stringify((await kube.list(UNLABELLED)).map(({ status }) => status?.message));
  return (await waitFor(what, check, { interval: 20, explain })) as NonNullable<T>;
}

/** Milliseconds between two moments, less those in which moto was working on some call. */
function withoutMoto({ cloud }: Scene, from: number, to: number) {
  const spans = cloud.calls
    .map(({ answeredAt = 0, motoMillis }) => [answeredAt - motoMillis, Math.min(answeredAt, to)])
    .sort(([a], [b]) => a - b);
  let [reached, inMoto] = [from, 0];
  for (const [start, end] of spans) {
    inMoto += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return to - from - inMoto;
}

const finishPod = ({ kube }: Stage, { metadata }: KubeObject) =>
  kube.delete(`${PODS}/${metadata.name}`, { gracePeriodSeconds: 0 }).catch(ignore(404));

async function watchEviction(
  { kube }: Scene,
  { name }: Host,
  onEvicted?: (pod: KubeObject) => void,
) {
  const seen: { eviction?: { pod: KubeObject; at: number } } = {};
  const watch = await kube.watch(`${PODS}?fieldSelector=spec.nodeName=${name}`, (pod) => {
    if (!pod.metadata.deletionTimestamp || seen.eviction) return;
    seen.eviction = { pod, at: Date.now() };
    onEvicted?.(pod);
    watch.stop();
  });
  return seen;
}

/** Returns when the webhook was sent. */
async function send({ announce, receiver }: Scene, shipped: Alert) {
  const alert = { ...shipped, annotations: { ...shipped.annotations, settle: '0s' } };
  await announce([alert]);
  const sent = Date.now();
  await deliver(receiver, webhookBody([alert]));
  return sent;
}

const callTo = (scene: Scene, operation: string, { instanceId }: Host, since = 0) =>
  until(scene, operation, () =>
    scene.cloud.callsTo(operation, instanceId).find(({ at }) => at >= since),
  );

/** `begin` runs once the alert is stored, and says from when the time counts. */
async function reboot(scene: Scene, patient: Host, begin?: () => Promise<number>) {
  const alert = scene.alert('NodeOOMKilling', patient.name);
  await watchEviction(scene, patient, (pod) => void finishPod(scene, pod));
  const sent = await send(scene, alert);
  const from = (await begin?.()) ?? sent;
  const call = await callTo(scene, 'RebootInstances', patient, sent);
  const toReboot = withoutMoto(scene, from, call.at);

  await send(scene, { ...alert, status: 'resolved', endsAt: new Date().toISOString() });
  let uncordoned: number | undefined;
  const watch = await scene.kube.watch(
    `${NODES}?fieldSelector=metadata.name=${patient.name}`,
    (node) => {
      if (!node.spec.unschedulable) uncordoned ??= Date.now();
    },
  );
  await sleep(DOZE);
  const booted = Date.now();
  await patchStatus(scene.kube, patient, { nodeInfo: { bootID: randomUUID() } });
  const afterBoot = withoutMoto(
    scene,
    booted,
    await until(scene, 'the uncordon', () => uncordoned),
  );
  watch.stop();
  return { toReboot, afterBoot };
}

async function replace(scene: Scene, patient: Host) {
  const { cloud, kube, hosts } = scene;
  const seen = await watchEviction(scene, patient);
  const launches = cloud.instances.size;
  await send(scene, scene.alert('NodeKernelOops', patient.name));
  const { id, zone, group } = await until(
    scene,
    'a launch',
    () => [...cloud.instances.values()][launches],
  );
  const successor = host(scene.size + launches, { instanceId: id, zone, pool: group });
  await register(kube, successor, false);

  await sleep(DOZE);
  const ready = Date.now();
  await patchStatus(kube, successor, { conditions: [{ type: 'Ready', status: 'True' }] });
  const { pod, at } = await until(scene, 'the eviction', () => seen.eviction);
  await sleep(DOZE);
  const gone = Date.now();
  await finishPod(scene, pod);
  const termination = await callTo(scene, 'TerminateInstances', patient);

  await until(scene, 'both repairs to end', async () =>
    (await kube.list(REPORTS)).every(({ status }) => status.phase === 'Repaired'),
  );
  hosts[hosts.indexOf(patient)] = successor;
  await kube.create(PODS, podOn(successor, 0));
  return {
    afterSuccessor: withoutMoto(scene, ready, at),
    afterPod: withoutMoto(scene, gone, termination.at),
  };
}

/** The fewest writes that do each job, one after another. Before a call to AWS, its intent. */
async function floors(
  stage: Stage,
  patient: Host,
  { apiVersion, kind, metadata, spec, status }: KubeObject,
) {
  const { kube } = stage;
  const pod = podOn(patient, 0);
  let report: KubeObject = { apiVersion, kind, metadata: { name: metadata.name }, spec };
  const create = async () => (report = await kube.create(REPORTS, report));
  const intend = async () => {
    const body = { ...report, status: { ...status, message: randomUUID() } };
    report = await kube.replace(`${REPORTS}/${metadata.name}/status`, body);
  };
  const cordon = (unschedulable: boolean) => () =>
    kube.patch(`${NODES}/${patient.name}`, { spec: { unschedulable } });
  const eviction = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name: pod.metadata.name },
  };
  const evict = () => kube.create(`${PODS}/${pod.metadata.name}/eviction`, eviction);
  const finish = () => finishPod(stage, pod);
  const post = () => patchStatus(kube, patient, { nodeInfo: { bootID: randomUUID() } });
  const timed = async (...writes: (() => Promise<unknown>)[]) => {
    const started = performance.now();
    for (const write of writes) await write();
    return performance.now() - started;
  };

  await kube.create(PODS, pod);
  const toReboot = await timed(create, intend, cordon(true), evict, finish, intend);
  const afterBoot = await timed(post, cordon(false));
  await kube.create(PODS, pod);
  return {
    toReboot,
    afterBoot,
    afterSuccessor: await timed(post, evict),
    afterPod: await timed(finish, intend),
  };
}

/** A new process stores an alert while another holds the Lease, and then takes it and reboots the node. */
export async function takeOver(stage: Stage) {
  const { kube, hosts } = stage;
  const hold = (holderIdentity: string) =>
    kube.patch(`${LEASES}/${LEASE_NAME}`, { spec: { holderIdentity, leaseDurationSeconds: 3600 } });
  await kube.create(LEASES, { metadata: { name: LEASE_NAME } }).catch(ignore(409));
  await hold('another');
  await kube.create(PODS, podOn(hosts[0], 0)).catch(ignore(409));
  const scene = { ...stage, receiver: await stage.startReplica('take-over', NO_WAITS) };
  const { toReboot } = await reboot(scene, hosts[0], async () => {
    await sleep(DOZE);
    await hold('');
    return until(scene, 'the receiver to lead', () => loggedAt(scene.receiver, 'leading'));
  });
  const { metadata } = await until(scene, 'the repair to end', async () =>
    (await kube.list(UNLABELLED)).find(
      ({ spec, status }) => spec.nodeName === hosts[0].name && status.phase === 'Repaired',
    ),
  );
  await kube.delete(`${REPORTS}/${metadata.name}`);
  return { receiver: scene.receiver, toReboot };
}

/** A process's first repairs, which also load the AWS clients: repairs are rare, so most are. */
export async function measureRepairs(stage: Stage, note: Note, round: number) {
  const [rebooted, replaced] = stage.hosts.slice(2 * round);
  const scene = { ...stage, receiver: await stage.startReceiver('repair', NO_WAITS) };
  await sleep(DOZE);
  const figures = { ...(await reboot(scene, rebooted)), ...(await replace(scene, replaced)) };
  note('repairMemory', memoryOf(scene.receiver.pid).resident);
  await scene.receiver.stop('SIGTERM');

  const reports = await stage.kube.list(REPORTS);
  await stage.removeReports();
  const floor = await floors(
    stage,
    rebooted,
    reports.find(({ spec }) => spec.nodeName === rebooted.name)!,
  );
  await stage.removeReports();
  for (const [row, millis] of Object.entries(figures))
    note(row as keyof typeof figures, millis, floor[row]);
}
