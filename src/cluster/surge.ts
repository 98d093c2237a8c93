import { z } from 'zod';
import { ApiClient } from './api/client.js';
import { hasCode } from './api/errors.js';
import { PODS } from './api/resources.js';
import { SURGE_MARK, TEMPLATE_HASH, type Pod } from './model.js';
import type { Identity } from './workload.js';

const DEPLOYMENTS = { apiVersion: 'apps/v1', plural: 'deployments' };

const count = z.int().default(0);
const deployment = z.object({
  metadata: z.object({ generation: count }),
  spec: z.object({
    strategy: z.object({
      type: z.string(),
      rollingUpdate: z.object({ maxSurge: z.union([z.int(), z.string()]) }).optional(),
    }),
  }),
  status: z
    .object({ observedGeneration: count, replicas: count, updatedReplicas: count })
    .prefault({}),
});

/** A percentage is rounded up, so any but zero allows a second copy. */
export async function allowsSurge(api: ApiClient, { namespace, name }: Identity): Promise<boolean> {
  const found = await api.get({ ...DEPLOYMENTS, namespace, name }, deployment);
  if (!found) return false;
  const {
    metadata,
    spec: { strategy },
    status,
  } = found;
  const isRollingOut =
    status.observedGeneration < metadata.generation || status.updatedReplicas < status.replicas;
  return (
    strategy.type === 'RollingUpdate' &&
    parseInt(`${strategy.rollingUpdate?.maxSurge ?? 0}`) > 0 &&
    !isRollingOut
  );
}

/** One write, since a pod without an owner and without our mark would never be found again. */
export async function setSurged(api: ApiClient, pod: Pod, surged: boolean): Promise<undefined> {
  const { namespace, name, uid, labels, controller } = pod;
  const metadata = {
    uid,
    labels: { [TEMPLATE_HASH]: surged ? null : labels[TEMPLATE_HASH] },
    annotations: { [SURGE_MARK]: surged ? controller?.name : null },
  };
  try {
    await api.mergePatch({ ...PODS, namespace, name }, { metadata }, z.unknown());
  } catch (error) {
    if (!hasCode(error, 404)) throw error;
  }
}

export async function isStillWanted(
  api: ApiClient,
  { namespace, controller }: Pod,
): Promise<boolean> {
  const item = {
    apiVersion: 'apps/v1',
    plural: 'replicasets',
    namespace,
    name: controller?.name ?? '',
  };
  const found = await api.get(item, z.object({ spec: z.object({ replicas: count }) }));
  return found !== undefined && found.spec.replicas > 0;
}
