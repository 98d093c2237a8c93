import { describe, expect, it } from 'vitest';
import { POOL } from '../sim/world/machine.js';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  millis,
  NO_ALERTMANAGER,
  oom,
  oops,
  story,
  told,
} from './story.js';

const TWO_POOLS = { web: 3, batch: 3 };

describe('concurrency', () => {
  it('repairs one node at a time, with minInterval between, even across a restart', async () => {
    const { world, node } = await story({
      pools: TWO_POOLS,
      config: { limits: { minInterval: '5m' } },
    });
    const other = world.machine('batch-1');
    oom(node);
    await world.until(() => node.cordoned);

    oom(other);

    await expectRefusal(world, other, 'ConcurrencyLimit', /web-1/);
    world.leader.kill();
    await world.until(() => /limits.minInterval/.test(other.status.message));
    world.leader.kill();
    await expectRepaired(world, other);
    expect(other.timeOf('cordon') - node.timeOf('uncordon')).toBeCloseTo(millis('5m'), -4);
  });

  it('repairs two pools at once, but one node in each', async () => {
    const { world, node, second } = await story({
      pools: TWO_POOLS,
      config: { limits: { maxConcurrent: 3 } },
    });
    oom(node);
    await world.until(() => node.cordoned);

    oom(second);
    oops(world.machine('batch-1'));

    await expectRefusal(world, second, 'ConcurrencyLimit', /web-1/);
    expect(world.touched).toEqual(['web-1', 'batch-1']);
  });

  it('goes by the pool that a node is in now', async () => {
    const { world, node, second } = await story({ config: { limits: { maxConcurrent: 3 } } });
    node.fault('TaskHung', 'record');
    await world.run('1m');
    for (const each of world.machines) each.edit({ labels: { [POOL]: 'renamed' } });
    oom(node);
    await world.until(() => node.cordoned);

    oom(second);

    await expectRefusal(world, second, 'ConcurrencyLimit');
  });

  it("gives no second node the slot while the first one's claim may be stored", async () => {
    const { world, node, second } = await story({ config: { limits: { minInterval: '0s' } } });
    const [first] = world.replicas;
    let writes = 0;
    world.watchLag = () => millis('10s');
    // The claim is stored and its answer lost, and the leader dies before it can withdraw it.
    world.interceptors.push(({ name, subject, replica }) => {
      if (name !== 'replaceStatus' || replica !== first || !subject.startsWith(node.name)) return;
      return writes++ === 0 ? 'lost-answer' : 'busy';
    });
    oom(node);
    await world.run('2s');
    oom(second);
    await world.run('5s');

    first.kill();

    await world.until(() => node.phase === 'Repaired' && second.phase === 'Repaired');
  });

  it("counts the last leader's repair although the new leader's cache has not seen it", async () => {
    const { world, node, second } = await story({ replicas: 2, config: NO_ALERTMANAGER });
    const [first, next] = world.replicas;
    const alert = ({ name }) =>
      world.alert({ node: name, problem: 'OOMKilling', remediation: 'reboot' });
    world.watchLag = () => millis('2m');
    await world.post([alert(node)], first);
    await world.until(() => node.cordoned);
    await world.post([alert(second)], next);

    first.kill();

    await expectRefusal(world, second, 'ConcurrencyLimit', /web-1/);
  });

  it('replaces dead nodes one at a time', async () => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    node.cutOff();
    await world.run('10s');

    second.cutOff();

    await expectRefusal(world, second, 'ConcurrencyLimit', /maxConcurrentUnreachable/);
    await expectRepaired(world, second);
  });

  it('frees the slot of a Node that someone deletes, and halts nothing', async () => {
    const { world, node, second } = await story();
    blockDrain(world, node);
    oom(node);
    await world.until(() => node.cordoned);
    oom(second);
    await world.run('1m');

    node.deleteNode();

    await world.until(() => second.cordoned, '2m');
    expect(node.phase).not.toBe('Failed');
    expect(node.boots).toBe(1);
  });

  it('drops a waiting alert that resolves', async () => {
    const { world, node, second } = await story();
    oom(node);
    await world.until(() => node.cordoned);
    const fault = oom(second);
    await world.until(() => second.phase === 'Waiting');

    fault.clear();
    await world.run('1h');

    expect([second.phase, world.touched]).toEqual(['Observed', [node.name]]);
  });

  it('leaves a new node alone until newNodeGrace has passed', async () => {
    const { world } = await story();
    const node = world.addMachine('web', { age: '30s' });

    oom(node);

    await expectRefusal(world, node, 'NewNode');
    await expectRepaired(world, node);
    expect(node.timeOf('cordon') - node.launchedAt).toBeCloseTo(millis('2m'), -4);
  });
});

