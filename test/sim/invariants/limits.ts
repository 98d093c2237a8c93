import type { Failure } from '../../../src/reports/problem.js';
import type { Status } from '../../../src/reports/status.js';
import type { Machine } from '../world/machine.js';
import { watchBreakers } from './breakers.js';
import { isOff, type Witness } from './witness.js';

const NEEDS_SLOT = [
  'evict',
  'surge',
  'command',
  'action',
  'withdraw',
  'reboot',
  'detach',
  'terminate',
  'deleteClaim',
];
const LEADERS_CALLS = [
  'changeNode',
  'evict',
  'reboot',
  'detach',
  'terminate',
  'sendCommand',
  'deleteClaim',
  'createPlaceholder',
  'setSurged',
  'createJob',
  'deleteJob',
  'createRule',
  'deleteRule',
  'terminateInGroup',
];

const slotOf = (machine: Machine) => machine.node && machine.status?.repair?.slot;

/**
 * Where a repair begins and ends is on the report alone, so the slots are counted there. The world
 * keeps the report honest: nothing is done without a slot, and none is freed during a reboot.
 */
export function watchLimits(witness: Witness) {
  const { world, words } = witness;
  const { limits } = world.config;
  const require = witness.require.bind(witness);
  const isOverridden = (machine: Machine) => words.overrides(machine);
  const unreachable = witness.lately(({ node }) => node?.ready === 'Unknown');
  const wasOff = witness.lately(isOff);
  const optedOut = witness.lately((machine) => !witness.inScope(machine));
  const checkBreakers = watchBreakers(witness, 'limits/breaker');
  const failures = new Map<Machine, Failure & { began: number; halts: boolean }>();
  const rebootsDue = new Map<Machine, number>();
  /** When each repair's end was decided, and when that was stored. */
  const ends: { decidedAt: number; at: number }[] = [];

  function checkConcurrency(machine: Machine, slot: string) {
    const holders = world.machines.filter((each) => slotOf(each) === slot && !isOverridden(each));
    const inUse = `${slot} slots are held by ${holders.map(({ name }) => name)}`;
    if (slot === 'Unreachable') {
      const entitled = unreachable(machine, witness.lag) || machine.detachedTag;
      require(entitled, 'limits/slot-kind', machine, 'takes an Unreachable slot, but is reachable');
      return require(holders.length <=
        limits.maxConcurrentUnreachable, 'limits/unreachable-slots', machine, inUse);
    }
    const inPool = holders.filter(({ pool }) => pool === machine.pool);
    require(holders.length <= limits.maxConcurrent, 'limits/slots', machine, inUse);
    require(inPool.length <=
      limits.maxConcurrentPerPool, 'limits/pool-slots', machine, `in one pool, ${inUse}`);
  }

  function checkHolds(machine: Machine, { cause, startedAt }: Status['repair']) {
    if (unreachable(machine, witness.lag)) return;
    // Two writes that are on their way at once may arrive in either order.
    const lastEnd = ends.findLast(({ decidedAt }) => decidedAt <= Date.parse(startedAt))?.at;
    const hasRested = world.now + witness.grace >= lastEnd + limits.minInterval;
    if (lastEnd > 0) require(hasRested, 'limits/gap', machine, 'starts too soon');
    for (const [failed, { problem, halts, step, began, ...failure }] of failures) {
      if (!failed.node || words.saidSince(failed, began, 'retry')) continue;
      if (failed === machine && cause.requestedAt) continue;
      const at = Date.parse(failure.at);
      const isOver = world.now + witness.grace >= at + limits.failedHold;
      if (failed === machine) require(isOver, 'limits/hold', machine, 'starts within failedHold');
      const lasts = witness
        .firing(failed)
        .some(({ labels, startsAt }) => labels.problem === problem && Date.parse(startsAt) < at);
      const covers =
        ['drain', 'replace'].includes(step) ||
        witness.isLikeReboot(step) ||
        cause.problem === problem;
      // What was the group's fault ends once the instance is gone and the group has launched again.
      const hasJoined = world.pool(failed.pool).some(({ readyAt }) => readyAt > began);
      const isMended =
        failure.reason === 'NoSuccessor' && failed.state !== 'running' && (hasJoined || isOver);
      const halted =
        halts &&
        !isMended &&
        covers &&
        !optedOut(failed, witness.lag) &&
        lasts &&
        failed.pool === machine.pool &&
        witness.knowsOf(failed, problem);
      require(!halted, 'limits/halt', machine, `starts although ${failed.name} has failed and still has ${problem}`);
    }
  }

  function slotFreed(machine: Machine, before: Status) {
    const { id, endedAt } = machine.status.history?.at(-1) ?? {};
    if (before.repair.slot === 'Ordinary' && id === before.repair.id)
      ends.push({ decidedAt: Date.parse(endedAt), at: world.now });
    const due = rebootsDue.get(machine);
    const rebooting = machine.booting && machine.state === 'running' && world.now < due;
    if (due && !machine.rebootedByHand)
      require(!rebooting, 'limits/slot-kept', machine, 'its slot is freed while it reboots');
  }

  witness.onStatus((machine, status, before) => {
    if (!machine.node) return;
    const slot = status.repair?.slot;
    if (status.failure && status.failure.at !== before?.failure?.at) {
      // Where a step is forbidden, the pool's restarts must go on. A drain is about one node's pods.
      const halts = !/^(StepForbidden|NodeCapReached|DrainTimeout|Eviction)/.test(
        status.failure.reason,
      );
      const ended = before?.repair ?? status.repair ?? status.history?.at(-1);
      // The check of a quarantine fails with no repair.
      const began = Date.parse(ended?.startedAt ?? status.failure.at);
      failures.set(machine, { ...status.failure, halts, began });
    }
    if (status.phase === 'Repaired') failures.delete(machine);
    if (!slot && before?.repair?.slot) slotFreed(machine, before);
    if (!slot || slot === before?.repair?.slot) return;
    if (isOverridden(machine)) return;
    checkConcurrency(machine, slot);
    if (before?.repair || machine.detachedTag) return;
    const young = world.now < machine.node.createdAt + limits.newNodeGrace;
    require(!young, 'limits/new-node', machine, 'starts within newNodeGrace');
    checkHolds(machine, status.repair);
    checkBreakers(machine, status.repair.cause.problem);
  });

  world.timeline.onAction.push(({ kind, machine }) => {
    const clearingAway = wasOff(machine) && kind === 'evict';
    // A cordon without a slot is put back after a failure, or is judged as a quarantine.
    if (machine.node && !clearingAway && NEEDS_SLOT.includes(kind)) {
      require(slotOf(machine), 'limits/slot-needed', machine, `${kind} without a slot`);
    }
    // The deadline counts from the intent, which was written a little earlier.
    const due = world.now - witness.grace + witness.configOf(machine).reboot.timeout;
    if (kind === 'reboot') rebootsDue.set(machine, due);
  });

  world.interceptors.push(({ name, replica }) => {
    if (!LEADERS_CALLS.includes(name) || !replica.alive) return;
    const { leader = replica } = world;
    require(leader ===
      replica, 'limits/leader', undefined, `${replica.name} calls ${name} while ${leader.name} leads`);
  });
}
