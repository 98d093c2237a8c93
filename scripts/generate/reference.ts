import { Registry } from 'prom-client';
import { z } from 'zod';
import { configSchema } from '../../src/config/schema.js';
import { addHealthGauges } from '../../src/ec2-health/gauges.js';
import { Counters } from '../../src/metrics/counters.js';
import { addLeaderGauges, addReplicaGauges } from '../../src/metrics/gauges.js';
import { addInstanceMetrics } from '../../src/metrics/instances.js';
import { specSchema } from '../../src/reports/spec.js';
import { statusSchema } from '../../src/reports/status.js';
import { reasonTables } from './reasons.js';
import { fillTables, table } from './tables.js';

/** The rest is the receiver's bookkeeping. */
const FOR_SCRIPTS = statusSchema.pick({
  phase: true,
  reason: true,
  message: true,
  since: true,
  conditions: true,
  repair: true,
  history: true,
  failure: true,
  awaitingApproval: true,
  needs: true,
  held: true,
  owner: true,
  nodePool: true,
  detached: true,
  evidence: true,
  actions: true,
  machine: true,
  victims: true,
  unplannedBoots: true,
  detectorMessages: true,
});
const LEADER_ONLY = / Leader only.*$/;

function code(value: unknown): string {
  return `\`${typeof value === 'string' && value !== '' ? value : JSON.stringify(value)}\``;
}

function settings(schema: z.ZodObject, path = ''): string[][] {
  return Object.entries<z.ZodType>(schema.shape).flatMap(([key, field]) => {
    if (!(field instanceof z.ZodPrefault)) throw new Error(`${path}${key} has no default`);
    const inner = field.unwrap();
    if (inner instanceof z.ZodObject) return settings(inner, `${path}${key}.`);
    return [[code(path + key), code(field.def.defaultValue), field.description ?? '']];
  });
}

function fields(path: string, schema: z.ZodObject): string[][] {
  return Object.entries<z.ZodType>(schema.shape).map(([key, field]) => [
    code(`${path}.${key}`),
    field.description ?? '',
  ]);
}

function metrics(ofLeader: boolean): string {
  const { registry } = new Counters(new Registry());
  addReplicaGauges(registry, '', false, () => false);
  addLeaderGauges(registry, () => undefined);
  addInstanceMetrics(registry, () => undefined);
  addHealthGauges(registry, () => undefined);
  const metric = z.object({ name: z.string(), help: z.string(), labelNames: z.array(z.string()) });
  const rows = z
    .array(metric)
    .parse(registry.getMetricsAsArray())
    .filter(({ help }) => LEADER_ONLY.test(help) === ofLeader)
    .map(({ name, help, labelNames }) => [
      code(labelNames.length > 0 ? `${name}{${labelNames.join(',')}}` : name),
      help.replace(LEADER_ONLY, ''),
    ]);
  return table(['Metric', 'Meaning'], rows);
}

export function generate(): Promise<Record<string, string>> {
  const tables = {
    ...reasonTables(),
    configuration: table(['Key', 'Default', 'Meaning'], settings(configSchema)),
    report: table(
      ['Field', 'Meaning'],
      [...fields('spec', specSchema), ...fields('status', FOR_SCRIPTS)],
    ),
    'replica-metrics': metrics(false),
    'leader-metrics': metrics(true),
  };
  return fillTables('docs/reference.md', tables);
}
