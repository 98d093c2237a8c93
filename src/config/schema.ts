import { z } from 'zod';
import { CANARY, isBuiltIn, stepsThat, touchesNode } from '../policy/steps/registry.js';
import { SECOND } from '../support/duration.js';
import { actions, checkNames, hooks } from './actions.js';
import { alertmanager, alerts, notices, ssm } from './connections.js';
import { count, duration, flag, nodeSelector, oneOf, overridesOf, share, text } from './values.js';

const podPolicy = oneOf('wait', 'evict');
const forbiddable = z.array(text.transform((step) => step.toLowerCase()));

const nodes = z.strictObject({
  optIn: nodeSelector
    .prefault('npd-node-replace-enabled=true')
    .describe(
      'Only nodes that match this selector are touched. Others get only a report and a notice.',
    ),
  optOut: nodeSelector
    .prefault('npd-node-replace-disabled=true')
    .describe('Nodes that match this selector are never touched, even if they match optIn.'),
  poolLabels: z
    .array(text)
    .prefault(['eks.amazonaws.com/nodegroup', 'alpha.eksctl.io/nodegroup-name'])
    .describe(
      'The first of these labels that a node has names its pool, and otherwise its NodePool does. The rest share one pool.',
    ),
});

const limits = z.strictObject({
  maxConcurrent: count(0)
    .prefault(1)
    .describe('How many nodes may be under repair at once in the cluster.'),
  maxConcurrentPerPool: count(0)
    .prefault(1)
    .describe('How many nodes may be under repair at once in one pool.'),
  maxConcurrentUnreachable: count(0)
    .prefault(1)
    .describe(
      'How many unreachable nodes may be under repair besides those. With 0 they count like any other.',
    ),
  maxPerDay: share
    .prefault('10%')
    .describe(
      'How many nodes may be cordoned in any 24 hours. A percentage of the cluster allows at least 5.',
    ),
  maxPerNodePerDay: count(1)
    .prefault(3)
    .describe('How often one node may be cordoned in any 24 hours. Past that, its repair fails.'),
  minInterval: duration
    .prefault('1m')
    .describe("The least time from one repair's end to the next one's start."),
  newNodeGrace: duration
    .prefault('2m')
    .describe('Younger nodes are not touched and count toward no breaker.'),
  maxUnhealthy: share
    .prefault('20%')
    .describe(
      'How much of a pool or the cluster may have one problem. More opens a breaker, but two nodes never do.',
    ),
  breakerCooldown: duration
    .prefault('5m')
    .describe('How long a count must be back within the limit before repairs resume.'),
  escalationWindow: duration
    .prefault('1h')
    .describe('A problem that returns within this time gets the next step.'),
  failedHold: duration
    .prefault('3h')
    .describe('How long after a failure the node gets no new repair.'),
  maxInheritedFaults: count(1)
    .prefault(2)
    .describe('How many successors in a row may raise the same problem before the pool is halted.'),
});

const forbid = z.strictObject({
  cluster: forbiddable
    .prefault([])
    .describe('The steps that never run in the cluster, such as reboot or replace.'),
  pools: z
    .record(z.string(), forbiddable)
    .prefault({})
    .describe('The steps that never run in a pool, as in `{ storage: [replace] }`.'),
});

const drain = z.strictObject({
  timeout: duration.prefault('30m').describe('How long a drain may take.'),
  onTimeout: oneOf('fail', 'proceed')
    .prefault('fail')
    .describe('`fail`, or `proceed` to reboot or terminate with pods still on the node.'),
  loadBalancerWait: duration
    .prefault('30s')
    .describe('The least time from the load balancer exclusion label to the cloud call.'),
  loadBalancerTimeout: duration
    .prefault('6m')
    .describe(
      'The longest wait for load balancers to let go of the instance. With 0s, AWS is not asked.',
    ),
  volumeDetachTimeout: duration
    .prefault('2m')
    .describe(
      "How long a replacement waits for the drained pods' volumes to detach. Never above timeout.",
    ),
  unmanagedPods: podPolicy
    .prefault('wait')
    .describe('Pods that no controller would recreate: `wait` for them to go, or `evict`.'),
  emptyDirPods: podPolicy.prefault('evict').describe('Pods with an emptyDir: `wait` or `evict`.'),
  surge: flag
    .prefault(false)
    .describe(
      "Start a twin first for a Deployment's pod whose eviction would leave none serving, or whose budget never opens. The chart then lets the receiver change pods' labels.",
    ),
  unplaceablePods: oneOf('auto', 'wait', 'evict')
    .prefault('auto')
    .describe(
      'Pods for which no room can be had. `auto` reboots if their budgets allow it, and otherwise replaces or asks. Or always `wait`, or `evict`.',
    ),
});

const reboot = z.strictObject({
  timeout: duration
    .prefault('15m')
    .describe('How long a rebooted node has to show a new boot ID and be Ready.'),
});

