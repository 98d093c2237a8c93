import { SHIFTED } from '../world/downtime.js';
import type { Machine } from '../world/machine.js';
import { CHECKED_LIVE, type Witness } from './witness.js';

const ENDS_MACHINE = ['detach', 'terminate', 'deleteClaim'];

/** A machine that is down on purpose is not taken for dead. */
export function watchDowntime(witness: Witness) {
  const { world, words } = witness;
  const unshifted = witness.lately(({ node }) => !node?.taints.some(({ key }) => key === SHIFTED));
  const cordonedAt = new Map<Machine, number>();
  world.onEdit.push((machine, { unschedulable }) => {
    // Under our hold, a person's cordon cannot be told from ours.
    const isPlain = !machine.cordoned && !machine.node.annotations['node-remediator.dev/hold'];
    if (unschedulable && isPlain) cordonedAt.set(machine, world.now);
    if (unschedulable === false) cordonedAt.delete(machine);
  });

  world.timeline.onAction.push(({ kind, machine }) => {
    if (!CHECKED_LIVE.includes(kind) || !machine.node) return;
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${kind} ${why}`);
    require(unshifted(machine), 'downtime/shift', 'although its zone is shifted');

    const { repair } = machine.status ?? {};
    if (!repair || !cordonedAt.has(machine)) return;
    // Nobody can see the stop of a hidden Auto Mode instance, and only AWS can cause one.
    const isStopped =
      machine.state === 'stopped' &&
      !world.aws.hides(machine.instanceId) &&
      witness.longAgo(machine.stoppedAt + 30_000);
    if (ENDS_MACHINE.includes(kind) && isStopped && cordonedAt.get(machine) < machine.stoppedAt)
      require(words.approves(machine, 'loss', 'drain'), 'downtime/stopped', 'unasked');

    const { since } = machine.node.conditions[0];
    const wasDown = Math.max(since, cordonedAt.get(machine)) + witness.grace;
    const isForThat = repair.cause.problem === 'NotReady' && wasDown < Date.parse(repair.startedAt);
    if (kind !== 'command' && machine.node.ready !== 'True' && isForThat) {
      const hasWaited = world.now >= since + witness.configOf(machine).reboot.timeout;
      require(hasWaited, 'downtime/return', 'before it has had the time to come back');
    }
  });
}
