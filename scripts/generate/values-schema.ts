import { z } from 'zod';
import * as scalars from '../../src/config/values.js';
import { configSchema } from '../../src/config/schema.js';
import { readRuleSets, rulesOf } from './chart/rule-sets.js';

const DURATION = /^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$/;
const POSITIVE = /^([1-9][0-9]*(\.[0-9]+)?|0\.0*[1-9][0-9]*)$/;
const TIME = '([01][0-9]|2[0-3]):[0-5][0-9]';
/** The templates know which steps there are, since the values may define more. */
const STEP = '[a-z][a-z0-9-]*';

const name = z.string().min(1);
const duration = name.regex(DURATION);
const period = z.string().regex(/^([1-9][0-9]*(y|w|d|h|m|s|ms))+$/);
const labels = z.record(z.string(), z.string());
/** Kubernetes' own structures, which the API server checks. */
const passedOn = z.looseObject({});

const image = z.strictObject({
  registry: z.string(),
  repository: name,
  tag: z.string(),
  pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
});

const ruleLabels = z.record(
  z.string().regex(/^[a-zA-Z_]\w*$/),
  z.union([z.string(), z.number(), z.boolean()]),
);

const ruleSettings = z.strictObject({
  // `--set` passes 0.7 as text.
  threshold: z.union([z.number().positive(), z.string().regex(POSITIVE)]),
  window: period,
  remediation: z.string().regex(new RegExp(`^${STEP}(, ?${STEP})*$`)),
  for: duration.optional(),
  labels: ruleLabels.optional(),
});

const metricName = z.string().regex(/^[a-zA-Z_:][\w:]*$/);
const extraRule = z.union([
  z.strictObject({
    alert: metricName,
    expr: name,
    for: duration.optional(),
    keep_firing_for: duration.optional(),
    labels: ruleLabels.optional(),
    annotations: labels.optional(),
  }),
  z.strictObject({ record: metricName, expr: name, labels: ruleLabels.optional() }),
]);

const monitoring = z.strictObject({
  operator: z.boolean(),
  discover: z.boolean(),
  release: z.string(),
  namespace: name,
  labels,
  // What both Prometheus and a label selector take.
  clusterLabels: z.record(
    z.string().regex(/^[A-Za-z](\w{0,61}[A-Za-z0-9])?$/),
    z.string().regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/),
  ),
  minRuleInterval: z.union([period, z.literal('')]),
  tokenSecret: z.string(),
  runbookBaseUrl: z.string(),
  interval: period,
  stateMetricsJob: name,
  kubeletJob: name,
  gpuExporterJob: name,
  detector: z.strictObject({
    installed: z.boolean(),
    enabled: z.boolean(),
    namespace: name,
    job: name,
    podLabels: labels,
    port: name,
    interval: period,
  }),
});

const timeInterval = z
  .strictObject({
    times: z.array(
      z.strictObject({
        startTime: z.string().regex(new RegExp(`^${TIME}$`)),
        endTime: z.string().regex(new RegExp(`^(${TIME}|24:00)$`)),
      }),
    ),
    weekdays: z.array(name),
    daysOfMonth: z.array(z.strictObject({ start: z.number(), end: z.number() })),
    months: z.array(name),
    years: z.array(name),
  })
  .partial();

function valuesSchema() {
  const sets = readRuleSets();
  const alerts = new Set(sets.flatMap(rulesOf).flatMap((rule) => rule.alert ?? []));
  return z.strictObject({
    image,
    imagePullSecrets: z.array(name),
    config: configSchema,
    podTemplates: z.record(
      z.string().regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/),
      z.strictObject({ metadata: passedOn.optional(), spec: passedOn }),
    ),
    grantSteps: z.array(z.enum(['canary', 'isolate-gpu'])),
    aws: z.strictObject({
      region: z.string(),
      snsTopicArn: z.string().regex(/^(arn:[a-z-]+:sns:[a-z0-9-]+:[0-9]{12}:.+)?$/),
      useNodeRole: z.boolean(),
    }),
    serviceAccount: z.strictObject({ create: z.boolean(), name, annotations: labels }),
    token: z.strictObject({ existingSecret: z.string() }),
    rules: z.partialRecord(
      z.enum([...alerts]),
      ruleSettings.extend({ enabled: z.boolean() }).partial(),
    ),
    optionalRules: z.array(z.enum(sets.flatMap((set) => set.optional ?? []))),
    tolerances: z.record(z.string().regex(/^[A-Za-z][A-Za-z0-9_]*$/), ruleSettings),
    extraRules: z.array(extraRule),
    monitoring,
    routing: z.strictObject({
      groupWait: duration,
      groupInterval: period,
      repeatInterval: period,
      maintenanceWindow: z.array(timeInterval),
      urgentProblems: z.array(z.string().regex(/^[\w-]+$/)),
    }),
    dashboards: z.strictObject({
      enabled: z.boolean(),
      labels,
      annotations: labels,
      namespace: z.string(),
    }),
    probers: z.strictObject({ enabled: z.boolean(), image, interval: period, resources: passedOn }),
    networkPolicy: z.strictObject({ enabled: z.boolean(), from: z.array(passedOn) }),
    replicas: z.int().min(0).max(100),
    resources: passedOn,
    priorityClassName: z.string(),
    podDisruptionBudget: z.strictObject({ enabled: z.boolean() }),
    affinity: passedOn,
    nodeSelector: labels,
    tolerations: z.array(passedOn),
    podLabels: labels,
    podAnnotations: labels,
    extraEnv: z.array(passedOn),
    // Helm hands this to every subchart.
    global: passedOn.optional(),
  });
}

/** The receiver reads these with code, of which JSON Schema would only see "any scalar". */
const SCALARS = new Map<unknown, z.ZodType>([
  [scalars.duration, z.union([duration, z.literal(0)])],
  [scalars.flag, z.union([z.boolean(), z.enum(['true', 'false'])])],
  [scalars.share, z.union([z.number().min(0), z.string().regex(/^[0-9]+((\.[0-9]+)? ?%)?$/)])],
]);

export async function generate(): Promise<Record<string, string>> {
  const schema = z.toJSONSchema(valuesSchema(), {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      const exact = SCALARS.get(zodSchema);
      if (!exact) return;
      delete jsonSchema.type;
      Object.assign(jsonSchema, z.toJSONSchema(exact), { $schema: undefined });
    },
  });
  return { 'deploy/chart/values.schema.json': JSON.stringify(schema) };
}
