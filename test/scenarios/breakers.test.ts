import { describe, expect, it } from 'vitest';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  oops,
  story,
  told,
} from './story.js';

describe('a breaker', () => {
  it('counts a node from the very moment that its removal taint is no longer believed', async () => {
    const { world, node, second, third } = await story({ pools: { web: 10 } });
    second.protected = third.protected = true;
    for (const each of [node, second, third]) each.die();
    await world.run('5m7s');
    node.taint('ToBeDeletedByClusterAutoscaler');
    await world.until(() => node.reason === 'BeingRemoved');
    await world.run(Date.parse(node.status.removalMark.seenAt) + millis('30m') - 900 - world.now);

    // A scrape has the fleet counted, a moment too soon.
    await world.metric('instance_state');

    await expectRefusal(world, node, 'BreakerOpen', /3 of 10/);
    expect(world.touched).toEqual([]);
  });

  it.each([
    ['in one payload', 0],
    ['two seconds apart', 2000],
  ])(
    'touches at most one of fifteen nodes that alert %s, and sends one summary and a digest of the overdue',
    async (_, gap) => {
      const { world } = await story({ pools: { web: 20 }, replicas: 2 });

      world.machines
        .slice(0, 15)
        .forEach((node, index) => world.clock.after(index * gap, () => oom(node)));
      await world.run('10m');
      await expectRefusal(world, world.machine('web-15'), 'BreakerOpen', /of 20/);
      world.leader.kill();
      await world.run('2h');

      expect(world.touched.length).toBeLessThanOrEqual(1);
      expect(told(world, /Breaker open/)).toHaveLength(1);
      expect(told(world, /Digest[^]*Overdue: OOMKilling on web-15 \(BreakerOpen/)).toHaveLength(1);
      expect(world.notices.length).toBeLessThanOrEqual(3 + world.touched.length);
      expect(await world.metric('breaker_open', { problem: 'OOMKilling', scope: 'cluster' })).toBe(
        1,
      );
    },
  );

  it('sends one summary for a storm over several pools', async () => {
    const { world } = await story({ pools: { a: 5, b: 5, c: 5, d: 5 } });

    for (const node of world.machines.slice(0, 15)) oom(node);
    await world.run('14m');

    expect([world.touched, world.notices.length]).toEqual([[], 1]);
    await world.run('1h');
    expect([world.touched, told(world, /Digest of 15/).length, world.notices.length]).toEqual([
      [],
      1,
      2,
    ]);
  });

  it.each([1, 2, 4, 50])('never opens for one bad node in a pool of %i', async (size) => {
    const { world, node } = await story({ pools: { web: size, spare: 1 } });

    oom(node);

    await expectRepaired(world, node);
  });

  it('lets two of four be repaired one by one, and states its arithmetic at three', async () => {
    const { world, node, second } = await story({ pools: { web: 4 } });
    for (const each of [node, second]) oom(each);
    await world.until(() => node.phase === 'Repaired' && second.phase === 'Repaired');

    for (const each of world.machines.slice(1)) oops(each);

    await expectRefusal(world, second, 'BreakerOpen', /3 of 4.*2/);
  });

  it.each([
    [10, 'Repairing'],
    [11, 'Waiting'],
  ])('allows a fifth of fifty: with %i sick the first is %s', async (sick, phase) => {
    const { world, node } = await story({ pools: { web: 50 }, empty: true });

    for (const each of world.machines.slice(0, sick)) oom(each);
    await world.run('30s');

    expect(node.phase).toBe(phase);
  });

  it('stops only the pool that it opened for', async () => {
    const { world, node } = await story({ pools: { web: 4, batch: 16 } });

    for (const each of [...world.machines.slice(0, 3), world.machine('batch-1')]) oom(each);

    await expectRefusal(world, node, 'BreakerOpen', /web/);
    await expectRepaired(world, world.machine('batch-1'));
    expect(world.touched).toEqual(['batch-1']);
  });

  it('opens for the cluster though no pool is over its limit', async () => {
    const { world, node } = await story({ pools: { a: 3, b: 3, c: 3 } });

    for (const name of ['a-1', 'b-1', 'c-1']) oom(world.machine(name));

    await expectRefusal(world, node, 'BreakerOpen', /3 of 9/);
  });

  it('does not freeze repairs for another problem', async () => {
    const { world, node } = await story({ pools: { web: 8 } });
    for (const each of world.machines) each.fault('NTPProblem', 'restart-ntp');
    await world.run('1m');

    oom(node);

    await expectRepaired(world, node);
    expect(world.touched).toEqual([node.name]);
  });

  it('stops everything when too many nodes are NotReady', async () => {
    const { world, node } = await story({ pools: { web: 4, batch: 6 }, zones: ['a'] });
    for (const each of world.pool('batch').slice(0, 3)) each.die();
    await world.run('5m');

    oom(node);

    await expectRefusal(world, node, 'BreakerOpen', /NotReady|not Ready/);
    expect(world.touched).toEqual([]);
  });

  it('stops everything when a zone of several nodes goes dark, however small its share', async () => {
    const { world, node } = await story({ pools: { web: 20 }, zones: ['a', 'b'] });
    const dark = [1, 2, 3].map(() => world.addMachine('web', { zone: 'c' }));

    for (const each of dark) each.cutOff();
    await world.run('5m');
    oom(node);

    await expectRefusal(world, node, 'BreakerOpen', /zone/);
    expect(world.touched).toEqual([]);
  });

  it.each([
    ['younger than newNodeGrace', { age: '10s' }],
    [
      'that someone else is removing',
      { node: { taints: [{ key: 'ToBeDeletedByClusterAutoscaler', effect: 'NoSchedule' }] } },
    ],
  ])('does not count nodes %s', async (_, options) => {
    const { world, node } = await story({ config: { limits: { newNodeGrace: '30m' } } });
    for (let count = 0; count < 4; count++) {
      const other = world.addMachine('web', options);
      oom(other);
      other.turnNotReady();
    }
    await world.run('5m');

    oom(node);

    await expectRepaired(world, node);
  });

  it.each([false, true])(
    'serves only what is still open, after the cooldown (restarted: %s)',
    async (restarted) => {
      const { world } = await story({ pools: { web: 12 } });
      const faults = world.machines.slice(0, 10).map((node) => oom(node));
      await world.run('20m');

      for (const fault of faults.slice(0, 9)) fault.clear();
      const clearedAt = world.now;
      await world.run('1m');
      if (restarted) world.leader.kill();
      await world.run('1h');

      expect(world.touched).toEqual(['web-10']);
      expect(world.machine('web-10').timeOf('cordon') - clearedAt).toBeGreaterThan(millis('5m'));
      expect(world.machine('web-10').timeOf('cordon') - clearedAt).toBeLessThan(millis('8m'));
    },
  );

  it('cancels and undoes a repair that has not reached its cloud call', async () => {
    const { world, node } = await story({ pools: { web: 8 } });
    blockDrain(world, node);
    oom(node);
    await world.until(() => node.cordoned);

    for (const each of world.machines.slice(1, 5)) oom(each);

    expect(await ending(world, node, '1m')).toMatchObject({
      outcome: 'Cancelled',
      reason: 'BreakerOpen',
    });
    expectNoMarks(node);
  });

  it('still tells of a reboot that was sent before it stopped the ladder', async () => {
    const { world, node } = await story({ pools: { web: 8 } });
    const strike = (each) => each.fault('ReadonlyFilesystem', 'reboot,replace', { curedBy: [] });
    strike(node);
    await world.until(() => node.booting);

    world.machines.slice(1, 5).forEach(strike);
    await world.run('1h');

    expect(world.notices.filter(({ subject }) => /Repair.*web-1/.test(subject))).toHaveLength(1);
  });

  it('lets a reboot that has been sent finish', async () => {
    const { world, node } = await story({ pools: { web: 8 } });
    oom(node);
    await world.until(() => node.booting);

    for (const each of world.machines.slice(1, 5)) oom(each);

    await expectRepaired(world, node);
    expectNoMarks(node);
  });
});

describe('the successor of a replacement that was cancelled', () => {
  it.each(['cutOff', 'turnNotReady'] as const)(
    'counts towards a breaker like any node: %s',
    async (sicken) => {
      const { world, node, second, third } = await story({ pools: { web: 6 }, zones: ['a'] });
      node.fault('KernelOops', 'replace');
      await world.until(() => node.timeOf('detach'));
      node.request('cancel');
      await world.run('10m');

      for (const each of [second, third, world.machine('web-7')]) each[sicken]();
      await world.run('10m');

      expect([second.reason, world.touched]).toEqual(['BreakerOpen', [node.name]]);
    },
  );
});
