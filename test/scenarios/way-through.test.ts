import { describe, expect, it } from 'vitest';
import { timelineOf } from '../../src/commands/explain/timeline.js';
import { askForRepair, override } from '../sim/world/requests.js';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  oom,
  oops,
  story,
  told,
} from './story.js';

const timeline = (node) => timelineOf(node.report).filter(({ source }) => source === 'person');

describe('an override', () => {
  it.each([
    ['DailyCapReached', { maxPerDay: 0 }],
    ['ConcurrencyLimit', { maxConcurrent: 0 }],
    ['NewNode', { newNodeGrace: '7d' }],
  ])('passes %s for that repair alone, and is on record', async (reason, limits) => {
    const { world, node } = await story({ config: { limits } });
    oom(node);
    await expectRefusal(world, node, reason);
    override(world, node, 'Checkout is down');
    await expectRepaired(world, node);
    expect(told(world, /Repaired[^]*Override: .*Checkout is down/)).toHaveLength(1);
    expect(timeline(node)).toMatchObject([{ text: expect.stringContaining('Checkout is down') }]);
    await world.run('25h');
    oom(node);
    await expectRefusal(world, node, reason);
  });

  it('passes a breaker for one of its nodes, to the end of the repair', async () => {
    const { world, node } = await story({ pools: { web: 6 } });
    for (const each of world.machines.slice(0, 4)) oom(each);
    await expectRefusal(world, node, 'BreakerOpen');
    override(world, node);
    await expectRepaired(world, node);
    expect(world.touched).toEqual([node.name]);
  });

  it('passes a halt, which goes on holding the others', async () => {
    const { world, node, second, third } = await story({ pools: { web: 4 } });
    oom(node, { curedBy: [] });
    await ending(world, node);
    for (const each of [second, third]) oops(each);
    await expectRefusal(world, second, 'PoolHalted');
    override(world, second);
    await expectRepaired(world, second);
    await world.run('10m');
    expect(third.reason).toBe('PoolHalted');
  });

  it.each([
    ['OptedOut', ({ node }) => node.optOut()],
    ['Paused', ({ world }) => world.pause('upgrade')],
  ])('does not pass %s', async (reason, forbid) => {
    const setting = await story({ config: { limits: { maxConcurrent: 0 } } });
    const { world, node } = setting;
    oom(node);
    await expectRefusal(world, node, 'ConcurrencyLimit');
    override(world, node);
    forbid(setting);
    await world.run('1h');
    expect([node.reason, world.touched]).toEqual([reason, []]);
  });

  it('passes no forbidden step', async () => {
    const config = { limits: { maxConcurrent: 0 }, forbid: { cluster: ['replace'] } };
    const { world, node } = await story({ config });
    node.fault('Stuck', 'reboot,replace', { curedBy: [] });
    await expectRefusal(world, node, 'ConcurrencyLimit');
    override(world, node);
    expect(await ending(world, node)).toMatchObject({ reason: 'StepForbidden' });
  });

  it('passes a protected pod, in the preview and in the drain', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'training', on: [node.name], pod: { doNotDisrupt: 'true' } });
    oom(node);
    await expectRefusal(world, node, 'DoNotDisrupt');
    override(world, node);
    await expectRepaired(world, node);
  });

  it('is aimed at the repair that waits, and not at an alert that has resolved', async () => {
    const { world, node } = await story();
    const pod = { safeToEvict: 'false' };
    world.workloads.add({ name: 'train', kind: 'Job', on: [node.name], runsFor: '3h', pod });
    oom(node);
    await world.until(() => node.reason === 'AwaitingJobs');
    const rival = oops(node, { labels: { approval: 'required' } });
    await world.until(() => node.reason === 'AwaitingApproval');
    rival.clear();
    await world.until(() => node.reason === 'AwaitingJobs');
    override(world, node);
    expect(await ending(world, node, '15m')).toMatchObject({ reason: 'Rebooted' });
  });

  it('passes no disruption budget', async () => {
    const { world, node } = await story({ config: { limits: { maxConcurrent: 0 } } });
    blockDrain(world, node);
    oom(node);
    await expectRefusal(world, node, 'ConcurrencyLimit');
    override(world, node);
    expect(await ending(world, node)).toMatchObject({ reason: 'EvictionBlocked' });
    expect(node.boots).toBe(1);
  });
});

describe('a repair that a person asks for', () => {
  it.each(['reboot', 'replace', 'restart-kubelet'] as const)(
    'runs %s once on a node with no alert and no report, and is on record',
    async (step) => {
      const { world, node } = await story();
      askForRepair(world, node, [step], 'Its disk is slow');
      await expectRepaired(world, node);
      world.leader.kill();
      node.request('retry');
      await world.run('1h');
      expect(node.status.history).toMatchObject([{ steps: [{ step }] }]);
      expect(told(world, /a person asked for it[^]*Its disk is slow/)).toHaveLength(1);
      expect(timeline(node)[0].text).toContain('Its disk is slow');
    },
  );

  it('replaces a dead node while monitoring is down', async () => {
    const { world, node } = await story();
    world.prometheus.outage();
    world.outage('alertmanager');
    node.die();
    await world.until(() => node.reason === 'NoAlert');
    askForRepair(world, node, ['replace']);
    await expectRepaired(world, node);
  });

  it('waits for the guards, and can be cancelled meanwhile', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    askForRepair(world, node, ['reboot']);
    await expectRefusal(world, node, 'Paused');
    node.request('cancel');
    await world.run('1s');
    resume();
    await world.run('1h');
    expect([node.reason, world.touched]).toEqual(['CancelledByRequest', []]);
  });

  it('is turned down for good outside the scope, and says so', async () => {
    const { world, node } = await story();
    node.optOut();
    askForRepair(world, node, ['replace']);
    await expectRefusal(world, node, 'OptedOut');
    node.edit({ labels: { 'npd-node-replace-disabled': null } });
    await world.run('1h');
    expect([world.touched, told(world, /is refused: OptedOut/).length]).toEqual([[], 1]);
  });

  it("passes its own node's failure, and no other's", async () => {
    const { world, node, second } = await story();
    oom(node, { curedBy: [] });
    await ending(world, node);
    askForRepair(world, second, ['reboot']);
    await expectRefusal(world, second, 'PoolHalted');
    askForRepair(world, node, ['replace']);
    await expectRepaired(world, node);
    await expectRepaired(world, second);
  });

  it('serves an alert that waits for the same step too, with one reboot', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    oom(node);
    await expectRefusal(world, node, 'Paused');
    askForRepair(world, node, ['reboot']);
    await world.run('1m');
    resume();
    await world.run('1h');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('goes on from a drain to the next of its steps', async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain', 'reboot']);
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('goes on from the drain of an earlier request', async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.until(() => node.reason === 'Cordoned');
    askForRepair(world, node, ['reboot']);
    await world.run('1h');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it("keeps a drain through an alert's restart", async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.until(() => node.reason === 'Cordoned');
    node.fault('NTPProblem', 'restart-ntp');
    await world.run('1h');
    expect([node.reason, ...node.story]).toEqual(['Cordoned', 'cordon', 'evict', 'restart-ntp']);
    node.request('cancel');
    await ending(world, node);
    expectNoMarks(node);
  });

  it('keeps a drain until it is cancelled', async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.run('3h');
    expect([node.reason, node.cordoned]).toEqual(['Cordoned', true]);
    node.request('cancel');
    await ending(world, node);
    expectNoMarks(node);
  });
});
