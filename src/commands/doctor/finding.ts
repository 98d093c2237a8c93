export type Verdict = 'ok' | 'warning' | 'broken' | 'not checked';

export interface Finding {
  verdict: Verdict;
  /** What was seen. */
  detail: string;
  /** What mends it, or would let it be checked. */
  fix?: string;
}

export const ok = (detail: string): Finding => ({ verdict: 'ok', detail });

export function warning(detail: string, fix: string): Finding {
  return { verdict: 'warning', detail, fix };
}

export function broken(detail: string, fix: string): Finding {
  return { verdict: 'broken', detail, fix };
}

export function notChecked(detail: string, fix?: string): Finding {
  return { verdict: 'not checked', detail, fix };
}

/** Something that a link needs cannot be seen from here, which says nothing about the link. */
export class OutOfSight extends Error {
  constructor(
    message: string,
    readonly fix?: string,
  ) {
    super(message);
  }
}

/** A server that should answer does not. That breaks the first link that needs it. */
export class Down extends OutOfSight {}
