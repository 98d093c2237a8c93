import { SECOND } from '../../../support/duration.js';
import type { Labels } from '../../../support/selector.js';
import type { Rule } from '../rule-file.js';
import { fillIn } from '../template.js';
import type { Range, Series } from './prometheus.js';

/** One stretch in which an alert fired. `to` is the first evaluation at which it no longer did. */
export interface Firing {
  labels: Labels;
  from: number;
  to: number;
}

interface Run {
  first: number;
  last: number;
}

type Timing = Pick<Rule, 'labels' | 'for' | 'keepFiringFor'>;

/** Plays Prometheus's pending and firing states over the results of a range query. */
export async function firingsOf(
  rule: Timing,
  pages: AsyncIterable<Series[]> | Iterable<Series[]>,
  { step }: Pick<Range, 'step'>,
): Promise<Firing[]> {
  const alerts = new Map<string, { labels: Labels; runs: Run[] }>();
  for await (const page of pages) {
    for (const { metric, values } of page) {
      const labels = alertLabels(rule, metric);
      const key = JSON.stringify(Object.entries(labels).sort());
      const alert = alerts.get(key) ?? { labels, runs: [] };
      alerts.set(key, alert);
      for (const [seconds] of values) extend(alert.runs, Math.round(seconds * SECOND), step);
    }
  }
  return [...alerts.values()].flatMap(({ labels, runs }) =>
    stretchesOf(runs, rule, step).map((stretch) => ({ labels, ...stretch })),
  );
}

function alertLabels(rule: Timing, metric: Labels): Labels {
  const labels = new Map(Object.entries(metric));
  labels.delete('__name__');
  for (const [name, value] of Object.entries(rule.labels)) labels.set(name, fillIn(value, metric));
  return Object.fromEntries(labels);
}

function extend(runs: Run[], time: number, step: number): void {
  const run = runs.at(-1);
  if (run && time === run.last + step) run.last = time;
  else runs.push({ first: time, last: time });
}

function stretchesOf(runs: Run[], rule: Timing, step: number): Omit<Firing, 'labels'>[] {
  const wholeSteps = (duration: number): number => Math.ceil(duration / step) * step;
  const stretches: Omit<Firing, 'labels'>[] = [];
  for (const { first, last } of runs.sort((one, other) => one.first - other.first)) {
    const to = last + step + wholeSteps(rule.keepFiringFor);
    const from = first + wholeSteps(rule.for);
    const previous = stretches.at(-1);
    if (previous && first <= previous.to) previous.to = Math.max(previous.to, to);
    else if (from <= last) stretches.push({ from, to });
  }
  return stretches;
}
