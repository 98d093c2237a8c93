import { NODE_POOL } from '../../karpenter/port.js';
import type { World } from '../../sim/world.js';
import { addVolume, type Story } from './story.js';

const nodePool = (more = {}) => ({
  nodePools: { web: { size: 3, budgets: [{ nodes: '100%' }], ...more } },
});

/** Each node gets a pod that fits beside no other of its kind. */
function fill({ workloads, machines }: World) {
  const nodeTerms = [[{ key: NODE_POOL, operator: 'In' as const, values: ['web'] }]];
  const on = machines.map(({ name }) => name);
  workloads.add({ name: 'worker', on, pod: { requests: { cpu: 2500 }, nodeTerms } });
}

export const KARPENTER_STORIES: Record<string, Story> = {
  'karpenter-reboot': {
    world: nodePool(),
    begin: (_, node) => node.fault('DriverHung', 'reboot'),
    ending: 'Repaired/Rebooted',
    calls: ['reboot'],
  },
  'karpenter-replace': {
    world: nodePool(),
    begin(world, node) {
      fill(world);
      addVolume(world, node);
      node.fault('MemoryErrors', 'replace');
    },
    stumble: (world) => world.on('deleteClaim', 'busy'),
    ending: 'Repaired/Replaced',
    calls: ['deleteClaim'],
  },
  'karpenter-no-room': {
    world: nodePool({ limits: { cpu: 12_000 } }),
    begin(world, node) {
      fill(world);
      node.fault('MemoryErrors', 'replace');
      world.clock.after('20m', () => world.karpenter.setLimits('web'));
    },
    ending: 'Repaired/Replaced',
    calls: ['deleteClaim'],
  },
  'karpenter-stopped': {
    world: nodePool(),
    begin(world, node) {
      addVolume(world, node);
      node.stop();
    },
    ending: 'Repaired/Replaced',
    calls: ['terminate'],
  },
};
