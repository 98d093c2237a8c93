import type { Machine } from '../world/machine.js';
import { awaitsItsPod } from './karpenter.js';
import { valueOf, type watchOwnership } from './ownership.js';
import { awaitsCheck, type Witness } from './witness.js';

/** Reasons to wait that outlast the faults, since only a person or the machines can end them. */
const LASTING =
  /^(AwaitingApproval|LocalVolumeAtRisk|DownOnPurpose|ProtectedPodAtRisk|TerminationProtected|BreakerOpen|PoolHalted|DailyCapReached|Cordoned|Drained|Isolated|Notified|LastDnsPods|AwaitingJobs|DoNotDisrupt|UnsafeEviction|LocalData|NowhereToGo|AwaitedSuccessor|NodeProtected|NodePoolBudget|StaticPoolFull|NoRoom|SlowTermination|PodsNotPlaced|ConditionNotTrue|FailedHold)$/;

/** What a report may say while an alert for a node within the scope still fires. */
const EXCUSES =
  /^(SelectorMismatch|StepUnavailable|NotInService|StepForbidden|BeingRemoved|OldInstanceKept|LeftDetached)$/;

/** With the network calm but the machines still sick, no repair runs on and none is forgotten. */
export function checkRepairsEnded(witness: Witness) {
  const { config } = witness.world;
  for (const machine of witness.world.machines) {
    const { repair, phase, reason } = machine.status ?? {};
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${why}, ${phase}/${reason}`);
    if (phase) require(!repair?.slot, 'leftovers/slot', 'still holds a slot');
    if (phase === 'Waiting' && !(repair && awaitsCheck(witness, machine)))
      require(LASTING.test(reason), 'leftovers/wait', 'waits for what has long passed');
    if (!witness.inScope(machine) || config.dryRun) continue;
    for (const alert of witness.demands(machine)) {
      const { problem } = alert.labels;
      if (!config.alertmanager.url && witness.lapsed(alert)) continue;
      if (witness.words.isVetoed(machine, problem)) continue;
      const last = machine.status?.history?.findLast(({ cause }) => cause.problem === problem);
      const isExplained = EXCUSES.test(reason) || EXCUSES.test(last?.ending.reason);
      // A failed episode that only seemed to end gets no second repair, nor does one past the cap. Both page.
      const isPaged =
        /^(HoldEnded|NodeCapReached)$/.test(reason) &&
        machine.status.needs?.some((need) => need.problem === problem && need.due);
      const accounted = phase === 'Waiting' || phase === 'Failed' || isExplained || isPaged;
      require(accounted, 'leftovers/forgotten', `${problem} is forgotten`);
    }
  }
}

/** With the machines healthy too, the cluster is as it was, but for what a person has been told. */
export function checkNothingLeft(witness: Witness, marksOf: ReturnType<typeof watchOwnership>) {
  const { world } = witness;
  const told = ({ name }: Machine) =>
    world.notices.some(({ subject, body }) => new RegExp(`${name}\\b`).test(subject + body));

  for (const machine of world.machines) {
    const require = (holds, check, why: string) => witness.require(holds, check, machine, why);
    const { status, node } = machine;
    const ended = !status?.repair && status?.phase !== 'Repairing' && status?.phase !== 'Waiting';
    // A repair that has detached or cordoned goes on, so it waits for as long as its obstacle lasts.
    const hasBegun =
      status?.detached ||
      (status?.repair && (machine.cordoned || machine.claim?.deletedAt || machine.off));
    // Nobody is paged for a node that has been opted out.
    const isPaged =
      (status?.needs?.some(({ due }) => due) || !witness.inScope(machine)) && told(machine);
    // Nor in a dry run.
    const isHeldByDryRun = awaitsCheck(witness, machine) && told(machine);
    const waitsForPerson = hasBegun && ((LASTING.test(status.reason) && isPaged) || isHeldByDryRun);
    if (machine.report && !waitsForPerson)
      require(status && ended, 'leftovers/ended', `is still ${status?.phase}/${status?.reason}`);
    if (status) require(!status.notices?.length, 'leftovers/outbox', 'has unsent notices');
    const disrupted = ['reboot', 'detach', 'terminate', 'deleteClaim'].some((kind) =>
      machine.timeOf(kind),
    );
    if (disrupted) require(told(machine), 'leftovers/told', 'nobody was told what was done to it');

    if (machine.timeOf('detach') && machine.state !== 'terminated') {
      require(machine.detachedTag, 'leftovers/tagged', 'runs outside its group without the tag');
      require(status?.detached, 'leftovers/detached', 'runs outside its group, and the report does not say so');
      if (node && !witness.words.uncordonedSince(machine, machine.timeOf('cordon') ?? 0))
        require(machine.cordoned, 'leftovers/detached-cordon', 'is detached, not cordoned');
      continue;
    }
    if (status)
      require(!status.detached, 'leftovers/detached', 'is reported as detached, and is not');
    const tagMayStay = machine.state === 'terminated' || witness.deniedTags.has(machine.instanceId);
    if (status && !tagMayStay)
      require(!machine.detachedTag, 'leftovers/tag', 'is tagged as detached');
    if (!node) continue;
    const { ours, theirs } = marksOf(machine);
    // That repair is judged on its own machine.
    const isRoom = world.machines.some(
      ({ status, report }) =>
        status?.repair &&
        node.annotations['node-remediator.dev/shield']?.includes(report.metadata.name),
    );
    const isShieldOnly = [...ours].every((key) =>
      /^karpenter\.sh|\/shield$|\/scale-down-disabled$/.test(key),
    );
    // A budget can hold Karpenter's own drain up for ever, and no pod should come meanwhile.
    const isCordonOnly = [...ours].every((key) => /cordon$|\/hold$/.test(key));
    const mayStay =
      isHeldByDryRun ||
      (machine.claim?.deletedAt && isCordonOnly) ||
      ((isRoom || awaitsItsPod(witness, machine)) && isShieldOnly) ||
      (waitsForPerson && status.repair);
    if (!mayStay) require(ours.size === 0, 'leftovers/marks', `still bears ${[...ours]}`);
    for (const [key, value] of theirs) {
      const now = valueOf(machine, key);
      // A shield that is still needed has the value in its keeping.
      const isShielded =
        (isRoom || status?.repair) &&
        node.annotations['node-remediator.dev/shield']?.includes(JSON.stringify(value));
      if (isShielded && now === 'true') continue;
      witness.require(
        now === value,
        'ownership/kept',
        machine,
        `${key} is ${now}, and was ${value}`,
      );
    }
  }
  // Such a repair has been judged above, and goes on as soon as its pods allow.
  const parked = world.machines.filter(({ status }) => status?.repair);
  for (const { name, cluster } of world.replicas) {
    witness.require(
      cluster.openWatches <= parked.length,
      'leftovers/watches',
      undefined,
      `${name} still watches pods`,
    );
  }
}
