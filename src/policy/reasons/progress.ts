import {
  runCommand,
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

const mendIt = say("Mend the node: the rule's step cures nothing");

/** A repair is under way. */
export const PROGRESS = {
  Starting: {
    meaning: 'A step has passed the guards.',
    waitsFor: 'the step to begin',
  },
  Draining: {
    meaning: 'Its pods have been evicted, and are stopping.',
    waitsFor: 'its pods to stop',
    advice: [seePods],
  },
  AwaitingLoadBalancers: {
    meaning: 'Load balancers may still be sending it traffic. The message names one that holds it.',
    waitsFor: 'load balancers to let go of the node',
  },
  AwaitingVolumes: {
    meaning: "The drained pods' volumes are still attached.",
    waitsFor: "the drained pods' volumes to detach",
    advice: [runCommand('See them', () => 'kubectl get volumeattachments')],
  },
  Rebooting: {
    meaning: 'The reboot has been sent.',
    waitsFor: 'a new boot ID and Ready',
    advice: [seeConsole],
  },
  SendingCommand: {
    meaning: 'The restart is being sent through SSM.',
    waitsFor: 'SSM to run the command',
    advice: [seeCommands],
  },
  AwaitingCommand: {
    meaning: 'SSM has not finished the restart yet.',
    waitsFor: 'SSM to run the command',
    advice: [seeCommands],
  },
  Detaching: {
    meaning: 'The instance is being detached from its group, which launches a successor.',
    waitsFor: 'the instance to leave its group',
    advice: [seeMembership],
  },
  ConfirmingDetach: {
    meaning: 'It is not known yet whether the detach reached AWS.',
    waitsFor: 'the instance to leave its group',
    advice: [seeMembership],
  },
  AwaitingSuccessor: {
    meaning: 'The successor is not Ready yet.',
    waitsFor: 'a new member of its group to be Ready',
    advice: [seeActivities],
  },
  Terminating: {
    meaning: 'The termination has been sent.',
    waitsFor: 'EC2 to confirm that the machine is off',
    advice: [seeInstance],
  },
  SlowTermination: {
    meaning:
      'The termination has outlasted `replace.timeout`. Pods stay bound to the Node until EC2 says that the machine is off.',
    waitsFor: 'EC2 to confirm that the machine is off',
    advice: [seeInstance],
  },
  ReleasingPods: {
    meaning: 'The machine is off, and its pods and volumes are being released.',
    waitsFor: "Kubernetes to release the dead machine's pods",
    advice: [seePods],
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
    meaning: 'The rule asks for a cordon, which stays until the problem clears.',
    waitsFor: 'the problem to clear',
    advice: [mendIt, seeNode],
    intended: true,
  },
  Drained: {
    meaning: 'The rule asks for a drain. The node stays empty until the problem clears.',
    waitsFor: 'the problem to clear',
    advice: [mendIt, seeNode],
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
