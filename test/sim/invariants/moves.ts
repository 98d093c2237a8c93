import { stateOf } from '../../../src/policy/state.js';
import type { Machine } from '../world/machine.js';
import type { Witness } from './witness.js';

/** What one write of a status may change. */
export const MOVES = {
  Idle: ['Running', 'Waiting', 'Finishing'],
  Running: ['Waiting', 'Finishing', 'Idle', 'Failed'],
  Waiting: ['Running', 'Finishing', 'Idle', 'Failed'],
  Finishing: ['Idle', 'Failed'],
  Failed: ['Idle', 'Running', 'Waiting', 'Finishing'],
};

export function watchMoves(witness: Witness) {
  let lostAt: number;
  /** The state before a write whose answer was lost, and which may therefore be taken back. */
  const beforeDoubt = new Map<Machine, string>();
  witness.world.onMishap.push(({ name }, mishap) => {
    if (name === 'replaceStatus' && mishap === 'lost-answer') lostAt = witness.world.now;
  });
  witness.onStatus((machine, status, before) => {
    // The states are the receiver's own claim, so this check alone asks its code.
    const [from, to] = [stateOf(before), stateOf(status)];
    const isTakenBack = beforeDoubt.get(machine) === to;
    beforeDoubt.set(machine, lostAt === witness.world.now ? from : undefined);
    if (from !== to && !isTakenBack)
      witness.require(MOVES[from].includes(to), 'moves/table', machine, `${from} to ${to}`);

    const left = before?.repair?.id !== status.repair?.id && before?.repair;
    if (left && machine.actions.some(({ at }) => at > Date.parse(left.startedAt))) {
      const isFiled = status.history?.some(({ id, ending }) => id === left.id && ending);
      witness.require(isFiled, 'moves/ending', machine, `${left.id} has acted, and has no ending`);
    }

    // The report of a Node that is gone keeps its last word.
    if (!status.repair && !machine.node) return;
    const atRest = ['Waiting', 'Observed', status.failure ? 'Failed' : 'Repaired'];
    const fits = (status.repair ? ['Repairing', 'Waiting'] : atRest).includes(status.phase);
    witness.require(fits, 'moves/phase', machine, `is ${to}, and shows ${status.phase}`);
  });
}
