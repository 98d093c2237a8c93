import { SECOND } from '../../../support/duration.js';
import { showTime } from '../../../support/text.js';
import { selectorsIn } from '../promql/expression.js';
import { parsePromql } from '../promql/parse.js';
import type { Prometheus, Range } from './prometheus.js';

const NEARLY_ALL = 0.98;

export interface Coverage {
  /** None of the rules' metrics has data before this. */
  begins: number;
  /** No repairs in a time without data says nothing about the rules. */
  gaps: string[];
  /** The rules read metrics, and none has any data. */
  isEmpty: boolean;
}

export async function readCoverage(
  prometheus: Prometheus,
  queries: { alert: string; query: string }[],
  range: Range,
): Promise<Coverage> {
  const found: { subject: string; times: number[] }[] = [];
  for (const [selector, alerts] of usersBySelector(queries)) {
    const subject = `${[...alerts].join(', ')}: ${selector}`;
    found.push({ subject, times: await timesWithData(prometheus, selector, range) });
  }
  const any = [...new Set(found.flatMap(({ times }) => times))].sort((a, b) => a - b);
  const points = (range.to - range.from) / range.step + 1;
  const gaps = found
    .filter(({ times }) => times.length === 0 || times.length + 2 < any.length * NEARLY_ALL)
    .map(({ subject, times }) => `${subject} has ${extent(times, points)}.`);
  if (any.length > 0 && any.length < points * NEARLY_ALL) {
    gaps.unshift(`Prometheus has ${extent(any, points)}.`);
  }
  const isEmpty = found.length > 0 && any.length === 0;
  return { begins: (any[0] ?? range.from) - range.step, gaps, isEmpty };
}

function usersBySelector(queries: { alert: string; query: string }[]): Map<string, Set<string>> {
  const users = new Map<string, Set<string>>();
  for (const { alert, query } of queries) {
    for (const { from, to } of selectorsIn(parsePromql(query))) {
      const selector = query.slice(from, to).replace(/,\s*exported_node=""/, '');
      users.set(selector, (users.get(selector) ?? new Set<string>()).add(alert));
    }
  }
  return users;
}

async function timesWithData(
  source: Prometheus,
  selector: string,
  range: Range,
): Promise<number[]> {
  const times: number[] = [];
  for await (const page of source.pages(`count(${selector})`, range)) {
    times.push(...(page[0]?.values ?? []).map(([seconds]) => seconds * SECOND));
  }
  return times;
}

function extent(times: number[], points: number): string {
  const [first, last] = [times[0], times.at(-1)];
  if (first === undefined || last === undefined) return 'no data in this range';
  const percent = Math.floor((times.length / points) * 100) || 'under 1';
  return `data for ${percent}% of the range, seen from ${showTime(first)} to ${showTime(last)}`;
}
