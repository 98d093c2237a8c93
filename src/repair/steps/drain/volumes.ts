import { volumeTimeout } from '../../../policy/marks.js';
import { volumesOf } from '../../../policy/preview/placement.js';
import { mustLeave } from '../../../policy/preview/pods.js';
import { deadline } from '../../../support/clock.js';
import { SECOND } from '../../../support/duration.js';
import { listSome } from '../../../support/text.js';
import type { Services } from '../../runtime/services.js';
import { ADVANCE, type Stage } from '../types.js';
import { waitUntil } from '../waits.js';
import { drainOf } from './remaining.js';

export const VOLUME_POLL = 5 * SECOND;

/** The attached volumes, but for those of pods that stay, which will never detach. */
export async function lingeringVolumes({ cluster }: Services, nodeName: string): Promise<string[]> {
  const attached = await cluster.listAttachedVolumes(nodeName);
  if (attached.length === 0) return [];
  const staying = (await cluster.listPods(nodeName)).filter(
    (pod) => !mustLeave(pod) && !pod.finished,
  );
  const inUse = (await Promise.all(staying.map((pod) => volumesOf(pod, cluster)))).flat();
  return attached.filter((name) => !inUse.some((volume) => volume.name === name));
}

export const awaitVolumes: Stage = {
  async run(context) {
    const { services, config, node, run, now } = context;
    const ends = deadline(run.stageSince, volumeTimeout(config));
    if (drainOf(run).result !== 'Finished' || now >= ends) return ADVANCE;
    const volumes = await lingeringVolumes(services, node.name);
    if (volumes.length === 0) return ADVANCE;
    const wait = { reason: 'Draining', ends, poll: VOLUME_POLL, on: 'workloads' } as const;
    return waitUntil(context, `${listSome(volumes)} to detach`, wait);
  },
};
