import {
  changeSetting,
  optNodeIn,
  retryCommand,
  runCommand,
  runDoctor,
  say,
  seeInstance,
  seeMembership,
  seeNode,
  undoOptOut,
} from './advice.js';
import type { Entry } from './entry.js';

/** The alert is not one that this receiver repairs. */
export const SCOPE = {
  Recorded: {
    meaning: 'No rule has asked for a repair, perhaps because a count is below its threshold.',
    uneventful: true,
  },
  NoAlert: {
    meaning:
      'The node has not been Ready for `notices.overdueAfter`, and no alert says so. Monitoring may be stale.',
    advice: [
      runDoctor,
      runCommand(
        'Or ask for the repair yourself',
        ({ target }) => `node-remediator repair ${target} --steps replace --reason 'Not Ready'`,
      ),
    ],
    uneventful: true,
  },
  DryRun: {
    meaning:
      'The rule or the whole receiver is a dry run. The message says what would have happened.',
    advice: [say("For real repairs, unset config.dryRun and the rule's dry_run label")],
  },
  NotOptedIn: {
    meaning: 'The Node does not match `nodes.optIn`.',
    advice: [optNodeIn],
    notifies: true,
    liftsCordon: true,
  },
  OptedOut: {
    meaning: 'The Node matches `nodes.optOut`.',
    advice: [undoOptOut],
    notifies: true,
    liftsCordon: true,
  },
  SelectorMismatch: {
    meaning: "The Node does not match the rule's `node_selector`.",
    advice: [say("Change the rule's node_selector, or the Node's labels"), seeNode],
    liftsCordon: true,
  },
  StepForbidden: {
    meaning: '`forbid` rules the step out. The ladder stops there, and the pool is not halted.',
    advice: [changeSetting('forbid', 'Take the step out of')],
    notifies: true,
    endsLadder: true,
  },
  UnsupportedNode: {
    meaning:
      'No Auto Scaling group or NodeClaim owns its EC2 instance, it has no such instance, or `karpenter.enabled` is off. Fargate, hybrid and HyperPod nodes are never repaired.',
    advice: [
      say('For Karpenter and Auto Mode, set config.karpenter.enabled'),
      say('Leave any other node to what manages it'),
    ],
    notifies: true,
  },
  NotInService: {
    meaning:
      'The instance is not running, or is not `InService` in its group. A stopped one can still be replaced.',
    advice: [seeInstance, seeMembership],
  },
  InstanceNotFound: {
    meaning:
      'EC2 does not know the instance. It is gone, or the receiver uses the wrong account or region.',
    advice: [seeInstance, runDoctor],
    notifies: true,
  },
  BeingRemoved: {
    meaning:
      'Someone else is removing the node: an autoscaler, a spot interruption, a node group update or its Auto Scaling group. A taint is believed for 30 minutes, and after that only if AWS agrees.',
    advice: [say('Let the removal finish'), seeNode],
  },
  LeftDetached: {
    meaning:
      'A replacement that failed or was stopped has left the instance outside its group, or `replace.oldInstance` keeps it.',
    advice: [seeInstance, runCommand('Unless it is kept, finish the replacement', retryCommand)],
    notifies: true,
    echoesRepair: true,
  },
  ConditionNotTrue: {
    meaning:
      "The rule's annotation `condition` names a condition that is not True on the Node. It has just cleared, the detector cannot write it, or the series came from some other pod.",
    waitsFor: 'the Node to have the condition, or the alert to resolve',
    advice: [seeNode, runDoctor],
    secondary: true,
  },
  NodeRecovered: {
    meaning:
      'The alert says `NotReady`, but the Node is Ready. Without `alertmanager.url`, that alert counts as over until it is delivered again.',
    echoesRepair: true,
  },
} satisfies Record<string, Entry>;
