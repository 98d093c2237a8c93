import type { Pod } from '../../../../cluster/model.js';
import { label, workloadOf } from '../../../../cluster/workload.js';
import type { Recreation } from '../../../../reports/karpenter.js';
import { toMillis } from '../../../../support/clock.js';
import { SECOND } from '../../../../support/duration.js';
import type { Context } from '../../types.js';
import { placementOf } from './placeholder.js';

// A pod that its controller has yet to make is not pending, so it has to be looked for.

/** A Deployment, a Rollout and a StatefulSet each give one of these to a pod and to the next. */
const INHERITED_LABELS = [
  'statefulset.kubernetes.io/pod-name',
  'rollouts-pod-template-hash',
  'pod-template-hash',
];

/** Notes the pods that must be made again. A drain that starts over keeps its first count. */
export function expectRecreation({ pass, run }: Context, pods: Pod[]): void {
  const since = pass.timestamp();
  const noted = placementOf(run).recreating ?? [];
  const added: Recreation[] = [];
  for (const pod of pods) {
    const key = INHERITED_LABELS.find((each) => each in pod.labels);
    if (!key) continue;
    const [workload, value] = [label(workloadOf(pod)), pod.labels[key] ?? ''];
    const isSame = (each: Recreation): boolean =>
      each.workload === workload && each.label.value === value;
    if (noted.some(isSame)) continue;
    const entry = added.find(isSame);
    if (entry) entry.count += 1;
    else added.push({ workload, namespace: pod.namespace, label: { key, value }, count: 1, since });
  }
  if (added.length > 0) placementOf(run).recreating = [...noted, ...added];
}

/** The workloads that still lack a new pod. The others are struck off, and not read again. */
export async function notYetRecreated({ pass, services, run }: Context): Promise<string[]> {
  const { nodeName, nodeUID } = pass.spec;
  // A new node can get the old one's address, and so its name.
  const isNameReused = (services.cluster.node(nodeName)?.uid ?? nodeUID) !== nodeUID;
  const lacking: Recreation[] = [];
  for (const entry of placementOf(run).recreating ?? []) {
    const made = (await services.cluster.listLabelledPods(entry.namespace, entry.label)).filter(
      (pod) =>
        // The API server rounds the time of creation down to a second.
        pod.createdAt > toMillis(entry.since) - SECOND &&
        (pod.nodeName !== nodeName || isNameReused) &&
        pod.deleteBy === undefined &&
        !pod.finished,
    );
    if (made.length < entry.count) lacking.push(entry);
  }
  placementOf(run).recreating = lacking.length > 0 ? lacking : undefined;
  return [...new Set(lacking.map(({ workload }) => workload))];
}
