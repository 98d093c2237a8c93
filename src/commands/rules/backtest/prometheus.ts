import { z } from 'zod';
import type { Access } from '../../../support/access.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { type Address, jsonOrText, readAddress, request } from '../../../support/http.js';
import type { Labels, Selector } from '../../../support/selector.js';
import { scopeOf, valuesByMetric, withinScope } from '../promql/scope.js';

/** Prometheus allows 11,000 points a series. Far fewer keep a large fleet's answers small. */
const POINTS_PER_PAGE = 1440;
const FEWEST_POINTS = 20;
const TIMEOUT = 3 * MINUTE;
const PATH = '/api/v1/query_range';

/** In milliseconds. Both ends are evaluated. */
export interface Range {
  from: number;
  to: number;
  step: number;
}

export interface Series {
  metric: Labels;
  /** Seconds and value. */
  values: [number, string][];
}

const series = z.object({
  metric: z.record(z.string(), z.string()),
  values: z.array(z.tuple([z.number(), z.string()])).default([]),
});

const answerSchema = z.discriminatedUnion('status', [
  z.object({
    status: z.literal('success'),
    data: z.object({ result: z.array(series) }),
    warnings: z.array(z.string()).default([]),
  }),
  z.object({ status: z.literal('error'), errorType: z.string().default(''), error: z.string() }),
]);

type Answer = z.output<typeof answerSchema>;

/** Prometheus understood the request and would not run the query. */
export class QueryRefused extends Error {}

export class Prometheus {
  /** Such as a partial response from Thanos. */
  readonly warnings = new Set<string>();
  private readonly address: Address;
  private scope: Selector = [];

  constructor(url: string, access?: Access) {
    this.address = readAddress('--prometheus', url, access);
  }

  /** Keeps later queries to one cluster's series. Returns the clusters that are still in sight. */
  async follow(match: Selector, range: Range): Promise<string[]> {
    const seriesOf = async (query: string): Promise<Labels[]> => {
      const found: Labels[] = [];
      for await (const page of this.pages(query, range)) found.push(...page.map((s) => s.metric));
      return found;
    };
    this.scope = [];
    this.scope = await scopeOf(match, seriesOf);
    const clusters = (await valuesByMetric('cluster', seriesOf)).flat();
    return [...new Set(clusters.flatMap(({ cluster }) => cluster ?? []))].sort();
  }

  /** Oldest first. A page that is too much for the server is asked for again in halves. */
  async *pages(
    query: string,
    { from, to, step }: Range,
    onProgress?: (done: number) => void,
  ): AsyncGenerator<Series[]> {
    const scoped = withinScope(query, this.scope);
    let points = POINTS_PER_PAGE;
    for (let start = from; start <= to;) {
      const end = Math.min(to, start + (points - 1) * step);
      const answer = await this.ask(scoped, { from: start, to: end, step });
      if (answer.status === 'success') {
        for (const warning of answer.warnings) this.warnings.add(warning);
        yield answer.data.result;
        start = end + step;
        if (start <= to) onProgress?.((end - from) / (to - from));
      } else if (isTooMuch(answer) && points > FEWEST_POINTS) {
        points = Math.floor(points / 2);
      } else {
        throw new QueryRefused(answer.error);
      }
    }
  }

  private async ask(query: string, { from, to, step }: Range): Promise<Answer> {
    const seconds = (time: number): string => String(time / SECOND);
    const form = { query, start: seconds(from), end: seconds(to), step: seconds(step) };
    const { base } = this.address;
    const { status, text } = await request(this.address, PATH, {
      timeout: TIMEOUT,
      form: new URLSearchParams(form),
    }).catch((error: unknown) => {
      throw new Error(`cannot reach Prometheus at ${base}: ${describeError(error)}`);
    });
    if (status === 401 || status === 403) {
      const advice = 'check the credentials: --token-file, PROMETHEUS_TOKEN, --header or --sigv4';
      throw new Error(`${base} answered ${status}; ${advice}`);
    }
    const answer = answerSchema.safeParse(jsonOrText(text));
    if (answer.success) return answer.data;
    if (status === 504) return { status: 'error', errorType: 'timeout', error: 'gateway timeout' };
    throw new Error(`${base}${PATH} answered ${status}, and not as Prometheus does`);
  }
}

function isTooMuch({ errorType, error }: { errorType: string; error: string }): boolean {
  return errorType === 'timeout' || /too many samples|exceeded/i.test(error);
}
