import { runCommand, say, seeInstance, seePods } from './advice.js';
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
      'Someone else has cordoned the node and may be rebooting it. It gets `reboot.timeout` to be Ready, and bare metal 20 minutes more.',
    waitsFor: 'the node to be Ready again',
    advice: [say('If nobody is working on it, uncordon it')],
  },
  ZoneShifted: {
    meaning: "A zonal shift has taken the node's zone out of service.",
    waitsFor: 'the zonal shift to end',
    advice: [runCommand('See the shifts', () => 'aws arc-zonal-shift list-zonal-shifts')],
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
    meaning: "EKS is updating the node's managed node group, which may replace the node.",
    waitsFor: 'the node group update to end',
    advice: [
      runCommand(
        'See how far it is',
        () => 'aws eks list-updates --name CLUSTER --nodegroup-name NODEGROUP',
      ),
    ],
  },
} satisfies Record<string, Entry>;
