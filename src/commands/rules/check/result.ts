import { type Expression, withoutParentheses } from '../promql/expression.js';
import { whereLost } from '../promql/labels.js';
import type { Rule } from '../rule-file.js';
import { labelsCopiedBy } from '../template.js';
import type { Code } from './finding.js';

/** What is wrong with an expression, and in which part of it. */
export interface Objection {
  code: Code;
  part?: Expression;
  message: string;
}

export interface Query {
  text: string;
  expression: Expression;
}

/** Metrics seldom have these labels, so one counts only if the query names and keeps it. */
function yields({ text, expression }: Query, label: string): boolean {
  const words: string[] = text.replace(/#.*/g, '').match(/[\w:]+/g) ?? [];
  return words.includes(label) && !whereLost(expression, label);
}

export function lostNode(rule: Rule, query: Query): Objection | undefined {
  if (yields(query, 'exported_node')) return undefined;
  const given = rule.labels.exported_node ?? rule.labels.node;
  for (const label of given === undefined ? ['node'] : labelsCopiedBy(given)) {
    const part = whereLost(query.expression, label);
    if (!part) continue;
    const message = `${nameOf(part)} drops the "${label}" label, so the alert names no node`;
    return { code: 'lost-node', part, message };
  }
  return undefined;
}

export function missingProblem(rule: Rule, query: Query): Objection | undefined {
  const { problem } = rule.labels;
  if (!problem) {
    if (problem === undefined && yields(query, 'problem')) return undefined;
    const message = 'add a "problem" label; reports and breakers go by it';
    return { code: 'missing-problem', message };
  }
  for (const label of labelsCopiedBy(problem)) {
    const part = whereLost(query.expression, label);
    if (!part) continue;
    const message = `${nameOf(part)} drops the "${label}" label, which "problem" copies`;
    return { code: 'missing-problem', part, message };
  }
  return undefined;
}

export function alwaysFires(expression: Expression): Objection | undefined {
  const part = withoutParentheses(expression);
  if (part.kind !== 'binary') return undefined;
  if (part.operator === 'or') return alwaysFires(part.left) ?? alwaysFires(part.right);
  if (part.operator === 'and') return alwaysFires(part.left) && alwaysFires(part.right);
  const message = 'with "bool" a comparison returns healthy nodes too, and each one fires';
  return part.bool ? { code: 'always-fires', part, message } : undefined;
}

function nameOf(part: Expression): string {
  if ('name' in part) return `${part.name}()`;
  if (part.kind !== 'binary' || !(part.on ?? part.ignoring)) return 'a plain number';
  return part.on ? `on (${part.on.join(', ')})` : `ignoring (${part.ignoring?.join(', ') ?? ''})`;
}
