import { describe, expect, it } from 'vitest';
import { OPT_IN } from '../sim/world/machine.js';
import {
  blockDrain,
  ending,
  EXCLUDED,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  oops,
  outcomes,
  story,
  told,
} from './story.js';

const NEEDS_APPROVAL = { labels: { approval: 'required' } };

describe('stopping a repair', () => {
  const STOPS = [
    ['uncordons the node', ({ node }) => node.uncordon()],
    ['opts it out', ({ node }) => node.optOut()],
    ['removes its opt-in label', ({ node }) => node.edit({ labels: { [OPT_IN]: null } })],
    ['silences its alert', ({ world, node }) => world.alertmanager.silence({ node: node.name })],
    ['asks for a cancel', ({ node }) => node.request('cancel')],
    ['pauses repairs', ({ world }) => world.pause('upgrade')],
  ] as const;

  it.each(STOPS)('ends the drain and undoes it, for good, when a person %s', async (_, stop) => {
    const { world, node } = await story();
    const unblock = blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    stop({ world, node });

    expect(await ending(world, node, '1m')).toMatchObject({ outcome: 'Cancelled' });
    unblock();
    await world.run('2h');
    expect(node.story.filter((word) => word !== 'uncordon')).toEqual(['cordon', 'evict']);
    expect(world.workloads.of('cart')).toMatchObject([{ nodeName: node.name }]);
    expect([node.cordoned, node.node.annotations, node.node.labels[EXCLUDED]]).toEqual([
      false,
      {},
      undefined,
    ]);
  });

  it.each(STOPS)(
    'sends no reboot when, after the last pod has gone, a person %s',
    async (_, stop) => {
      const { world, node } = await story();
      oom(node);
      await world.until(() => node.cordoned);
      await world.run('29s');

      stop({ world, node });

      expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
      expect(world.calls.reboot).toBeUndefined();
    },
  );

  it.each(STOPS.slice(1, 4))(
    'sees a reboot that was sent to its end when a person %s',
    async (_, stop) => {
      const { world, node } = await story();
      oom(node);
      await world.until(() => node.booting);

      stop({ world, node });

      await expectRepaired(world, node);
      expect(node.cordoned).toBe(false);
    },
  );

  it('halts nothing', async () => {
    const { world, node, second } = await story();
    oom(node);
    await world.until(() => node.cordoned);
    node.request('cancel');
    await ending(world, node);

    oom(second);

    await world.until(() => second.cordoned, '2m');
  });

  it('keeps a retried node cordoned through a few seconds of Ready', async () => {
    const { world, node } = await story();
    world.prometheus.notReady.remediation = 'reboot';
    const fault = node.turnNotReady();
    await ending(world, node);
    world.pause('upgrade');
    node.request('retry');
    await world.run('1m');

    fault.clear();
    await world.run('5s');
    node.turnNotReady();
    await world.run('10m');

    expect(node.story).toEqual(['cordon', 'evict', 'reboot']);
  });

  it('undoes the repair of a NotReady node that is Ready again during a blocked drain', async () => {
    const { world, node } = await story();
    world.prometheus.notReady.remediation = 'reboot';
    blockDrain(world, node);
    const fault = node.turnNotReady();
    await world.until(() => node.reason === 'EvictionBlocked');

    fault.clear();

    expect(await ending(world, node, '10s')).toMatchObject({
      outcome: 'Cancelled',
      reason: 'NodeRecovered',
    });
    await world.run('1h');
    expect(node.boots).toBe(1);
    expectNoMarks(node);
  });

  it('drops a waiting alert on cancel, and serves its next episode', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    const fault = oom(node);
    await world.run('1m');

    node.request('cancel');
    await world.run('1s');
    resume();
    await world.run('1h');
    expect(world.touched).toEqual([]);
    fault.clear();
    await world.run('5m');
    oom(node);

    await expectRepaired(world, node);
  });

  it('serves a cancelled alert again on retry', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.cordoned);
    node.request('cancel');
    await world.run('10m');

    node.request('retry');

    await expectRepaired(world, node);
  });

  it('leaves a cordon that a person placed after lifting ours', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.booting);

    node.uncordon();
    await world.run('20s');
    node.cordon();

    await ending(world, node);
    expect(node.cordoned).toBe(true);
  });
});

describe('a report that someone deletes', () => {
  it('has its marks taken off the node, and no reboot follows', async () => {
    const { world, node } = await story();
    const fault = oom(node);
    await world.until(() => node.reason === 'Draining');

    fault.clear();
    world.reports.remove(node.report.metadata.name);
    await world.run('1h');

    expectNoMarks(node);
    expect(node.boots).toBe(1);
  });
});

