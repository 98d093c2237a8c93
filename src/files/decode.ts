import { z } from 'zod';
import { suggest } from './suggest.js';
import {
  entriesOf,
  errorAt,
  field,
  FileError,
  itemsOf,
  type Mistake,
  sameWord,
  type Tree,
} from './tree.js';

type Schema = z.core.$ZodType;

/**
 * Validates a value against a schema. One error lists every mistake. Unless it is read `exactly`,
 * the schema's keys may be in any letter case, and a lone value counts as a list of one.
 */
export function decode<T>(tree: Tree, schema: z.ZodType<T>, { exactly = false } = {}): T {
  const result = schema.safeParse(toValue(tree, schema, exactly) ?? {}, { error: messageFor });
  if (result.success) return result.data;
  const mistakes = result.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.message
          .split('\n')
          .map((hint, at) => locate(tree, [...issue.path, issue.keys[at] ?? ''], hint))
      : locate(tree, issue.path, issue.message),
  );
  throw new FileError(mistakes.sort((one, other) => one.line - other.line));
}

function toValue(tree: Tree, wrapped: Schema | undefined, exactly: boolean): unknown {
  const schema = unwrap(wrapped);
  const isMap = schema instanceof z.ZodObject || schema instanceof z.ZodRecord;
  const isList = schema instanceof z.ZodArray;
  // To Prometheus an empty value is a missing one, but our `dryRun:` must not quietly mean false.
  if (tree.kind === 'empty') return isMap || isList || exactly ? undefined : '';
  if (isList && (tree.kind === 'list' || !exactly)) {
    return itemsOf(tree).map((item) => toValue(item, schema.element, exactly));
  }
  if (isMap && tree.kind === 'map') {
    const entries = tree.entries.map(({ key, value }) => {
      if (schema instanceof z.ZodRecord) return [key, toValue(value, schema.valueType, exactly)];
      const name = keyOf(schema, key);
      if (!name || (exactly && name !== key)) return [key, undefined];
      const shape: z.core.$ZodShape = schema.shape;
      return [name, toValue(field(tree, name) ?? value, shape[name], exactly)];
    });
    return Object.fromEntries(entries);
  }
  if (tree.kind !== 'text') return tree.kind === 'list' ? [] : {};
  if (exactly || !schema) return tree.text;
  if (/^[“”‘’„]/.test(tree.source)) {
    throw errorAt(tree, `${tree.text} has typographic quotes; use straight ones (")`);
  }
  // Full-width characters and `2.0` stay as they are in a name, but not in a keyword or a count.
  const plain = tree.text.normalize('NFKC').replace(/^(\d+)\.0{1,2}$/, '$1');
  return z.safeParse(schema, tree.text).success ? tree.text : plain;
}

function keyOf(wrapped: Schema | undefined, typed: string): string | undefined {
  const schema = unwrap(wrapped);
  const known = schema instanceof z.ZodObject ? Object.keys(schema.shape) : [];
  return known.find((key) => sameWord(key, typed));
}

function unwrap(schema: Schema | undefined): Schema | undefined {
  if (schema instanceof z.ZodPipe && schema.in instanceof z.ZodObject) return schema.in;
  const isWrapper =
    schema instanceof z.ZodPrefault ||
    schema instanceof z.ZodDefault ||
    schema instanceof z.ZodOptional;
  return isWrapper ? unwrap(schema.unwrap()) : schema;
}

/** For unknown keys, a line each. */
function messageFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') {
    return issue.expected === 'array' ? 'expected a list' : 'expected keys and values';
  }
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const shape: z.core.$ZodShape = issue.inst.shape;
  const hints = issue.keys.map((key) => {
    const sections = Object.keys(shape)
      .filter((name) => keyOf(shape[name], key))
      .join(' or ');
    return sections
      ? `did you mean to put it under ${sections}?`
      : suggest(key, Object.keys(shape));
  });
  return hints.map((hint) => `unknown key; ${hint}`).join('\n');
}

function locate(root: Tree, path: PropertyKey[], complaint: string): Mistake {
  let [tree, line, message] = [root, root.line, complaint];
  for (const step of path) {
    const spellings = entriesOf(tree).filter(({ key }) => sameWord(key, String(step)));
    const entry = spellings.find(({ key }) => key === step) ?? spellings[0];
    const inner = typeof step === 'number' ? itemsOf(tree)[step] : entry?.value;
    if (inner) [tree, line] = [inner, (entry ?? inner).line];
    else message = `is missing; ${message}`;
  }
  const prefix = path.length > 0 ? `${z.core.toDotPath(path)}: ` : '';
  return { file: tree.file, line, message: prefix + message };
}
