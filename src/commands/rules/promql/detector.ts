import { childrenOf, type Expression } from './expression.js';
import { parsePromql } from './parse.js';
import { DETECTOR_COUNTER, FAULTS } from './recorded.js';

const DETECTOR_METRICS = [DETECTOR_COUNTER, 'problem_gauge', FAULTS];

interface NamedQuery {
  name: string;
  query: string;
}

/**
 * Whether a query is of no use without node-problem-detector. It is of use if another source stands
 * beside the detector in an `or`. `rules` are those that may record what it reads.
 */
export function needsDetector(query: string, rules: NamedQuery[], within: string[] = []): boolean {
  const needs = (part: Expression): boolean => {
    if (part.kind === 'binary' && part.operator === 'or') return childrenOf(part).every(needs);
    if (part.kind === 'binary' && part.operator === 'unless') return needs(part.left);
    if (part.kind !== 'selector') return childrenOf(part).some(needs);
    const { metric = '' } = part;
    if (DETECTOR_METRICS.includes(metric)) return true;
    const sources = within.includes(metric) ? [] : rules.filter(({ name }) => name === metric);
    return (
      sources.length > 0 &&
      sources.every((source) => needsDetector(source.query, rules, [...within, metric]))
    );
  };
  try {
    return needs(parsePromql(query));
  } catch {
    // Some servers take more than PromQL.
    return DETECTOR_METRICS.some((metric) => query.includes(metric));
  }
}
