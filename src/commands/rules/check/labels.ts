import { closest, suggest } from '../../../files/suggest.js';
import { endsNode, parseLadder, stepsThat, touchesNode } from '../../../policy/steps/registry.js';
import { parseSelector } from '../../../support/selector.js';
import type { Rule } from '../rule-file.js';
import { isTemplate } from '../template.js';
import { finding, placeOfLabel, type Finding } from './finding.js';

const OUR_LABELS = ['remediation', 'problem', 'node_selector', 'dry_run', 'approval', 'quarantine'];

const FLAG = {
  expected: '"true" or "false"',
  accepts: (value: string) => /^(true|false)$/i.test(value),
};

const VALUES: Record<string, { expected: string; accepts: (value: string) => boolean }> = {
  node_selector: {
    expected: 'a label selector such as team=web',
    accepts: (value) => parseSelector(value) !== undefined,
  },
  dry_run: FLAG,
  quarantine: FLAG,
  approval: { expected: '"required"', accepts: (value) => /^required$/i.test(value) },
};

export function checkLabels(rule: Rule): Finding[] {
  const { remediation } = rule.labels;
  if (remediation === undefined) return [...misspelt(rule, ['remediation']), ...misplaced(rule)];
  return [...misspelt(rule, OUR_LABELS), ...badLadder(rule, remediation), ...badValues(rule)];
}

/** A `dryRun` label that the receiver does not see is a real reboot. */
function misspelt(rule: Rule, names: string[]): Finding[] {
  return Object.keys(rule.labels).flatMap((label) => {
    const meant = closest(label, names);
    if (!meant || meant in rule.labels || ['node', 'approver'].includes(label)) return [];
    const message = `the label "${label}" is ignored; did you mean "${meant}"?`;
    return [finding(rule, placeOfLabel(rule, label), 'bad-label', message)];
  });
}

function misplaced(rule: Rule): Finding[] {
  if (!('ladder' in parseLadder(rule.annotations.remediation ?? ''))) return [];
  return [finding(rule, rule, 'bad-label', '"remediation" is an annotation; make it a label')];
}

function badLadder(rule: Rule, remediation: string): Finding[] {
  if (isTemplate(remediation)) return [];
  const place = placeOfLabel(rule, 'remediation');
  const parsed = parseLadder(remediation);
  if ('unknownStep' in parsed) {
    const [word, known] = [parsed.unknownStep, stepsThat()];
    const orOwn = closest(word, known) ? '' : ', or an action of the file given with --config';
    const message = `unknown step "${word}"; ${suggest(word, known)}${orOwn}`;
    return [finding(rule, place, 'unknown-step', message)];
  }
  const last = parsed.ladder.find(endsNode);
  const next = last && parsed.ladder[parsed.ladder.indexOf(last) + 1];
  if (!next || !touchesNode(next)) return [];
  const message = `"${next}" comes after "${last}"; put the mildest step first`;
  return [finding(rule, place, 'bad-label', message)];
}

function badValues(rule: Rule): Finding[] {
  return Object.entries(rule.labels).flatMap(([label, value]) => {
    const fault = valueFault(label, value);
    return fault ? [finding(rule, placeOfLabel(rule, label), 'bad-label', fault)] : [];
  });
}

function valueFault(label: string, value: string): string | undefined {
  if (/\{\{.*(\$value|\.Value)\b/.test(value)) {
    return `${label}: each new value makes a new alert; put $value in an annotation`;
  }
  const check = Object.hasOwn(VALUES, label) ? VALUES[label] : undefined;
  if (!check || value === '' || isTemplate(value) || check.accepts(value)) return undefined;
  return `${label}: expected ${check.expected}, found "${value}"`;
}
