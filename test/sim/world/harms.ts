import type { World } from '../world.js';
import type { Machine } from './machine.js';

// What a node can lose in a reboot, with no alert to say so.

export function offerGpus({ nodes }: World, { node }: Machine, count: number) {
  if (node) nodes.put({ ...node, allocatable: { ...node.allocatable, 'nvidia.com/gpu': count } });
}

export function loseDevices(world: World, machine: Machine) {
  if (!machine.node?.allocatable['nvidia.com/gpu']) return undefined;
  offerGpus(world, machine, 0);
  return machine.lose('devices', () => offerGpus(world, machine, 8));
}

/** Its critical DaemonSet pods are not Ready. */
export function loseAgent({ workloads }: World, machine: Machine) {
  const fault = machine.lose('agent');
  workloads.unready(machine.pods.filter(({ critical }) => critical));
  return fault;
}
