import { MERGED_REASONS } from '../../reports/migration/names.js';
import { runDoctor, type Move, type Scene } from './advice.js';
import { DRAINS } from './drains.js';
import { ENDINGS, FAILURES } from './endings.js';
import type { Entry, Traits } from './entry.js';
import { LIMITS } from './limits.js';
import { KARPENTER, MACHINES } from './machines.js';
import { PROGRESS } from './progress.js';
import { SCOPE } from './scope.js';

export const REASONS = {
  ...SCOPE,
  ...LIMITS,
  ...MACHINES,
  ...KARPENTER,
  ...DRAINS,
  ...PROGRESS,
  ...FAILURES,
  ...ENDINGS,
};

export type Reason = keyof typeof REASONS;

/** Why something was done or not done. */
export interface ReasonMessage {
  reason: Reason;
  message: string;
}

const BY_NAME = new Map<string, Entry>(Object.entries(REASONS));

/** A stored reason may come from another release. */
export function findReason(reason = ''): Entry | undefined {
  const merged = Object.entries(MERGED_REASONS).find(([, names]) => names.includes(reason));
  return BY_NAME.get(merged?.[0] ?? reason);
}

export function traitsOf(reason: string | undefined): Traits {
  return findReason(reason) ?? {};
}

export function adviceFor(reason: string | undefined, scene: Scene): Move[] {
  const { advice = [] } = findReason(reason) ?? { advice: [runDoctor] };
  return advice.map((adviser) => adviser(scene));
}

export function isReason(word: string | undefined): word is Reason {
  return BY_NAME.has(word ?? '');
}
