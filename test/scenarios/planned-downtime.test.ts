import { describe, expect, it } from 'vitest';
import { rebootForPatches } from '../sim/world/downtime.js';
import { karpenterStory } from './karpenter-story.js';
import { expectRefusal, expectRepaired, millis, oom, oops, story, told } from './story.js';

const METAL = { labels: { 'node.kubernetes.io/instance-type': 'm5.metal' } };

describe('a node that someone else has cordoned', () => {
  it.each([
    ['bare metal', '12m', METAL],
    ['a virtual machine', '5m', {}],
  ])('is left to boot, as %s that takes %s', async (_, bootsIn, change) => {
    const { world, node } = await story();
    node.edit(change);

    rebootForPatches(world, node, bootsIn);
    await expectRefusal(world, node, 'AwaitingReturn');
    await world.run('1h');

    expect([node.actions, node.node.ready, node.cordoned]).toEqual([[], 'True', false]);
    expect(world.notices).toEqual([]);
  });

  it('is not taken for dead by the rule of another problem either', async () => {
    const { world, node } = await story();
    const resume = world.pause('patching');
    const fault = oops(node);
    rebootForPatches(world, node, '8m');
    await world.run('5m');

    resume();
    await world.run('2m');
    fault.clear();
    await world.run('1h');

    expect(node.actions).toEqual([]);
  });

  it('is replaced if it is not back within reboot.timeout', async () => {
    const { world, node } = await story();
    node.cordon();

    node.die();
    await world.until(() => node.node.ready === 'Unknown');
    const due = world.now + world.config.reboot.timeout;

    await expectRepaired(world, node);
    expect(node.timeOf('detach') - due).toBeGreaterThanOrEqual(0);
    expect(node.timeOf('terminate') - due).toBeLessThan(millis('10s'));
  });

  it('gets no second wait after a reboot of ours', async () => {
    const { world, node } = await story();
    node.cordon();
    node.bootsIn = '1d';

    node.fault('Stuck', 'reboot,replace');
    await world.until(() => node.story.includes('detach'));

    const waited = node.timeOf('detach') - node.timeOf('reboot');
    expect(waited).toBeLessThan(world.config.reboot.timeout + millis('1m'));
  });
});

describe('a machine that is stopped for maintenance', () => {
  it.each([
    ['in a group', story],
    ['of Karpenter', karpenterStory],
  ])('is fenced, and replaced only once a person approves, %s', async (_, start) => {
    const { world, node } = await start();
    node.cordon();

    node.stop();
    await world.until(() => node.story.includes('evict'), '80s');
    await world.run('3h');

    expect([node.state, node.reason]).toEqual(['stopped', 'DownOnPurpose']);
    expect(told(world, /Approval needed/)).toEqual([expect.stringMatching(/cordoned/)]);
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('is not detached either, where the old instance would be kept', async () => {
    const { world, node } = await story({ config: { replace: { oldInstance: 'keep' } } });
    node.cordon();

    node.stop();
    await world.run('1h');

    expect([node.reason, node.group]).toEqual(['DownOnPurpose', 'web']);
  });

  it.each([
    ['cordoned', (node) => node.cordon(), (node) => node.uncordon()],
    [
      'in Standby',
      (node) => (node.lifecycle = 'Standby'),
      (node) => (node.lifecycle = 'InService'),
    ],
  ])('is left to boot when it is started again, and no longer %s', async (_, begin, end) => {
    const { world, node } = await story();
    begin(node);
    node.stop();
    await world.run('1h');

    node.bootsIn = '4m';
    node.start();
    end(node);
    await world.run('1h');

    expect([node.group, node.node?.ready]).toEqual(['web', 'True']);
    node.die();
    await world.until(() => node.story.includes('terminate'), '4m');
  });
});

describe.each(['HealthCheck', 'ReplaceUnhealthy'])('a group with %s suspended', (process) => {
  it.each(['stop', 'die'])('has a node replaced after a %s only with approval', async (how) => {
    const { world, node } = await story();
    world.aws.group('web').suspendedProcesses = [process];

    node[how]();
    await expectRefusal(world, node, 'DownOnPurpose', new RegExp(process));
    await world.run('1h');

    expect(node.group).toBe('web');
    node.request('approve');
    await expectRepaired(world, node);
  });

  it('has the faults of its Ready nodes repaired as ever', async () => {
    const { world, node } = await story();
    world.aws.group('web').suspendedProcesses = [process];

    oops(node);

    await expectRepaired(world, node);
  });
});

describe('a dead node that nobody else has cordoned', () => {
  it.each([
    ['stop', '1m'],
    ['die', '4m'],
  ])('is terminated after a %s within %s, whatever else is suspended', async (how, within) => {
    const { world, node } = await story();
    world.aws.group('web').suspendedProcesses = ['AZRebalance'];

    node[how]();

    await world.until(() => node.story.includes('terminate'), within);
  });

  it('is no slower for a cordon of ours', async () => {
    const { world, node } = await story();
    node.fault('Flaky', 'cordon', { curedBy: [] });
    await world.until(() => node.reason === 'Cordoned');

    node.stop();

    await world.until(() => node.story.includes('terminate'), '4m');
  });

  it('is rebooted at once for a fault if it is Ready, cordoned or not', async () => {
    const { world, node } = await story();
    node.cordon();

    oom(node);

    await world.until(() => node.story.includes('reboot'), '3m');
  });
});
