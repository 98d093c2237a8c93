import { z } from 'zod';
import { matchesAll } from '../alertmanager/matchers.js';
import type { Silence } from '../alertmanager/port.js';
import { toMillis, type Millis } from '../support/clock.js';
import type { Labels } from '../support/selector.js';
import { timestamp } from './spec.js';

const matcher = z.object({
  name: z.string().describe('The label.'),
  value: z.string().describe('Its value or pattern.'),
  isRegex: z.boolean().describe('True for a pattern.'),
  isEqual: z.boolean().describe('False if it must not match.'),
});

/** An Alertmanager without storage forgets its silences when its pod moves, even by our drain. */
export const keptSilence = z.object({
  id: z.string().describe("Alertmanager's ID."),
  startsAt: timestamp.describe('When it begins.'),
  endsAt: timestamp.describe('When it ends.'),
  matchers: z.array(matcher).describe('The alerts that it is for.'),
  lost: z.boolean().optional().describe('True once it has held a repair without Alertmanager.'),
});

export type KeptSilence = z.infer<typeof keptSilence>;

/** What is `known` replaces what was kept. Alertmanager still lists a silence that a person ended. */
export function unended<T extends Silence>(kept: T[], known: T[], now: Millis): T[] {
  const byId = new Map([...kept, ...known].map((silence) => [silence.id, silence]));
  return [...byId.values()].filter(({ endsAt }) => now < toMillis(endsAt));
}

export function covers({ matchers }: Silence, alerts: Labels[]): boolean {
  return alerts.some((labels) => matchesAll(matchers, labels));
}
