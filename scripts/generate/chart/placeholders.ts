import { rewrite } from '../../../src/commands/rules/promql/expression.js';
import { parsePromql } from '../../../src/commands/rules/promql/parse.js';
import type { RuleTemplate } from './rule-template.js';

// Helm cannot parse PromQL, so the chart's queries carry placeholders, which `remediator.filled` fills.

/** What rules/ spells out, and the values can change. A gap is that of two failed scrapes. */
const SETTINGS = {
  'job="node-problem-detector"}[35s]': 'job=@detectorJob@}[@detectorGap@]',
  'job="node-problem-detector"}[100s]': 'job=@detectorJob@}[@detectorLongGap@]',
  'job="node-remediator"}[35s]': 'job="node-remediator"}[@receiverGap@]',
  'job="node-problem-detector"': 'job=@detectorJob@',
  'job="kube-state-metrics"': 'job=@stateMetricsJob@',
  'job="kubelet"': 'job=@kubeletJob@',
  'job=~"dcgm-exporter|nvidia-dcgm-exporter"': 'job=~@gpuExporterJob@',
};

/** The query as plain PromQL, with every part in its old place. */
function parseable(query: string): string {
  return query
    .replace(/@window@|\$__\w+/g, (duration) => '1m'.padEnd(duration.length))
    .replace(/@threshold@/g, (number) => '1'.padEnd(number.length))
    .replace(/^query_result/, (call) => ' '.repeat(call.length));
}

export function queryForChart(query: string): string {
  const expression = parsePromql(parseable(query));
  const scoped = rewrite(expression, query, ({ kind, from, to }) => {
    if (kind !== 'selector') return undefined;
    const text = query.slice(from, to);
    return text.includes('{')
      ? text.replace('{', '{@clusterMatchers@')
      : `${text}@clusterSelector@`;
  });
  return Object.entries(SETTINGS).reduce(
    (text, [literal, placeholder]) => text.replaceAll(literal, placeholder),
    query.slice(0, expression.from) + scoped + query.slice(expression.to),
  );
}

/** The half of a reading that serves a job which is scraped less often than the range assumes. */
export const FOR_A_SLOW_JOB = /problem_gauge\{[^}]*\} > 0\s+or (?=last_over_time)/g;

export function ruleForChart({ line, ...rule }: RuleTemplate): RuleTemplate {
  const expr = queryForChart(rule.expr).replaceAll(' by (', ' by (@clusterLabels@');
  const atKnownPace = expr.replace(FOR_A_SLOW_JOB, '');
  return {
    ...rule,
    expr,
    ...(atKnownPace !== expr && { atKnownPace }),
    ...(line && { line: { ...line, expr: queryForChart(line.expr) } }),
  };
}
