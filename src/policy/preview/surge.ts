import { TEMPLATE_HASH, type Budget, type Pod } from '../../cluster/model.js';
import type { Cluster, Workloads } from '../../cluster/port.js';
import { label, workloadOf } from '../../cluster/workload.js';
import { groupBy } from '../../support/collections.js';
import { neverOpens } from './budgets.js';
import { budgetsOf, toleratesCordon } from './pods.js';

export function isDeploymentPod(pod: Pod): boolean {
  return workloadOf(pod).kind === 'Deployment';
}

/** Whether a pod of the same ReplicaSet is Ready on another node. */
export async function isServedElsewhere(pod: Pod, cluster: Workloads): Promise<boolean> {
  const label = { key: TEMPLATE_HASH, value: pod.labels[TEMPLATE_HASH] ?? '' };
  return (await cluster.listLabelledPods(pod.namespace, label)).some(
    (each) =>
      each.ready &&
      !each.deleteBy &&
      each.nodeName !== pod.nodeName &&
      each.controller?.name === pod.controller?.name,
  );
}

/** One pod of each Deployment that an eviction would leave with none serving, or whose budget never opens. */
export async function needingTwins(
  pods: Pod[],
  budgets: Budget[],
  cluster: Workloads,
): Promise<Pod[]> {
  // The twin of a pod that ignores the cordon could start beside it.
  const heedsCordon = (pod: Pod): boolean => !toleratesCordon(pod) && !pod.skipsScheduler;
  const serving = pods.filter(
    (pod) => pod.ready && !pod.deleteBy && isDeploymentPod(pod) && heedsCordon(pod),
  );
  serving.sort((a, b) => a.name.localeCompare(b.name));
  const found: Pod[] = [];
  for (const siblings of groupBy(serving, (pod) => label(workloadOf(pod))).values()) {
    const [pod] = siblings;
    if (siblings.some(({ surged }) => surged)) continue;
    if (!budgetsOf(pod, budgets).some(neverOpens) && (await isServedElsewhere(pod, cluster)))
      continue;
    const volumes = await Promise.all(
      pod.claims.map((claim) => cluster.readVolume(pod.namespace, claim)),
    );
    if (volumes.every((volume) => volume?.sharable)) found.push(pod);
  }
  return found;
}

/** Those of them whose Deployments allow it. */
export async function surgeable(
  pods: Pod[],
  cluster: Pick<Cluster, 'allowsSurge'>,
): Promise<Pod[]> {
  const answers = await Promise.all(pods.map((pod) => cluster.allowsSurge(workloadOf(pod))));
  return pods.filter((_, index) => answers[index]);
}
