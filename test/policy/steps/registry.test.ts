import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { STEPS, unwindowedPattern } from '../../../src/policy/steps/registry.js';
import { expectRefusal, expectRepaired } from '../../scenarios/story.js';
import { startWorld } from '../../sim/world.js';

const beforeItExisted = unwindowedPattern();
const clog = (node) => node.fault('Clogged', 'flush');

// Without the simulator's invariants, which know only the shipped steps.
describe('a draining step that has nothing but its entry', () => {
  beforeAll(() => {
    STEPS.flush = {
      rank: 5,
      reach: 'drains',
      node: 'returns',
      stages: ['Cordoning', 'AwaitingJobs', 'Draining', 'Verifying'],
    };
  });
  afterAll(() => void delete STEPS.flush);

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
