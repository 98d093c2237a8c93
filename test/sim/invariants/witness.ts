import { configFor } from '../../../src/config/pools.js';
import { isKnownStep } from '../../../src/policy/steps/registry.js';
import type { Status } from '../../../src/reports/status.js';
import { matches } from '../../../src/support/selector.js';
import type { World } from '../world.js';
import type { WebhookAlert } from '../world/alertmanager.js';
import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import type { Action } from '../world/timeline.js';
import { CHECKS, type Check } from './checks.js';
import { Words } from './words.js';

export const INVARIANTS = {
  scope: 'no node outside the scope is touched',
  limits: 'the limits hold',
  once: 'no cloud action takes effect twice for one step',
  budgets: 'no budget is bypassed, unless so configured or the node is unreachable',
  latecomers: 'no budget is short at the moment of a call',
  shields: 'no node that we have emptied or launched is consolidated while we hold it',
  claims: 'no claim is deleted before its drain has ended, unless approved or dead',
  room: 'no pod is evicted without room, unless that is safe or wanted',
  finishes: 'a repair that could finish within the budgets does',
  owners: 'no pod is left without its owner',
  quarantine: 'a quarantine obeys the guards',
  whole: 'no node is uncordoned without its agent or devices',
  actions:
    'an action runs once, where it may and for its time, and a check comes before the uncordon',
  cards: 'only a bad card is withdrawn, with its pods, and only for its repair',
  remains: 'no shield or placeholder outlasts its repair',
  traffic: 'no Service loses its last target by our label',
  release: 'no pod is released while its machine may run',
  silences: 'a silence that Alertmanager has lost still holds',
  volumes: 'no data on a machine is destroyed unasked',
  downtime: 'no machine that is down on purpose is destroyed unasked',
  finalizers: 'no finalizer of ours is left',
  ownership: "nobody else's cordon or label is removed",
  truth: 'a node is called Repaired only on evidence, and a mistake is corrected',
  progress: 'a sick node is repaired, or named to a person in time',
  bounds: "one node's repairs and cordons, and the notices, are bounded",
  moves: 'a report moves only as the table of states allows',
  leftovers: 'once faults stop, every repair ends and nothing is left behind',
};

export type Invariant = keyof typeof INVARIANTS;

export const invariantOf = (check: Check) => check.split('/')[0] as Invariant;

export class Violation extends Error {
  constructor(
    readonly check: Check,
    readonly detail: string,
    readonly machine?: Machine,
  ) {
    super(`Broken: ${INVARIANTS[invariantOf(check)]} (${check}). ${detail}`);
  }
}

const FOREIGN_LABELS = ['karpenter.sh/nodepool', 'eks.amazonaws.com/compute-type'];
export const REMOVAL_TAINTS = ['ToBeDeletedByClusterAutoscaler', 'karpenter.sh/disrupted'];

/** The actions before which the receiver reads everything live. */
export const CHECKED_LIVE = [
  'cordon',
  'command',
  'action',
  'withdraw',
  'reboot',
  'detach',
  'terminate',
  'deleteClaim',
];

export const undoes = ({ kind }: Action) => kind.startsWith('un');
export const ladderOf = ({ labels }: WebhookAlert) => labels.remediation?.split(',') ?? [];
export const asksForRepair = (alert: WebhookAlert) =>
  ladderOf(alert).some((step) => step !== 'record' && step !== 'notify');

export const marked = ({ node }: Machine) =>
  Object.keys(node.annotations).some((key) => key.startsWith('node-remediator.dev/'));

/** The step under way, as the report has it. */
export function stepOf({ status }: Machine) {
  const run = status?.repair?.steps.at(-1);
  return run?.endedAt ? undefined : run;
}

/** A cordon without a slot, other than one that is put back after a failure. */
export function isQuarantine({ kind, machine: { status } }: Action) {
  const { repair, failure } = status ?? {};
  // A repair that took over from a failed one passes that failure on, however it ends itself.
  const isPutBack = repair?.ending?.outcome === 'Failed' || (failure && (!repair || repair.ending));
  return kind === 'cordon' && !repair?.slot && !isPutBack;
}

