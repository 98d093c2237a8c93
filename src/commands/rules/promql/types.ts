import {
  type Aggregation,
  type Binary,
  type Call,
  COMPARISONS,
  type Expression,
  type Matcher,
  partsOf,
  PromqlError,
  type Selection,
  SET_OPERATORS,
} from './expression.js';

type ValueType = 'vector' | 'range' | 'scalar' | 'string';

const NAMES: Record<ValueType, string> = {
  vector: 'an instant vector',
  range: 'a range such as x[5m]',
  scalar: 'a number',
  string: 'a string',
};

/** A pattern for the types of the arguments, by function. Newer functions go unchecked. */
const SIGNATURES: [functions: RegExp, args: string][] = [
  [/^quantile_over_time$/, 'scalar range'],
  [/_over_time$|^(i?rate|i?delta|increase|changes|resets|deriv)$/, 'range'],
  [/^predict_linear$/, 'range scalar'],
  [/^(histogram_quantile|quantile|topk|bottomk|limitk|limit_ratio)$/, 'scalar vector'],
  [/^count_values$/, 'string vector'],
  [/^clamp$/, 'vector scalar scalar'],
  [/^clamp_m/, 'vector scalar'],
  [/^round$/, 'vector( scalar)?'],
  [/^label_replace$/, 'vector string string string string'],
  [/^label_join$/, 'vector string string( string)*'],
  [/^vector$/, 'scalar'],
  [/^(time|pi)$/, ''],
  [/^(minute|hour|month|year|days?_.*)$/, '(vector)?'],
  [/^(sum|min|max|avg|count|group|std\w+|abs|absent|ceil|floor|scalar|timestamp)$/, 'vector'],
  [/^(exp|ln|log2|log10|sqrt|sgn|sort|sort_desc|a?(sin|cos|tan)h?|deg|rad)$/, 'vector'],
];

export function typeOf(expression: Expression): ValueType {
  switch (expression.kind) {
    case 'number':
      return 'scalar';
    case 'string':
      return 'string';
    case 'range':
    case 'subquery':
      return 'range';
    case 'call':
      return /^(scalar|time|pi|start|end|step|range)$/.test(expression.name) ? 'scalar' : 'vector';
    case 'binary':
      return typeOf(expression.left) === 'scalar' ? typeOf(expression.right) : 'vector';
    default:
      return 'inner' in expression ? typeOf(expression.inner) : 'vector';
  }
}

/** Throws for what the grammar lets through and Prometheus refuses. */
export function checkTypes(expression: Expression): void {
  for (const part of partsOf(expression).reverse()) {
    const fault = faultOf(part);
    if (fault) throw new PromqlError(part.from, fault);
  }
  if (!isValue(expression)) {
    const message = `a rule needs ${NAMES.vector}, and this is ${NAMES[typeOf(expression)]}`;
    throw new PromqlError(expression.from, message);
  }
}

function isValue(expression: Expression): boolean {
  return ['vector', 'scalar'].includes(typeOf(expression));
}

function faultOf(part: Expression): string | false {
  switch (part.kind) {
    case 'call':
    case 'aggregation':
      return callFault(part);
    case 'binary':
      return binaryFault(part);
    case 'selector':
      return selectorFault(part);
    case 'range':
      return part.inner.kind !== 'selector' && 'only a metric takes [5m]; a subquery is [5m:]';
    case 'subquery':
      return typeOf(part.inner) !== 'vector' && `a subquery needs ${NAMES.vector}`;
    case 'offset':
      return (
        !['selector', 'range', 'subquery', 'offset'].includes(part.inner.kind) &&
        'offset and @ must follow a metric or a subquery'
      );
    default:
      return false;
  }
}

function callFault({ name, args }: Call | Aggregation): string | false {
  const expected = SIGNATURES.find(([functions]) => functions.test(name))?.[1];
  const given = args.map(typeOf);
  if (expected === undefined || new RegExp(`^${expected}$`).test(given.join(' '))) return false;
  const wanted = Object.entries(NAMES);
  const words = (expected.match(/\w+/g) ?? []).map((type) => new Map(wanted).get(type));
  const list = (types: (string | undefined)[]): string => types.join(', ') || 'nothing';
  return `${name}() takes ${list(words)}, and is given ${list(given.map((type) => NAMES[type]))}`;
}

function binaryFault({ operator, left, right, bool, on, ignoring, group }: Binary): string | false {
  if (!isValue(left) || !isValue(right)) return `"${operator}" needs instant vectors or numbers`;
  const scalars = [left, right].filter((side) => typeOf(side) === 'scalar').length;
  const isSet = SET_OPERATORS.includes(operator);
  if (scalars > 0 && (isSet || on?.length || ignoring?.length)) {
    return `"${operator}" needs ${NAMES.vector} on both sides here`;
  }
  if (isSet && group) return `"${operator}" takes no group_${group.side}`;
  if (!COMPARISONS.includes(operator)) return bool && 'only a comparison takes "bool"';
  return scalars === 2 && !bool && 'a comparison of two numbers needs "bool"';
}

function selectorFault({ metric, matchers }: Selection): string | false {
  if (!metric && matchers.length === 0) return 'a selector needs a metric or a label';
  const broken = matchers.find(hasBrokenPattern);
  return broken !== undefined && `"${broken.value}" is no regular expression that Prometheus takes`;
}

/** RE2 has flags and named groups of its own, and cannot look around. */
function hasBrokenPattern({ operator, value }: Matcher): boolean {
  if (!operator.endsWith('~') || value.includes('\\Q')) return false;
  try {
    new RegExp(value.replace(/\(\?[imsU-]+\)/g, '').replace(/\(\?(P<\w+>|[imsU-]+:)/g, '('));
    return /(?<!\\)\(\?<?[=!]/.test(value);
  } catch {
    return true;
  }
}
