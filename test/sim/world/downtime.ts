import type { World } from '../world.js';
import type { Span } from './clock.js';
import type { Machine } from './machine.js';

// What people, and their tools, do to machines on purpose.

export const SHIFTED = 'eks-arc-zonal-shift/impaired-zone';

/** As kured does it: cordon, reboot, and uncordon once the node is back. */
export function rebootForPatches(world: World, machine: Machine, bootsIn: Span) {
  const { boots, bootsIn: usual } = machine;
  machine.cordon();
  machine.bootsIn = bootsIn;
  machine.rebootByHand();
  const look = () => {
    if (!machine.node) return;
    if (machine.boots > boots) machine.bootsIn = usual;
    if (machine.boots > boots && machine.reporting) machine.uncordon();
    else world.clock.after('10s', look);
  };
  world.clock.after('10s', look);
}

/** EKS cordons and taints the zone's nodes. Returns a function that ends the shift. */
export function shiftZone(world: World, zone: string) {
  const machines = world.machines.filter((machine) => machine.zone === zone && machine.node);
  world.timeline.note('aws', `shifts away from ${zone}`);
  for (const machine of machines) {
    machine.cordon();
    machine.taint(SHIFTED);
  }
  return () => {
    world.timeline.note('aws', `ends the shift away from ${zone}`);
    for (const machine of machines.filter(({ node }) => node)) {
      machine.uncordon();
      machine.edit({ taints: machine.node.taints.filter(({ key }) => key !== SHIFTED) });
    }
  };
}
