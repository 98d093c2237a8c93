import {
  say,
  seeActivities,
  seeCommands,
  seeConsole,
  seeInstance,
  seeMembership,
  seeNode,
  seePods,
} from './advice.js';
import type { Entry } from './entry.js';

/** A repair is under way. */
export const PROGRESS = {
  Starting: { meaning: 'A step has passed the guards.', waitsFor: 'the step to begin' },
  AwaitingRoom: {
    meaning: 'Placeholder pods have asked for a new node.',
    waitsFor: 'an autoscaler to launch a node',
  },
  AwaitingPods: {
    meaning: 'The step has worked, and the pods that it moved are on their way.',
    waitsFor: 'its pods to be placed',
  },
  Draining: {
    meaning:
      'Its pods are stopping, their volumes are detaching, or load balancers are letting go of it. The message says which.',
    waitsFor: 'its pods, volumes and traffic to leave',
    advice: [seePods],
  },
  Rebooting: {
    meaning: 'The reboot has been sent.',
    waitsFor: 'a new boot ID and Ready',
    advice: [seeConsole],
  },
  AwaitingCommand: {
    meaning: 'SSM has not finished the restart yet.',
    waitsFor: 'SSM to run the command',
    advice: [seeCommands],
  },
  RunningAction: {
    meaning: 'An action is running, as a step or as a hook. The message says which.',
    waitsFor: 'the action to end',
  },
  Detaching: {
    meaning: 'The instance is being detached from its group, which launches a successor.',
    waitsFor: 'the instance to leave its group',
    advice: [seeMembership],
  },
  AwaitingSuccessor: {
    meaning: 'The successor is not Ready yet.',
    waitsFor: 'a new member of its group to be Ready',
    advice: [seeActivities],
  },
  Terminating: {
    meaning:
      'The termination has been sent, or the NodeClaim deleted. Pods are released once the machine is off.',
    waitsFor: 'the machine to be off, and its pods to be released',
    advice: [seeInstance],
  },
  SlowTermination: {
    meaning:
      'The termination has outlasted `replace.timeout`. Pods stay bound to the Node until the machine is off.',
    waitsFor: 'the machine to be off',
    advice: [seeInstance, say('If it has a NodeClaim, check that Karpenter runs')],
    stalls: true,
  },
  Verifying: {
    meaning:
      'A step has run, for this alert or another, and the problem has until `verify.timeout` to clear.',
    waitsFor: 'the alert to clear',
    advice: [seeNode],
    echoesRepair: true,
  },
  Settling: {
    meaning:
      "The problem has cleared, and must stay away for `verify.settle`, or for the alert's `settle` if that is longer.",
    waitsFor: 'the node to stay Ready and clear for verify.settle',
    intended: true,
  },
  Cordoned: {
    meaning: 'The rule asks for a cordon or a drain, which stays until the problem clears.',
    waitsFor: 'the problem to clear',
    advice: [say("Mend the node: the rule's step cures nothing"), seeNode],
    intended: true,
  },
  Isolated: {
    meaning: 'The bad GPU is withdrawn and its pods have left. The other cards work on.',
    waitsFor: 'the problem to clear',
    advice: [say('Reset or replace the card'), seeNode],
    intended: true,
  },
  Notified: {
    meaning: 'The rule asks for a notice, and it has been sent.',
    waitsFor: 'the problem to clear',
    advice: [seeNode],
    uneventful: true,
    intended: true,
  },
} satisfies Record<string, Entry>;
