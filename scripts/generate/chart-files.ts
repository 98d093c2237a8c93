import { needsDetector } from '../../src/commands/rules/promql/detector.js';
import { isBuiltIn, stepsThat, unwindowedPattern } from '../../src/policy/steps/registry.js';
import { stringify } from 'yaml';
import { ruleForChart } from './chart/placeholders.js';
import { readRuleSets, rulesOf, type RuleSet } from './chart/rule-sets.js';
import { toTemplate } from './chart/rule-template.js';
import type { Rule } from './chart/without-operator.js';
import { generatedFrom, readSource } from './repository.js';

const MODEL_REASON = 'KernelOops';

/** What a new tolerance is made from: a shipped rule, with `@reason@` for its own reason. */
function toleranceModel(sets: RuleSet[]) {
  for (const group of sets.flatMap((set) => set.groups)) {
    const model = group.rules.find(({ alert }) => alert === `Node${MODEL_REASON}`);
    if (!model) continue;
    const rule = toTemplate({
      alert: 'Node@reason@',
      expr: model.expr.replaceAll(MODEL_REASON, '@reason@'),
      labels: { ...model.labels, problem: '@reason@' },
      annotations: {
        summary: 'The node keeps reporting @reason@.',
        description: 'The detector counted {{ $value }} of @reason@.',
        runbook_url: 'rules/runbooks/NodeFaultSeen.md',
      },
    });
    return { interval: group.interval, rule: ruleForChart(rule) };
  }
  throw new Error(`New tolerances are modelled on Node${MODEL_REASON}, which rules/ lacks.`);
}

/** The rules that need the detector, and those that watch it. */
function detectorRules(rules: Rule[]): Rule[] {
  const recordings = rules.map(({ record = '', expr }) => ({ name: record, query: expr }));
  const watchesIt = ({ alert, expr }: Rule) =>
    alert?.startsWith('NodeRemediator') && /problem_(counter|gauge)/.test(expr);
  const others = rules.filter((rule) => !needsDetector(rule.expr, recordings) && !watchesIt(rule));
  // `doctor` wants every series recorded that a rule reads, even one that stays empty.
  const isRead = ({ record }: Rule) => record && others.some(({ expr }) => expr.includes(record));
  return rules.filter((rule) => !others.includes(rule) && !isRead(rule));
}

/** Helm reads nothing outside the chart's folder, so the chart carries copies. */
export async function generate(): Promise<Record<string, string>> {
  const sets = readRuleSets();
  const ofDetector = detectorRules(sets.flatMap(rulesOf));
  const templates = sets.map((set) => ({
    ...set,
    groups: set.groups.map((group) => ({
      ...group,
      rules: group.rules.map((rule) => ({
        ...ruleForChart(toTemplate(rule)),
        ...(ofDetector.includes(rule) && { needsDetector: true }),
      })),
    })),
  }));
  const rules = stringify({ sets: templates, tolerance: toleranceModel(sets) }, { lineWidth: 0 });
  const prober = 'deploy/prober/blackbox.yaml';
  return {
    'deploy/chart/files/rules.yaml': generatedFrom('rules/') + rules,
    'deploy/chart/files/steps.txt': `${stepsThat(isBuiltIn).join(' ')}\n`,
    'deploy/chart/files/unwindowed.txt': `${unwindowedPattern()}\n`,
    'deploy/chart/files/blackbox.yaml': generatedFrom(prober) + readSource(prober),
  };
}
