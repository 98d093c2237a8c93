import { distinct } from '../../support/collections.js';
import { listSome } from '../../support/text.js';
import { selectorsIn } from '../rules/promql/expression.js';
import { parsePromql } from '../rules/promql/parse.js';
import { broken, type Finding } from './finding.js';
import type { Prometheus, Rule } from './prometheus.js';

/** The matcher by which the loaded rules believe a metric from one scrape job only. */
export function believedJob({ rules }: Prometheus, metric: string): string {
  const matcher = rules
    .filter(({ query }) => query.includes(metric))
    .flatMap(selectorsOf)
    .filter((selector) => selector.metric === metric)
    .flatMap(({ matchers }) => matchers)
    .find(({ label }) => label === 'job');
  return matcher ? `job${matcher.operator}${JSON.stringify(matcher.value)}` : '';
}

/** For a metric of which the believed job has no series. `value` names that job in the chart. */
export async function otherJobs(
  prometheus: Prometheus,
  metric: string,
  { job, value }: { job: string; value: string },
): Promise<Finding | undefined> {
  const series = job ? await prometheus.series(`count by (job) (${metric})`) : [];
  if (series.length === 0) return undefined;
  const jobs = listSome(distinct(series.map((labels) => labels.job ?? '(none)')));
  return broken(
    `${metric} comes from the job ${jobs}, but the rules read only ${job}`,
    `If that job is the cluster's own, set ${value} in the values, or rename the job.`,
  );
}

/** Some servers take more than PromQL. */
function selectorsOf({ query }: Rule): ReturnType<typeof selectorsIn> {
  try {
    return selectorsIn(parsePromql(query));
  } catch {
    return [];
  }
}
