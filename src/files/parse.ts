import { EXPANDS_TOO_FAR, readDocuments, type Written, YamlError } from './layout.js';
import { type Entry, errorAt, givenTwice, type Place, type Tree } from './tree.js';

/** How many characters the aliases of a file may stand for, with ten for each value. */
const MAX_EXPANSION = 2_000_000;
const MAX_DEPTH = 200;

/** What YAML forbids, and what bytes in some other encoding have become. */
const NOT_TEXT = /[^\P{Cc}\t\n\x85]|\uFFFD/u;

interface Source {
  text: string;
  placeOf: (offset: number) => Place;
  expansion: number;
}

/** Reads YAML or JSON and nothing more, leaving out empty documents. */
export function parseDocuments(saved: string, file: string, firstLine = 1): Tree[] {
  const text = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const lineOf = lineFinder(text);
  const placeOf = (offset: number): Place => ({ file, line: lineOf(offset) + firstLine });
  const unreadable = NOT_TEXT.exec(text);
  if (unreadable) {
    const message = 'a character here is not text; save the file as UTF-8';
    throw errorAt(placeOf(unreadable.index), message);
  }
  const source = { text, placeOf, expansion: 0 };
  try {
    return readDocuments(text)
      .map((document) => toTree(document.value, document, placeOf(0), source, 0))
      .filter((tree) => tree.kind !== 'empty');
  } catch (error) {
    throw error instanceof YamlError ? errorAt(placeOf(error.offset), error.message) : error;
  }
}

/** Gives the number of line breaks before an offset. */
function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1);
  for (let at = 1; at <= text.length; at++) {
    lines[at] = (lines[at - 1] ?? 0) + Number(text[at - 1] === '\n');
  }
  return (offset) => lines[Math.min(offset, text.length)] ?? 0;
}

/** Gives each value the place of its node. What an alias or a merge brought in is placed there. */
function toTree(
  value: unknown,
  node: Written | undefined,
  parent: Place,
  source: Source,
  depth: number,
): Tree {
  const place = node ? source.placeOf(node.start) : parent;
  const { file, line } = place;
  if (!node || (!node.kind && value !== null)) {
    source.expansion += 10 + (typeof value === 'string' ? value.length : 0);
    if (source.expansion > MAX_EXPANSION || depth > MAX_DEPTH)
      throw errorAt(place, EXPANDS_TOO_FAR);
  }
  if (Array.isArray(value)) {
    let next = 0;
    const items = value.map((item) => {
      // A dash with nothing after it has no node.
      const part = node?.parts[next]?.value === item ? node?.parts[next++] : undefined;
      return toTree(item, part, place, source, depth + 1);
    });
    return { file, line, kind: 'list', items };
  }
  if (typeof value === 'object' && value !== null) {
    return { file, line, kind: 'map', entries: toEntries(value, node, place, source, depth + 1) };
  }
  if (typeof value !== 'string') return { file, line, kind: 'empty' };
  const typed = node?.kind ? source.text.slice(node.start, node.end).trimEnd() : '';
  return /^[|>]/.test(typed)
    ? { file, line: line + 1, kind: 'text', text: value, source: typed.replace(/^.*\n?/, '') }
    : { file, line, kind: 'text', text: value, source: typed };
}

function toEntries(
  map: object,
  node: Written | undefined,
  parent: Place,
  source: Source,
  depth: number,
): Entry[] {
  const written = writtenPairs(node?.parts ?? [], source);
  const entries = Object.entries(map).map(([key, value]): Entry => {
    const pair = written.get(key);
    const { file, line } = pair ?? parent;
    return { file, line, key, value: toTree(value, pair?.value, { file, line }, source, depth) };
  });
  // An object puts keys that look like numbers first.
  return entries.sort((one, other) => one.line - other.line);
}

type Pair = Place & { key: string; value?: Written };

function writtenPairs(parts: Written[], { text, placeOf }: Source): Map<string, Pair> {
  const pairs = new Map<string, Pair>();
  let latest: { pair: Pair; end: number } | undefined;
  for (const part of parts) {
    if (latest && text.slice(latest.end, part.from).replace(/#.*/g, '').includes(':')) {
      latest.pair.value = part;
      latest = undefined;
    } else if (part.kind !== null || part.value !== null) {
      const { file, line } = placeOf(part.start);
      if (typeof part.value !== 'string') {
        const message = 'expected a key; quote a value that starts with "{{", or render it first';
        throw errorAt({ file, line }, message);
      }
      latest = { pair: { file, line, key: part.value }, end: part.end };
      const earlier = pairs.get(part.value);
      if (earlier) throw givenTwice(earlier, latest.pair);
      pairs.set(part.value, latest.pair);
    }
  }
  return pairs;
}