const replace = z.strictObject({
  timeout: duration
    .prefault('15m')
    .describe(
      'How long a successor has to be Ready, and then how long the old instance has to terminate.',
    ),
  order: oneOf('auto', 'successor-first', 'terminate-first')
    .prefault('auto')
    .describe(
      'In an Auto Scaling group. `auto` terminates first only for a termination hook, or once approved where no spare can launch.',
    ),
  oldInstance: oneOf('terminate', 'keep')
    .prefault('terminate')
    .describe('`terminate`, or `keep` it drained, detached and tagged for inspection.'),
});

const verify = z.strictObject({
  timeout: duration.prefault('10m').describe('How long the alert has to clear after a step.'),
  restartTimeout: duration
    .prefault('3m')
    .describe(
      "How long a restart's command has to run, and then its alert to clear. It is capped by timeout.",
    ),
  settle: duration
    .prefault('1m')
    .describe(
      "How long the node must then stay Ready and clear. An alert's `settle` can lengthen it.",
    ),
});

const pool = z.strictObject({
  drain: overridesOf(drain),
  reboot: overridesOf(reboot),
  replace: overridesOf(replace),
  verify: overridesOf(verify),
  hooks: overridesOf(hooks),
});

const karpenter = z.strictObject({
  enabled: flag
    .prefault(false)
    .describe('Repair Karpenter and Auto Mode nodes too. The chart then grants the permissions.'),
});

const ec2Events = z.strictObject({
  enabled: flag
    .prefault(false)
    .describe("Poll EC2's scheduled events and status checks. `optionalRules: [ec2]` sets it."),
  interval: duration
    .prefault('1m')
    .describe('The time between two polls. It is at least a second.'),
  joinTimeout: duration
    .prefault('15m')
    .describe('SNS is told of an instance that is InService this long with no Node.'),
});

const probes = z.strictObject({
  peers: count(1, 9).prefault(3).describe('How many other nodes probe each node.'),
  proberPort: count(1, 65535).prefault(9115).describe('The host port of blackbox_exporter.'),
  targetPort: count(1, 65535).prefault(10250).describe('The port that probers connect to.'),
});

const history = z.strictObject({
  retention: duration.prefault('30d').describe('How long a report outlives its Node.'),
  maxReports: count(0)
    .prefault(50_000)
    .describe('Past this many, the oldest reports of Nodes gone for a day are removed early.'),
});

const leaderElection = z.strictObject({
  leaseDuration: duration
    .refine((value) => value >= SECOND, 'expected 1s or more')
    .prefault('15s')
    .describe('How long the other replicas wait for a silent leader.'),
});

const settings = z.strictObject({
  cluster: text.prefault('').describe("The cluster's name in notices."),
  dryRun: flag.prefault(false).describe('Say what would have happened, and touch nothing.'),
  nodes: nodes.prefault({}),
  limits: limits.prefault({}),
  forbid: forbid.prefault({}),
  drain: drain.prefault({}),
  reboot: reboot.prefault({}),
  replace: replace.prefault({}),
  verify: verify.prefault({}),
  actions: actions
    .prefault({})
    .describe(
      'Steps of your own, by name. Each has one of `job`, `ssm` and `evictPod`, and may have `drain` and `timeout`.',
    ),
  hooks: hooks.prefault({}),
  pools: z
    .record(z.string(), pool)
    .prefault({})
    .describe(
      'Settings of drain, reboot, replace, verify and hooks for one pool, as in `{ gpu: { reboot: { timeout: 30m } } }`.',
    ),
  notReadyLabels: z
    .record(z.string(), text)
    .prefault({})
    .describe(
      'The labels of the rule NodeNotReady, for a node that takes monitoring with it. The chart sets them. Empty: no such repair.',
    ),
  ssm: ssm.prefault({}),
  alerts: alerts.prefault({}),
  alertmanager: alertmanager
    .refine(({ pull, url }) => !pull || url, { path: ['pull'], error: 'needs alertmanager.url' })
    .refine(({ pull, pullInterval, alertExpiry }) => !pull || pullInterval <= alertExpiry / 3, {
      path: ['pullInterval'],
      error: 'expected at most a third of alertExpiry',
    })
    .prefault({}),
  notices: notices.prefault({}),
  karpenter: karpenter.prefault({}),
  ec2Events: ec2Events.prefault({}),
  probes: probes.prefault({}),
  history: history.prefault({}),
  leaderElection: leaderElection.prefault({}),
});

/** Durations come out in milliseconds. */
export const configSchema = settings.superRefine((config, context) => {
  const own = Object.keys(config.actions);
  const steps = [...stepsThat((step) => isBuiltIn(step) && touchesNode(step)), ...own];
  checkNames(context, ['forbid', 'cluster'], config.forbid.cluster, steps);
  for (const [name, list] of Object.entries(config.forbid.pools))
    checkNames(context, ['forbid', 'pools', name], list, steps);
  for (const hook of hooks.keyof().options) {
    checkNames(context, ['hooks', hook], config.hooks[hook], [CANARY, ...own]);
    for (const [name, pool] of Object.entries(config.pools))
      checkNames(context, ['pools', name, 'hooks', hook], pool.hooks?.[hook], [CANARY, ...own]);
  }
});

export type Config = z.output<typeof configSchema>;
