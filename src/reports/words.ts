import { z } from 'zod';
import { toMillis, toTimestamp } from '../support/clock.js';
import type { Spec } from './spec.js';

/** One thing that a person said through `spec.requests`. */
export const word = z.object({
  request: z.enum(['repair', 'approve', 'override', 'cancel', 'retry']).describe('Its field.'),
  value: z.string().describe('The steps, the ID of the repair, or the value that was set.'),
  at: z.string().meta({ format: 'date-time' }).describe('When it was said.'),
  reason: z.string().optional().describe('Why.'),
});

export type Word = z.infer<typeof word>;

/** A value that was patched in by hand may not say when. */
export type Said = Omit<Word, 'at'> & { at: string | undefined };

/** What `spec.requests` holds now. */
export function wordsIn({ requests = {} }: Spec): Said[] {
  const { repair, override, notes } = requests;
  const words = (['approve', 'cancel', 'retry'] as const).flatMap((request): Said[] => {
    const value = requests[request];
    if (value === undefined) return [];
    const note = notes?.[request]?.value === value ? notes[request] : undefined;
    const time = /^\d{4}-\d\d-\d\dT/.test(value) ? toMillis(value) : NaN;
    const at = Number.isNaN(time) ? note?.at : toTimestamp(time);
    return [{ request, value, at, reason: note?.reason || undefined }];
  });
  if (repair) words.unshift(wordOfRepair(repair));
  if (override) words.push(wordOfOverride(override));
  return words;
}

type Requests = Required<NonNullable<Spec['requests']>>;

export function wordOfRepair({ at, steps, reason }: NonNullable<Requests['repair']>): Word {
  return { request: 'repair', value: steps.join(), at, reason };
}

export function wordOfOverride({ at, repair, reason }: NonNullable<Requests['override']>): Word {
  return { request: 'override', value: repair, at, reason };
}

export function isAmong(words: Said[], { request, value, at }: Said): boolean {
  return words.some(
    (each) => each.request === request && each.value === value && each.at === (at ?? each.at),
  );
}