describe('a pause', () => {
  it('holds repairs, still records, and lets them go on resume', async () => {
    const { world, node } = await story();
    const resume = world.pause('cluster upgrade');

    oom(node);

    await expectRefusal(world, node, 'Paused', /cluster upgrade/);
    await world.run('2h');
    expect([world.touched, await world.metric('paused')]).toEqual([[], 1]);
    resume();
    await world.until(() => node.cordoned, '5s');
  });

  it('suspends a replacement after its detach, says so, and lets it finish', async () => {
    const { world, node } = await story();
    oops(node);
    await world.until(() => node.reason === 'AwaitingSuccessor');

    const resume = world.pause('upgrade');

    await expectRefusal(world, node, 'Paused');
    await world.run('1h');
    expect(node.story).toEqual(['cordon', 'detach']);
    resume();
    await expectRepaired(world, node);
  });

  it('ends by itself', async () => {
    const { world, node } = await story();
    const pausedAt = world.now;
    world.pause('lunch', '47m');

    oom(node);

    await expectRepaired(world, node);
    expect(node.timeOf('cordon') - pausedAt).toBeCloseTo(millis('47m'), -4);
  });

  it('is read live, in case the cache has missed it', async () => {
    const { world, node } = await story();
    world.watchLag = () => millis('10m');
    world.pause('upgrade');

    oom(node);
    await world.run('20m');

    expect(world.touched).toEqual([]);
  });
});

describe('approval', () => {
  it('holds the first disruptive step without a slot, and says how to approve', async () => {
    const { world, node, second } = await story();

    oom(node, NEEDS_APPROVAL);

    await expectRefusal(world, node, 'AwaitingApproval');
    oops(second);
    await expectRepaired(world, second);
    await world.run('5h');
    expect(node.actions).toEqual([]);
    expect(told(world, /node-remediator approve web-1/)).toHaveLength(1);
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('lets a restart run first, and frees the slot while the reboot waits', async () => {
    const { world, node, second } = await story();
    node.fault('RuntimeDown', 'restart-runtime,reboot', { ...NEEDS_APPROVAL, curedBy: ['reboot'] });
    await world.until(() => node.reason === 'AwaitingApproval');

    oom(second);

    await expectRepaired(world, second);
    expect(node.story).toEqual(['restart-runtime']);
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('covers a whole ladder, and no later repair', async () => {
    const { world, node } = await story();
    const strike = () =>
      node.fault('DiskFailing', 'drain,reboot', { ...NEEDS_APPROVAL, curedBy: ['reboot'] });
    strike();
    await world.until(() => node.reason === 'AwaitingApproval');
    node.request('approve');
    await expectRepaired(world, node);
    await world.run('2h');

    strike();
    await world.run('1h');

    expect([node.reason, node.cordoned]).toEqual(['AwaitingApproval', false]);
  });

  it('does not carry over from an alert that resolved before its turn', async () => {
    const { world, node } = await story();
    const fault = oom(node, NEEDS_APPROVAL);
    await world.until(() => node.reason === 'AwaitingApproval');
    const id = node.status.awaitingApproval;
    const resume = world.pause('upgrade');
    node.request('approve', id);
    fault.clear();
    await world.run('1d');
    resume();

    oops(node, NEEDS_APPROVAL);
    await world.run('1h');

    expect([node.reason, world.touched]).toEqual(['AwaitingApproval', []]);
  });

  it('does not outlive a cancel, even for an instance that is detached', async () => {
    const { world, node } = await story();
    const fault = oops(node, NEEDS_APPROVAL);
    await world.until(() => node.reason === 'AwaitingApproval');
    node.request('approve');
    await world.until(() => node.reason === 'AwaitingSuccessor');
    node.request('cancel');
    fault.clear();
    await world.run('3h');

    oops(node, NEEDS_APPROVAL);
    await world.run('1h');

    expect(node.story).toEqual(['cordon', 'detach']);
  });

  it('ignores an approval of something else', async () => {
    const { world, node } = await story();
    oom(node, NEEDS_APPROVAL);
    await world.until(() => node.reason === 'AwaitingApproval');

    node.request('approve', 'yes');
    await world.run('1h');

    expect([world.touched, outcomes(node)]).toEqual([[], []]);
  });

  it('still counts a node that waits for it as unhealthy', async () => {
    const { world, node, second, third } = await story({ pools: { web: 6 } });
    for (const each of [node, second]) oom(each, NEEDS_APPROVAL);
    await world.run('1m');

    oom(third);

    await expectRefusal(world, third, 'BreakerOpen');
  });
});
