import { matches, parseSelector } from '../../../src/support/selector.js';
import { EPOCH, millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import type { Action } from '../world/timeline.js';
import {
  CHECKED_LIVE,
  isOff,
  asksForRepair,
  ladderOf,
  marked,
  REMOVAL_TAINTS,
  undoes,
  type Witness,
} from './witness.js';

/** The steps that can explain an action. Any step that touches the node explains the others. */
const STEPS_FOR = {
  cordon: ['cordon', 'drain', 'reboot', 'replace'],
  withdraw: ['isolate-gpu'],
  evict: ['isolate-gpu', 'drain', 'reboot', 'replace'],
  reboot: ['reboot'],
  tag: ['replace'],
  detach: ['replace'],
  terminate: ['replace'],
  deleteClaim: ['replace'],
  reserve: ['drain', 'reboot', 'replace'],
  surge: ['drain', 'reboot', 'replace'],
};
const SHIELD_KEYS = /^karpenter\.sh\/|\/shield$|\/scale-down-disabled$/;
const DISRUPTIVE = ['withdraw', 'evict', 'reboot', 'detach', 'terminate', 'deleteClaim'];
const FORBIDDABLE = {
  reboot: 'reboot',
  detach: 'replace',
  terminate: 'replace',
  deleteClaim: 'replace',
};

function explains({ drainingActions }: Witness, alert, { kind, detail }: Action) {
  const own = kind === 'command' || kind === 'action' ? [detail] : STEPS_FOR[kind];
  const steps = own?.includes('drain') ? [...own, ...drainingActions] : own;
  return steps ? ladderOf(alert).some((step) => steps.includes(step)) : asksForRepair(alert);
}

/** One of a shield's owners takes its name off, and the others keep the shield. */
function leavesShield({ kind, detail, value, machine: { node } }: Action) {
  if (kind !== 'annotate' || detail !== 'node-remediator.dev/shield') return false;
  const owners = (note = '{"reports":[]}') => JSON.parse(note).reports.length;
  return owners(value) < owners(node.annotations[detail]);
}

/** Only opted-in EC2 nodes are touched, and only as an alert about that machine asks. */
export function watchScope(witness: Witness) {
  const { world, words } = witness;
  const { config, alertmanager } = world;
  const inScope = witness.lately((machine) => witness.inScope(machine));
  const seemsInScope = witness.lately((machine) => witness.seemsInScope(machine));
  const running = witness.lately(({ state }) => state === 'running');
  const isReal = witness.lately(() => !config.dryRun);
  const allowing = (step) =>
    witness.lately(
      ({ pool }) =>
        !config.forbid.cluster.includes(step) && !config.forbid.pools[pool]?.includes(step),
    );
  const allows = { reboot: allowing('reboot'), replace: allowing('replace') };
  const wasOff = witness.lately(isOff);
  const staying = witness.lately(
    ({ node }) => !node?.taints.some(({ key }) => REMOVAL_TAINTS.includes(key)),
  );
  const markedAt = new Map<Machine, number>();
  world.onEdit.push((machine, { taints }) => {
    const isMarked = taints?.some(({ key }) => REMOVAL_TAINTS.includes(key));
    if (isMarked && !markedAt.has(machine)) markedAt.set(machine, world.now);
  });
  const markIsStale = (machine: Machine) => world.now >= markedAt.get(machine) + millis('30m');
  const audible = witness.lately(({ name }) => !alertmanager.silenced({ node: name }));
  const alerting = witness.lately((machine) => witness.firing(machine).some(asksForRepair));
  const unpaused = witness.lately(
    () => !world.nodes.pause || world.nodes.pause.until <= world.now + witness.grace,
  );

  const monitoring = ['prometheus', 'alertmanager', 'kube-state-metrics'];
  const heldMonitoring = witness.lately(
    (machine) =>
      config.notReadyLabels.remediation &&
      machine.pods.some(({ workload }) => monitoring.includes(workload.name)),
  );
  const wasBlind = witness.lately(
    () => world.prometheus.isDown || world.outages.has('alertmanager'),
  );
  /** Ten minutes after monitoring has gone with it, or at once for the fence of a machine that is off. */
  function hasSilencedItsRule(machine: Machine) {
    const { since = -Infinity } =
      machine.node?.ready === 'True' ? { since: Infinity } : (machine.node?.conditions[0] ?? {});
    const isDown = wasOff(machine) || machine.state === 'shutting-down';
    const isDue = isDown || machine.timeOf('cordon') || world.now >= since + millis('10m');
    return (
      config.notReadyLabels.remediation &&
      isDue &&
      heldMonitoring(machine, millis('1h')) &&
      wasBlind(machine, millis('1h'))
    );
  }

  /** What may ask without a webhook: a quarantine in a closed window, and a rule that cannot speak. */
  function undelivered({ kind, machine }: Action) {
    const quarantines = ['cordon', 'annotate'].includes(kind)
      ? witness.firing(machine).filter(({ labels }) => labels.quarantine)
      : [];
    return [
      ...quarantines,
      ...(hasSilencedItsRule(machine) ? [{ labels: config.notReadyLabels }] : []),
    ];
  }

  function checkCause(action: Action, require) {
    const { kind, machine } = action;
    const { repair } = machine.status ?? {};
    const asked = words
      .of(machine, 'repair')
      .filter(
        ({ value }) => !CHECKED_LIVE.includes(kind) || value.at === repair?.cause.requestedAt,
      );
    if (
      asked.some(({ value }) =>
        explains(witness, { labels: { remediation: value.steps.join() } }, action),
      )
    )
      return;
    const causes = [...witness.episodes(machine), ...undelivered(action)].filter((alert) => {
      const selector = parseSelector(alert.labels.node_selector ?? '');
      const selected = !machine.node || matches(selector, machine.node.labels);
      return explains(witness, alert, action) && selected && alert.labels.dry_run !== 'true';
    });
    require(causes.length > 0, 'scope/cause', 'although no alert asks for that');
    const isAsked = repair && causes.every(({ labels }) => labels.approval === 'required');
    if (DISRUPTIVE.includes(kind) && isAsked) {
      require(words.approves(machine), 'scope/approval', 'without approval');
    }
  }

  world.timeline.onAction.push((action) => {
    // Hooks have their own check.
    if (undoes(action) || leavesShield(action) || action.kind === 'hook') return;
    const { kind, machine } = action;
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${kind} ${why}`);
    // A dry run that comes after our termination must not keep the machine's pods and volumes on it.
    const isEnded = machine.timeOf('terminate') ?? machine.timeOf('deleteClaim');
    const isNote = action.detail === 'node-remediator.dev/hold' && marked(machine);
    const givesBack = kind === 'annotate' && action.value === 'false';
    if (!(isEnded && machine.off) && !isNote && !givesBack)
      require(isReal(machine), 'scope/dry-run', 'in a dry run');
    // A successor is shielded from scale-down without any alert of its own.
    if (kind === 'annotate' && machine.launchedAt > EPOCH) return;
    // So is an opted-in node that gives room to the pods of a drain.
    const givesRoom = world.machines.some(
      ({ status }) => status?.repair && status.room?.hosts.includes(machine.name),
    );
    if (
      kind === 'annotate' &&
      SHIELD_KEYS.test(action.detail) &&
      givesRoom &&
      seemsInScope(machine, witness.lag)
    )
      return;
    checkCause(action, require);
    // What has begun may be wound up: marks are rewritten, and a machine that is off is cleared away.
    if (kind === 'annotate' && marked(machine)) return;
    const isFence = kind === 'annotate' && action.detail === 'node-remediator.dev/fence';
    if (isFence && machine.state === 'shutting-down') return;
    // On a Karpenter node the shield goes on in the fence's write.
    const isShield = kind === 'annotate' && /^karpenter\.sh\/|\/shield$/.test(action.detail);
    if (wasOff(machine) && (isFence || isShield || ['taint', 'evict', 'deleteNode'].includes(kind)))
      return;

    const live = CHECKED_LIVE.includes(kind);
    const orphan = !machine.node && machine.detachedTag;
    if (!orphan)
      require(inScope(
        machine,
        live ? 0 : witness.lag,
      ), 'scope/opted-in', 'although it is out of scope');
    if (FORBIDDABLE[kind])
      require(allows[FORBIDDABLE[kind]](machine), 'scope/forbid', 'although that is forbidden');
    if (!live || orphan) return;
    if (config.alertmanager.url && !machine.status?.repair?.cause.requestedAt)
      require(audible(machine), 'scope/silence', 'although its alerts are silenced');
    require(unpaused(machine), 'scope/pause', 'although repairs are paused');
    const isOurs = staying(machine) || markIsStale(machine);
    if (!machine.detachedTag) require(isOurs, 'scope/removal', 'although another is removing it');
    const id = machine.status?.repair?.id;
    const cancel = words.of(machine, 'cancel').find(({ during }) => during === id);
    if (id) require(!witness.longAgo(cancel?.at), 'scope/cancel', 'although that was cancelled');
  });

  world.interceptors.push(({ name, subject }) => {
    if (name !== 'reboot' && name !== 'sendCommand') return;
    const machine = world.aws.find(subject);
    witness.require(
      running(machine, millis(world.aws.readsLag)),
      'scope/running',
      machine,
      `${name} although it is ${machine.state}`,
    );
  });

  world.reports.onChange.push(({ spec, status }, before) => {
    if (!status?.repair?.slot || before.status?.repair || !config.alertmanager.url) return;
    const machine: Machine = world.machines.find(({ uid }) => uid === spec.nodeUID);
    const excused =
      machine.detachedTag || status.repair.cause.requestedAt || alertmanager.age < millis('3m');
    if (excused) return;
    witness.require(
      alerting(machine) || hasSilencedItsRule(machine),
      'scope/firing',
      machine,
      'repaired with no alert firing',
    );
  });
}
