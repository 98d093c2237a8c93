// Repairs that wait in the middle, and machines that are fenced.
import type { World } from '../../sim/world.js';
import type { Machine } from '../../sim/world/machine.js';
import { addVolume, type Story } from './story.js';

export function addJob(world: World, node: Machine, runsFor: string) {
  const pod = { safeToEvict: 'false' };
  world.workloads.add({ name: 'train', kind: 'Job', on: [node.name], runsFor, pod });
}

export const WAITING_STORIES: Record<string, Story> = {
  'parked-for-job': {
    begin(world, node) {
      addJob(world, node, '8m');
      node.fault('OOMKilling', 'reboot');
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
  'parked-for-budget': {
    begin(world, node) {
      world.workloads.add({ name: 'cart', on: [node.name], minAvailable: 1 });
      world.clock.after('6m', () => (world.workloads.budgets.length = 0));
      node.fault('OOMKilling', 'reboot');
    },
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
  'suspended-after-detach': {
    begin(world, node) {
      node.fault('MemoryErrors', 'replace');
      world.clock.after('1m', () => world.clock.after('5m', world.pause('upgrade')));
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  preempted: {
    begin(world, node) {
      node.fault('DiskWorn', 'cordon', { curedBy: [] });
      world.clock.after('3m', () => node.die());
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  stopped: {
    begin(world, node) {
      addVolume(world, node);
      node.stop();
    },
    ending: 'Repaired/Replaced',
    calls: ['detach', 'terminate'],
  },
  'fenced-and-started': {
    world: { config: { limits: { maxPerDay: 0 } } },
    begin(world, node) {
      addVolume(world, node);
      node.stop();
      world.clock.after('5m', () => node.start());
    },
    ending: 'Observed/NodeRecovered',
    calls: [],
  },
};
