import { describe, expect, it } from 'vitest';
import {
  atEachWrite,
  expectRefusal,
  expectRepaired,
  millis,
  oops,
  outcomes,
  story,
  told,
} from './story.js';

const TERMINATE_FIRST = { replace: { order: 'terminate-first' } };
const IN_GROUP = ['cordon', 'evict', 'terminate', 'deleteNode'];
const HOOKS = { hooks: { 'flush-logs': '4m' } };

async function inGroup(group, config = {}, isFull = false) {
  const scene = await story({ config });
  const { world } = scene;
  Object.assign(world.aws.group('web'), group);
  const on = ['web-1', 'web-2', 'web-3'];
  if (isFull) world.workloads.add({ name: 'worker', on, pod: { requests: { cpu: 2400 } } });
  return scene;
}

describe('a group with a termination hook', () => {
  it('terminates its own instance after the drain, so that the hook runs', async () => {
    const { world, node } = await inGroup(HOOKS);

    oops(node);

    await expectRepaired(world, node);
    expect(node.story.slice(0, 3)).toEqual(IN_GROUP.slice(0, 3));
    expect(world.timeline.format()).toContain('has run the hook flush-logs on web-1');
    expect(node.status.history[0].successorID).toBe(world.machine('web-4').instanceId);
    expect([node.status.vacancy, node.status.detached]).toEqual([undefined, undefined]);
  });

  it('asks a person first if the pods would have no room meanwhile', async () => {
    const { world, node } = await inGroup(HOOKS, {}, true);

    oops(node);

    await expectRefusal(world, node, 'NoRoom', /shop\/worker/);
    expect(world.touched).toEqual([]);
    node.request('approve');
    await expectRepaired(world, node);
    expect(world.workloads.on('')).toEqual([]);
  });

  it('loses no second node while a long hook hides that no successor joins', async () => {
    const { world, node, second } = await inGroup(
      { hooks: { slow: '60m' }, successorsJoin: false },
      { limits: { maxUnhealthy: '100%' } },
    );
    oops(node);
    await world.run('5m');

    second.fault('DiskDead', 'replace');
    await world.run('2h');

    expect([node.phase, second.reason, ...second.story]).toEqual(['Failed', 'PoolHalted']);
  });

  it("gets its successor first if the hook is EKS's", async () => {
    const { world, node } = await inGroup({ hooks: { 'Terminate-LC-Hook': '1m' } });

    oops(node);

    await expectRepaired(world, node);
    expect([node.story[1], told(world, /hook/)]).toEqual(['detach', []]);
  });

  it.each([
    ['with successor-first', oops, { replace: { order: 'successor-first' } }],
    ['for a dead machine, which goes as fast as any', (node) => node.die(), TERMINATE_FIRST],
  ])('is told that the hook was skipped %s', async (_, fault, config) => {
    const { world, node } = await inGroup(HOOKS, config);
    const start = world.now;

    fault(node);

    await expectRepaired(world, node);
    expect(node.timeOf('terminate') - start).toBeLessThan(millis('5m'));
    expect(told(world, /the termination hook flush-logs did not run/)).toHaveLength(1);
  });
});

describe('a full capacity reservation', () => {
  const targeted = { reservation: { size: 3, isTargeted: true } };

  it('is found before the cordon, and needs one approval', async () => {
    const { world, node } = await inGroup(targeted, {}, true);

    oops(node);

    await expectRefusal(world, node, 'NoRoom', /capacity reservation .* is full/);
    expect(world.touched).toEqual([]);
    node.request('approve');
    await expectRepaired(world, node);
    expect(told(world, /Approval needed/)).toHaveLength(1);
    expect(node.story).not.toContain('detach');
  });

  it('needs nobody with terminate-first', async () => {
    const { world, node } = await inGroup(targeted, TERMINATE_FIRST, true);

    oops(node);

    await expectRepaired(world, node);
    expect([told(world, /Approval/), world.workloads.on('')]).toEqual([[], []]);
  });

  it('that is open is found after the detach, and an approval finishes the repair', async () => {
    const { world, node } = await inGroup({ reservation: { size: 3, isTargeted: false } });
    oops(node);
    await world.until(() => node.reason === 'NoRoom', '20m');
    await world.run('1h');
    expect([node.status.repair.slot, ...node.story]).toEqual([undefined, 'cordon', 'detach']);

    node.request('approve');

    await expectRepaired(world, node);
    expect(node.state).toBe('terminated');
  });

  it('that is open halts the pool while it waits for that approval', async () => {
    const { world, node, second } = await inGroup({ reservation: { size: 3, isTargeted: false } });
    oops(node);
    await world.until(() => node.reason === 'NoRoom', '20m');

    second.fault('DiskDead', 'replace');

    await expectRefusal(world, second, 'PoolHalted');
  });

  it('is not blamed for a successor that launches and never joins', async () => {
    const { world, node } = await inGroup({
      reservation: { size: 4, isTargeted: false },
      successorsJoin: false,
    });

    oops(node);

    await world.until(() => node.phase === 'Failed');
    expect([node.reason, told(world, /Approval/)]).toEqual(['NoSuccessor', []]);
  });

  it('does not hold up a dead machine', async () => {
    const { world, node } = await inGroup(targeted);

    node.die();

    await expectRepaired(world, node);
    expect(told(world, /Approval/)).toEqual([]);
  });
});

it.each(['crash-before', 'crash-after', 'lost-request', 'lost-answer'] as const)(
  'terminates first exactly once, and leaves nothing, with a %s at any one write',
  (mishap) =>
    atEachWrite(mishap, async (strike) => {
      const { world, node, invariants } = await inGroup(HOOKS, TERMINATE_FIRST);
      strike(world);

      oops(node);
      await world.until(() => node.phase === 'Repaired');
      await world.run('2m');

      const calls = node.story.filter((word) => word === 'terminate' || word === 'detach');
      const seen = [...calls, ...outcomes(node), world.pool('web').length];
      expect(seen, world.timeline.format()).toEqual(['terminate', 'Repaired', 4]);
      await invariants.checkNothingLeft();
    }),
);
