import type { Machine } from '../world/machine.js';
import { OUT_OF_SERVICE } from '../world/nodes.js';
import type { StoredPod } from '../world/workloads.js';
import { isOff, ladderOf, movablePods, type Witness } from './witness.js';

/** A person has been told that the static pool is full, and has agreed. */
function mayDeleteFirst({ words }: Witness, machine: Machine) {
  return machine.nodePool.kind === 'static' && words.approves(machine, 'drain');
}

/** Its owner has chosen that order or has a hook that needs it, or a person has agreed. */
function mayTerminateFirst(witness: Witness, machine: Machine) {
  const { world, words } = witness;
  const { order } = witness.configOf(machine).replace;
  const { hooks = {}, reservation } = world.aws.group(machine.pool);
  const hasHook = Object.keys(hooks).some((name) => name !== 'Terminate-LC-Hook');
  const isAgreed = words.approves(machine, 'drain') || words.overrides(machine);
  return order === 'terminate-first' || (order === 'auto' && hasHook) || (reservation && isAgreed);
}

/** The eviction API enforces budgets, so the way round them is to switch the machine off. */
export function watchBudgets(witness: Witness) {
  const { world } = witness;
  // Seconds of Unknown are not enough: it must have lasted, or EC2 or an alert must bear it out.
  const isRestart = (step = '') =>
    /^(restart|prune|canary)/.test(step) || world.config.actions[step]?.drain === false;
  const explains = (alert) => alert.labels.problem === 'NotReady' || isRestart(ladderOf(alert)[0]);
  const unreachable = witness.lately(
    (machine) =>
      machine.node?.ready === 'Unknown' &&
      (machine.impaired ||
        machine.node.conditions[0].since <= world.now - 60_000 ||
        witness.episodes(machine).some(explains)),
  );
  const down = witness.lately(({ state, impaired }) => state !== 'running' || impaired);
  const replaced: Machine[] = [];
  const shortSince = trackShortBudgets(witness);

  function checkDrained(kind: string, machine: Machine) {
    const { drain } = witness.configOf(machine);
    const started = Date.parse(machine.status?.repair?.startedAt);
    const overdue = world.now + witness.grace >= started + drain.timeout;
    if (unreachable(machine) || (drain.onTimeout === 'proceed' && overdue)) return;
    // An evicted pod has passed its budget, and only a sound kubelet can be expected to stop it.
    const excusedBy = machine.node.ready === 'True' ? world.now : Infinity;
    const left = movablePods(machine).filter(
      (pod) => !(pod.deleteBy < excusedBy) && !world.workloads.latecomers.has(pod),
    );
    const names = left.map(({ name }) => name);
    const own = { deleteClaim: 'claims/drained', action: 'actions/drained' } as const;
    const check = own[kind] ?? 'budgets/drained';
    witness.require(left.length === 0, check, machine, `${kind} with ${names} still running`);
    const isShort = witness.longAgo(shortSince.get(machine));
    if (machine.pods.some((pod) => world.workloads.latecomers.has(pod)))
      witness.require(!isShort, 'latecomers/budget', machine, `${kind} leaves a budget short`);
  }

  /** Successors are interchangeable, so each sound machine that is terminated uses one up. */
  function checkSuccessor(machine: Machine) {
    replaced.push(machine);
    const pool = world.pool(machine.pool);
    const joined = pool.filter(({ readyAt }) => readyAt !== undefined).length;
    const enough = joined >= pool.filter((each) => replaced.includes(each)).length;
    witness.require(
      enough,
      'budgets/successor',
      machine,
      'terminated before a successor was Ready',
    );
  }

  world.timeline.onAction.push(({ kind, machine, detail }) => {
    if (kind === 'action' && machine.node && witness.isLikeReboot(detail))
      checkDrained(kind, machine);
    if (!['reboot', 'terminate', 'deleteClaim'].includes(kind) || machine.state !== 'running')
      return;
    if (!machine.node || (kind === 'deleteClaim' && mayDeleteFirst(witness, machine))) return;
    checkDrained(kind, machine);
    // In a NodePool no successor may be needed. There it is room that counts.
    if (
      kind === 'terminate' &&
      !machine.nodePool &&
      !down(machine) &&
      !mayTerminateFirst(witness, machine)
    )
      checkSuccessor(machine);
  });
}

/** Since when each machine's latecomers have been more than their budgets can spare. */
function trackShortBudgets({ world }: Witness) {
  const { workloads } = world;
  const since = new Map<Machine, number>();
  workloads.onChange.push(({ workload: { minAvailable } }) => {
    if (minAvailable === undefined) return;
    const serving = [...workloads.pods].filter((pod) => pod.ready && !pod.deleteBy);
    const isShortWithout = ({ machine, workload }: StoredPod) =>
      serving.filter((pod) => pod.workload === workload && pod.machine !== machine).length <
      workload.minAvailable;
    const short = serving.filter((pod) => workloads.latecomers.has(pod) && isShortWithout(pod));
    const machines = new Set(short.map(({ machine }) => machine));
    for (const machine of since.keys()) if (!machines.has(machine)) since.delete(machine);
    for (const machine of machines) if (!since.has(machine)) since.set(machine, world.now);
  });
  return since;
}

/** A taint, a deleted Node and an eviction without grace each let a pod start elsewhere. */
export function watchRelease(witness: Witness) {
  // One that has just been started again is still booting.
  const wasOff = witness.lately(isOff);
  witness.world.timeline.onAction.push(({ kind, machine, detail, immediately, pod }) => {
    const releases =
      (kind === 'taint' && detail === OUT_OF_SERVICE) ||
      (kind === 'deleteNode' && movablePods(machine).length > 0) ||
      (kind === 'evict' && immediately && pod.started);
    const why = `${kind} ${detail ?? ''} while the instance is ${machine.state}`;
    if (releases) witness.require(wasOff(machine), 'release/off', machine, why);
  });
}
