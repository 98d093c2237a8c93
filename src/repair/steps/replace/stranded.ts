import type { Pod } from '../../../cluster/model.js';
import { label, workloadOf } from '../../../cluster/workload.js';
import { strandedPods } from '../../../policy/preview/placement.js';
import { podName } from '../../../policy/preview/pods.js';
import { listSome } from '../../../support/text.js';
import type { Pass } from '../../runtime/pass.js';
import type { Context } from '../types.js';

const NAMES_SHOWN = 30;
/** What `spec.nodeName` is until a pod is scheduled. */
export const NO_NODE = '';

/** Sentences that name the pods which will not run again by themselves. */
export async function describeStranded({ services, spec }: Pass, pods: Pod[]): Promise<string[]> {
  const recreated = pods.filter((pod) => pod.controller);
  const stranded = await strandedPods(spec.nodeName, recreated, services.cluster);
  const unmanaged = pods.filter((pod) => !pod.controller);
  const names = (some: Pod[]): string => listSome(some.map(podName).sort(), NAMES_SHOWN);
  return [
    ...(stranded.length > 0 ? [`No node can take ${names(stranded)} now.`] : []),
    ...(unmanaged.length > 0 ? [`No controller recreates ${names(unmanaged)}.`] : []),
  ];
}

/** The same once the successor is there, which may be in another zone than a pod's volume. */
export async function describeStillStranded({ pass, repair }: Context): Promise<string[]> {
  const released = (repair.disrupted ?? []).filter(({ how }) => how === 'Released');
  if (released.length === 0) return [];
  const pending = (await pass.services.cluster.listPods(NO_NODE)).filter(
    (pod) => !pod.finished && released.some(({ workload }) => workload === label(workloadOf(pod))),
  );
  return describeStranded(pass, pending);
}
