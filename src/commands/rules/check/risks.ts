import { cordonsNode, touchesNode, type Step } from '../../../policy/steps/registry.js';
import { childrenOf, type Expression } from '../promql/expression.js';
import type { Rule } from '../rule-file.js';
import { finding, placeOfLabel, type Finding } from './finding.js';
import type { Objection, Query } from './result.js';

/** Whether the alert reaches the receiver. Other set-ups may route it well. */
export function routingRisks(rule: Rule): Finding[] {
  const risks: Finding[] = [];
  if (rule.isForOperator && !rule.labels.namespace) {
    const message =
      'add a "namespace" label with the namespace of node-remediator; ' +
      'the Prometheus operator routes no other alert to it';
    risks.push(finding(rule, rule, 'missing-namespace', message));
  }
  if (rule.labels.severity === 'info') {
    const message = 'kube-prometheus-stack inhibits "severity: info"; use "warning" or "none"';
    risks.push(finding(rule, placeOfLabel(rule, 'severity'), 'severity-info', message));
  }
  return risks;
}

interface Condition {
  part: Expression;
  parents: Expression[];
  /** It stands after `unless`, so what it returns stops the alert. */
  negated: boolean;
}

function conditionsOf(part: Expression, parents: Expression[] = [], negated = false): Condition[] {
  const stopper = part.kind === 'binary' && part.operator === 'unless' ? part.right : undefined;
  const inner = childrenOf(part).flatMap((child) =>
    conditionsOf(child, [part, ...parents], negated !== (child === stopper)),
  );
  return [{ part, parents, negated }, ...inner];
}

export function repairsOnAbsence({ expression }: Query, ladder: Step[]): Objection | undefined {
  const { part } =
    conditionsOf(expression).find(
      ({ part, negated }) => !negated && part.kind === 'call' && part.name.startsWith('absent'),
    ) ?? {};
  if (part?.kind !== 'call' || !ladder.some(touchesNode)) return undefined;
  const message =
    `${part.name}() also fires when only the monitoring has failed, and would repair a healthy ` +
    'node; alert on a value that shows the fault, or use "notify"';
  return { code: 'absent-repairs', part, message };
}

export function silencedByCordon(
  { text, expression }: Query,
  ladder: Step[],
): Objection | undefined {
  const step = ladder.find(cordonsNode);
  const { part } =
    conditionsOf(expression).find((each) => isTrueWhenCordoned(each, text) === each.negated) ?? {};
  if (!step || !part) return undefined;
  const message =
    `this fires only on a schedulable node, so the cordon of "${step}" ends the alert though ` +
    'nothing is cured; remove that condition';
  return { code: 'cordon-silences', part, message };
}

/** Undefined for a part that does not read the cordon. */
function isTrueWhenCordoned({ part, parents }: Condition, text: string): boolean | undefined {
  if (part.kind !== 'selector') return undefined;
  if (part.metric === 'kube_node_spec_taint') {
    const keys = part.matchers.filter(({ label }) => label === 'key');
    const isCordon = keys.every(
      ({ operator, value }) => value.includes('unschedulable') !== operator.startsWith('!'),
    );
    return isCordon || undefined;
  }
  if (part.metric !== 'kube_node_spec_unschedulable') return undefined;
  const test = parents.find((parent) => parent.kind === 'binary');
  if (!test) return undefined;
  return /^(==1|>0|!=0|>=1)$/.test(test.operator + text.slice(test.right.from, test.right.to));
}
