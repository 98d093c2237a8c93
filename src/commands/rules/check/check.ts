import type { Config } from '../../../config/schema.js';
import { placeWithin, type Mistake } from '../../../files/tree.js';
import { parseLadder } from '../../../policy/steps/registry.js';
import { MINUTE } from '../../../support/duration.js';
import { PromqlError } from '../promql/expression.js';
import { Inliner } from '../promql/inline.js';
import { parsePromql } from '../promql/parse.js';
import { checkTypes } from '../promql/types.js';
import { collecting, rulesIn, type Rule } from '../rule-file.js';
import type { Source } from '../sources.js';
import { checkCondition } from './condition.js';
import { increaseAsCount, neverClears, slowToClear } from './counts.js';
import { finding, isWarning, type Finding } from './finding.js';
import { checkLabels } from './labels.js';
import { alwaysFires, lostNode, missingProblem, type Objection } from './result.js';
import { repairsOnAbsence, routingRisks, silencedByCordon } from './risks.js';

export interface Checked {
  /** Those whose PromQL is sound. */
  rules: Rule[];
  findings: Finding[];
  warnings: Finding[];
}

/** Files are checked together, since an alert in one may use a recording rule in another. */
export function checkRules(sources: Source[], config: Config): Checked {
  const mistakes: Mistake[] = [];
  const all: Rule[] = [];
  for (const { file, text } of sources) {
    collecting(mistakes, () => {
      const found = rulesIn(text, file);
      all.push(...found.rules);
      mistakes.push(...found.mistakes);
    });
  }
  const rules = all.filter((rule) => badPromql(rule).length === 0);
  const inliner = new Inliner(rules, MINUTE);
  const findings = [
    ...mistakes.map((mistake): Finding => ({ ...mistake, code: 'bad-file' })),
    ...all.flatMap(badPromql),
    ...all.filter(({ kind }) => kind === 'alert').flatMap(checkLabels),
    ...rules.filter(asksForRemediation).flatMap((rule) => checkMeaning(rule, inliner, config)),
  ];
  const order = ({ file }: Finding): number => sources.findIndex((each) => each.file === file);
  findings.sort((one, other) => order(one) - order(other) || one.line - other.line);
  return {
    rules,
    findings: findings.filter((each) => !isWarning(each)),
    warnings: findings.filter(isWarning),
  };
}

export function asksForRemediation(rule: Rule): boolean {
  return rule.kind === 'alert' && rule.labels.remediation !== undefined;
}

function badPromql(rule: Rule): Finding[] {
  try {
    checkTypes(parsePromql(rule.expr.text));
    return [];
  } catch (error) {
    if (!(error instanceof PromqlError)) throw error;
    const place = placeWithin(rule.expr, error.offset);
    return [finding(rule, place, 'bad-promql', `bad PromQL: ${error.message}`)];
  }
}

/** What counts is the query with its recording rules written out; its own text gives the line. */
function checkMeaning(rule: Rule, inliner: Inliner, config: Config): Finding[] {
  const own = objectionsTo(rule, rule.expr.text, config);
  const allowed = [...rule.expr.text.matchAll(/#\s*check: allow ([\w-]+)/g)].map(
    ([, code]) => code,
  );
  const findings = objectionsTo(rule, inliner.expand(rule.expr.text), config).map(
    ({ code, part, message }) => {
      if (!part) return finding(rule, rule, code, message);
      const offset = own.find((each) => each.code === code)?.part?.from;
      return offset === undefined
        ? finding(rule, rule.expr, code, `in a recording rule that this uses, ${message}`)
        : finding(rule, placeWithin(rule.expr, offset), code, message);
    },
  );
  return [...findings, ...routingRisks(rule), ...checkCondition(rule)].filter(
    ({ code }) => !allowed.includes(code),
  );
}

function objectionsTo(rule: Rule, text: string, config: Config): Objection[] {
  const expression = parsePromql(text);
  const parsed = parseLadder(rule.labels.remediation ?? '');
  const ladder = 'ladder' in parsed ? parsed.ladder : [];
  return [
    missingProblem(rule, { text, expression }),
    lostNode(rule, { text, expression }),
    alwaysFires(expression),
    increaseAsCount(expression, ladder) ??
      neverClears(expression, ladder, config.verify) ??
      slowToClear(expression, ladder, config.verify),
    repairsOnAbsence({ text, expression }, ladder),
    silencedByCordon({ text, expression }, ladder),
  ].filter((objection) => objection !== undefined);
}
