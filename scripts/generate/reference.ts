import { Registry } from 'prom-client';
import { z } from 'zod';
import { configSchema } from '../../src/config/schema.js';
import { addHealthGauges } from '../../src/ec2-health/gauges.js';
import { Counters } from '../../src/metrics/counters.js';
import { addLeaderGauges, addReplicaGauges } from '../../src/metrics/gauges.js';
import { addInstanceMetrics } from '../../src/metrics/instances.js';
import { specSchema } from '../../src/reports/spec.js';
import { statusSchema } from '../../src/reports/status.js';
import { fillTables, table } from './tables.js';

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

function metrics(): string[][] {
  const { registry } = new Counters(new Registry());
  addReplicaGauges(registry, '', false, () => false);
  addLeaderGauges(registry, () => undefined);
  addInstanceMetrics(registry, () => undefined);
  addHealthGauges(registry, () => undefined);
  const metric = z.object({ name: z.string(), help: z.string(), labelNames: z.array(z.string()) });
  return z
    .array(metric)
    .parse(registry.getMetricsAsArray())
    .map(({ name, help, labelNames }) => [code(name), labelNames.map(code).join(', '), help]);
}

export function generate(): Promise<Record<string, string>> {
  const tables = {
    configuration: table(['Key', 'Default', 'Meaning'], settings(configSchema)),
    report: table(
      ['Field', 'Meaning'],
      [...fields('spec', specSchema), ...fields('status', statusSchema)],
    ),
    metrics: table(['Metric', 'Labels', 'Meaning'], metrics()),
  };
  return fillTables('docs/reference.md', tables);
}
