import type { Machine } from '../world/machine.js';
import type { StoredPod } from '../world/workloads.js';
import { canSpareAll, isDnsPod, isPinned } from './room.js';
import { movablePods, type Witness } from './witness.js';

// A repair that could finish within the budgets does. Each check errs towards "it could not".

const DRAINING = ['drain', 'reboot', 'replace'];
const VITAL = ['prometheus', 'node-remediator'];

const isGuarded = (pod: StoredPod) =>
  // The receiver's own pod leaves last.
  pod.workload.name === 'node-remediator' ||
  !pod.controller ||
  pod.doNotDisrupt ||
  pod.safeToEvict ||
  pod.usesEmptyDir ||
  isDnsPod(pod);

/** Each pod has a host that could take them all, so no order of placing them fails. */
function hasAmpleRoom({ world: { workloads } }: Witness, machine: Machine, pods: StoredPod[]) {
  const cpuOf = (some: StoredPod[]) => some.reduce((sum, { requests }) => sum + requests.cpu, 0);
  const isAmple = (host: Machine) =>
    host !== machine &&
    host.node.taints.length === 0 &&
    !host.node.deleting &&
    cpuOf([...host.pods, ...pods]) <= host.node.allocatable.cpu;
  return pods.every((pod) => workloads.hostsFor(pod).some(isAmple));
}

/** A drain that runs out of time has moved every pod that it could, by a twin if that is allowed. */
export function watchFailedDrains(witness: Witness) {
  const { world } = witness;
  const { workloads } = world;
  let changedAt = -Infinity;
  const noteChange = () => void (changedAt = world.now);
  for (const listeners of [workloads.onChange, world.nodes.onChange, world.onMishap])
    listeners.push(noteChange);

  witness.onStatus((machine, { repair }, before) => {
    if (!/^(EvictionBlocked|DrainTimeout)$/.test(repair?.ending?.reason ?? '')) return;
    const run = repair.steps.at(-1);
    const isFresh = Date.parse(run.endedAt) >= world.now - 1000;
    if (before?.repair?.ending || !isFresh || !witness.longAgo(changedAt)) return;
    const require = (pods: StoredPod[], check, why: string) =>
      witness.require(
        pods.length === 0,
        check,
        machine,
        `its drain fails, ${why} ${pods[0]?.name}`,
      );
    const left = movablePods(machine).filter(
      (pod) =>
        (run.step !== 'isolate-gpu' || world.gpus.rules.has(world.gpus.usedBy(pod)?.id)) &&
        pod.ready &&
        !pod.deleteBy &&
        !pod.surged &&
        !isGuarded(pod) &&
        pod.createdAt < Date.parse(run.startedAt) - 1000,
    );
    const free = left.filter((pod) => workloads.tryEviction(pod).result === 'accepted');
    require(free, 'finishes/evictions', 'although it may evict');

    const needsTwin = ({ workload, claims, tolerations }: StoredPod) =>
      workload.deployment === 'rolling' &&
      workloads.of(workload.name).length === 1 &&
      claims.length + tolerations.length === 0;
    const single = left.filter((pod) => needsTwin(pod) && hasAmpleRoom(witness, machine, [pod]));
    if (witness.configOf(machine).drain.surge)
      require(single, 'finishes/twins', 'although a twin would move');
  });
}

function couldRun(witness: Witness, machine: Machine, step: string) {
  const { world } = witness;
  const { drain, replace } = witness.configOf(machine);
  const { hooks, reservation } = world.aws.group(machine.pool);
  const all = machine.pods.filter(({ workload }) => !/DaemonSet|Mirror|Helper/.test(workload.kind));
  const pods = all.filter((pod) => !isPinned(world, pod));
  if (!witness.isLikeReboot(step) && pods.length < all.length) return false;
  if (step === 'replace' && (reservation ?? machine.nodePool?.kind === 'static')) return false;
  if (hasAmpleRoom(witness, machine, pods)) return true;
  if (drain.unplaceablePods === 'wait') return false;
  const isVital = (pod: StoredPod) => isDnsPod(pod) || VITAL.includes(pod.workload.name);
  const isWhole = pods.every(({ ready }) => ready);
  if (witness.isLikeReboot(step) && isWhole && canSpareAll(world, machine) && !all.some(isVital))
    return true;
  // An autoscaler would launch a node, and a group a successor, but neither has been asked.
  if (machine.nodePool) return machine.nodePool.kind !== 'static' && !machine.timeOf('reserve');
  const hasSuccessorFirst = replace.order !== 'terminate-first' && !hooks;
  return step === 'replace' && hasSuccessorFirst && !machine.timeOf('detach');
}

/** With the network calm, no repair waits for room that it does not need, or behind a failed drain. */
export function checkNoneMerelyReported(witness: Witness) {
  const { world } = witness;
  for (const machine of world.machines) {
    const { phase, reason, request, repair } = machine.status ?? {};
    if (phase !== 'Waiting' || machine.node?.ready !== 'True') continue;
    if (reason === 'PoolHalted') {
      const halts = ({ status }: Machine) =>
        status?.detached ??
        status?.vacancy ??
        (status?.failure && !/^(DrainTimeout|Eviction)/.test(status.failure.reason));
      const why = 'is halted, and no more than a drain has failed';
      witness.require(world.pool(machine.pool).some(halts), 'finishes/halt', machine, why);
    }
    if (reason !== 'NoRoom' && reason !== 'NowhereToGo') continue;
    // Any of these may be the one that waits.
    const ladders = machine.report.spec.alerts.map(({ ladder }) => ladder);
    const steps = [...ladders.flat(), ...(request?.steps ?? []), ...(repair?.cause.ladder ?? [])];
    const isStuck = steps.some(
      (step) =>
        [...DRAINING, ...witness.drainingActions].includes(step) &&
        !couldRun(witness, machine, step),
    );
    witness.require(isStuck, 'finishes/room', machine, `waits as ${reason}, and could go on`);
  }
}

/** A pod that has been taken from its ReplicaSet is on a node that is being drained. */
export function checkPodsOwned(witness: Witness) {
  for (const { kind, machine, pod } of witness.world.timeline.actions) {
    if (kind !== 'surge') continue;
    const isOrphan = witness.world.workloads.pods.has(pod) && pod.surged && !pod.deleteBy;
    const run = machine.status?.repair?.steps.at(-1);
    const isDraining = run && !run.endedAt && ['Draining', 'AwaitingRoom'].includes(run.stage);
    witness.require(
      !isOrphan || isDraining,
      'owners/returned',
      machine,
      `${pod.name} has no owner`,
    );
  }
}
