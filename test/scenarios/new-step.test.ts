import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { STEPS, unwindowedPattern } from '../../src/policy/steps/registry.js';
import { startWorld } from '../sim/world.js';
import { ending, expectRefusal } from './story.js';

const STEP = 'rest';

// The invariants know only the real steps, so these stories run without them.
async function withFault(config = {}) {
  const world = await startWorld({ config, pools: { web: 6 } });
  const [node, second] = world.machines;
  const raise = (machine, problem = 'Tired') => {
    const fault = machine.fault(problem, STEP);
    world.timeline.onAction.push((action) => {
      if (action.kind === 'evict' && action.machine === machine)
        world.clock.after('3m', fault.clear);
    });
  };
  raise(node);
  return { world, node, second, raise };
}

describe('a draining step that is added by one entry of the registry', () => {
  beforeEach(() => {
    const stages = ['Cordoning', 'AwaitingRoom', 'Draining', 'Verifying'] as const;
    STEPS[STEP] = { rank: 5, reach: 'drains', node: 'returns', stages };
  });
  afterEach(() => void delete STEPS[STEP]);

  it('runs', async () => {
    const { world, node } = await withFault();

    expect(await ending(world, node)).toMatchObject({ outcome: 'Repaired' });
    expect(node.story).toEqual(['cordon', 'evict', 'uncordon']);
  });

  it.each([{ cluster: [STEP] }, { pools: { web: [STEP] } }])('obeys forbid: %o', async (forbid) => {
    const { world, node } = await withFault({ forbid });

    await expectRefusal(world, node, 'StepForbidden');
    expect(world.touched).toEqual([]);
  });

  it('waits for the maintenance window, even by a route from before it was added', () => {
    const passes = (pattern, label) =>
      new RegExp(`^(?:${pattern.replace('(?i)', '')})$`, 'i').test(label);
    const now = unwindowedPattern();
    delete STEPS[STEP];

    for (const pattern of [now, unwindowedPattern()]) {
      const labels = ['restart-kubelet', STEP, `restart-kubelet,${STEP}`];
      expect(labels.map((label) => passes(pattern, label))).toEqual([true, false, false]);
    }
  });

  it('obeys the dry run', async () => {
    const { world, node } = await withFault({ dryRun: true });

    expect((await ending(world, node)).message).toMatch(/^Dry run: would rest web-1.*would evict/);
    expect(world.touched).toEqual([]);
  });

  it.each([
    ['ConcurrencyLimit', {}],
    ['DailyCapReached', { maxPerDay: 1, maxConcurrent: 2, maxConcurrentPerPool: 2 }],
  ])('obeys the limits: %s', async (reason, limits) => {
    const { world, node, second, raise } = await withFault({ limits });
    await world.until(() => node.cordoned);

    raise(second);

    await expectRefusal(world, second, reason);
    expect(world.touched).toEqual([node.name]);
  });

  it('opens a breaker', async () => {
    const { world, node, raise } = await withFault();
    for (const machine of world.machines.slice(1, 4)) raise(machine);

    await expectRefusal(world, node, 'BreakerOpen');
    expect(world.touched).toEqual([]);
  });
});
