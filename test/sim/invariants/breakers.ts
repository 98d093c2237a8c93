import type { Machine } from '../world/machine.js';
import { shareOf } from './caps.js';
import type { Check } from './checks.js';
import type { Witness } from './witness.js';

/**
 * Returns a check that no repair starts under an open breaker. It counts only the nodes that the
 * receiver must have known to be sick, so it errs towards the breaker being closed.
 */
export function watchBreakers(witness: Witness, check: Check) {
  const { world } = witness;
  const { limits } = world.config;
  let blindUntil = 0;

  world.onMishap.push(({ service }, mishap) => {
    // Watches stall during an outage, and catch up some seconds after it.
    if (service === 'kubernetes' && mishap === 'busy') blindUntil = world.now + 15_000;
  });

  const longAgo = (time: number) => witness.longAgo(time);

  // An alert that a window holds back is known from when its report shows it.
  const heldSince = new Map<string, number>();
  witness.onStatus(({ uid }, { held = [] }, before) => {
    for (const { key, problem } of held)
      if (!before?.held?.some((each) => each.key === key)) heldSince.set(uid + problem, world.now);
  });
  const awaitsWindow = (machine: Machine, problem: string) =>
    machine.status?.held?.some((each) => each.problem === problem && each.by === 'routing') &&
    longAgo(heldSince.get(machine.uid + problem)) &&
    witness.demands(machine).some(({ labels }) => labels.problem === problem);

  const counts = (machine: Machine) =>
    witness.inScope(machine) &&
    longAgo(machine.node.createdAt + limits.newNodeGrace) &&
    machine.node.taints.every(({ key }) => key.startsWith('node.kubernetes.io/')) &&
    !machine.node.deleting &&
    machine.lifecycle === 'InService' &&
    !machine.status?.repair;

  const notReady = ({ node }: Machine) =>
    node.ready !== 'True' && longAgo(node.conditions[0].since);

  /** One node for each replacement that waits for it, or has failed for want of it, may be NotReady. */
  function awaitedSuccessors() {
    const awaited = new Set<Machine>();
    for (const { status, pool } of world.machines.filter(
      (each) => each.status?.detached ?? each.status?.vacancy,
    )) {
      const { at, successor } = status.detached ?? status.vacancy;
      const kept = status.detached?.kept;
      const mayFill = (each: Machine) =>
        each.node &&
        each.node.ready !== 'True' &&
        each.launchedAt >= Date.parse(at) &&
        !awaited.has(each);
      if (!successor && !kept && (status.repair || status.failure))
        awaited.add(world.pool(pool).find(mayFill));
    }
    return awaited;
  }

  return (machine: Machine, problem: string) => {
    if (world.now < blindUntil) return;
    const awaited = awaitedSuccessors();
    for (const scope of [world.machines, world.pool(machine.pool)]) {
      const limit = Math.max(2, shareOf(limits.maxUnhealthy, witness.sizeOf(scope), 0));
      for (const isSick of [
        (each) =>
          problem !== 'NotReady' && (witness.knowsOf(each, problem) || awaitsWindow(each, problem)),
        notReady,
      ]) {
        const sick = scope.filter(
          (each) => (each === machine || (counts(each) && !awaited.has(each))) && isSick(each),
        );
        const names = sick.map(({ name }) => name);
        const why = `starts for ${problem} while ${names} are sick, of ${limit} allowed`;
        if (sick.length > 1) witness.require(sick.length <= limit, check, machine, why);
      }
    }
  };
}
