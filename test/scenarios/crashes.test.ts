import { describe, expect, it } from 'vitest';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRepaired,
  millis,
  oom,
  oops,
  outcomes,
  story,
  told,
} from './story.js';

const CLOUD = ['restart-runtime', 'reboot', 'detach', 'terminate'];

describe.each(['crash-before', 'crash-after', 'lost-request', 'lost-answer'] as const)(
  'with a %s at any one write',
  (mishap) => {
    it.each([
      ['a reboot', oom, ['reboot']],
      ['a replacement', oops, ['detach', 'terminate']],
      ["a dead node's replacement", (node) => node.die(), ['detach', 'terminate']],
      ['a restart', (node) => node.fault('RuntimeDown', 'restart-runtime'), ['restart-runtime']],
    ])(
      '%s neither repeats nor forgets a cloud call, and leaves nothing',
      async (_, fault, calls) => {
        let write = 0;
        for (let struck = true; struck; write++) {
          const { world, node, invariants } = await story();
          let left = write;
          world.interceptors.push(({ writes }) => (writes && left-- === 0 ? mishap : undefined));

          fault(node);
          await world.until(() => node.phase === 'Repaired');
          await world.run('10m');

          const timeline = world.timeline.format();
          expect(
            node.story.filter((word) => CLOUD.includes(word)),
            timeline,
          ).toEqual(calls);
          expect(outcomes(node), timeline).toEqual(['Repaired']);
          await invariants.checkNothingLeft();
          struck = left < 0;
        }
        expect(write).toBeGreaterThan(8);
      },
    );
  },
);

describe('a reboot whose fate is unknown', () => {
  it('is sent once more, and recorded, only when the boot ID has stood still for reboot.timeout', async () => {
    const { world, node } = await story();
    world.on('reboot', 'crash-before');
    oom(node);
    await world.until(() => world.calls.reboot);
    const lostAt = world.now;

    await expectRepaired(world, node);

    expect(node.timeOf('reboot') - lostAt).toBeCloseTo(millis('15m'), -4);
    expect(node.status.history[0].steps).toMatchObject([
      { calls: { RebootInstances: { sends: 2 } } },
    ]);
  });

  it('is never sent a third time', async () => {
    const { world, node } = await story();
    world.on('reboot', 'lost-request', Infinity);

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    expect(world.calls.reboot).toBe(2);
  });
});

describe('a restart of the receiver', () => {
  it('does not reboot a node that has recovered', async () => {
    const { world, node } = await story();
    oom(node);
    node.fault('SystemdOffline', 'reboot');
    await expectRepaired(world, node);

    world.leader.kill();
    await world.run('2h');

    expect(world.calls.reboot).toBe(1);
    expectNoMarks(node);
  });

  it('finds a command by its token although SSM shows it late', async () => {
    const { world, node } = await story();
    world.aws.readsLag = '20s';
    world.on('sendCommand', 'lost-answer');

    node.fault('RuntimeDown', 'restart-runtime');

    await expectRepaired(world, node);
    expect(world.aws.commands).toHaveLength(1);
  });
});

