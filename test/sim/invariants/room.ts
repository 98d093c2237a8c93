import { isReschedulable } from '../../karpenter/round.js';
import type { World } from '../world.js';
import type { Machine } from '../world/machine.js';
import type { StoredPod } from '../world/workloads.js';
import { movablePods, stepOf, type Witness } from './witness.js';

/** No other node would take it, however empty. */
export const isPinned = ({ workloads }: World, { claims, nodeTerms }: StoredPod) =>
  workloads.hostOf(claims[0]) ?? nodeTerms?.flat().some(({ key }) => key === 'metadata.name');

export const isDnsPod = ({ labels }: StoredPod) => labels['k8s-app'] === 'kube-dns';

/** Whether each budget keeps enough Ready pods with all those of this machine gone. */
export function canSpareAll({ workloads }: World, machine: Machine) {
  const serving = machine.pods.filter(({ ready, deleteBy }) => ready && !deleteBy);
  return workloads.budgets.every((budget) => {
    const { length } = serving.filter(({ labels }) => labels.app === budget.app);
    return length === 0 || length <= workloads.spare(budget);
  });
}

/** Returns a test of whether a fact about a node under repair, or its pod, has held since some time. */
function track<T>(
  { world }: Witness,
  subjects: (machine: Machine) => T[],
  fact: (of: T) => unknown,
) {
  const heldUntil = new Map<T, number>();
  const look = (machine: Machine) => {
    for (const subject of subjects(machine)) {
      if (fact(subject)) heldUntil.set(subject, Infinity);
      else if (heldUntil.get(subject) === Infinity) heldUntil.set(subject, world.now);
    }
  };
  const lookAtAll = () => world.machines.filter(({ status }) => status?.repair).forEach(look);
  world.nodes.onChange.push(lookAtAll);
  world.workloads.onChange.push(lookAtAll);
  world.reports.onChange.push(({ status }, before) => {
    if (status?.repair?.id !== before?.status?.repair?.id) lookAtAll();
  });
  return (subject: T, since: number) => Boolean(fact(subject)) || heldUntil.get(subject) >= since;
}

/** A pod is evicted only while another node has room for it, or where doing without is safe or wanted. */
export function watchRoom(witness: Witness) {
  const { world, words } = witness;
  const { workloads } = world;
  const needsRoom = (pod: StoredPod) =>
    pod.controller &&
    !pod.deleteBy &&
    !pod.finished &&
    !pod.surged &&
    !isPinned(world, pod) &&
    !workloads.latecomers.has(pod);
  const hadRoom = track(
    witness,
    (machine) => movablePods(machine).filter(needsRoom),
    (pod) => workloads.hostsFor(pod).some((host) => host !== pod.machine),
  );
  const wasSpared = track(
    witness,
    (machine) => [machine],
    (machine) => canSpareAll(world, machine),
  );
  const wasLost = witness.lately(({ node }) => node?.ready !== 'True');

  workloads.onChange.push((pod) => {
    if (pod.workload.name !== 'placeholder' || pod.machine || !workloads.pods.has(pod)) return;
    witness.require(isReschedulable(pod), 'room/heard', undefined, `Karpenter ignores ${pod.name}`);
  });

  function isWanted(machine: Machine, step: string) {
    const { drain, replace } = witness.configOf(machine);
    const answers = step === 'replace' ? ['drain'] : ['room', 'loss', 'drain'];
    return (
      drain.unplaceablePods === 'evict' ||
      (step === 'replace' && replace.order === 'terminate-first' && !machine.nodePool) ||
      words.overrides(machine) ||
      words.approves(machine, ...answers)
    );
  }

  world.timeline.onAction.push(({ kind, machine, pod, immediately }) => {
    const run = stepOf(machine);
    // A pod on a bad card does no work there.
    if (!run || run.step === 'isolate-gpu' || isWanted(machine, run.step)) return;
    const began = Date.parse(run.startedAt);
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${kind} ${why}`);

    if (kind === 'evict' && !immediately && pod.started && needsRoom(pod)) {
      const hasRoom = hadRoom(pod, world.now - witness.grace - witness.lag);
      const why = `with no room for ${pod.name}`;
      if (hasRoom || !witness.isLikeReboot(run.step)) require(hasRoom, 'room/first', why);
      else require(wasSpared(machine, began), 'room/spared', `${why}, and a budget is short`);
    }

    // Behind a partition pods may still serve. A static pool has no other way to a successor.
    const mayServe = machine.state === 'running' && !machine.impaired && wasLost(machine);
    const isClaimed = machine.nodePool && machine.nodePool.kind !== 'static';
    if (['terminate', 'deleteClaim'].includes(kind) && mayServe && isClaimed) {
      const homeless = movablePods(machine).filter(
        (each) => needsRoom(each) && !hadRoom(each, began),
      );
      const names = homeless.map(({ name }) => name);
      require(homeless.length === 0, 'room/first', `with no room for ${names}`);
    }
  });
}
