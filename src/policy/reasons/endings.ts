import {
  changeSetting,
  runDoctor,
  say,
  seeActivities,
  seeCommands,
  seeConsole,
  seeInstance,
  seeNode,
  seePods,
} from './advice.js';
import type { Entry } from './entry.js';

/** Nothing more is due. */
export const ENDINGS = {
  Rebooted: { meaning: 'The reboot cured the problem.', cured: true },
  Restarted: { meaning: 'The restart cured the problem.', cured: true },
  ActionWorked: { meaning: 'An action cured the problem.', cured: true },
  Replaced: { meaning: 'Other nodes have taken over, and the old machine is gone.', cured: true },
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
  TakenOver: { meaning: "Another alert's repair went on from this one." },
  NodeGone: {
    meaning: 'Someone else deleted the Node, or terminated its instance.',
    advice: [seeInstance],
  },
  CancelledByRequest: {
    meaning:
      'Someone cancelled the repair, or lifted its cordon. `retry` serves the same alert again.',
  },
  RequestExpired: {
    meaning: 'A `repair` or `retry` had not begun a day after it was asked for. Ask again.',
  },
  Retried: { meaning: 'Someone asked for a retry.' },
  HoldEnded: {
    meaning: 'A repair failed, but its problem has cleared and `limits.failedHold` has passed.',
  },
} satisfies Record<string, Entry>;

const goFurther = say("Mend it by hand, or add a stronger step to the rule's remediation");

/** A step did not work. */
export const FAILURES = {
  NotCured: {
    meaning: "The problem outlasted the rule's last step.",
    advice: [seeNode, goFurther],
    mayStillWork: true,
  },
  ProblemReturned: {
    meaning:
      'The problem came back within `limits.escalationWindow`, and the rule has no stronger step.',
    advice: [seeNode, goFurther],
  },
  NodeCapReached: {
    meaning:
      'The node has had `limits.maxPerNodePerDay` cordons in 24 hours, and gets no more. The pool is not halted.',
    advice: [
      say('Look for a fault that keeps coming back, or a rule that our cordon silences'),
      changeSetting('limits.maxPerNodePerDay', 'Or raise'),
    ],
    endsLadder: true,
  },
  InheritedFault: {
    meaning:
      '`limits.maxInheritedFaults` successors in a row have raised the same problem, so another would too.',
    advice: [say("Look at the pool's image, launch template and workload")],
  },
  DrainTimeout: {
    meaning: 'The drain did not finish within `drain.timeout`. The message names the pods.',
    advice: [seePods, changeSetting('drain.timeout')],
    sparesPool: true,
  },
  RebootTimeout: {
    meaning:
      'The node was not back within `reboot.timeout`. `status.evidence` has the kernel lines of its console from before.',
    advice: [seeConsole],
  },
  StepUnavailable: {
    meaning:
      'The step cannot run on this node, as when SSM cannot reach it or an action has no PodTemplate. The message says why. The step is skipped, which holds and halts nothing.',
    advice: [seeCommands, say("Or add a stronger step to the rule's remediation")],
    skips: true,
  },
  CommandFailed: { meaning: "The restart's script failed.", advice: [seeCommands] },
  CommandTimeout: {
    meaning: 'SSM did not run the restart within `verify.restartTimeout`.',
    advice: [seeCommands],
    mayStillWork: true,
  },
  ActionFailed: {
    meaning: 'An action failed, or reached its `timeout`. `explain` shows the tail of its output.',
    advice: [goFurther],
    mayStillWork: true,
  },
  CheckFailed: {
    meaning:
      'An action of `hooks.beforeUncordon` failed, or could not be started. It is tried again every 15 minutes, and the cordon stays until it passes.',
    advice: [seeNode, runDoctor],
  },
  NoSuccessor: {
    meaning:
      'No new node was Ready within `replace.timeout`. The old instance is detached, and may still run.',
    advice: [say('Find out why no new node joined'), seeActivities],
  },
  CloudRefused: {
    meaning: 'AWS refused a call for good. The message has its words.',
    advice: [seeInstance],
  },
} satisfies Record<string, Entry>;
