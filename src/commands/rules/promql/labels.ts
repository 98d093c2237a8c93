import {
  type Aggregation,
  type Binary,
  type Call,
  type Expression,
  selectorsIn,
} from './expression.js';
import { typeOf } from './types.js';

/** The part that drops a label from the result, supposing that every metric has it. */
export function whereLost(expression: Expression, label: string): Expression | undefined {
  if (typeOf(expression) === 'scalar') return expression;
  switch (expression.kind) {
    case 'aggregation':
      return lostInAggregation(expression, label);
    case 'call':
      return lostInCall(expression, label);
    case 'binary':
      return lostInBinary(expression, label);
    default:
      return 'inner' in expression ? whereLost(expression.inner, label) : undefined;
  }
}

function lostInAggregation(aggregation: Aggregation, label: string): Expression | undefined {
  const { name, by, without, args } = aggregation;
  const picksSeries = /^(topk|bottomk|limit)/.test(name);
  const keeps = picksSeries || (without ? !without.includes(label) : by?.includes(label));
  const input = args.at(-1);
  return keeps && input ? whereLost(input, label) : aggregation;
}

function lostInCall(call: Call, label: string): Expression | undefined {
  const [, target, replacement] = call.args;
  if (/^label_(replace|join)$/.test(call.name) && target?.kind === 'string') {
    const erases =
      call.name === 'label_replace' && replacement?.kind === 'string' && replacement.value === '';
    if (target.value === label) return erases ? call : undefined;
  }
  if (call.name.startsWith('absent')) {
    const matchers = selectorsIn(call).flatMap((selector) => selector.matchers);
    return matchers.some((each) => each.label === label && each.operator === '=')
      ? undefined
      : call;
  }
  const input = call.args.find((arg) => ['vector', 'range'].includes(typeOf(arg)));
  return input ? whereLost(input, label) : call;
}

function lostInBinary(binary: Binary, label: string): Expression | undefined {
  const { operator, left, right, on, ignoring, group } = binary;
  if (typeOf(left) === 'scalar') return whereLost(right, label);
  if (typeOf(right) === 'scalar' || operator === 'and' || operator === 'unless') {
    return whereLost(left, label);
  }
  if (operator === 'or') return whereLost(left, label) ?? whereLost(right, label);
  if (group) {
    return whereLost(
      (group.side === 'left') === group.labels.includes(label) ? right : left,
      label,
    );
  }
  const isMatchedOn = on ? on.includes(label) : !ignoring?.includes(label);
  return isMatchedOn ? whereLost(left, label) : binary;
}
