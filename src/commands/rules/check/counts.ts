import type { Config } from '../../../config/schema.js';
import {
  entryOf,
  isRestart,
  runsAction,
  touchesNode,
  type Step,
} from '../../../policy/steps/registry.js';
import { verifyTimeout } from '../../../policy/verdict.js';
import { formatDuration } from '../../../support/duration.js';
import { childrenOf, partsOf, selectorsIn, type Expression } from '../promql/expression.js';
import { DETECTOR_COUNTER, reads, RECORDED_FAULTS, UNPLANNED_BOOTS } from '../promql/recorded.js';
import type { Objection } from './result.js';

const EXTRAPOLATING = /^(increase|i?rate|i?delta)$/;
const COUNTING = /^(increase|changes|resets|sum_over_time|count_over_time)$/;
const AVERAGING = /^(rate|delta|deriv|avg_over_time)$/;

const ADVICE = 'subtract min_over_time() from the counter instead';

function readsDetectorCounter(expression: Expression): boolean {
  return reads(expression, DETECTOR_COUNTER, ...RECORDED_FAULTS);
}

/** The parts that make an alert fire. What follows `and` or `unless` only narrows it. */
function causesOf(expression: Expression): Expression[] {
  const narrows = expression.kind === 'binary' && /^(and|unless)$/.test(expression.operator);
  const children = narrows ? [expression.left] : childrenOf(expression);
  return [expression, ...children.flatMap(causesOf)];
}

export function increaseAsCount(expression: Expression, ladder: Step[]): Objection | undefined {
  const part = causesOf(expression).find(
    (each) =>
      each.kind === 'call' &&
      (readsDetectorCounter(each)
        ? EXTRAPOLATING.test(each.name)
        : each.name === 'increase' && ladder.some(touchesNode)),
  );
  if (part?.kind !== 'call') return undefined;
  const message =
    `${part.name}() is no count: it extrapolates, counts again what a restarted detector ` +
    `replays, and fires on after a reboot; ${ADVICE}`;
  return { code: 'increase-as-count', part, message };
}

/** A step has worked only if the alert clears in time, so these rules fail every repair. */
export function neverClears(
  expression: Expression,
  ladder: Step[],
  verify: Config['verify'],
): Objection | undefined {
  const causes = causesOf(expression);
  const { timeout } = verify;
  const restart = ladder.find(isRestart) ?? ladder.find(runsAction);
  const deadline = verifyTimeout(restart ?? '', { verify });
  const count = causes.find((part) => isCount(part) && windowOf(part) > deadline);
  if (restart && count) {
    const advice = 'alert on a condition that clears, or start the ladder at reboot';
    return outlasts(count, restart, deadline, advice);
  }
  const memory = causes.find((part) => survivesReboot(part) && windowOf(part) > timeout);
  if (!ladder.includes('reboot') || !memory) return undefined;
  const advice = reads(memory, UNPLANNED_BOOTS)
    ? 'use replace'
    : `shorten the window, or ${ADVICE}`;
  return outlasts(memory, 'reboot', timeout, advice);
}

/** An average remembers the fault for up to its whole window, depending on the threshold. */
export function slowToClear(
  expression: Expression,
  ladder: Step[],
  verify: Config['verify'],
): Objection | undefined {
  const step = ladder.find(isRestart) ?? ladder.find((each) => entryOf(each).node === 'returns');
  const deadline = verifyTimeout(step ?? '', { verify });
  const part = causesOf(expression).find(
    (each) => each.kind === 'call' && AVERAGING.test(each.name) && windowOf(each) >= deadline,
  );
  if (!step || part?.kind !== 'call') return undefined;
  const message =
    `${part.name}() remembers the fault for ${formatDuration(windowOf(part))}, and ${step} has ` +
    `${formatDuration(deadline)} to clear it, so a cure may seem to fail; shorten the window ` +
    'and use "for"';
  return { code: 'slow-to-clear', part, message };
}

function outlasts(part: Expression, step: Step, deadline: number, advice: string): Objection {
  const message =
    `${step} cannot clear a count over ${formatDuration(windowOf(part))} within the ` +
    `${formatDuration(deadline)} allowed, so it would always seem to fail; ${advice}`;
  return { code: 'never-clears', part, message };
}

function isCount(part: Expression): boolean {
  if (part.kind === 'call' && COUNTING.test(part.name)) return true;
  if (part.kind === 'binary' && part.operator === '-') return isCounterLessItsPast(part);
  return 'window' in part && (readsDetectorCounter(part) || reads(part, UNPLANNED_BOOTS));
}

function isCounterLessItsPast(difference: Expression): boolean {
  const [now = [], past = []] = childrenOf(difference).map((side) =>
    selectorsIn(side).map(({ metric }) => metric ?? ''),
  );
  return now.some((metric) => metric.endsWith('_total') && past.includes(metric));
}

function survivesReboot(part: Expression): boolean {
  if (part.kind !== 'call') return false;
  if (part.name === 'min_over_time') return reads(part, UNPLANNED_BOOTS);
  return COUNTING.test(part.name) || (part.name === 'max_over_time' && readsDetectorCounter(part));
}

function windowOf(expression: Expression): number {
  return Math.max(
    ...partsOf(expression).map((part) => ('window' in part ? (part.window ?? 0) : 0)),
  );
}
