import { closest } from '../../../files/suggest.js';
import type { Rule } from '../rule-file.js';
import { isTemplate } from '../template.js';
import { type Finding, finding, placeOfLabel } from './finding.js';

const CONDITION_TYPE = /^([a-z0-9.-]+\/)?[\w.-]+$/;

/** A `condition` that the receiver does not see protects nothing, and a wrong one stops every repair. */
export function checkCondition(rule: Rule): Finding[] {
  const condition = rule.annotations.condition?.trim();
  if (!condition) return [...misspelt(rule), ...givenAsLabel(rule)];
  if (isTemplate(condition) || (CONDITION_TYPE.test(condition) && condition !== 'Ready')) return [];
  const message = `condition: expected one Node condition that is True on a sick node, such as KernelDeadlock, found "${condition}"`;
  return [finding(rule, rule, 'bad-annotation', message)];
}

function misspelt(rule: Rule): Finding[] {
  return Object.keys(rule.annotations)
    .filter((name) => name !== 'condition' && closest(name, ['condition']))
    .map((name) => {
      const message = `the annotation "${name}" is ignored; did you mean "condition"?`;
      return finding(rule, rule, 'bad-annotation', message);
    });
}

function givenAsLabel(rule: Rule): Finding[] {
  if (rule.labels.condition === undefined) return [];
  const message = 'the Node is checked only if "condition" is an annotation; here it is a label';
  return [finding(rule, placeOfLabel(rule, 'condition'), 'condition-label', message)];
}
