import { z } from 'zod';
import { MINUTE, parseDuration, SECOND } from '../../../support/duration.js';
import { UserError } from '../../../support/errors.js';
import type { Range } from './prometheus.js';

const STEPS = [1, 2, 5, 10, 15, 30].map((seconds) => seconds * SECOND);
const PREFERRED_POINTS = 2880;
const MOST_POINTS = 3_000_000;

const timestamp = z.union([z.iso.datetime({ offset: true }), z.iso.date()]);

/** Without a step, one is chosen to suit the length. */
export type Period = Omit<Range, 'step'> & { step?: number };

export interface PeriodOptions {
  since: string;
  until?: string;
  step?: string;
}

export function readPeriod(options: PeriodOptions, now: number): Period {
  const from = readTime('--since', options.since, now);
  const to = Math.min(now, readTime('--until', options.until ?? '0s', now));
  if (!(from >= 0 && from < to)) throw new UserError('--since must be before --until, and past');
  if (options.step === undefined) return { from, to };
  const step = parseDuration(options.step);
  if (!step || step % SECOND !== 0) {
    throw new UserError(`--step: expected whole seconds such as 15s, found "${options.step}"`);
  }
  if (step > to - from) throw new UserError('--step is longer than the range');
  if ((to - from) / step > MOST_POINTS) {
    throw new UserError('that is too many evaluations; shorten --since or lengthen --step');
  }
  return { from, to, step };
}

/** Aligned to the step, so that two runs evaluate the same instants. */
export function fineRange({ from, to, step = stepFor(to - from) }: Period): Range {
  const end = Math.floor(to / step) * step;
  return { from: Math.min(end, Math.ceil(from / step) * step), to: end, step };
}

/** For what changes slowly. Up to the default lookback, no sample falls between two steps. */
export function coarseRange({ from, to }: Period): Range {
  const seconds = Math.ceil((to - from) / PREFERRED_POINTS / SECOND) || 1;
  const step = Math.min(5 * MINUTE, seconds * SECOND);
  const end = Math.floor(to / SECOND) * SECOND;
  return { from: end - Math.ceil((end - from) / step) * step, to: end, step };
}

function stepFor(length: number): number {
  return STEPS.find((step) => length / step <= PREFERRED_POINTS) ?? MINUTE;
}

function readTime(flag: string, text: string, now: number): number {
  const ago = parseDuration(text);
  if (ago !== undefined) return now - ago;
  if (timestamp.safeParse(text).success) return Date.parse(text);
  throw new UserError(`${flag}: expected 30d, 12h or 2026-03-01T00:00:00Z, found "${text}"`);
}
