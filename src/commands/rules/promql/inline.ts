import { groupBy } from '../../../support/collections.js';
import { formatDuration } from '../../../support/duration.js';
import type { Rule } from '../rule-file.js';
import { type Matcher, rewrite, type Selection } from './expression.js';
import { parsePromql } from './parse.js';
import { FAULTS, UNPLANNED_BOOTS } from './recorded.js';
import { typeOf } from './types.js';

const SCRATCH = 'node_remediator_match';
const MAX_LENGTH = 200_000;

/**
 * Writes recording rules into the queries that use them, so that those can run over a past in
 * which nothing was recorded.
 */
export class Inliner {
  readonly inlined = new Set<string>();
  /** Rules that depend on their own output, which only a stored series can supply. */
  readonly recursive = new Set<string>();
  private readonly recordings: Map<string, Rule[]>;

  constructor(
    rules: Rule[],
    private readonly step: number,
  ) {
    const recordings = rules.filter(({ kind }) => kind === 'record');
    this.recordings = groupBy(recordings, ({ name }) => name);
  }

  expand(query: string, within: string[] = []): string {
    const step = formatDuration(this.step);
    return rewrite(parsePromql(query), query, (part) => {
      const subject = part.kind === 'range' || part.kind === 'offset' ? part.inner : part;
      const recorded = subject.kind === 'selector' && this.recorded(subject, within);
      if (!recorded) return undefined;
      const postfix = query.slice(subject.to, part.to);
      if (part.kind === 'range') return recorded + postfix.replace(/\]$/, `:${step}]`);
      if (part.kind === 'offset') return `last_over_time(${recorded}[${step}:${step}]${postfix})`;
      return recorded;
    });
  }

  private recorded({ metric = '', matchers }: Selection, within: string[]): string | undefined {
    const sources = this.recordings.get(metric);
    if (!sources || metric === FAULTS || metric === UNPLANNED_BOOTS) return undefined;
    if (within.includes(metric)) {
      this.recursive.add(metric);
      return undefined;
    }
    this.inlined.add(metric);
    const all = sources.map((rule) => this.outputOf(rule, [...within, metric])).join(' or ');
    if (all.length > MAX_LENGTH) throw new Error(`the recording rule ${metric} expands too far`);
    return matchers.filter(({ label }) => label !== '__name__').reduce(filtered, `(${all})`);
  }

  private outputOf(rule: Rule, within: string[]): string {
    const query = this.expand(rule.expr.text, within);
    const isScalar = typeOf(parsePromql(query)) === 'scalar';
    return Object.entries(rule.labels).reduce(
      (inner, [name, value]) => withLabel(inner, name, value),
      isScalar ? `vector(${query})` : `(${query})`,
    );
  }
}

function withLabel(query: string, name: string, value: string, source = '', pattern = ''): string {
  const args = [name, value.replaceAll('$', '$$$$'), source, pattern];
  return `label_replace(${query}, ${args.map((arg) => JSON.stringify(arg)).join(', ')})`;
}

/** PromQL has matchers for metrics only. Marking the series that match does it for any query. */
function filtered(query: string, { label, operator, value }: Matcher): string {
  const pattern = operator.endsWith('~') ? value : value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const marked = withLabel(query, SCRATCH, 'yes', label, pattern);
  const keep = operator.startsWith('!') ? 'unless' : 'and';
  const mark = withLabel('vector(1)', SCRATCH, 'yes');
  return withLabel(`${marked} ${keep} on (${SCRATCH}) ${mark}`, SCRATCH, '');
}
