import type { SyntaxNode } from '@lezer/common';
import { parser } from '@prometheus-io/lezer-promql';
import { parseDuration, SECOND } from '../../../support/duration.js';
import {
  type Aggregation,
  type Binary,
  COMPARISONS,
  type Expression,
  type Matcher,
  PromqlError,
  type Selection,
  type Span,
  type Windowed,
} from './expression.js';

const PRECEDENCE = [['or'], ['and', 'unless'], COMPARISONS, ['+', '-'], ['*', '/', '%', 'atan2']];

const POSTFIXES: Record<string, Windowed['kind']> = {
  MatrixSelector: 'range',
  SubqueryExpr: 'subquery',
  OffsetExpr: 'offset',
  StepInvariantExpr: 'offset',
};

/** Throws a PromqlError at the first syntax error. */
export function parsePromql(query: string): Expression {
  const tree = parser.parse(query);
  tree.iterate({
    enter: ({ type, from }) => {
      if (type.isError) throw syntaxError(query, from);
    },
  });
  return new Reader(query).operand(tree.topNode, 0);
}

function syntaxError(query: string, offset: number): PromqlError {
  const rest = query.slice(offset).trim();
  const before = /\w+(?=\s*$)/.exec(query.slice(0, offset))?.[0];
  if (rest === '') return new PromqlError(offset, 'the expression ends too early');
  if (before && rest.startsWith('(')) {
    return new PromqlError(offset - 1, `unknown function "${before}"`);
  }
  return new PromqlError(offset, `unexpected "${/^.{1,20}/.exec(rest)?.[0] ?? ''}"`);
}

class Reader {
  constructor(private readonly query: string) {}

  operand(parent: SyntaxNode, index: number): Expression {
    const node = parent.getChildren('Expr').at(index);
    if (!node) throw new PromqlError(parent.from, 'expected an expression');
    return this.expression(node);
  }

  private expression(node: SyntaxNode): Expression {
    const span = { from: node.from, to: node.to };
    const postfix = POSTFIXES[node.name];
    if (postfix) return attach(postfix, this.window(node), this.operand(node, 0), node.to);
    switch (node.name) {
      case 'VectorSelector':
        return this.selector(node, span);
      case 'NumberDurationLiteral':
        return { ...span, kind: 'number' };
      case 'StringLiteral':
        return { ...span, kind: 'string', value: this.string(node) };
      case 'FunctionCall':
        return { ...span, kind: 'call', name: this.text(node.firstChild), args: this.args(node) };
      case 'AggregateExpr':
        return this.aggregation(node, span);
      case 'BinaryExpr':
        return regroup(this.binary(node, span));
      case 'UnaryExpr':
        return { ...span, kind: 'sign', inner: this.operand(node, 0) };
      case 'ParenExpr':
        return { ...span, kind: 'parentheses', inner: this.operand(node, 0) };
      default:
        return this.operand(node, 0);
    }
  }

  private selector(node: SyntaxNode, span: Span): Selection {
    const list = node.getChild('LabelMatchers');
    const matchers = ['UnquotedLabelMatcher', 'QuotedLabelMatcher']
      .flatMap((type) => list?.getChildren(type) ?? [])
      .map((matcher): Matcher => ({
        label: this.label(matcher.firstChild),
        operator: this.text(matcher.getChild('MatchOp')),
        value: this.string(matcher.getChild('StringLiteral')),
      }));
    const metric =
      this.label(node.getChild('Identifier') ?? list?.getChild('QuotedLabelName')) ||
      matchers.find(({ label, operator }) => label === '__name__' && operator === '=')?.value;
    return { ...span, kind: 'selector', metric, matchers };
  }

  private aggregation(node: SyntaxNode, span: Span): Aggregation {
    const modifier = node.getChild('AggregateModifier');
    return {
      ...span,
      kind: 'aggregation',
      name: this.text(node.firstChild).toLowerCase(),
      by: this.labelsAfter(modifier, 'By'),
      without: this.labelsAfter(modifier, 'Without'),
      args: this.args(node),
    };
  }

  private binary(node: SyntaxNode, span: Span): Binary {
    let operator = node.firstChild?.nextSibling;
    while (operator?.name === 'LineComment') operator = operator.nextSibling;
    const matching = node.getChild('MatchingModifierClause');
    const left = this.labelsAfter(matching, 'GroupLeft');
    const labels = left ?? this.labelsAfter(matching, 'GroupRight');
    return {
      ...span,
      kind: 'binary',
      operator: this.text(operator).toLowerCase(),
      bool: node.getChild('BoolModifier') !== null,
      on: this.labelsAfter(matching, 'On'),
      ignoring: this.labelsAfter(matching, 'Ignoring'),
      group: labels && { side: left ? 'left' : 'right', labels },
      left: this.operand(node, 0),
      right: this.operand(node, -1),
    };
  }

  private args(node: SyntaxNode): Expression[] {
    const args = node.getChild('FunctionCallBody')?.getChildren('Expr') ?? [];
    return args.map((each) => this.expression(each));
  }

  private labelsAfter(parent: SyntaxNode | null, keyword: string): string[] | undefined {
    if (!parent?.getChild(keyword)) return undefined;
    const list = parent.getChild('GroupingLabels', keyword);
    return ['LabelName', 'QuotedLabelName']
      .flatMap((type) => list?.getChildren(type) ?? [])
      .map((each) => this.label(each));
  }

  private window(node: SyntaxNode): number | undefined {
    const text = this.text(node.getChild('DurationExpr') ?? node.getChild('OffsetDurationExpr'));
    return /^[\d.]+$/.test(text) ? Number(text) * SECOND : parseDuration(text);
  }

  private label(node: SyntaxNode | null | undefined): string {
    return node?.name === 'QuotedLabelName' ? this.string(node) : this.text(node);
  }

  private string(node: SyntaxNode | null): string {
    const text = this.text(node);
    if (text.startsWith('`')) return text.slice(1, -1);
    const offset = node?.from ?? 0;
    if (!/^(["'])(?:\\.|(?!\1)[^\\])*\1$/.test(text)) {
      throw new PromqlError(offset, 'a string has no closing quote');
    }
    return text.slice(1, -1).replace(/\\(.)/g, (escape, character: string) => {
      if (/["'\\]/.test(character)) return character;
      if (/[abfnrtvxuU0-7]/.test(character)) return escape;
      throw new PromqlError(offset, `unknown escape ${escape}; write \\${escape}`);
    });
  }

  private text(node: SyntaxNode | null | undefined): string {
    return node ? this.query.slice(node.from, node.to) : '';
  }
}

/** The editor's grammar reads `a - b offset 5m` as `(a - b) offset 5m`. Prometheus does not. */
function attach(
  kind: Windowed['kind'],
  window: number | undefined,
  inner: Expression,
  to: number,
): Expression {
  if (inner.kind === 'binary')
    return { ...inner, to, right: attach(kind, window, inner.right, to) };
  if (inner.kind === 'sign') return { ...inner, to, inner: attach(kind, window, inner.inner, to) };
  return { kind, window, inner, from: inner.from, to };
}

/** Restores precedence for the operator that follows such a postfix. */
function regroup(binary: Binary): Binary {
  const { left } = binary;
  if (left.kind !== 'binary' || rank(left) >= rank(binary)) return binary;
  const right = regroup({ ...binary, from: left.right.from, left: left.right });
  return { ...left, to: binary.to, right };
}

function rank({ operator }: Binary): number {
  const index = PRECEDENCE.findIndex((level) => level.includes(operator));
  return index === -1 ? PRECEDENCE.length : index;
}
