import { afterAll, describe, expect, it, vi } from 'vitest';

// Modules of its own, so that they load with the entry in place and no other file sees it.
vi.resetModules();
afterAll(() => void vi.resetModules());
const { STEPS, unwindowedPattern } = await import('../../../src/policy/steps/registry.js');
const beforeItExisted = unwindowedPattern();
STEPS.flush = {
  rank: 5,
  reach: 'drains',
  node: 'returns',
  stages: ['Cordoning', 'AwaitingJobs', 'Draining', 'Verifying'],
};
const { expectRefusal, expectRepaired } = await import('../../scenarios/story.js');
const { startWorld } = await import('../../sim/world.js');

const clog = (node) => node.fault('Clogged', 'flush');

// Without the simulator's invariants, which know only the shipped steps.
describe('a draining step that has nothing but its entry', () => {
  it('runs, on one node at a time', async () => {
    const world = await startWorld();
    const [node, second] = world.machines;
    const fault = clog(node);
    await world.until(() => node.pods.every(({ workload }) => workload.name !== 'app'));

    clog(second);

    await expectRefusal(world, second, 'ConcurrencyLimit');
    fault.clear();
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'uncordon']);
  });

  it.each([
    ['StepForbidden', { forbid: { cluster: ['flush'] } }],
    ['DryRun', { dryRun: true }],
  ])('touches nothing as %s', async (reason, config) => {
    const world = await startWorld({ config });
    const [node] = world.machines;

    clog(node);

    await world.run('10m');
    expect([node.reason, world.touched]).toEqual([reason, []]);
  });

  it('waits for the maintenance window, also for one that was written before it', () => {
    for (const pattern of [unwindowedPattern(), beforeItExisted]) {
      const passes = new RegExp(`^${pattern.replace('(?i)', '')}$`, 'i');
      expect(
        ['restart-ntp', 'flush', 'restart-ntp,flush'].filter((each) => passes.test(each)),
      ).toEqual(['restart-ntp']);
    }
  });
});
