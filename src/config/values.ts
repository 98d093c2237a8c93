import { z } from 'zod';
import { HEADER_NAME, namesVariable } from '../support/access.js';
import { parseDuration } from '../support/duration.js';
import { parseSelector, type Selector } from '../support/selector.js';

/** A number of nodes, or a percentage of them. */
export type Share = { count: number } | { percent: number };

export interface NodeSelector {
  text: string;
  selector: Selector;
}

/** A value that may be written with or without quotes. */
function scalar<T>(
  expected: string,
  read: (text: string) => T | undefined,
  show = (text: string): string => text,
): z.ZodType<T, string | number | boolean> {
  return z
    .union([z.string(), z.number(), z.boolean()], { error: `expected ${expected}` })
    .transform((value, context) => {
      const result = read(String(value).trim());
      if (result !== undefined) return result;
      const message = `expected ${expected}, found "${show(String(value))}"`;
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    });
}

export const text = scalar('text', (value) => value);

export const flag = scalar('true or false', (value) =>
  /^(true|false)$/i.test(value) ? value.toLowerCase() === 'true' : undefined,
);

export const duration = scalar('a duration such as 90s, 5m or 1h30m', parseDuration);

export function count(
  least: number,
  most = Infinity,
): z.ZodType<number, string | number | boolean> {
  const range = most === Infinity ? `${least} or more` : `${least} to ${most}`;
  return scalar(`a whole number, ${range}`, (value) =>
    /^\d+$/.test(value) && Number(value) >= least && Number(value) <= most
      ? Number(value)
      : undefined,
  );
}

export const share = scalar<Share>('a whole number or a percentage up to 100%', (value) => {
  if (/^\d+$/.test(value)) return { count: Number(value) };
  const percent = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(value)?.[1]);
  return percent <= 100 ? { percent } : undefined;
});

export const nodeSelector = scalar<NodeSelector>('a label selector such as team=web', (value) => {
  const selector = parseSelector(value);
  return selector?.length ? { text: value, selector } : undefined;
});

/** Empty, it matches everything. */
export const optionalSelector = scalar<NodeSelector>(
  'a label selector such as cluster=prod',
  (value) => {
    const selector = parseSelector(value);
    return selector && { text: value, selector };
  },
);

export const optionalUrl = scalar(
  'an http or https URL',
  (value) =>
    value === '' || (/^https?:\/\//i.test(value) && URL.canParse(value)) ? value : undefined,
  (value) => value.replace(/(?<=^|\/\/)(?![a-z]+:\/\/).*@/is, '(hidden)@'),
);

/** The chart has the same pattern, so that it writes no such value into the ConfigMap. */
const SECRET_HEADER = /authorization|cookie|token|secret|password|key/i;

export const headers = z.record(z.string(), text).superRefine((all, context) => {
  for (const [name, value] of Object.entries(all)) {
    const refuse = (message: string): void =>
      context.addIssue({ code: 'custom', message, path: [name] });
    const first = Object.keys(all).find((each) => each.toLowerCase() === name.toLowerCase());
    if (!HEADER_NAME.test(name)) refuse('expected a header name such as X-Scope-OrgID');
    else if (first !== name) refuse(`is already given as ${first ?? ''}`);
    else if (!/^[ -~]+$/.test(value)) refuse('expected one line of ASCII');
    else if (SECRET_HEADER.test(name) && !namesVariable(value)) {
      refuse('a secret does not belong in this file; name a variable, as in "${API_KEY}"');
    }
  }
});

export function oneOf<const T extends string>(
  ...words: T[]
): z.ZodType<T, string | number | boolean> {
  return scalar(words.join(' or '), (value) => words.find((word) => word === value.toLowerCase()));
}

/** The same settings without their defaults. Only those that are given come out. */
export function overridesOf<T extends z.ZodObject>(
  section: T,
): z.ZodType<Partial<z.output<T>> | undefined> {
  const fields = Object.entries<z.ZodType>(section.shape).map(
    ([name, field]) =>
      [name, z.optional(field instanceof z.ZodPrefault ? field.unwrap() : field)] as const,
  );
  return z
    .strictObject(Object.fromEntries(fields))
    .pipe(z.custom<Partial<z.output<T>>>())
    .optional();
}
