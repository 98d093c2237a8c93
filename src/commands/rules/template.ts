import type { Labels } from '../../support/selector.js';

const LABEL_REFERENCE = /\{\{-?\s*(?:\$labels|\.Labels)\.(\w+)\s*-?\}\}/g;

export function isTemplate(value: string): boolean {
  return value.includes('{{');
}

/** The labels that a value copies, as in `{{ $labels.reason }}`. */
export function labelsCopiedBy(value: string): string[] {
  return [...value.matchAll(LABEL_REFERENCE)].flatMap((match) => match[1] ?? []);
}

/** Fills in copied labels. Any other Go template stays as it is. */
export function fillIn(value: string, labels: Labels): string {
  return value.replace(LABEL_REFERENCE, (_, name: string) => labels[name] ?? '');
}
