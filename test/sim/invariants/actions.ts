import type { Run } from '../world/actions.js';
import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import { awaitsCheck, REMOVAL_TAINTS, stepOf, type Witness } from './witness.js';

const CURES = ['action', 'command', 'reboot'];
const HOLDS = ['record', 'notify', 'isolate-gpu', 'cordon', 'drain'];
/** Time for a new leader, and for a few calls that are lost. */
const SLACK = millis('3m');

/** The last time that a person changed the configuration. */
function watchSettings({ world }: Witness) {
  let changedAt = -Infinity;
  world.timeline.onEntry.push(({ actor, text }) => {
    if (actor === 'person' && text.startsWith('configures')) changedAt = world.now;
  });
  return () => changedAt;
}

const isForbidden = ({ world: { config } }: Witness, { pool }: Machine, name: string) =>
  [...config.forbid.cluster, ...(config.forbid.pools[pool] ?? [])].includes(name);

const isPaused = ({ world }: Witness, more = 0) =>
  world.nodes.pause && !(world.nodes.pause.until <= world.now + more);

/** An action runs once for a step, and a hook only where it is wanted. */
export function watchActions(witness: Witness) {
  const { world } = witness;
  const seen = new Set<string>();
  const inScope = witness.lately((machine) => witness.inScope(machine));
  const unpaused = witness.lately(() => !isPaused(witness, witness.grace));

  world.timeline.onAction.push(({ kind, machine, detail: name, pod }) => {
    if (kind !== 'action' && kind !== 'hook') return;
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${name} ${why}`);
    require(!isForbidden(witness, machine, name), 'actions/forbid', 'is forbidden');
    if (kind === 'hook') {
      const isListed = Object.values(witness.configOf(machine).hooks).flat().includes(name);
      const isWanted = isListed && inScope(machine, witness.lag) && !world.config.dryRun;
      require(isWanted &&
        unpaused(machine), 'actions/hook', 'runs as a hook, unwanted or in a pause');
    }
    // A check is made again if the node has been in doubt since, as it can be while it only waits.
    const { step, stage } = stepOf(machine) ?? {};
    const isOnce = stage === 'Proving' ? !HOLDS.includes(step) : stage === 'RunningHooks';
    if (kind === 'hook' && !isOnce) return;
    const key = [
      machine.uid,
      machine.status.repair.id,
      step,
      kind,
      name,
      pod?.workload.name,
    ].join();
    require(!seen.has(key), 'actions/once', 'runs again in the same step');
    seen.add(key);
  });
}

/** While a leader can act, no Job or document outlives its timeout by long. */
export function watchTimeouts(witness: Witness) {
  const { world } = witness;
  const changedAt = watchSettings(witness);
  let troubledAt = -Infinity;
  world.onMishap.push(({ service }) => {
    if (service === 'kubernetes' || service === 'aws') troubledAt = world.now;
  });

  function check() {
    if (!world.leader || world.leader.frozen || world.outages.size > 0) troubledAt = world.now;
    for (const { name, machine, at, timeout } of whatRuns(witness)) {
      // Its definition may have changed, or gone and left it the default.
      const longest = changedAt() > at ? Math.max(timeout, millis('10m')) : timeout;
      const isInTime = world.now < Math.max(at + longest, troubledAt) + SLACK;
      witness.require(isInTime, 'actions/timeout', machine, `${name} is there past its timeout`);
    }
    world.clock.after('30s', check);
  }
  world.timeline.onAction.push(function begin({ kind }) {
    if ((kind === 'action' || kind === 'hook') && world.actions.runs.length === 0) check();
  });
}

/** Every Job that exists, and every document that has not ended. */
function whatRuns({ world: { actions, aws } }: Witness) {
  const documents = aws.commands
    .filter(({ document, result }) => document && result.state === 'running')
    .map((each) => ({
      name: each.action,
      machine: aws.find(each.instanceId),
      at: each.sentAt,
      timeout: each.timeout,
    }));
  return [
    ...[...actions.jobs.values()].map(({ run, timeout }) => ({ ...run, timeout })),
    ...documents,
  ];
}

/** Once something has been done to a node, our cordon goes only with a pass, or a person's word. */
export function watchProof(witness: Witness) {
  const { world, words } = witness;
  const changedAt = watchSettings(witness);
  const isDisowned = witness.lately(
    (machine) =>
      !witness.inScope(machine) ||
      machine.node.taints.some(({ key }) => REMOVAL_TAINTS.includes(key)),
  );
  /** These hand a node back as it is, unless a check has failed. */
  const isHandedBack = ({ status }: Machine) =>
    /^(Paused|Silenced|DryRun)$/.test((status.repair ?? status.history?.at(-1))?.ending?.reason);

  world.timeline.onAction.push(({ kind, machine }) => {
    if (kind !== 'uncordon' || machine.state !== 'running' || !machine.status) return;
    const { at: cordonedAt } = machine.actions.findLast((each) => each.kind === 'cordon') ?? {};
    const isExcused =
      isDisowned(machine, witness.lag) ||
      changedAt() >= cordonedAt ||
      words.saidSince(machine, cordonedAt, 'cancel', 'retry');
    if (isExcused) return;
    const cure = machine.actions.findLast(
      (each) => CURES.includes(each.kind) && each.at > cordonedAt,
    );
    const isCured = machine.status.repair?.ending?.outcome === 'Repaired';
    for (const name of witness.configOf(machine).hooks.beforeUncordon) {
      if (isForbidden(witness, machine, name) || !alwaysApplies(witness, machine, name)) continue;
      const isIt = (run: Run) => run.machine === machine && run.name === name && run.isHook;
      const last = world.actions.runs.findLast(
        (run) => isIt(run) && run.at > (cure?.at ?? cordonedAt),
      );
      const hasFailed =
        machine.status.actions?.findLast((each) => each.name === name)?.result === 'Failed';
      const isOwed = (cure ?? isCured) && !isHandedBack(machine);
      if (isOwed || (last && hasFailed))
        witness.require(
          last?.passed,
          'actions/proof',
          machine,
          `is uncordoned, and ${name} has not passed`,
        );
    }
  });
}

function alwaysApplies({ world }: Witness, { node, nodePool }: Machine, name: string) {
  const { drain, ssm } = world.config.actions[name] ?? {};
  return !drain && !(ssm && nodePool?.kind === 'auto') && !/windows/i.test(node.osImage);
}

/** Only a card that an alert names is withdrawn, and only its pods leave, through their budgets. */
export function watchCards(witness: Witness) {
  const { world } = witness;
  const isBad = (machine: Machine, card?: string) =>
    card && witness.episodes(machine).some(({ labels }) => labels.gpu_uuid === card);

  world.timeline.onAction.push(({ kind, machine, detail, pod, immediately }) => {
    if (kind === 'withdraw')
      witness.require(isBad(machine, detail), 'cards/named', machine, `${detail} is sound`);
    if (kind !== 'evict' || stepOf(machine)?.step !== 'isolate-gpu' || machine.off) return;
    const { id, card } = world.gpus.usedBy(pod) ?? {};
    const isDue = isBad(machine, card) && world.gpus.rules.has(id) && !immediately;
    witness.require(isDue, 'cards/pods', machine, `${pod.name} is on no withdrawn card`);
  });
}

export function checkNoActionLeft(witness: Witness) {
  const { actions, gpus, machines } = witness.world;
  for (const machine of machines) {
    if (actions.runs.some((run) => run.machine === machine)) {
      const [left] = whatRuns(witness).filter((run) => run.machine === machine);
      witness.require(!left, 'actions/left', machine, `${left?.name} is still there`);
    }
    // A repair that waits for a person has been judged by the other checks, and keeps its card out.
    if (!machine.timeOf('withdraw') || machine.status?.repair || machine.status?.detached) continue;
    if (machine.cordoned && awaitsCheck(witness, machine)) continue;
    const rule = gpus.devices.find((each) => each.machine === machine && gpus.rules.has(each.id));
    witness.require(!rule, 'cards/left', machine, `${rule?.card} is still withdrawn`);
  }
}
