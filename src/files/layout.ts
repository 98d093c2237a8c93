import { FAILSAFE_SCHEMA, loadAll, type State, Type, YAMLException } from 'js-yaml';

/** A value, and where the parser read it. A mapping's parts are its keys and values in turn. */
export interface Written {
  value: unknown;
  /** An alias and an empty value have none. */
  kind: string | null;
  /** Where the parser began to look, and where the value's own text begins. */
  from: number;
  start: number;
  end: number;
  parts: Written[];
}

/** A mistake at an offset in the text. */
export class YamlError extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export const EXPANDS_TOO_FAR = 'the aliases expand too far';

const KEY_AND_VALUE =
  'expected "key: value", with an ASCII colon and a plain space after it; a no-break space or a // comment is not YAML';

const scalar = (name: string, pattern: RegExp, value: unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => pattern.test(text ?? ''),
    construct: () => value,
  });

/** Scalars stay text, whatever their tag. */
const SCHEMA = FAILSAFE_SCHEMA.extend({
  implicit: [scalar('null', /^(~|null|Null|NULL|)$/, null), scalar('merge', /^<<$/, '<<')],
  explicit: (['scalar', 'sequence', 'mapping'] as const).map(
    (kind) => new Type('', { kind, multi: true }),
  ),
});

/** With `json`, a key that is given twice is left to the caller, who can name both lines. */
const OPTIONS = { schema: SCHEMA, json: true, maxTotalMergeKeys: 200_000 };

/** Space, comments, anchors and tags. */
const BEFORE_A_VALUE = /(?:\s+|#.*|[&!][^\s,\]}]*)*/y;
const AFTER_A_VALUE = /[ \t]*(?:$|[#,\]}])/my;

/**
 * Reads every document. Version 4 of js-yaml is the parser because, like Prometheus's and unlike
 * the stricter ones, it lets quotes and brackets go on at any indentation.
 */
export function readDocuments(text: string): Written[] {
  const documents: Written[] = [];
  const open: Written[] = [];
  const finished = new Set<unknown>();
  let last: Written | undefined;

  function listener(event: 'open' | 'close', state: State): void {
    const { position: from } = state;
    if (event === 'open') {
      open.push({ value: null, kind: null, from, start: from, end: from, parts: [] });
      return;
    }
    const node = open.pop();
    if (!node) return;
    last = close(node, state, text);
    if (state.lineStart > last.start) requireEndOfValue(last, text);
    if (last.value instanceof Object) {
      if (last.kind) finished.add(last.value);
      else if (!finished.has(last.value)) throw noAnchor(text, last.start);
    }
    (open.at(-1)?.parts ?? documents).push(last);
  }

  try {
    loadAll(text, null, { ...OPTIONS, listener });
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, text, open.at(-1), last) : error;
  }
  return documents;
}

function close(node: Written, state: State, text: string): Written {
  const value: unknown = state.result;
  // The parser first tries a value as a key, and so reports it twice.
  const [inner] = node.parts;
  if (inner && inner.value === value && value !== null) return inner;
  const start = value === null ? node.from : startOf(node, text);
  return Object.assign(node, { value, kind: state.kind, start, end: state.position });
}

function startOf({ from }: Written, text: string): number {
  BEFORE_A_VALUE.lastIndex = from;
  return from + (BEFORE_A_VALUE.exec(text)?.[0].length ?? 0);
}

/** After a quote left open, js-yaml would take what follows the next quote for a new key. */
function requireEndOfValue({ start, end }: Written, text: string): void {
  AFTER_A_VALUE.lastIndex = end;
  const isEnclosed = /^["'[{]["'\]}]$/.test(text.charAt(start) + text.charAt(end - 1));
  if (!isEnclosed || AFTER_A_VALUE.test(text)) return;
  throw new YamlError(start, 'the quote or bracket here is not closed where its value ends');
}

function noAnchor(text: string, offset: number): YamlError {
  const alias = /^[^\s,\]}]*/.exec(text.slice(offset))?.[0] ?? '';
  return new YamlError(
    offset,
    `${alias} names no anchor that ends above it; quote it if it is text`,
  );
}

/** The parser often stumbles some lines after the mistake, so this looks at what it was reading. */
function explain(error: YAMLException, text: string, open?: Written, last?: Written): YamlError {
  const { reason, mark } = error;
  const unfinished = open ? startOf(open, text) : mark.position;
  const lineUpTo = (offset: number): string =>
    text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);

  if (reason.includes('maxTotalMergeKeys')) return new YamlError(unfinished, EXPANDS_TOO_FAR);
  if (text.startsWith('```', mark.position)) {
    return new YamlError(mark.position, 'a ``` line is Markdown, not YAML; delete it');
  }
  if (reason.startsWith('unidentified alias')) return noAnchor(text, unfinished);
  if (reason.startsWith('unexpected end')) {
    return new YamlError(unfinished, 'the quote or bracket here is never closed');
  }
  if (reason.startsWith('tab') || /^ *\t/.test(lineUpTo(mark.position))) {
    return new YamlError(mark.position, 'YAML is indented with spaces, and this line has a tab');
  }
  const isAfterText = last?.kind === 'scalar' && !text.slice(last.end, mark.position).trim();
  if (isAfterText && /^[\s-]*$/.test(lineUpTo(last.start))) {
    return new YamlError(last.start, KEY_AND_VALUE);
  }
  const advice = 'check the indentation here, and quote a value that contains ": "';
  return new YamlError(mark.position, reason.startsWith('bad indentation') ? advice : reason);
}
