import { seeInstance } from './advice.js';
import type { Entry } from './entry.js';

/** Nothing more is due. */
export const ENDINGS = {
  Rebooted: {
    meaning: 'The reboot cured the problem.',
    cured: true,
  },
  Restarted: {
    meaning: 'The restart cured the problem.',
    cured: true,
  },
  Replaced: {
    meaning: 'Other nodes have taken over, and the old machine is gone.',
    cured: true,
  },
  OldInstanceKept: {
    meaning: 'A successor has taken over, and `replace.oldInstance` keeps the old machine.',
    cured: true,
  },
  ProblemCleared: {
    meaning: 'The problem cleared after a notice, a cordon or a drain.',
    cured: true,
  },
  AlertResolved: {
    meaning: 'The alert resolved or expired before its step began.',
    echoesRepair: true,
  },
  TakenOver: {
    meaning: "Another alert's repair went on from this one.",
  },
  InstanceGone: {
    meaning: 'Someone else, its Auto Scaling group or Karpenter terminated the instance.',
    advice: [seeInstance],
  },
  NodeDeleted: {
    meaning: 'Someone else deleted the Node.',
  },
  CancelledByRequest: {
    meaning: 'Someone cancelled the repair. `retry` serves the same alert again.',
  },
  UncordonedByHand: {
    meaning:
      'Someone lifted our cordon, which cancels the repair. `retry` serves the same alert again.',
  },
  RequestExpired: {
    meaning: 'A `repair` or `retry` had not begun a day after it was asked for. Ask again.',
  },
  Retried: {
    meaning: 'Someone asked for a retry.',
  },
  HoldEnded: {
    meaning: 'A repair failed, but its problem has cleared and `limits.failedHold` has passed.',
  },
} satisfies Record<string, Entry>;
