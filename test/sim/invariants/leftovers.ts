import type { Machine } from '../world/machine.js';
import { valueOf, type watchOwnership } from './ownership.js';
import type { Witness } from './witness.js';

/** Reasons to wait that outlast the faults, since only a person or the machines can end them. */
const LASTING =
  /^(AwaitingApproval|LocalVolumeAtRisk|ProtectedPodAtRisk|TerminationProtected|BreakerOpen|PoolHalted|DailyCapReached|Cordoned|Drained|Notified|LastDnsPods|AwaitingJobs|DoNotDisrupt|UnmanagedPod|LocalData|NowhereToGo|AwaitedSuccessor|NodeProtected|NodePoolBudget|StaticPoolFull|NoRoom|SlowNodeClaim|PodsNotPlaced|ConditionNotTrue|FailedHold)$/;

/** What a report may say while an alert for a node within the scope still fires. */
const EXCUSES =
  /^(SelectorMismatch|SsmUnavailable|NotOnAutoMode|NotInService|DryRun|StepForbidden|InstanceNotRunning|BeingRemoved|OldInstanceKept|LeftDetached|CancelledByRequest|UncordonedByHand|OptedOut|NotOptedIn)$/;

/** With the network calm but the machines still sick, no repair runs on and none is forgotten. */
export function checkRepairsEnded(witness: Witness) {
  const canAsk = witness.world.config.alertmanager.url !== '';
  for (const machine of witness.world.machines) {
    const { repair, phase, reason } = machine.status ?? {};
    const require = (holds, why: string) =>
      witness.require(holds, 'leftovers', machine, `${why}, ${phase}/${reason}`);
    require(!repair?.slot, 'still holds a slot');
    require(phase !== 'Waiting' || LASTING.test(reason), 'waits for what has long passed');
    const open = witness.demands(machine).filter((alert) => canAsk || !witness.lapsed(alert));
    if (open.length === 0 || !witness.inScope(machine)) continue;
    const vetoed =
      machine.report?.spec.requests?.cancel ||
      machine.status?.history?.some(({ ending }) => EXCUSES.test(ending.reason));
    const accounted = phase === 'Waiting' || phase === 'Failed' || EXCUSES.test(reason) || vetoed;
    // An episode that failed is not served twice. With no hold, or past it, it is left to a person.
    const isNamed =
      /^(HoldEnded|NodeCapReached)$/.test(reason) &&
      machine.status.needs?.some(({ problem }) => problem === open[0].labels.problem);
    require(accounted || isNamed, `${open[0].labels.problem} is forgotten`);
  }
}

/** With the machines healthy too, the cluster is as it was, but for what a person has been told. */
export function checkNothingLeft(witness: Witness, marksOf: ReturnType<typeof watchOwnership>) {
  const { world } = witness;
  const told = ({ name }: Machine) =>
    world.notices.some(({ subject, body }) => new RegExp(`${name}\\b`).test(subject + body));

  for (const machine of world.machines) {
    const require = (holds, why: string) => witness.require(holds, 'leftovers', machine, why);
    const { status, node } = machine;
    const ended = !status?.repair && status?.phase !== 'Repairing' && status?.phase !== 'Waiting';
    // A repair that has detached or cordoned goes on, so it waits for as long as its obstacle lasts.
    const run = status?.repair?.steps.at(-1);
    const hasBegun = status?.detached || run?.parkedAt || (machine.nodePool && run?.sentAt);
    // Nobody is paged for a node that has been opted out.
    const isPaged =
      (status?.needs?.some(({ due }) => due) || !witness.inScope(machine)) && told(machine);
    const waitsForPerson = hasBegun && LASTING.test(status.reason) && isPaged;
    require(ended || waitsForPerson, `is still ${status?.phase}/${status?.reason}`);
    require(!machine.report || status, 'its report has no status');
    require(!status?.notices?.length, 'has unsent notices');
    const disrupted = ['reboot', 'detach', 'terminate', 'deleteClaim'].some((kind) =>
      machine.timeOf(kind),
    );
    require(!disrupted || told(machine), 'nobody was told what was done to it');

    if (machine.timeOf('detach') && machine.state !== 'terminated') {
      require(machine.detachedTag, 'runs outside its group without the tag');
      require(status?.detached, 'runs outside its group, and the report does not say so');
      require(!node || machine.cordoned || machine.uncordonedByHand, 'is detached, not cordoned');
      continue;
    }
    require(!status?.detached, 'is reported as detached, and is not');
    const tagMayStay = machine.state === 'terminated' || witness.deniedTags.has(machine.instanceId);
    require(!machine.detachedTag || tagMayStay, 'is tagged as detached');
    if (!node) continue;
    const { ours, theirs } = marksOf(machine);
    // That repair is judged on its own machine.
    const isRoom = world.machines.some(
      (each) => each.status?.repair && each.status.room?.node?.nodeName === machine.name,
    );
    const isShieldOnly = [...ours].every((key) => /^karpenter\.sh|\/shield$/.test(key));
    // A budget can hold Karpenter's own drain up for ever, and no pod should come meanwhile.
    const isCordonOnly = [...ours].every((key) => /cordon$|\/hold$/.test(key));
    require(ours.size === 0 ||
      (machine.claim?.deletedAt && isCordonOnly) ||
      (isRoom && isShieldOnly) ||
      (waitsForPerson && status.repair), `still bears ${[...ours]}`);
    for (const [key, value] of theirs) {
      const now = valueOf(machine, key);
      // A shield that is still needed has the value in its keeping.
      const isShielded =
        (isRoom || status?.repair) &&
        node.annotations['node-remediator.dev/shield']?.includes(JSON.stringify(value));
      if (isShielded && now === 'true') continue;
      witness.require(now === value, 'ownership', machine, `${key} is ${now}, and was ${value}`);
    }
  }
  // Such a repair has been judged above, and goes on as soon as its pods allow.
  const parked = world.machines.filter(({ status }) => status?.repair?.steps.at(-1)?.parkedAt);
  for (const { name, cluster } of world.replicas) {
    witness.require(
      cluster.openWatches <= parked.length,
      'leftovers',
      undefined,
      `${name} still watches pods`,
    );
  }
}
