import { waitUntilScraped } from '../../e2e/support.js';
import type { Lab } from '../../lab/index.js';
import type { KubeObject } from '../../lab/kube.js';
import { conditionOf } from '../../lab/machines/kubelet.js';
import type { Cleanup } from '../../lab/process.js';
import { deploy, onNodePool } from '../../lab/workloads.js';
import { type Cluster, MACHINE_TIMES, POD_START_SECONDS } from './clusters.js';

export const ARMS = ['defaults', 'surge', 'kubectl'] as const;
export type Arm = (typeof ARMS)[number];

export const poolOf = ({ name }: Cluster, arm: Arm) => `${name}-${arm}`;

const serves = (pod: KubeObject) =>
  conditionOf(pod, 'Ready')?.status === 'True' && !pod.metadata.deletionTimestamp;

/** Adds up the time in which a watch shows no Ready pod of that workload. */
async function watchGaps({ kube }: Lab, name: string, cleanup: Cleanup) {
  const serving = new Set<string>();
  let [total, since] = [0, undefined as number | undefined];
  const path = `/api/v1/namespaces/default/pods?labelSelector=app=${name}`;
  const watch = await kube.watch(path, (pod, deleted) => {
    if (serves(pod) && !deleted) serving.add(pod.metadata.uid);
    else serving.delete(pod.metadata.uid);
    if (since !== undefined) total += Date.now() - since;
    since = serving.size === 0 ? Date.now() : undefined;
  });
  cleanup.add(watch);
  const isOwned = ({ metadata }: KubeObject) => metadata.ownerReferences?.length > 0;
  return {
    gap: () => total + (since === undefined ? 0 : Date.now() - since),
    isWhole: () => serving.size === 1 && [...watch.objects.values()].every(isOwned),
  };
}

/** One cluster in one arm: a pool of its own, with its pods Ready. */
export async function buildScene(lab: Lab, cluster: Cluster, arm: Arm, cleanup: Cleanup) {
  const pool = poolOf(cluster, arm);
  const isOurs = arm !== 'kubectl';
  const options = { size: 0, ...MACHINE_TIMES, optIn: isOurs, listens: isOurs, ...cluster.group };
  if (cluster.group) await lab.fleet.addPool(pool, options);
  else {
    lab.fleet.pools.set(pool, options);
    await lab.karpenter!.addPool(pool, { optIn: isOurs });
  }

  const readinessProbe = { exec: { command: ['true'] }, initialDelaySeconds: POD_START_SECONDS };
  const workloads = await Promise.all(
    cluster.workloads.map(async ({ cpu, ...workload }, index) => {
      const name = `${pool}-app${index}`;
      const { containers, nodeSelector } = onNodePool(pool, cpu);
      const spec = {
        containers: [{ ...containers[0], readinessProbe }],
        ...(!cluster.group && { nodeSelector }),
      };
      const [pod] = await deploy(lab.kube, { ...workload, name, pool, spec });
      return { node: pod.spec.nodeName as string, ...(await watchGaps(lab, name, cleanup)) };
    }),
  );
  await cluster.prepare?.(lab, pool, cleanup);
  const machine = lab.fleet.machine(workloads[0].node);
  if (isOurs) await waitUntilScraped(lab, machine);
  return { lab, cluster, arm, pool, machine, bootId: machine.bootId, workloads };
}

export type Scene = Awaited<ReturnType<typeof buildScene>>;
