import {
  changeSetting,
  liftHalt,
  retryCommand,
  runCommand,
  runDoctor,
  say,
  seeConsole,
  seeNode,
  seeStatus,
} from './advice.js';
import type { Entry } from './entry.js';

/** A repair is due, and a limit or an outage holds it back. */
export const LIMITS = {
  AwaitingApproval: {
    meaning: 'The rule has `approval: required`, and nobody has approved this repair.',
    waitsFor: "a person's approval",
    advice: [runCommand('Approve it', ({ target }) => `node-remediator approve ${target}`)],
    asksApproval: true,
  },
  Paused: {
    meaning: 'Someone has paused all repairs.',
    waitsFor: 'the end of the pause',
    advice: [runCommand('End it', 'node-remediator resume')],
    intended: true,
  },
  BreakerOpen: {
    meaning:
      'So many nodes have the problem that it is unlikely to be their own. See [Breakers](safety.md#breakers).',
    waitsFor: 'fewer unhealthy nodes, and then the cool-down',
    advice: [
      say('Look for a cause that the nodes share'),
      seeStatus,
      changeSetting('limits.maxUnhealthy', 'Or raise'),
    ],
    summarised: true,
    liftsCordon: true,
    overridable: true,
  },
  CountingNodes: {
    meaning:
      'Enough nodes are NotReady to open a breaker, and AWS is being asked whether some are off on purpose.',
    waitsFor: 'AWS to say which NotReady nodes are spares',
    overridable: true,
  },
  AwaitedSuccessor: {
    meaning:
      "The node is new in its group and not Ready, and another node's replacement is waiting for it.",
    waitsFor: 'the replacement that launched it to end',
    advice: [say('Find out why it does not become Ready'), seeNode, seeConsole],
  },
  ConcurrencyLimit: {
    meaning:
      "The cluster's or the pool's slots are taken, or another repair ended less than `limits.minInterval` ago. Unreachable nodes have slots of their own.",
    waitsFor: 'its turn after other repairs',
    advice: [seeStatus, say('Or change the limit that the message names')],
    overridable: true,
    quarantines: true,
  },
  DailyCapReached: {
    meaning: '`limits.maxPerDay` other nodes were cordoned in the last 24 hours.',
    waitsFor: 'room under the daily cap',
    advice: [
      say('Look for a pod that takes its fault from node to node'),
      changeSetting('limits.maxPerDay', 'Or raise'),
    ],
    overridable: true,
  },
  NewNode: {
    meaning: 'The node is younger than `limits.newNodeGrace`.',
    waitsFor: 'the node to be old enough',
    advice: [changeSetting('limits.newNodeGrace', 'Lower')],
    overridable: true,
  },
  FailedHold: {
    meaning:
      "The node's last repair failed, and the phase stays `Failed`. No other starts until that problem has cleared and `limits.failedHold` has passed.",
    waitsFor: 'the hold after its failed repair to end',
    advice: [runCommand('Once the cause is mended, lift the hold', retryCommand)],
    overridable: true,
  },
  PoolHalted: {
    meaning:
      'The repair of another node in the pool failed, and its problem lasts. See [Holds and halts](safety.md#holds-and-halts).',
    waitsFor: 'the problem of a failed node in its pool to clear',
    advice: [liftHalt],
    overridable: true,
    quarantines: true,
  },
  RestartFirst: {
    meaning:
      'The node looks dead, but EC2 reports it running and unimpaired, so a restart is tried first.',
    waitsFor: 'a restart to have its turn before the replacement',
    advice: [seeNode],
    secondary: true,
  },
  Silenced: {
    meaning: 'Alertmanager holds the alert back by a silence, an inhibition or a time interval.',
    waitsFor: 'the silence, inhibition or time interval to end',
    advice: [
      runCommand('Find the silence to expire', ({ node }) => `amtool silence query node=${node}`),
    ],
    liftsCordon: true,
    intended: true,
  },
  NotDelivered: {
    meaning:
      'Alertmanager has the alert and does not send it here. Either a [maintenance window](monitoring.md#maintenance-window) is closed, or no route leads to the receiver.',
    waitsFor: 'Alertmanager to deliver the alert, as it does when a maintenance window opens',
    advice: [
      say('Wait for the window, or change routing.maintenanceWindow in the values'),
      runDoctor,
    ],
    intended: true,
  },
  NoHeartbeat: {
    meaning:
      'The heartbeat alert was heard once and is missing now, so nobody could tell whether the step had worked.',
    waitsFor: 'the heartbeat alert to come back',
    advice: [runDoctor],
  },
  AmbiguousCluster: {
    meaning:
      'Heartbeats come from more than one value of the label `cluster`, and `alerts.match` does not say which is ours.',
    waitsFor: 'config.alerts.match to name this cluster',
    advice: [changeSetting('alerts.match', 'Set')],
    notifies: true,
  },
  AlertmanagerUnreachable: {
    meaning:
      'Alertmanager does not answer, or has just started and lacks the alert. So neither the alert nor its silences can be checked.',
    waitsFor: 'Alertmanager to confirm the alert at config.alertmanager.url',
    advice: [runDoctor],
    stalls: true,
  },
  AccessDenied: {
    meaning:
      'AWS denies a call, because of the IAM policy, its tag condition or termination protection. Or Kubernetes denies one, because of RBAC or an admission policy, which fails a repair under way after 15 minutes.',
    waitsFor: 'AWS to allow the call',
    advice: [say("Check the IAM policy, and that the instance has the policy's tag"), runDoctor],
    notifies: true,
    stalls: true,
  },
  CloudUnavailable: {
    meaning: 'AWS does not answer, or throttles the receiver.',
    waitsFor: 'AWS to answer',
    advice: [runDoctor],
    stalls: true,
  },
  ReconcileFailing: {
    meaning:
      'Every look at the report ends in an error, such as a Kubernetes call that times out. The message has its words.',
    waitsFor: 'that error to pass',
    advice: [say("Read the receiver's log"), runDoctor],
    stalls: true,
  },
  LaunchSuspended: {
    meaning:
      'The group has `Launch` or `Terminate` suspended, so no successor would come. AWS suspends `Launch` itself after a day of failed launches.',
    waitsFor: "the group's processes to be resumed",
    advice: [
      runCommand(
        'Resume them in the group that the message names',
        'aws autoscaling resume-processes --scaling-processes Launch Terminate --auto-scaling-group-name GROUP',
      ),
    ],
    notifies: true,
  },
} satisfies Record<string, Entry>;
