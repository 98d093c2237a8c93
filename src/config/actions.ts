// The steps that the cluster's owner defines, and the hooks that run them.
import { z } from 'zod';
import { suggest } from '../files/suggest.js';
import { CANARY, isBuiltIn } from '../policy/steps/registry.js';
import { HOUR, MINUTE, SECOND } from '../support/duration.js';
import { duration, flag, nodeSelector, text } from './values.js';

const ACTION_NAME = /^[a-z]([a-z0-9-]{0,38}[a-z0-9])?$/;
const MOST_HOOKS = 5;

const objectName = text.refine(
  (name) => /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name),
  'expected a name as Kubernetes takes it, in lower case',
);

const action = z
  .strictObject({
    job: z.strictObject({ podTemplate: objectName }).optional(),
    ssm: z
      .strictObject({
        document: text.refine(
          (name) => /^[\w.:/-]{3,2048}$/.test(name),
          "expected a document's name or ARN",
        ),
        parameters: z.record(z.string(), z.array(text)).prefault({}),
      })
      .optional(),
    evictPod: z.strictObject({ namespace: objectName, selector: nodeSelector }).optional(),
    drain: flag.prefault(false),
    timeout: duration
      .refine((span) => span >= SECOND && span <= HOUR, 'expected 1s to 1h')
      .prefault('10m'),
  })
  .refine(
    ({ job, ssm, evictPod }) => [job, ssm, evictPod].filter(Boolean).length === 1,
    'expected exactly one of job, ssm and evictPod',
  );

export type Action = z.output<typeof action>;

export const actions = z.record(z.string(), action).superRefine((all, context) => {
  for (const name of Object.keys(all)) {
    const refuse = (message: string): void =>
      context.addIssue({ code: 'custom', message, path: [name] });
    if (isBuiltIn(name)) refuse('is the name of a built-in step');
    else if (!ACTION_NAME.test(name))
      refuse('expected a name of at most 40 small letters, digits and hyphens');
  }
});

const names = z
  .array(text.transform((name) => name.toLowerCase()))
  .max(MOST_HOOKS, `expected at most ${MOST_HOOKS} actions`);

export const hooks = z.strictObject({
  beforeUncordon: names
    .prefault([])
    .describe('Actions that must pass before our cordon is lifted, such as the built-in `canary`.'),
  beforeTermination: names
    .prefault([])
    .describe('Actions that run before a termination. Their failure stops nothing.'),
});

export type Hook = keyof z.output<typeof hooks>;

/** A Job with no template, since the receiver knows its own image. */
const BUILT_IN_CANARY: Action = { drain: false, timeout: 5 * MINUTE };

export function actionNamed(
  config: { actions: Record<string, Action> },
  name: string,
): Action | undefined {
  if (name === CANARY) return BUILT_IN_CANARY;
  return Object.hasOwn(config.actions, name) ? config.actions[name] : undefined;
}

/** Complains of each name in the list that is not known. */
export function checkNames(
  context: z.RefinementCtx,
  path: string[],
  list: string[] = [],
  known: string[],
): void {
  for (const [index, name] of list.entries()) {
    if (known.includes(name)) continue;
    const message = `unknown name "${name}"; ${suggest(name, known)}`;
    context.addIssue({ code: 'custom', message, path: [...path, index] });
  }
}
