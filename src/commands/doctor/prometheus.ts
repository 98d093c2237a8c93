import { z } from 'zod';
import { listOf, stringMap, text } from '../../cluster/wire/index.js';
import type { Millis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import type { Labels, Selector } from '../../support/selector.js';
import { isForeign, scopeOf, withinScope } from '../rules/promql/scope.js';
import type { Endpoint } from './endpoint.js';

export interface Rule {
  name: string;
  query: string;
  labels: Labels;
  health: string;
  lastError: string;
  state: string;
}

export interface History {
  labels: Labels;
  samples: { at: Millis; value: number }[];
}

const sample = z.tuple([z.number(), z.string()]);
const series = z.object({ metric: stringMap, value: sample.optional(), values: listOf(sample) });
const queryAnswer = z.object({ data: z.object({ result: z.array(series) }) });
const timeAnswer = z.object({ data: z.object({ result: sample }) });

const rule = z.object({
  name: z.string(),
  query: text,
  labels: stringMap,
  health: text,
  lastError: text,
  state: text,
});
const rulesAnswer = z.object({
  data: z.object({ groups: listOf(z.object({ rules: listOf(rule) })) }),
});
const alertmanagersAnswer = z.object({
  data: z.object({ activeAlertmanagers: listOf(z.unknown()) }),
});

/** A Prometheus that has answered, as `alerts.match` shows it: without other clusters' rules and series. */
export class Prometheus {
  private constructor(
    readonly endpoint: Endpoint,
    readonly rules: Rule[],
    /** Empty unless it also has other clusters' series. */
    readonly scope: Selector = [],
  ) {}

  static async open(endpoint: Endpoint, match: Selector): Promise<Prometheus> {
    const { data } = await endpoint.get('/api/v1/rules', rulesAnswer);
    const rules = data.groups
      .flatMap((group) => group.rules)
      .filter(({ labels }) => !isForeign(labels, match));
    const whole = new Prometheus(endpoint, rules);
    const scope = await scopeOf(match, (query) => whole.series(query));
    return new Prometheus(endpoint, rules, scope);
  }

  /** The rules whose alerts are for the receiver. */
  get remediating(): Rule[] {
    return this.rules.filter(({ labels }) => labels.remediation);
  }

  /** The labels of each series. */
  async series(query: string): Promise<Labels[]> {
    return (await this.query(query, queryAnswer)).data.result.map(({ metric }) => metric);
  }

  /** The raw samples of the last `span` milliseconds. */
  async history(selector: string, span: number): Promise<History[]> {
    const query = `${selector}[${Math.ceil(span / SECOND)}s]`;
    return (await this.query(query, queryAnswer)).data.result.map(({ metric, values }) => ({
      labels: metric,
      samples: values.map(([seconds, value]) => ({ at: seconds * SECOND, value: Number(value) })),
    }));
  }

  /** By its own clock, which stamps the samples. */
  async now(): Promise<Millis> {
    return (await this.query('time()', timeAnswer)).data.result[0] * SECOND;
  }

  async countAlertmanagers(): Promise<number> {
    const { data } = await this.endpoint.get('/api/v1/alertmanagers', alertmanagersAnswer);
    return data.activeAlertmanagers.length;
  }

  private query<T>(query: string, schema: z.ZodType<T>): Promise<T> {
    const scoped = encodeURIComponent(withinScope(query, this.scope));
    return this.endpoint.get(`/api/v1/query?query=${scoped}`, schema);
  }
}