/** The pods that a drain must move. */
export const movablePods = (machine: Machine) =>
  machine.pods.filter(
    (pod) => pod.started && !['DaemonSet', 'Mirror', 'Helper'].includes(pod.workload.kind),
  );

/** What the invariants know of the past. It watches the world, never the receiver's code. */
export class Witness {
  private delivered = new Map<string, Map<string, WebhookAlert>>();
  private accepted = new Map<string, { first: number; last: number; lapsed: boolean }>();
  private resolved = new Set<string>();
  private delays: { at: number; span: number }[] = [];
  /** The longest that any replica's cache lags. */
  lag = 0;
  /** The instances whose tags IAM did not let it change. */
  deniedTags = new Set<string>();

  readonly words: Words;
  /** How often each check had something to judge, and no excuse. */
  readonly judged: Partial<Record<Check, number>> = {};
  /** Whether a broken check ends the run. */
  heeds: (check: Check) => boolean = () => true;
  private hadNode: (machine: Machine, more: number) => boolean;

  constructor(readonly world: World) {
    this.words = new Words(world);
    this.hadNode = this.lately(({ node }) => node);
    world.onWebhook.push((alerts: WebhookAlert[], accepted) => {
      for (const alert of alerts) if (alert?.status === 'firing') this.saw(alert, accepted);
      for (const alert of alerts) {
        if (alert?.status === 'resolved') this.resolved.add(alert.fingerprint + alert.startsAt);
      }
    });
    world.onMishap.push(({ name, subject }, mishap) => {
      if (name === 'tagDetached' && mishap === 'denied') this.deniedTags.add(subject);
      if (typeof mishap === 'object')
        this.delays.push({ at: world.now, span: millis(mishap.slow) });
    });
  }

  /** Nobody can act on news that came between the last look and the call. */
  get grace() {
    const recent = this.delays.filter(({ at }) => at > this.world.now - millis('3m'));
    return recent.reduce((sum, { span }) => sum + span, millis('3s'));
  }

  /** Returns a test of whether the fact has held at some moment within the grace, or a longer one. */
  lately(fact: (machine: Machine) => unknown) {
    const { world } = this;
    const lastHeld = new Map<Machine, number>();
    // The world announces each change just before it makes it.
    world.timeline.onEntry.push(({ minor, actor }) => {
      if (minor || actor === 'report' || actor.startsWith('replica')) return;
      for (const machine of world.machines) if (fact(machine)) lastHeld.set(machine, world.now);
    });
    return (machine: Machine, more = 0) =>
      Boolean(fact(machine)) || lastHeld.get(machine) >= world.now - this.grace - more;
  }

  /** Calls the listener at each write of a status. */
  onStatus(listener: (machine: Machine, status: Status, before?: Status) => void) {
    this.world.reports.onChange.push(({ spec, status }, before) => {
      const machine = this.world.machines.find(({ uid }) => uid === spec.nodeUID);
      if (machine && status && status !== before?.status) listener(machine, status, before?.status);
    });
  }

  /** The most Nodes that a cache can show. */
  sizeOf(machines = this.world.machines) {
    return machines.filter((machine) => this.hadNode(machine, this.lag)).length;
  }

  /** With its pool's own settings. */
  configOf({ pool }: Machine) {
    return configFor(this.world.config, pool);
  }

  /** The configured actions that drain the node, and so are like a reboot. */
  get drainingActions() {
    const { actions } = this.world.config;
    return Object.keys(actions).filter((name) => actions[name].drain);
  }

  /** It drains a node that comes back. */
  isLikeReboot(step: string) {
    return step === 'reboot' || this.drainingActions.includes(step);
  }

  inScope(machine: Machine) {
    const { node, nodePool, standalone } = machine;
    const isMember = () => !standalone && !FOREIGN_LABELS.some((label) => label in node.labels);
    return this.seemsInScope(machine) && (nodePool !== undefined || isMember());
  }

