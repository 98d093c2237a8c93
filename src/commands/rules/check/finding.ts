import { entriesOf, field, located, type Mistake, type Place } from '../../../files/tree.js';
import type { Rule } from '../rule-file.js';

/** These depend on the set-up or on the data, so a rule that has one may still work. */
const WARNINGS = [
  'missing-namespace',
  'severity-info',
  'absent-repairs',
  'slow-to-clear',
  'cordon-silences',
  'condition-label',
] as const;

export type Code =
  | (typeof WARNINGS)[number]
  | 'bad-file'
  | 'bad-promql'
  | 'bad-label'
  | 'bad-annotation'
  | 'unknown-step'
  | 'missing-problem'
  | 'lost-node'
  | 'always-fires'
  | 'increase-as-count'
  | 'never-clears';

export interface Finding extends Mistake {
  code: Code;
  rule?: string;
}

export function isWarning({ code }: Finding): boolean {
  return WARNINGS.some((warning) => warning === code);
}

export function finding(rule: Rule, { file, line }: Place, code: Code, message: string): Finding {
  return { file, line, rule: rule.name, code, message };
}

/** A label that comes from the group is reported at the rule. */
export function placeOfLabel(rule: Rule, label: string): Place {
  return entriesOf(field(rule.tree, 'labels')).find(({ key }) => key === label) ?? rule;
}

export function describeFinding({ rule, message, code, ...place }: Finding): string {
  return located(place, `${rule ? `${rule}: ` : ''}${message} [${code}]`);
}
