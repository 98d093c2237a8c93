import { z } from 'zod';
import { text } from '../../../config/values.js';
import { decode } from '../../../files/decode.js';
import { closest } from '../../../files/suggest.js';
import { entriesOf, errorAt, sameWord, type Tree } from '../../../files/tree.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import { type Policy, warn } from './policy.js';

/** `least` is in seconds. */
export function minutes(least: number): z.ZodType<number> {
  return text.transform((value, context) => {
    const seconds = /^\d{1,6}(\.\d+)?$/.test(value) ? (Number(value) * MINUTE) / SECOND : NaN;
    if (seconds >= least) return Math.round(seconds) * SECOND;
    const bound = least > 0 ? ' above 0' : '';
    const message = `expected a number of minutes${bound}, found "${value}"`;
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  });
}

/** A key that we do not know is left out with a warning, unless it looks like a slip. */
export function readEntry<T>(
  tree: Tree,
  schema: z.ZodType<T> & { shape: object },
  policy: Policy,
): T {
  const known = Object.keys(schema.shape);
  for (const entry of entriesOf(tree)) {
    if (known.some((key) => sameWord(key, entry.key))) continue;
    const meant = closest(entry.key, known);
    if (meant) throw errorAt(entry, `${entry.key}: unknown key; did you mean "${meant}"?`);
    warn(policy, entry, `${entry.key} is unknown, and does not carry over`);
  }
  return decode(tree, schema);
}
