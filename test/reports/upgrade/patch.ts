// A JSON merge patch, except that it reaches into lists too, by index: a report's bulk is in them.
import { isDeepStrictEqual } from 'node:util';

const isNested = (value: unknown) => typeof value === 'object' && value !== null;

export function patchBetween(before, after) {
  if (!isNested(before) || !isNested(after)) return after ?? null;
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const changed = keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return Object.fromEntries(changed.map((key) => [key, patchBetween(before[key], after[key])]));
}

export function applyPatch(before, patch) {
  if (!isNested(before) || !isNested(patch)) return patch;
  const kept = Object.keys({ ...before, ...patch }).filter((key) => patch[key] !== null);
  const entries = kept.map((key) => [
    key,
    key in patch ? applyPatch(before[key], patch[key]) : before[key],
  ]);
  return Array.isArray(before) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}