describe('the daily cap', () => {
  it('stops a leak that follows the drains from node to node, tells once, and lets restarts go on', async () => {
    const { world } = await story({ pools: { web: 8 } });
    const [sixth, seventh, eighth] = world.machines.slice(5);
    for (const node of world.machines.slice(0, 5)) {
      oom(node);
      await expectRepaired(world, node);
    }
    world.leader.kill();

    oom(sixth);
    await expectRefusal(world, sixth, 'DailyCapReached', /5 nodes/);
    oops(seventh);
    await expectRefusal(world, seventh, 'DailyCapReached');
    eighth.fault('NTPProblem', 'restart-ntp');
    await expectRepaired(world, eighth);

    expect(told(world, /Daily cap/)).toHaveLength(1);
    await world.until(() => sixth.cordoned || seventh.cordoned, '25h');
    expect(world.now - world.machines[0].timeOf('cordon')).toBeCloseTo(millis('24h'), -5);
  });

  it('still counts nodes that were replaced and are gone', async () => {
    const { world, node, second } = await story({
      config: { limits: { maxPerDay: 1 }, history: { retention: '1h' } },
    });
    oops(node);
    await expectRepaired(world, node);
    await world.run('3h');

    oops(second);

    await expectRefusal(world, second, 'DailyCapReached');
  });
});

describe('a failure', () => {
  async function failed(config = {}) {
    const setting = await story({ pools: TWO_POOLS, config });
    const fault = oom(setting.node, { curedBy: [] });
    expect(await ending(setting.world, setting.node)).toMatchObject({ outcome: 'Failed' });
    return { ...setting, fault };
  }

  it('keeps its cordon and halts its pool while the problem lasts, and frees the slot', async () => {
    const { world, node, second, fault } = await failed();
    world.leader.kill();

    oops(second);
    oops(world.machine('batch-1'));

    await expectRefusal(world, second, 'PoolHalted', /web-1/);
    await world.run('5h');
    expect([node.cordoned, second.cordoned, world.machine('batch-1').phase]).toEqual([
      true,
      false,
      'Repaired',
    ]);
    fault.clear();
    await expectRepaired(world, second);
    expectNoMarks(node);
  });

  it('holds the node for failedHold even once its problem has cleared', async () => {
    const { world, node, fault } = await failed();
    const failedAt = world.now;
    fault.clear();
    await world.run('5m');

    node.fault('NTPProblem', 'restart-ntp');

    await world.run('1m');
    expect(node.events.at(-1)).toMatchObject({ reason: 'NodeRepairIgnore' });
    expect(await world.metric('refusals_total', { reason: 'FailedHold' })).toBe(1);
    await world.until(() => node.timeOf('command'), '4h');
    expect(world.now - failedAt).toBeCloseTo(millis('3h'), -4);
  });

  it('holds the node past failedHold while its problem lasts', async () => {
    const { world, node } = await failed({ limits: { failedHold: '10m' } });

    node.fault('NTPProblem', 'restart-ntp');
    await world.run('2h');

    expect(node.story).toEqual(['cordon', 'evict', 'reboot']);
  });

  it('starts no reboot loop on a node that boots too slowly and keeps its problem', async () => {
    const config = { limits: { failedHold: '0s' }, forbid: { cluster: ['replace'] } };
    const { world, node } = await story({ config });
    node.bootsIn = '20m';

    oom(node, { curedBy: [] });
    await world.run('6h');

    expect([node.phase, world.calls.reboot]).toEqual(['Failed', 1]);
  });

  it('is lifted by retry, for the node and its pool', async () => {
    const { world, node, second, fault } = await failed();
    oops(second);
    await world.run('5m');
    fault.curedBy = ['reboot'];

    node.request('retry');

    await world.until(() => node.phase === 'Repaired' && second.phase === 'Repaired', '30m');
    expect(node.boots).toBe(3);
    expectNoMarks(node);
  });

  it.each(['web-1', 'web-2'])(
    'does not hold back the replacement of %s when it dies',
    async (name) => {
      const { world } = await failed();

      world.machine(name).die();

      await world.until(() => world.machine(name).phase === 'Repaired', '10m');
    },
  );

  it('does hold back a dead node when a replacement is what failed', async () => {
    const { world, node, second } = await story();
    world.aws.group('web').successorsJoin = false;
    oops(node);
    await ending(world, node);

    second.die();

    await expectRefusal(world, second, 'PoolHalted');
  });

  it('halts a pool whose dead node was terminated and got no successor', async () => {
    const { world, node, second } = await story();
    world.aws.group('web').successorsJoin = false;
    node.die();
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'NoSuccessor' });

    oops(second);

    await expectRefusal(world, second, 'PoolHalted');
  });

  it('halts no pool for an inherited fault that is silenced', async () => {
    const { world, node } = await story();
    world.aws.group('web').onJoin = (successor) => {
      oops(successor);
      if (successor.name !== 'web-5') return;
      world.clock.after('20s', () => world.alertmanager.silence({ node: successor.name }));
    };

    oops(node);
    await world.run('1h');

    expect(world.machine('web-5').status.failure).toBeUndefined();
  });

  it('halts a pool whose successors inherit the fault, across restarts, and no other', async () => {
    const { world, node } = await story({ pools: TWO_POOLS });
    world.aws.group('web').onJoin = (successor) => {
      oops(successor);
      world.leader.kill();
    };

    oops(node);
    await world.run('3h');

    expect(world.calls.detach).toBe(2);
    expect(told(world, /maxInheritedFaults/)).toHaveLength(1);
    oom(world.machine('web-2'));
    await expectRefusal(world, world.machine('web-2'), 'PoolHalted');
    oom(world.machine('batch-1'));
    await expectRepaired(world, world.machine('batch-1'));
  });
});
