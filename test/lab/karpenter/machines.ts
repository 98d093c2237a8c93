import { NODE_POOL, UNREGISTERED } from '../../karpenter/port.js';
import type { LabCloud } from '../cloud/index.js';
import type { ControlPlane } from '../control-plane.js';
import type { LabFleet } from '../machines/fleet.js';
import { NODE_POOLS, OPT_IN } from './objects.js';

export interface Ground {
  controlPlane: ControlPlane;
  cloud: LabCloud;
  fleet: LabFleet;
}

export const idOf = ({ providerId }) => providerId.split('/').at(-1);

/** Launches a machine that joins as Karpenter's do, and returns its provider ID. */
export async function launchFor(
  { controlPlane, cloud, fleet }: Ground,
  pool: string,
  zone: string,
) {
  const { spec } = await controlPlane.kube.get(`${NODE_POOLS}/${pool}`);
  const { labels } = spec.template.metadata;
  fleet.pools.set(pool, {
    ...fleet.pools.get(pool),
    size: 0,
    poolLabel: NODE_POOL,
    labels,
    listens: labels[OPT_IN] === 'true',
    taints: [UNREGISTERED],
    hidesImage: true,
  });
  const { id } = await cloud.runInstance(pool, zone);
  return `aws:///${zone}/${id}`;
}
