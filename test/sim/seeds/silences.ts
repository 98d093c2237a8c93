import type { Machine } from '../world/machine.js';
import type { Chaos } from './chaos.js';

/** A sick node is silenced, and Alertmanager then restarts with no storage. */
export function lostSilence(chaos: Chaos, machine: Machine) {
  const { world, random } = chaos;
  world.alertmanager.silence({ node: machine.name }, undefined, random.between('5m', '15m'));
  chaos.later(0, '2m', () => machine.node && machine.fault('KernelOops', 'replace'));
  chaos.later('5s', '4m', () => world.alertmanager.loseSilences());
  if (random.chance(0.3))
    chaos.later('4m', '15m', () => machine.report && machine.request('retry'));
}
