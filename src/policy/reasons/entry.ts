import type { Adviser } from './advice.js';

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
  /** The same, unless the node cannot run pods. */
  tolerated?: true;
  /** A rule's `quarantine` cordons the node during this wait. */
  quarantines?: true;
  /** A repair that shows it is getting nowhere, although it holds its slot. */
  stalls?: true;
  /** The step could not be run, and touched nothing. */
  skips?: true;
  /** The ladder stops short, which says nothing against the pool. */
  endsLadder?: true;
  /** The failure is about that node's pods, and halts nothing. */
  sparesPool?: true;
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
