import type { Check } from '../invariants/index.js';

export interface Mutant {
  /** What the broken receiver does. */
  name: string;
  /** The check that must catch it. No other counts. */
  breaks: Check;
  /** A seed that has caught it. The hunt begins there, and goes on if the seeds have changed. */
  quickFrom: number;
  /** A file under src/, and a function or private method in it. */
  target: `${string}#${string}`;
  /** Runs in its place, and gets the real one before the arguments. */
  instead(real, ...args): unknown;
}

export const mutant = (
  name: string,
  [breaks, quickFrom]: [Check, number],
  target: Mutant['target'],
  instead: Mutant['instead'] = () => undefined,
): Mutant => ({ name, breaks, quickFrom, target, instead });
