import { describe, expect, it } from 'vitest';
import { ending, expectRefusal, expectRepaired, millis, oom, story } from './story.js';

/** A restart needs no drain preview, so it is through its guards long before a reboot. */
const drift = (node) => node.fault('NTPProblem', 'restart-ntp', { curedBy: ['restart-ntp'] });

const protect = (world, node) =>
  world.workloads.add({ name: 'training', on: [node.name], pod: { doNotDisrupt: 'true' } });

/** web-1 holds the slot. web-3 waits for a reboot, and after it web-2 for a restart. */
async function queue(config = {}, afflict = drift) {
  const { world, node, second: younger } = await story({ pools: { web: 20 }, config });
  const older = world.machine('web-3');
  world.workloads.add({ name: 'shop', on: [older.name] });
  oom(node);
  await world.until(() => node.cordoned);
  oom(older);
  await expectRefusal(world, older, 'ConcurrencyLimit');
  afflict(younger);
  await expectRefusal(world, younger, 'ConcurrencyLimit');
  return { world, node, older, younger };
}

describe('a slot that comes free', () => {
  it.each(['0s', '1m'])('goes to the oldest alert, with minInterval %s', async (minInterval) => {
    const { world, older, younger } = await queue({ limits: { minInterval } });

    await expectRepaired(world, younger);

    expect(older.story).toContain('uncordon');
    expect(older.timeOf('uncordon')).toBeLessThanOrEqual(younger.timeOf('command'));
  });

  it('goes to the oldest alert under a new leader', async () => {
    const { world, older, younger } = await queue({ limits: { minInterval: '5s' } });
    await expectRefusal(world, younger, 'ConcurrencyLimit');

    world.leader.kill();
    await expectRepaired(world, younger);

    expect(older.story).toContain('uncordon');
    expect(older.timeOf('uncordon')).toBeLessThanOrEqual(younger.timeOf('command'));
  });

  it('goes to the next at once if another guard holds the oldest back', async () => {
    const { world, node, older, younger } = await queue({ limits: { minInterval: '0s' } });
    protect(world, older);

    await expectRepaired(world, younger);

    expect(younger.timeOf('command') - node.timeOf('uncordon')).toBeLessThan(millis('2s'));
    await expectRefusal(world, older, 'DoNotDisrupt');
  });
});

describe('while the oldest alert is slow to be refused', () => {
  function slowDown(world, older) {
    protect(world, older);
    world.interceptors.push(({ name, subject }) =>
      name === 'listPods' && subject === older.name ? { slow: '14s' } : undefined,
    );
  }

  async function freeSlot(world, holder) {
    await world.until(() => holder.story.includes('uncordon'));
    await world.run('1s');
  }

  it('a silence on the next alert is seen before its cordon', async () => {
    const stain = (node) => node.fault('Stain', 'cordon');
    const { world, node, older, younger } = await queue({ limits: { minInterval: '0s' } }, stain);
    slowDown(world, older);
    await freeSlot(world, node);

    world.alertmanager.silence({ node: younger.name });

    await expectRefusal(world, younger, 'Silenced');
    expect(younger.story).toEqual([]);
  });

  it('the next alert waits for seconds only', async () => {
    const { world, node, older, younger } = await queue({ limits: { minInterval: '0s' } });
    slowDown(world, older);

    await expectRepaired(world, younger);

    expect(younger.timeOf('command') - node.timeOf('uncordon')).toBeLessThan(millis('3s'));
  });

  it("a person's uncordon still stops a repair that is between two steps", async () => {
    const config = { limits: { minInterval: '0s' }, verify: { timeout: '1m' } };
    const {
      world,
      node,
      second: younger,
      third: older,
    } = await story({ pools: { web: 20 }, config });
    slowDown(world, older);
    world.workloads.add({ name: 'shop', on: [younger.name], minAvailable: 1 });
    oom(older);
    await expectRefusal(world, older, 'DoNotDisrupt');
    younger.fault('Stain', 'cordon,drain');
    await world.until(() => younger.cordoned);
    oom(node);
    await expectRefusal(world, younger, 'ConcurrencyLimit');
    await freeSlot(world, node);

    younger.edit({ unschedulable: false });

    expect(await ending(world, younger)).toMatchObject({ reason: 'CancelledByRequest' });
    expect(younger.cordoned).toBe(false);
  });
});
