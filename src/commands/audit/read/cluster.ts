import type { z } from 'zod';
import {
  BUDGETS,
  CLAIMS,
  CONFIG_MAPS,
  hasCode,
  NODES,
  PODS,
  VOLUMES,
  type ApiClient,
  type Collection,
} from '../../../cluster/api/index.js';
import { listDevices } from '../../../cluster/devices.js';
import { claimSchema } from '../../../cluster/wire/index.js';
import { UserError } from '../../../support/errors.js';
import { showProgress } from '../../../terminal/progress.js';
import type { ClusterFacts } from '../facts.js';
import type { AuditNode, AuditPod, AuditVolume, Controller, Namespace } from '../model.js';
import { NotChecked, sourceOf, type Source } from '../source.js';
import { auditPodSchema, controllerSchema, podCompactor } from './pod.js';
import {
  auditBudgetSchema,
  auditNodeSchema,
  auditVolumeSchema,
  corefileSchema,
  localServiceSchema,
  namespaceOfSchema,
  namespaceSchema,
  scaleTargetSchema,
} from './wire.js';

const NAMESPACES = { apiVersion: 'v1', plural: 'namespaces' };
const SERVICES = { apiVersion: 'v1', plural: 'services' };
const SCALERS = { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers' };
const UNFINISHED = 'status.phase!=Succeeded,status.phase!=Failed';

/** One list after another, so that only one page of raw JSON is in memory. */
export async function readCluster(api: ApiClient, namespace?: string): Promise<ClusterFacts> {
  const having = async (plural: string): Promise<Set<string>> =>
    new Set(await list(api, { apiVersion: 'v1', plural, namespace }, namespaceOfSchema));
  return {
    namespaces: await ifAllowed(() => readNamespaces(api, namespace)),
    nodes: await ifAllowed(() => readNodes(api)),
    pods: await ifAllowed(() => readPods(api, namespace)),
    controllers: await ifAllowed(() => readControllers(api, namespace)),
    budgets: await ifAllowed(() => list(api, { ...BUDGETS, namespace }, auditBudgetSchema)),
    localServices: await ifAllowed(async () =>
      (await list(api, { ...SERVICES, namespace }, localServiceSchema)).flat(),
    ),
    volumes: await ifAllowed(() => readVolumes(api, namespace)),
    devices: await ifAllowed(() => listDevices(api)),
    quotas: await ifAllowed(() => having('resourcequotas')),
    limitRanges: await ifAllowed(() => having('limitranges')),
    scaleTargets: await ifAllowed(() =>
      list(api, { ...SCALERS, namespace: 'kube-system' }, scaleTargetSchema),
    ),
    corefile: await ifAllowed(() => readCorefile(api)),
  };
}

function ifAllowed<T>(read: () => Promise<T>): Promise<Source<T>> {
  return sourceOf(() =>
    read().catch((error: unknown) => {
      throw hasCode(error, 403, 404) ? new NotChecked(error.message) : error;
    }),
  );
}

async function list<T>(api: ApiClient, collection: Collection, schema: z.ZodType<T>): Promise<T[]> {
  showProgress(`Reading ${collection.plural}`);
  return uniform(await api.listAll(collection, schema));
}

/** Merged schemas give each object a hidden class of its own, which slows scans twentyfold. */
function uniform<T>(items: T[]): T[] {
  return structuredClone(items);
}

export function readNodes(api: ApiClient): Promise<AuditNode[]> {
  return list(api, NODES, auditNodeSchema);
}

export async function readPods(api: ApiClient, namespace?: string): Promise<AuditPod[]> {
  const compact = podCompactor();
  const pods: AuditPod[] = [];
  const pages = api.pages({ ...PODS, namespace }, auditPodSchema, { fieldSelector: UNFINISHED });
  for await (const { items } of pages) {
    pods.push(...uniform(items).map(compact));
    showProgress(`Reading pods: ${pods.length}`);
  }
  return pods;
}

async function readNamespaces(api: ApiClient, name?: string): Promise<Namespace[]> {
  if (name === undefined) return list(api, NAMESPACES, namespaceSchema);
  const only = await api.get({ ...NAMESPACES, name }, namespaceSchema);
  if (!only) throw new UserError(`there is no namespace named ${JSON.stringify(name)}`);
  return [only];
}

async function readControllers(api: ApiClient, namespace?: string): Promise<Controller[]> {
  const lists: Controller[][] = [];
  for (const kind of ['Deployment', 'StatefulSet', 'DaemonSet']) {
    const collection = { apiVersion: 'apps/v1', plural: `${kind.toLowerCase()}s`, namespace };
    lists.push(await list(api, collection, controllerSchema(kind)));
  }
  return lists.flat();
}

async function readVolumes(api: ApiClient, namespace?: string): Promise<Map<string, AuditVolume>> {
  const claims = await list(api, { ...CLAIMS, namespace }, claimSchema);
  const volumes = claims.length > 0 ? await list(api, VOLUMES, auditVolumeSchema) : [];
  const byName = new Map(volumes.map((volume) => [volume.name, volume]));
  return new Map(
    claims.flatMap((claim) => {
      const volume = byName.get(claim.volumeName);
      return volume ? [[`${claim.namespace}/${claim.name}`, volume]] : [];
    }),
  );
}

async function readCorefile(api: ApiClient): Promise<string> {
  const item = { ...CONFIG_MAPS, namespace: 'kube-system', name: 'coredns' };
  const corefile = await api.get(item, corefileSchema);
  if (corefile === undefined) throw new NotChecked('ConfigMap kube-system/coredns has no Corefile');
  return corefile;
}
