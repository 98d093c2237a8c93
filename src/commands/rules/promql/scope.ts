import {
  matches,
  type Labels,
  type Requirement,
  type Selector,
} from '../../../support/selector.js';
import { isTemplate } from '../template.js';
import { rewrite } from './expression.js';
import { parsePromql } from './parse.js';

// `alerts.match` is about alerts. A central server has its labels on every series too, but a
// cluster's own Prometheus adds them only as an alert leaves.

/** Series that a cluster has whether or not anything is wrong. */
const EVERY_CLUSTER = [
  'kube_node_created',
  'kube_node_status_condition{condition="Ready", status="true"}',
  'problem_counter{reason=~"KernelOops|OOMKilling"}',
  'node_remediator_build_info',
];
const LABEL_NAME = /^[a-z_]\w*$/i;

/** Gives the labels of a query's series. */
type Ask = (query: string) => Promise<Labels[]>;

/** The values of a label, as one list for each metric. A series without it gives no labels. */
export function valuesByMetric(label: string, ask: Ask): Promise<Labels[][]> {
  return Promise.all(EVERY_CLUSTER.map((series) => ask(`count by (${label}) (${series})`)));
}

/** The part of `alerts.match` that tells our series from other clusters' on this server. */
export async function scopeOf(match: Selector, ask: Ask): Promise<Selector> {
  const scope: Selector = [];
  for (const term of match.filter(({ key }) => LABEL_NAME.test(key))) {
    const showsOthers = (values: Labels[]): boolean =>
      values.some((labels) => labels[term.key]) &&
      values.some((labels) => !matches([term], labels));
    if ((await valuesByMetric(term.key, ask)).some(showsOthers)) scope.push(term);
  }
  return scope;
}

/** The same query over only the series in scope. */
export function withinScope(query: string, scope: Selector): string {
  if (scope.length === 0) return query;
  const matchers = scope.map(toMatcher).join(', ');
  return rewrite(parsePromql(query), query, ({ kind, from, to }) => {
    if (kind !== 'selector') return undefined;
    const text = query.slice(from, to);
    const inside = text.indexOf('{') + 1;
    if (inside === 0) return `${text}{${matchers}}`;
    return `${text.slice(0, inside)}${matchers}, ${text.slice(inside)}`;
  });
}

function toMatcher({ key, operator, values }: Requirement): string {
  if (operator === 'Exists') return `${key}!=""`;
  if (operator === 'DoesNotExist') return `${key}=""`;
  const [only, another] = values;
  if (another === undefined) return `${key}${operator === 'In' ? '=' : '!='}"${only ?? ''}"`;
  const pattern = values.join('|').replaceAll('.', '[.]');
  return `${key}${operator === 'In' ? '=~' : '!~'}"${pattern}"`;
}

/** Whether a rule's own labels make it another cluster's. */
export function isForeign(labels: Labels, match: Selector): boolean {
  const fixed = match.filter(({ key }) => labels[key] && !isTemplate(labels[key]));
  return !matches(fixed, labels);
}
