import { isDeepStrictEqual } from 'node:util';
import { reportName } from '../../../src/reports/schema.js';
import { DO_NOT_DISRUPT, DO_NOT_REPAIR } from '../../karpenter/port.js';
import type { Machine } from '../world/machine.js';
import { onlyOn, type StoredPod } from '../world/workloads.js';
import { awaitsCheck, type Witness } from './witness.js';

export const KARPENTER_SHIELD = [DO_NOT_DISRUPT, DO_NOT_REPAIR];

const BY_API = ['reboot', 'sendCommand', 'terminate', 'detach', 'tagDetached'];
const ENDS_MACHINE = ['reboot', 'terminate', 'deleteClaim'];

const isHeld = ({ status }: Machine) => status?.repair && !status.repair.ending;
const isReplacing = (machine: Machine) =>
  isHeld(machine) && machine.status.repair.steps.at(-1)?.step === 'replace';

/** What tells Karpenter to keep off a node holds for us too, and Auto Mode's machines are AWS's. */
export function watchKarpenterScope(witness: Witness) {
  const { world } = witness;
  const protections = new Map<Machine, Set<string>>();
  world.onEdit.push((machine, { annotations = {} }) => {
    if (!protections.has(machine)) protections.set(machine, new Set());
    for (const key of KARPENTER_SHIELD.filter((each) => each in annotations)) {
      // Under our shield, a person's like annotation changes nothing that anyone could see.
      const isHidden = 'node-remediator.dev/shield' in machine.node.annotations;
      if (annotations[key] !== 'true') protections.get(machine).delete(key);
      else if (!isHidden) protections.get(machine).add(key);
    }
  });
  const unprotected = witness.lately((machine) => !protections.get(machine)?.size);
  const isClosed = ({ nodePool }: Machine, time: number) =>
    nodePool?.budgets.some(
      ({ nodes, reasons, isActiveAt }) =>
        parseInt(nodes) === 0 &&
        (reasons.length === 0 || reasons.includes('Unhealthy')) &&
        isActiveAt(time),
    );
  const open = witness.lately(
    (machine) => !isClosed(machine, world.now) || !isClosed(machine, world.now - witness.grace),
  );

  world.timeline.onAction.push(({ kind, machine }) => {
    if (!machine.nodePool) return;
    const require = (holds, check, why) => witness.require(holds, check, machine, `${kind} ${why}`);
    const isOverridden = witness.words.overrides(machine);
    if ([...ENDS_MACHINE, 'cordon', 'command'].includes(kind) && !isOverridden)
      require(unprotected(machine), 'scope/protected', 'although a person has protected it');
    if (ENDS_MACHINE.includes(kind))
      require(open(machine), 'scope/pool-budget', "although its NodePool's budget is 0");
  });
  world.interceptors.push(({ name, subject }) => {
    const machine = BY_API.includes(name) ? world.aws.find(subject) : undefined;
    if (machine?.nodePool)
      witness.require(
        machine.nodePool.kind !== 'auto',
        'scope/auto-mode',
        machine,
        `${name} on Auto Mode`,
      );
  });
}

/** Karpenter deletes an empty node at once, and we are the ones who empty it or have it launched. */
export function watchConsolidation(witness: Witness) {
  const { world } = witness;
  /** The repair for which each machine is empty, and the machine that it is about. */
  const emptied = new Map<Machine, { of: Machine; id: string }>();
  const note = (machine: Machine, of: Machine) =>
    isHeld(of) && emptied.set(machine, { of, id: of.status.repair.id });

  world.timeline.onAction.push(({ kind, machine }) => {
    if (kind === 'evict') note(machine, machine);
    if (kind !== 'unreserve' || !isReplacing(machine) || !machine.reporting) return;
    // The node that has taken the placeholder, or else the only one that was about to.
    const [pod] = world.karpenter.placeholders.of(machine.report.metadata.name);
    const hosts = pod.machine ? [pod.machine] : world.workloads.hostsFor(pod);
    const [host] = hosts;
    const isServing = hosts.length === 1 && host.reporting && !host.cordoned && !pod.finished;
    if (isServing && host.launchedAt >= pod.createdAt) note(host, machine);
  });
  world.onEdit.push((machine, { annotations = {}, unschedulable }) => {
    if (DO_NOT_DISRUPT in annotations || unschedulable !== undefined) emptied.delete(machine);
  });
  world.nodes.onChange.push((name) => {
    // A launched node that falls sick or is cordoned is given up for another.
    const machine = world.machine(name);
    const isUnfit = machine.node?.ready !== 'True' || machine.cordoned;
    if (isUnfit && emptied.get(machine)?.of !== machine) emptied.delete(machine);
  });
  world.karpenter.onDeletion.push((machine, why) => {
    const { of, id } = emptied.get(machine) ?? {};
    const isOurs = of && isHeld(of) && of.status.repair.id === id && machine.state !== 'terminated';
    if (why === 'Empty' || why === 'Underutilized')
      witness.require(!isOurs, 'shields/consolidated', machine, 'is consolidated');
  });
}

/** Karpenter would delete it as empty, with the data that a pending pod is to come back to. */
export function awaitsItsPod({ world: { workloads } }: Witness, machine: Machine) {
  const keepsDataThere = ({ claims, hostPaths, nodeTerms }: StoredPod) =>
    machine.localVolumes.has(claims[0]) ||
    (hostPaths?.length && isDeepStrictEqual(nodeTerms, onlyOn(machine.name)));
  return machine.nodePool && workloads.on('').some(keepsDataThere);
}

/** Only a repair that is still under way may have a shield or a placeholder. */
export function checkNoShields(witness: Witness) {
  const { machines, karpenter, reports } = witness.world;
  const isUnderWay = (report: string) => reports.byName.get(report)?.status?.repair;
  for (const machine of machines) {
    const mark = machine.node?.annotations['node-remediator.dev/shield'];
    const left = mark ? JSON.parse(mark).reports.filter((each) => !isUnderWay(each)) : [];
    const isHeld = machine.cordoned && awaitsCheck(witness, machine);
    if (machine.node && !isHeld && !awaitsItsPod(witness, machine))
      witness.require(
        left.length === 0,
        'remains/shield',
        machine,
        `is still shielded for ${left}`,
      );
  }
  for (const machine of machines.filter((each) => each.timeOf('reserve'))) {
    const report = reportName(machine);
    if (isUnderWay(report)) continue;
    witness.require(
      karpenter.placeholders.of(report).length === 0,
      'remains/placeholder',
      machine,
      'has a placeholder',
    );
  }
  for (const machine of machines.filter((each) => each.timeOf('reserve'))) {
    const asks =
      machine.reason !== 'NoRoom' || karpenter.placeholders.of(reportName(machine)).length > 0;
    witness.require(asks, 'leftovers/room-asked', machine, 'waits for room, and has not asked');
  }
}
