import { z } from 'zod';
import { SURGE_MARK, TEMPLATE_HASH, type NodeTerms, type Pod, type Resources } from '../model.js';
import { ACTION_LABEL } from '../workload.js';
import { listOf, metadataSchema, stringMap, text } from './common.js';
import { hostPathSource, volumeMounts, writableHostPaths } from './host-paths.js';
import { resourcesSchema } from './quantity.js';
import { nodeTermsSchema, selectorOf } from './selector.js';

const optionalText = z.string().optional();
const resources = z.object({ requests: resourcesSchema }).prefault({});
const container = z.object({ resources, restartPolicy: optionalText, volumeMounts });
const owner = z.object({ kind: z.string(), name: z.string(), controller: z.boolean().nullish() });

const volume = z.object({
  name: text,
  emptyDir: z.object({}).nullish(),
  hostPath: hostPathSource,
  ephemeral: z.object({}).nullish(),
  persistentVolumeClaim: z.object({ claimName: z.string() }).nullish(),
});

const toleration = z.object({
  key: optionalText,
  operator: optionalText,
  value: optionalText,
  effect: optionalText,
});

const nodeAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: nodeTermsSchema.nullish(),
});

const podSpec = z.object({
  nodeName: text,
  priorityClassName: text,
  containers: listOf(container),
  initContainers: listOf(container),
  resources,
  overhead: resourcesSchema,
  volumes: listOf(volume),
  resourceClaims: listOf(z.object({})),
  tolerations: listOf(toleration),
  nodeSelector: stringMap,
  affinity: z.object({ nodeAffinity: nodeAffinity.nullish() }).nullish(),
});

/** Whoever creates a pod with `nodeName` owns that field. After a scheduler's binding nobody does. */
const ownsNodeName = z
  .object({
    fieldsV1: z
      .object({ 'f:spec': z.object({ 'f:nodeName': z.object({}).nullish() }).nullish() })
      .nullish(),
  })
  .transform(({ fieldsV1 }) => Boolean(fieldsV1?.['f:spec']?.['f:nodeName']));

const wirePod = z.object({
  metadata: metadataSchema.extend({
    ownerReferences: listOf(owner),
    managedFields: listOf(ownsNodeName),
  }),
  spec: podSpec,
  status: z
    .object({ phase: text, conditions: listOf(z.object({ type: text, status: text })) })
    .prefault({}),
});

type PodSpec = z.infer<typeof podSpec>;

export const podSchema: z.ZodType<Pod> = wirePod.transform(({ metadata, spec, status }) => {
  const surgedFrom =
    TEMPLATE_HASH in metadata.labels ? undefined : metadata.annotations[SURGE_MARK];
  const controller = surgedFrom
    ? { kind: 'ReplicaSet', name: surgedFrom }
    : metadata.ownerReferences.find((each) => each.controller);
  const holds = (type: string): boolean =>
    status.conditions.some((each) => each.type === type && each.status === 'True');
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    uid: metadata.uid,
    nodeName: spec.nodeName,
    createdAt: metadata.creationTimestamp ?? 0,
    deleteBy: metadata.deletionTimestamp,
    labels: surgedFrom
      ? { ...metadata.labels, [TEMPLATE_HASH]: surgedFrom.replace(/.*-/, '') }
      : metadata.labels,
    surged: surgedFrom ? true : undefined,
    critical: /^system-(node|cluster)-critical$/.test(spec.priorityClassName) || undefined,
    controller: controller && { kind: controller.kind, name: controller.name },
    mirror: 'kubernetes.io/config.mirror' in metadata.annotations,
    ownedByNode: metadata.ownerReferences.some(({ kind }) => kind === 'Node'),
    finished: status.phase === 'Succeeded' || status.phase === 'Failed',
    pending: status.phase === 'Pending',
    ready: holds('Ready'),
    containersReady: holds('ContainersReady') || undefined,
    skipsScheduler: metadata.managedFields.includes(true),
    servesNode:
      ACTION_LABEL in metadata.labels ||
      metadata.annotations['cluster-autoscaler.kubernetes.io/daemonset-pod'] === 'true' ||
      (!controller && spec.priorityClassName === 'system-node-critical'),
    safeToEvict: metadata.annotations['cluster-autoscaler.kubernetes.io/safe-to-evict'],
    doNotDisrupt: metadata.annotations['karpenter.sh/do-not-disrupt'],
    usesEmptyDir: spec.volumes.some((each) => each.emptyDir),
    hostPaths: writableHostPaths(spec.volumes, [...spec.initContainers, ...spec.containers]),
    claims: claimsOf(metadata.name, spec),
    deviceClaims: spec.resourceClaims.length,
    requests: requestsOf(spec),
    tolerations: spec.tolerations,
    nodeTerms: nodeTermsOf(spec),
  };
});

function claimsOf(podName: string, { volumes }: PodSpec): string[] {
  return volumes.flatMap((each) =>
    each.ephemeral ? `${podName}-${each.name}` : (each.persistentVolumeClaim?.claimName ?? []),
  );
}

/** Init containers run one at a time, each beside the sidecars that started before it. */
function requestsOf(spec: PodSpec): Resources {
  let sidecars: Resources = {};
  let startUp: Resources = {};
  for (const { resources, restartPolicy } of spec.initContainers) {
    const during = add(sidecars, resources.requests);
    if (restartPolicy === 'Always') sidecars = during;
    startUp = combine(startUp, during, Math.max);
  }
  const running = spec.containers.reduce(
    (sum, each) => add(sum, each.resources.requests),
    sidecars,
  );
  return add({ ...combine(running, startUp, Math.max), ...spec.resources.requests }, spec.overhead);
}

function add(left: Resources, right: Resources): Resources {
  return combine(left, right, (a, b) => a + b);
}

function combine(
  left: Resources,
  right: Resources,
  by: (a: number, b: number) => number,
): Resources {
  const result = { ...left };
  for (const [name, amount] of Object.entries(right)) result[name] = by(left[name] ?? 0, amount);
  return result;
}

function nodeTermsOf({ nodeSelector, affinity }: PodSpec): NodeTerms | undefined {
  const always = selectorOf(nodeSelector);
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  if (terms) return terms.map((term) => [...always, ...term]);
  return always.length > 0 ? [always] : undefined;
}
