import { MERGED_REASONS } from '../../reports/migration.js';
import { runDoctor, type Adviser, type Move, type Scene } from './advice.js';
import { DRAINS } from './drains.js';
import { ENDINGS, FAILURES } from './endings.js';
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

/** What a reason means to the receiver. Behaviour reads these, never a reason's name or message. */
export interface Traits {
  /** The repair worked. */
  cured?: true;
  /** A person hears of this refusal, once for each episode. */
  notifies?: true;
  /** One notice speaks for every node that it holds back. */
  summarised?: true;
  /** A repair leaves such an alert behind for a moment, and it must not hide the result. */
  echoesRepair?: true;
  /** It follows from another alert's wait, whose reason says more. */
  secondary?: true;

  /** Nothing has asked for a repair. */
  uneventful?: true;
  asksApproval?: true;
  /** `approve --override` lets one repair pass it. */
  overridable?: true;
  /** A person, or their rule, wants the node left so. It is never overdue. */
  intended?: true;
  /** A repair that shows it is getting nowhere, although it holds its slot. */
  stalls?: true;
  /** The step could not be run, and touched nothing. */
  skips?: true;
  /** The ladder stops short, which says nothing against the pool. */
  endsLadder?: true;
  /** A cordon is not kept for a repair that waits under it. */
  liftsCordon?: true;
  /** The step ran, and the alert may yet resolve from it. */
  mayStillWork?: true;
}

export interface Entry extends Traits {
  /** Whole sentences, for the manual. */
  meaning: string;
  /** Completes "It waits for". Absent if a report with this reason is at rest. */
  waitsFor?: string;
  /** What a person can do. */
  advice?: Adviser[];
}
