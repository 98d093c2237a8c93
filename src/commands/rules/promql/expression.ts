export interface Span {
  from: number;
  to: number;
}

export interface Matcher {
  label: string;
  operator: string;
  value: string;
}

export interface Selection extends Span {
  kind: 'selector';
  metric: string | undefined;
  matchers: Matcher[];
}

export interface Call extends Span {
  kind: 'call';
  name: string;
  args: Expression[];
}

export interface Aggregation extends Span {
  kind: 'aggregation';
  name: string;
  by?: string[];
  without?: string[];
  args: Expression[];
}

export interface Binary extends Span {
  kind: 'binary';
  operator: string;
  bool: boolean;
  on?: string[];
  ignoring?: string[];
  group?: { side: 'left' | 'right'; labels: string[] };
  left: Expression;
  right: Expression;
}

/** `window` is in milliseconds, and undefined where the expression computes it. */
export interface Windowed extends Span {
  kind: 'range' | 'subquery' | 'offset';
  window: number | undefined;
  inner: Expression;
}

export type Expression =
  | Selection
  | Call
  | Aggregation
  | Binary
  | Windowed
  | (Span & { kind: 'parentheses' | 'sign'; inner: Expression })
  | (Span & { kind: 'number' })
  | (Span & { kind: 'string'; value: string });

export class PromqlError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export const COMPARISONS = ['==', '!=', '<', '<=', '>', '>='];
export const SET_OPERATORS = ['and', 'or', 'unless'];

export function childrenOf(expression: Expression): Expression[] {
  if ('args' in expression) return expression.args;
  if ('inner' in expression) return [expression.inner];
  return expression.kind === 'binary' ? [expression.left, expression.right] : [];
}

/** The expression and everything in it, outermost first. */
export function partsOf(expression: Expression): Expression[] {
  return [expression, ...childrenOf(expression).flatMap(partsOf)];
}

export function selectorsIn(expression: Expression): Selection[] {
  return partsOf(expression).filter((part) => part.kind === 'selector');
}

export function withoutParentheses(expression: Expression): Expression {
  return expression.kind === 'parentheses' ? withoutParentheses(expression.inner) : expression;
}

/** The text of an expression, with the outermost parts replaced that `replace` has a text for. */
export function rewrite(
  part: Expression,
  query: string,
  replace: (part: Expression) => string | undefined,
): string {
  const replacement = replace(part);
  if (replacement !== undefined) return replacement;
  let text = '';
  let position = part.from;
  for (const child of childrenOf(part)) {
    text += query.slice(position, child.from) + rewrite(child, query, replace);
    position = child.to;
  }
  return text + query.slice(position, part.to);
}
