import type { Pod } from '../../cluster/model.js';
import { NO_NODE } from '../../cluster/port.js';
import { label, workloadOf } from '../../cluster/workload.js';
import { isYetToBeMadeAgain } from '../../policy/preview/pods.js';
import { isDeploymentPod } from '../../policy/preview/surge.js';
import type { Moved } from '../../reports/room.js';
import type { StepRun } from '../../reports/step-run.js';
import { deadline, toMillis, type Millis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { isSame } from '../../support/json.js';
import { listSome, showTime } from '../../support/text.js';
import { Pass } from '../runtime/pass.js';
import type { Wait } from '../steps/types.js';

// Do the workloads whose pods a repair has moved have their pods again?

/** After an outage of the API server, a controller can back off for a minute before it looks. */
export const CONTROLLERS_TURN = 3 * MINUTE;
const LONGEST_POLL = 5 * SECOND;
/** A Deployment, a Rollout and a StatefulSet each give one of these to a pod and to the next. */
const INHERITED = [
  'statefulset.kubernetes.io/pod-name',
  'rollouts-pod-template-hash',
  'pod-template-hash',
];

/** Called before the pods leave. A drain that starts over keeps its first count. */
export function noteMoving(pass: Pass, pods: Pod[], released?: true): void {
  const noted = pass.status.moved ?? [];
  const added: Moved[] = [];
  for (const pod of pods.filter(({ controller }) => controller)) {
    const workload = label(workloadOf(pod));
    const key = isYetToBeMadeAgain(pod) ? INHERITED.find((each) => each in pod.labels) : undefined;
    const mark = key ? { key, value: pod.labels[key] ?? '' } : undefined;
    if (noted.some((each) => each.workload === workload)) continue;
    const entry = added.find((each) => each.workload === workload && isSame(each.label, mark));
    const maySurge =
      (isDeploymentPod(pod) && pod.claims.length === 0 && !released && !pass.config.drain.surge) ||
      undefined;
    const fresh = { workload, namespace: pod.namespace, since: pass.timestamp(), count: 1 };
    if (entry)
      Object.assign(entry, { count: entry.count + 1, wasReady: pod.ready && entry.wasReady });
    else added.push({ ...fresh, released, wasReady: pod.ready, label: mark, maySurge });
  }
  if (added.length > 0) pass.status.moved = [...noted, ...added];
}

/** Pods that a drain has left are started again in place, so no new ones are owed for them. */
export function noteStaying({ status }: Pass, pods: Pod[]): void {
  for (const entry of status.moved ?? []) {
    const { key = '', value } = entry.label ?? {};
    entry.count -= pods.filter(
      (pod) => label(workloadOf(pod)) === entry.workload && pod.labels[key] === value,
    ).length;
    if (entry.count <= 0) entry.label = undefined;
  }
}

/** The API server rounds the time of creation down to a second. */
function isNew(pod: Pod, { since }: Moved): boolean {
  return pod.createdAt > toMillis(since) - SECOND && !pod.finished && pod.deleteBy === undefined;
}

/** Those that lack a new pod which runs as the old one did. Those that are seen are not looked for again. */
export async function unmadeWorkloads({
  services: { cluster },
  spec,
  status,
  node,
}: Pass): Promise<string[]> {
  // A new node can get the old one's address, and so its name.
  const isGone = !node && (cluster.node(spec.nodeName)?.uid ?? spec.nodeUID) === spec.nodeUID;
  for (const entry of status.moved ?? []) {
    const pods = entry.label ? await cluster.listLabelledPods(entry.namespace, entry.label) : [];
    const made = pods.filter(
      (pod) => isNew(pod, entry) && !(isGone && pod.nodeName === spec.nodeName),
    );
    if (pods.some((pod) => pod.nodeName !== spec.nodeName && !isNew(pod, entry)))
      entry.maySurge = undefined;
    const running = made.filter((pod) => (entry.wasReady ? pod.ready : !pod.pending));
    if (running.length >= entry.count) entry.label = undefined;
  }
  return distinct(status.moved?.map((entry) => entry.label && entry.workload) ?? []);
}

/** A workload may have had pending pods long before, and those are not this repair's. */
async function pendingWorkloads({ services, status: { moved = [] } }: Pass): Promise<string[]> {
  const pending = moved.length > 0 ? await services.cluster.listPods(NO_NODE) : [];
  const waits = (entry: Moved, pod: Pod): boolean =>
    label(workloadOf(pod)) === entry.workload &&
    (entry.released ? !pod.finished : isNew(pod, entry));
  return distinct(
    moved
      .filter((entry) => pending.some((pod) => waits(entry, pod)))
      .map(({ workload }) => workload),
  );
}

/** Nothing, once every pod is placed or its time is up. */
export async function awaitMoved(
  pass: Pass,
  run: StepRun,
  placedBy: Millis,
): Promise<Wait | undefined> {
  // In this order, a pod that is made between the two reads is seen as pending.
  const [unmade, pending] = [await unmadeWorkloads(pass), await pendingWorkloads(pass)];
  if (pending.length + unmade.length === 0) return undefined;
  // A StatefulSet may make one pod only after another has started.
  const progress = (run.progress.room ??= {});
  const since = (progress.nonePendingSince =
    pending.length > 0 ? undefined : (progress.nonePendingSince ?? pass.timestamp()));
  const ends = Math.min(placedBy, since ? deadline(since, CONTROLLERS_TURN) : Infinity);
  if (pass.now >= ends) return undefined;
  const message = `Waiting until ${showTime(ends)} for the pods of ${listSome(distinct([...pending, ...unmade]))} to be ${since ? 'made again' : 'placed'}.`;
  const poll = Math.min(
    LONGEST_POLL,
    SECOND / 2 + pass.now - toMillis(run.endedAt ?? run.stageSince),
  );
  return { kind: 'wait', reason: 'AwaitingPods', message, until: Math.min(ends, pass.now + poll) };
}

/** Sentences that name the workloads which are left without their pods. */
export async function describeLeftBehind(pass: Pass): Promise<string[]> {
  const [unmade, pending] = [await unmadeWorkloads(pass), await pendingWorkloads(pass)];
  const others = unmade.filter((workload) => !pending.includes(workload));
  const lines =
    pending.length > 0 ? [`No node has taken the pods of ${listSome(pending, 20)}.`] : [];
  if (others.length === 0) return lines;
  return [
    ...lines,
    `Not every pod of ${listSome(others, 20)} was made again and is Ready, so check it unless it was scaled down or updated.`,
  ];
}

/** A sentence about the workloads that had no pod serving for a while, if surge would have helped. */
export function describeGaps({ status }: Pass): string[] {
  const names = distinct(
    status.moved?.map((entry) => (entry.maySurge ? entry.workload : undefined)) ?? [],
  );
  return names.length > 0
    ? [`${listSome(names)} had no other pod; drain.surge would start a twin first.`]
    : [];
}
