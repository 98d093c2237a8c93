import { z } from 'zod';
import {
  labelSelectorSchema,
  listOf,
  metadataSchema,
  podSchema,
  resourcesSchema,
  text,
} from '../../../cluster/wire/index.js';
import type { AuditPod, Container, Controller, SpreadRule, Traits } from '../model.js';
import { acceptsSchema } from './accepts.js';

// The API server copies limits to missing requests in a pod, but not in a template.
const resources = z
  .object({ requests: resourcesSchema, limits: resourcesSchema })
  .prefault({})
  .transform(({ requests, limits }) => ({ requests: { ...limits, ...requests }, limits }));

const container = z.object({
  name: text,
  image: text,
  command: listOf(z.string()),
  args: listOf(z.string()),
  restartPolicy: text,
  resources,
});

const term = z.object({ topologyKey: text, labelSelector: labelSelectorSchema.nullish() });

const constraint = term.extend({
  whenUnsatisfiable: text,
  maxSkew: z.number().default(1),
  minDomains: z.number().default(1),
  nodeTaintsPolicy: text,
});

const antiAffinity = z.object({
  requiredDuringSchedulingIgnoredDuringExecution: listOf(term),
  preferredDuringSchedulingIgnoredDuringExecution: listOf(z.object({ podAffinityTerm: term })),
});

const podSpec = z.object({
  containers: listOf(container),
  initContainers: listOf(container),
  resources,
  priority: z.number().default(0),
  topologySpreadConstraints: listOf(constraint),
  affinity: z.object({ podAntiAffinity: antiAffinity.prefault({}) }).prefault({}),
});

const traitsSchema: z.ZodType<{ traits: Traits }> = z
  .object({ metadata: acceptsSchema, spec: podSpec })
  .transform(({ metadata, spec }) => ({
    traits: {
      accepts: metadata,
      containers: [
        ...spec.containers.map((each) => toContainer(each, false)),
        ...spec.initContainers.map((each) => toContainer(each, each.restartPolicy !== 'Always')),
      ],
      shared: spec.resources,
      priority: spec.priority,
      rules: rulesOf(spec),
    },
  }));

function toContainer(wire: z.infer<typeof container>, transient: boolean): Container {
  const flags = flagsOf([...wire.command, ...wire.args].join(' '));
  return { name: wire.name, image: wire.image, flags, transient, ...wire.resources };
}

/** `--target x` becomes `--target=x`. The line may be a shell's, given as one argument. */
function flagsOf(line: string): string[] {
  const flags = line.match(/(?<=^|\s)--?\w[\w-]*(?:=\S*|\s+[^\s\\-]\S*)?/g) ?? [];
  return flags.map((flag) => flag.replace(/\s+/, '=').replace(/["']/g, ''));
}

function rulesOf(spec: z.infer<typeof podSpec>): SpreadRule[] {
  const apart = spec.affinity.podAntiAffinity;
  const repel = (each: z.infer<typeof term>, hard: boolean): SpreadRule => ({
    kind: 'antiAffinity',
    topologyKey: each.topologyKey,
    selector: each.labelSelector ?? undefined,
    hard,
  });
  return [
    ...apart.requiredDuringSchedulingIgnoredDuringExecution.map((each) => repel(each, true)),
    ...apart.preferredDuringSchedulingIgnoredDuringExecution.map((each) =>
      repel(each.podAffinityTerm, false),
    ),
    ...spec.topologySpreadConstraints.map((each): SpreadRule => ({
      kind: 'spread',
      topologyKey: each.topologyKey,
      selector: each.labelSelector ?? undefined,
      hard: each.whenUnsatisfiable === 'DoNotSchedule',
      maxSkew: each.maxSkew,
      minDomains: each.minDomains,
      honoursTaints: each.nodeTaintsPolicy === 'Honor',
    })),
  ];
}

export const auditPodSchema: z.ZodType<AuditPod> = podSchema.and(traitsSchema);

const templateSchema = z
  .object({ metadata: z.looseObject({}).prefault({}), spec: z.unknown() })
  .transform(({ metadata, spec }): unknown => ({ metadata: { ...metadata, name: '' }, spec }))
  .pipe(auditPodSchema);

const strategy = z
  .object({
    type: z.string().optional(),
    rollingUpdate: z.object({ maxSurge: z.union([z.int(), z.string()]).default(1) }).prefault({}),
  })
  .prefault({});

export function controllerSchema(kind: string): z.ZodType<Controller> {
  return z
    .object({
      metadata: metadataSchema,
      spec: z.object({ replicas: z.number().optional(), strategy, template: templateSchema }),
    })
    .transform(({ metadata, spec }) => ({
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      accepts: acceptsSchema.parse(metadata),
      replicas: spec.replicas,
      forbidsSurge:
        spec.strategy.type === 'Recreate' ||
        parseInt(`${spec.strategy.rollingUpdate.maxSurge}`) === 0,
      template: { ...spec.template, namespace: metadata.namespace },
    }));
}

/** Returns a function that makes a pod share its bulky parts with earlier pods that are alike. */
export function podCompactor(): (pod: AuditPod) => AuditPod {
  const traits = interner<Traits>();
  const tolerations = interner<AuditPod['tolerations']>();
  const labels = interner<AuditPod['labels']>();
  return (pod) => ({
    ...pod,
    traits: traits(pod.traits),
    tolerations: tolerations(pod.tolerations),
    labels: labels(pod.labels),
  });
}

function interner<T>(): (value: T) => T {
  const known = new Map<string, T>();
  return (value) => {
    const key = JSON.stringify(value);
    if (!known.has(key)) known.set(key, value);
    return known.get(key) ?? value;
  };
}