describe('two replicas with a Lease', () => {
  const PAIR = { replicas: 2, lease: true };

  it.each([
    ['is killed', (world) => world.leader.kill(), '20s'],
    ['is stopped', (world) => world.leader.terminate(), '3s'],
    ['loses the API server', (world) => world.partition(world.leader), '20s'],
  ])('hand a repair over when the leader %s', async (_, depose, within) => {
    const { world, node } = await story(PAIR);
    const [first, other] = [world.leader, world.replicas.find((each) => each !== world.leader)];
    oom(node);
    await world.until(() => node.story.includes('evict'));

    depose(world);

    await world.until(() => other.leadership.held(), within);
    expect(first.alive && first.leadership.held()).toBe(false);
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('send no reboot from a leader that was deposed while it waited for an answer', async () => {
    const { world, node } = await story(PAIR);
    const first = world.leader;
    world.interceptors.push(({ name, replica }) => {
      if (name !== 'replaceStatus' || replica !== first) return undefined;
      world.clock.after(
        0,
        () => node.status.repair?.steps[0].calls.RebootInstances && world.partition(first),
      );
      return node.reason === 'Draining' || node.status?.evidence ? { slow: '25s' } : undefined;
    });

    oom(node);

    await expectRepaired(world, node);
    expect(first.partitioned).toBe(true);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });
});

describe('the receiver on the node that it repairs', () => {
  it.each([[['web-1']], [['web-1', 'web-2']]])(
    'goes on from elsewhere, with replicas on %j',
    async (replicas) => {
      const { world, node } = await story({ replicas, lease: true });
      const first = world.leader;

      oom(node);

      await expectRepaired(world, node);
      expect(first.alive).toBe(false);
      expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
    },
  );

  it('does not evict itself while the drain may still fail', async () => {
    const { world, node } = await story({ replicas: ['web-1'] });
    const first = world.leader;
    blockDrain(world, node);

    oom(node);
    await world.run('10m');

    expect([first.alive, node.reason]).toEqual([true, 'EvictionBlocked']);
  });
});

describe('AWS refusing', () => {
  it.each([
    ['reboot', oom],
    ['detach', oops],
    ['terminate', oops],
    ['sendCommand', (node) => node.fault('NTPProblem', 'restart-ntp')],
  ])('completes the repair when %s is throttled twice', async (call, fault) => {
    const { world, node } = await story();
    world.on(call, 'busy', 2);

    fault(node);

    expect(await ending(world, node, '6m')).toMatchObject({ outcome: 'Repaired' });
    expect(world.calls[call]).toBe(3);
  });

  it.each([
    ['reboot', oom],
    ['terminate', oops],
  ])('finds out before any eviction that %s is denied, fails and tells', async (action, fault) => {
    const { world, node } = await story();
    world.aws.denied.add(action);

    fault(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'AccessDenied' });
    expect(told(world, /UnauthorizedOperation/)).toHaveLength(1);
    expect(node.story.filter((word) => word !== 'cordon')).toEqual([]);
  });

  it('fails, and says that the node stays cordoned, when the reboot itself is denied', async () => {
    const { world, node } = await story();
    world.on('reboot', 'denied');

    oom(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'AccessDenied' });
    expect(node.cordoned).toBe(true);
    expect(told(world, /is cordoned/)).toHaveLength(1);
  });

  it.each([
    ['tagDetached', oops],
    ['describeInstance', oom],
  ])('fails, tells and frees the slot when %s is denied after the cordon', async (call, fault) => {
    const { world, node } = await story();
    world.on(call, () => (node.cordoned ? 'denied' : undefined), Infinity);

    fault(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'AccessDenied' });
    expect(told(world, /denied/)).toHaveLength(1);
    expect(await world.metric('slots_in_use')).toBe(0);
  });

  it('takes its tag off an instance that it was not allowed to detach', async () => {
    const { world, node } = await story();
    world.aws.denied.add('detach');

    oops(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'AccessDenied' });
    expect([node.group, node.detachedTag, node.status.detached]).toEqual([
      'web',
      undefined,
      undefined,
    ]);
  });
});

describe('Kubernetes refusing', () => {
  it.each(['listClaimedVolumes', 'listBudgets'])(
    'names a node whose guards may not call %s, and goes on once they may',
    async (call) => {
      const { world, node } = await story();
      let isDenied = true;
      world.on(call, () => (isDenied ? 'denied' : undefined), Infinity);

      oops(node);
      await world.run('20m');

      expect([node.reason, world.touched]).toEqual(['AccessDenied', []]);
      expect(told(world, /web-1 is waiting: AccessDenied/)).toHaveLength(1);
      isDenied = false;
      expect(await ending(world, node)).toMatchObject({ outcome: 'Repaired' });
    },
  );

  it.each(['changeNode', 'listBudgets'])(
    'fails, tells and frees the slot when %s stays forbidden',
    async (call) => {
      const { world, node } = await story();
      blockDrain(world, node);
      oom(node);
      if (call !== 'changeNode') await world.until(() => node.cordoned);

      world.on(call, 'denied', Infinity);

      expect(await ending(world, node, '1h')).toMatchObject({ outcome: 'Failed' });
      expect(told(world, /failed/)).toHaveLength(1);
      expect(await world.metric('slots_in_use')).toBe(0);
    },
  );
});

describe.each(['kubernetes', 'aws', 'sns'] as const)('an outage of %s', (service) => {
  it.each(['cordon', 'detach', 'evict', 'terminate'])(
    'from the %s on delays the work and loses none',
    async (moment) => {
      const { world, node } = await story();
      oops(node);
      await world.until(() => node.story.includes(moment));

      const end = world.outage(service);
      await world.run('40m');
      end();
      await world.run('15m');

      expect(outcomes(node), world.timeline.format()).toEqual(['Repaired']);
      expect(told(world, /^.*Repair.*KernelOops/)).toHaveLength(1);
    },
  );
});

it('sends no third reboot when the repair is called off before the second', async () => {
  const { world, node } = await story();
  node.ignoresReboot = true;
  world.on('reboot', 'lost-answer', 3);
  oom(node, { curedBy: [] });
  await world.until(() => world.calls.reboot === 1);
  const resume = world.pause('A look first');
  await world.run('20m');

  resume();
  await world.run('2h');

  expect([node.phase, world.calls.reboot]).toEqual(['Failed', 2]);
});
