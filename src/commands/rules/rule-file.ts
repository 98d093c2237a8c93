import { z } from 'zod';
import { count, duration, text } from '../../config/values.js';
import { decode } from '../../files/decode.js';
import { kindOf, objectsIn } from '../../files/objects.js';
import { parseDocuments } from '../../files/parse.js';
import { closest } from '../../files/suggest.js';
import {
  entriesOf,
  errorAt,
  field,
  FileError,
  itemsOf,
  type Mistake,
  type Place,
  type TextNode,
  textOf,
  type Tree,
} from '../../files/tree.js';
import type { Labels } from '../../support/selector.js';

export interface Rule extends Place {
  kind: 'alert' | 'record';
  name: string;
  expr: TextNode;
  for: number;
  keepFiringFor: number;
  /** The group's labels, overlaid with the rule's. */
  labels: Labels;
  annotations: Labels;
  /** It is in a PrometheusRule, not in a plain rule file. */
  isForOperator: boolean;
  tree: Tree;
}

export interface RuleFile {
  rules: Rule[];
  /** A rule or group with a mistake is left out of `rules`. */
  mistakes: Mistake[];
}

const EXPECTED = 'expected a PrometheusRule, or a rule file with "groups"';

/** Ours, kube-prometheus-stack's and the Prometheus chart's. */
const HELM_VALUES =
  /^(tolerances|optionalRules|extraRules|config|aws|image|monitoring|routing|additionalPrometheusRules(Map)?|serverFiles)$/;
const NO_STRING = /^(true|false|yes|no|on|off|-?\d+(\.\d+)?)$/i;
const EXACTLY = { exactly: true };

const labels = z.record(z.string(), text.prefault('')).prefault({});
const list = z.array(z.unknown()).optional();

/** Mimir's tools read `namespace`. */
const specSchema = z.strictObject({ groups: list, namespace: text.optional() });
const any = z.unknown().optional();
const objectSchema = z.strictObject({
  apiVersion: any,
  kind: any,
  metadata: any,
  spec: specSchema,
  status: any,
});

const groupSchema = z.strictObject({
  name: text.refine((name) => name !== '', 'is empty'),
  interval: duration.optional(),
  query_offset: duration.optional(),
  limit: count(0).optional(),
  partial_response_strategy: text.optional(),
  labels,
  rules: list,
});

const ruleSchema = z.strictObject({
  alert: text.optional(),
  record: text.optional(),
  expr: text,
  for: duration.prefault(0),
  keep_firing_for: duration.prefault(0),
  labels,
  annotations: labels,
});

/** Takes PrometheusRule objects and plain rule files, and passes over other objects. */
export function rulesIn(content: string, file: string): RuleFile {
  const holders = objectsIn(parseDocuments(content, file)).filter(containsRules);
  if (holders.length === 0) throw errorAt({ file, line: 1 }, EXPECTED);
  const found: RuleFile = { rules: [], mistakes: [] };
  const [, ignored] = holders.filter((tree) => kindOf(tree) === '');
  if (ignored) {
    const message = 'Prometheus reads only the first document of a rule file; join their groups';
    found.mistakes.push(...errorAt(ignored, message).mistakes);
  }
  for (const tree of holders) {
    const isObject = kindOf(tree) !== '';
    collecting(found.mistakes, () =>
      decode<unknown>(tree, isObject ? objectSchema : specSchema, EXACTLY),
    );
    const names = new Set<string>();
    for (const group of itemsOf(field(isObject ? field(tree, 'spec') : tree, 'groups'))) {
      collecting(found.mistakes, () => readGroup(group, names, found, isObject));
    }
  }
  found.mistakes.push(...found.rules.filter((rule) => rule.isForOperator).flatMap(unquotedValues));
  return found;
}

/** A slip in `kind` or `groups` must not hide one object's rules among the others. */
function containsRules(tree: Tree): boolean {
  const kind = textOf(field(tree, 'kind')) ?? '';
  const hasGroups = field(kind === '' ? tree : field(tree, 'spec'), 'groups') !== undefined;
  if (kind !== '' && kind !== 'PrometheusRule') {
    if (!hasGroups || !closest(kind, ['PrometheusRule'])) return false;
    throw errorAt(field(tree, 'kind') ?? tree, 'unknown kind; did you mean "PrometheusRule"?');
  }
  if (hasGroups) return true;
  if (kind !== '') throw errorAt(tree, 'this PrometheusRule has no spec.groups');
  throw errorAt(tree, isHelmValues(tree) ? howToRender(tree.file) : EXPECTED);
}

/** A list under `rules` is a piece of a rule file. */
function isHelmValues(tree: Tree): boolean {
  return entriesOf(tree).some(({ key, value }) =>
    key === 'rules' ? value.kind === 'map' : HELM_VALUES.test(key),
  );
}

function howToRender(file: string): string {
  const command = `helm template CHART --values ${/^[\w./-]+$/.test(file) ? file : 'FILE'}`;
  return `these are Helm values; render them first: ${command} | node-remediator rules check -`;
}

/** Prometheus takes any scalar for text, but the API server refuses the whole PrometheusRule. */
function unquotedValues({ tree }: Rule): Mistake[] {
  return ['labels', 'annotations']
    .flatMap((section) => entriesOf(field(tree, section)))
    .flatMap(({ key, value, file, line }) =>
      value.kind === 'text' && value.source === value.text && NO_STRING.test(value.text)
        ? [{ file, line, message: `${key}: Kubernetes needs quotes around "${value.text}"` }]
        : [],
    );
}

export function collecting(mistakes: Mistake[], read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    mistakes.push(...error.mistakes);
  }
}

function readGroup(tree: Tree, names: Set<string>, found: RuleFile, isForOperator: boolean): void {
  const group = decode(tree, groupSchema, EXACTLY);
  if (names.has(group.name)) throw errorAt(tree, `there is already a group "${group.name}"`);
  names.add(group.name);
  for (const rule of itemsOf(field(tree, 'rules'))) {
    collecting(found.mistakes, () => found.rules.push({ ...readRule(rule, group), isForOperator }));
  }
}

function readRule(tree: Tree, group: z.output<typeof groupSchema>): Omit<Rule, 'isForOperator'> {
  const rule = decode(tree, ruleSchema, EXACTLY);
  const name = rule.alert ?? rule.record;
  const expr = field(tree, 'expr');
  if (!name || (rule.alert && rule.record)) {
    throw errorAt(tree, 'a rule needs either "alert" or "record"');
  }
  if (expr?.kind !== 'text' || rule.expr === '') throw errorAt(expr ?? tree, 'expr is empty');
  if (
    rule.record &&
    (rule.for + rule.keep_firing_for > 0 || Object.keys(rule.annotations).length > 0)
  ) {
    throw errorAt(tree, 'a recording rule takes neither "for" nor "annotations"');
  }
  return {
    file: tree.file,
    line: tree.line,
    kind: rule.alert ? 'alert' : 'record',
    name,
    expr,
    for: rule.for,
    keepFiringFor: rule.keep_firing_for,
    labels: { ...group.labels, ...rule.labels },
    annotations: rule.annotations,
    tree,
  };
}