  /** By its Node alone, which does not show that an instance has no group or NodeClaim. */
  seemsInScope({ node, instanceId, managed }: Machine) {
    const { nodes, karpenter } = this.world.config;
    return (
      node !== undefined &&
      matches(nodes.optIn.selector, node.labels) &&
      !matches(nodes.optOut.selector, node.labels) &&
      node.providerId.startsWith('aws:') &&
      node.providerId.endsWith(`/${instanceId}`) &&
      (FOREIGN_LABELS.some((label) => label in node.labels) ? karpenter.enabled : !managed)
    );
  }

  /** One entry for each episode about this machine that the receiver has been sent. */
  episodes(machine: Machine) {
    return [...(this.delivered.get(machine.name)?.values() ?? [])].filter(
      ({ startsAt }) => Date.parse(startsAt) >= machine.launchedAt,
    );
  }

  /** What Alertmanager holds for this machine now. */
  firing(machine: Machine) {
    return [...this.world.alertmanager.firing.values()].filter(
      ({ labels }) =>
        labels.node === machine.name && matches(this.world.config.alerts.match.selector, labels),
    );
  }

  /** Long enough for every cache to show it. */
  longAgo(time: number) {
    return time < this.world.now - this.grace - this.lag;
  }

  /** A resolution came, or no delivery for so long that the receiver may take the alert for over. */
  lapsed({ fingerprint, startsAt }: WebhookAlert) {
    const { last, lapsed } = this.accepted.get(fingerprint + startsAt) ?? {};
    return lapsed || this.mayHaveExpired(last) || this.resolved.has(fingerprint + startsAt);
  }

  /** The alerts that ask for a real repair of this machine now. */
  demands(machine: Machine) {
    return this.firing(machine).filter((alert) => {
      const { dry_run, node_selector } = alert.labels;
      const own = Date.parse(alert.startsAt) >= (machine.node?.createdAt ?? Infinity);
      return own && asksForRepair(alert) && !dry_run && !node_selector;
    });
  }

  /** The problem fires, and the receiver has had time to hear of it and none to forget. */
  knowsOf(machine: Machine, problem: string) {
    return this.demands(machine).some((alert) => {
      const { first } = this.accepted.get(alert.fingerprint + alert.startsAt) ?? {};
      return alert.labels.problem === problem && this.longAgo(first) && !this.lapsed(alert);
    });
  }

  /** Each call is counted, so make it only where the check applies and nothing excuses it. */
  require(holds: unknown, check: Check, machine: Machine | undefined, detail: string) {
    if (!CHECKS.includes(check)) this.world.fail(`${check} is no check`);
    this.judged[check] = (this.judged[check] ?? 0) + 1;
    if (holds || !this.heeds(check)) return;
    this.world.fail(new Violation(check, `${machine?.name ?? 'The cluster'}: ${detail}`, machine));
  }

  /** A repeat is written down only now and then, so an alert may expire that much earlier. */
  private mayHaveExpired(last: number) {
    return last < this.world.now - this.world.config.alertmanager.alertExpiry + millis('5m');
  }

  private saw(alert: WebhookAlert, accepted: boolean) {
    const key = alert.fingerprint + alert.startsAt;
    const name = alert.labels?.exported_node ?? alert.labels?.node;
    if (!this.delivered.has(name)) this.delivered.set(name, new Map());
    this.delivered.get(name).set(key, alert);
    // A ladder that names an action which is gone is refused.
    if (!accepted || !ladderOf(alert).every(isKnownStep)) return;
    const { now } = this.world;
    const { first = now, last = now, lapsed } = this.accepted.get(key) ?? {};
    this.accepted.set(key, { first, last: now, lapsed: lapsed || this.mayHaveExpired(last) });
  }
}

/** A stopped instance passes through shutting-down without running again. */
export const isOff = ({ off, shutDownFrom }: Machine) => off || shutDownFrom === 'stopped';

/** A dry run starts no check, so a node that needs one keeps its cordon. */
export const awaitsCheck = (witness: Witness, machine: Machine) =>
  witness.world.config.dryRun &&
  (machine.status?.failure || stepOf(machine)?.stage === 'Proving') &&
  witness.configOf(machine).hooks.beforeUncordon.length > 0;
