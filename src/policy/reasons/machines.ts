import { runCommand, say, seeActivities, seeInstance, seeNode, seePods } from './advice.js';
import type { Entry } from './entry.js';

const approve = runCommand('Or give it up', ({ target }) => `node-remediator approve ${target}`);

/** Something about the machine or its group holds the step back. */
export const MACHINES = {
  LocalVolumeAtRisk: {
    meaning:
      "A claimed volume, or a pinned pod's `hostPath`, is on the machine itself, and a replacement would destroy it.",
    waitsFor: "a person's approval, or the node's return",
    advice: [say('Bring the machine back, or move its data'), seeInstance, approve],
    asksApproval: true,
  },
  ProtectedPodAtRisk: {
    meaning:
      'The node is unreachable, but EC2 reports it running and unimpaired, so its protected pod may still be at work.',
    waitsFor: "a person's approval, or the node's return",
    advice: [seePods, approve],
    overridable: true,
    asksApproval: true,
  },
  DownOnPurpose: {
    meaning:
      'The machine was stopped while someone else had cordoned it or put it in Standby, or it is not Ready and its group has `HealthCheck` or `ReplaceUnhealthy` suspended.',
    waitsFor: "a person's approval, or the node's return",
    advice: [say('Bring the machine back'), seeInstance, approve],
    asksApproval: true,
  },
  AwaitingReturn: {
    meaning:
      'The node is not Ready, and may come back. One that has just fallen silent gets three minutes. One that someone else has cordoned gets `reboot.timeout`, and bare metal 20 minutes more.',
    waitsFor: 'the node to come back, or to stay away long enough to count as dead',
    advice: [seeNode, say('If it is cordoned and nobody is working on it, uncordon it')],
  },
  ZoneShifted: {
    meaning: "A zonal shift has taken the node's zone out of service.",
    waitsFor: 'the zonal shift to end',
    advice: [runCommand('See the shifts', 'aws arc-zonal-shift list-zonal-shifts')],
    summarised: true,
    intended: true,
  },
  TerminationProtected: {
    meaning: 'The instance has termination or stop protection, so it cannot be replaced.',
    waitsFor: "the instance's protection to be switched off",
    advice: [
      runCommand(
        'Switch it off, and likewise with --no-disable-api-stop',
        ({ instance }) =>
          `aws ec2 modify-instance-attribute --no-disable-api-termination --instance-id ${instance}`,
      ),
    ],
    notifies: true,
  },
  NodeGroupUpdate: {
    meaning: "An instance refresh, or EKS's update of a managed node group, may replace the node.",
    waitsFor: "the update of the node's group to end",
    advice: [seeActivities],
  },
} satisfies Record<string, Entry>;

const seePools = runCommand('See the limits and budgets', 'kubectl describe nodepools');

/** These concern the nodes of Karpenter and Auto Mode alone. */
export const KARPENTER = {
  NodeProtected: {
    meaning:
      'Someone has annotated the Node `karpenter.sh/do-not-disrupt` or `karpenter.sh/do-not-repair`.',
    waitsFor: 'a protecting annotation to go',
    advice: [
      runCommand(
        'Remove it',
        ({ node }) =>
          `kubectl annotate node ${node} karpenter.sh/do-not-disrupt- karpenter.sh/do-not-repair-`,
      ),
    ],
    notifies: true,
    overridable: true,
  },
  NodePoolBudget: {
    meaning: 'Its NodePool has an active disruption budget of 0, for every reason or `Unhealthy`.',
    waitsFor: "the NodePool's budget to allow a disruption",
    advice: [seePools, say("List that budget's reasons, so that it leaves repairs out")],
    notifies: true,
  },
} satisfies Record<string, Entry>;
