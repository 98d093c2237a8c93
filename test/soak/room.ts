import type { Lab } from '../lab/index.js';
import type { SoakRecord } from './record.js';
import { NODE_POOL, NODE_POOL_SIZE } from './setup.js';

/**
 * A worker fills a node, so a worker may leave only while there are more machines than workers.
 * One that its controller still owes counts too, since it will take the room.
 */
export function watchRoom({ cloud, karpenter, journal }: Lab, record: SoakRecord) {
  journal.onEntry(({ change, node, pod }) => {
    if (change !== 'pod leaving' || !pod?.startsWith('worker-')) return;
    const episode = record.episodes.findLast(({ machine }) => machine.name === node);
    if (episode?.machine.instance.group !== NODE_POOL || episode.unreachable) return;
    if (karpenter!.removals.has(episode.machine.instance.id)) return;
    const { length } = [...cloud.instances.values()].filter(
      ({ group, state }) => group === NODE_POOL && state === 'running',
    );
    record.require(length > NODE_POOL_SIZE, 'room', `${pod} leaves ${node}, of ${length} machines`);
  });
}
