import { SECOND } from '../../../support/duration.js';
import { type Expression, rewrite, selectorsIn } from './expression.js';
import { parsePromql } from './parse.js';

export const DETECTOR_COUNTER = 'problem_counter';

/** What rules/faults.yaml records. Both read their own past, so neither can be written out. */
export const FAULTS = 'node_remediator:faults';
export const UNPLANNED_BOOTS = 'node_remediator:unplanned_boots';

/** The detector's counters that are above zero, under either name. */
export const RECORDED_FAULTS = [FAULTS, 'node_remediator:fault_counters'];

export function reads(expression: Expression, ...metrics: string[]): boolean {
  return selectorsIn(expression).some(({ metric = '' }) => metrics.includes(metric));
}

/** The same counts from the detector's own counters, whose past is older than any recording. */
export function fromDetectorCounters(query: string): string {
  const renamed = ({ from, to }: Expression): string =>
    query.slice(from, to).replace(/node_remediator:\w+/, DETECTOR_COUNTER);
  return rewrite(parsePromql(query), query, (part) => {
    const range = part.kind === 'call' && part.name === 'min_over_time' ? part.args[0] : undefined;
    if (range?.kind === 'range' && range.window && isRecordedFaults(range.inner)) {
      // A node that is younger than the window began at 0, whether or not that was scraped.
      const created = 'label_replace(kube_node_created, "node", "$1", "exported_node", "(.+)")';
      const isNew = `time() - ${created} < ${range.window / SECOND}`;
      return `(0 * (${renamed(range.inner)} and on (node) ${isNew}) or ${renamed(part)})`;
    }
    if (part.kind === 'range' && isRecordedFaults(part.inner)) return renamed(part);
    return isRecordedFaults(part.kind === 'offset' ? part.inner : part)
      ? `(${renamed(part)} > 0)`
      : undefined;
  });
}

function isRecordedFaults(part: Expression): boolean {
  return part.kind === 'selector' && reads(part, ...RECORDED_FAULTS);
}
