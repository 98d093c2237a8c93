import { describe, expect, it } from 'vitest';
import { explain } from '../../src/commands/explain/explanation.js';
import { judgeOverride } from '../../src/commands/requests/judge.js';
import { clusterStateOf } from '../commands/support.js';
import { askForRepair } from '../sim/world/requests.js';
import { ending, expectRefusal, expectRepaired, oom, oops, steps, story, told } from './story.js';

const explained = (world, { node, report }) =>
  explain({ node, report, namesakes: [] }, clusterStateOf(world));

/** As an upgrade of the chart does. */
async function switchDryRun(world, dryRun: boolean) {
  const old = world.leader;
  world.config = { ...world.config, dryRun };
  old.terminate();
  await world.until(() => world.leader && world.leader !== old);
}

describe('a cancel that comes after the reboot was sent', () => {
  it.each(['0s', '30s', '3m'])('does not excuse a death %s later', async (delay) => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.story.includes('reboot'));
    node.request('cancel');
    await world.run(delay);

    node.die();

    await world.until(() => node.state === 'terminated', '2h');
    await world.run('10m');
    expect(node.story.filter((word) => word === 'reboot')).toHaveLength(1);
    expect(told(world, /Repaired by replace: NotReady/)).toHaveLength(1);
  });
});

describe('a retry', () => {
  it('keeps a drained, sick node cordoned until its turn comes', async () => {
    const { world, node } = await story();
    node.fault('ReadonlyFilesystem', 'reboot', { curedBy: [] });
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    const resume = world.pause('upgrade');

    node.request('retry');

    await expectRefusal(world, node, 'Paused');
    await world.run('30m');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot']);
    resume();
    await ending(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'reboot']);
  });

  it('lets the node go if its problem clears before that', async () => {
    const { world, node } = await story();
    const fault = node.fault('ReadonlyFilesystem', 'reboot', { curedBy: [] });
    await ending(world, node);
    world.pause('upgrade');
    node.request('retry');
    await expectRefusal(world, node, 'Paused');

    fault.clear();

    await world.until(() => !node.cordoned, '30m');
  });
});

describe('a repair that a person asks for', () => {
  it("leaves another problem's place on its ladder", async () => {
    const { world, node } = await story();
    node.fault('KernelOops', 'reboot,replace');
    await expectRepaired(world, node);
    askForRepair(world, node, ['restart-ntp']);
    await expectRepaired(world, node);

    node.fault('KernelOops', 'reboot,replace');

    await expectRepaired(world, node);
    expect(steps(node)).toEqual(['reboot Succeeded', 'restart-ntp Succeeded', 'replace Succeeded']);
  });
});

describe('switching the dry run on', () => {
  it.each([
    ["an alert's cordon", (_, node) => node.fault('Hot', 'cordon', { curedBy: [] })],
    ["an alert's drain", (_, node) => node.fault('Hot', 'drain', { curedBy: [] })],
    ['a failed repair', (_, node) => oom(node, { curedBy: [] })],
    ["a person's drain", (world, node) => askForRepair(world, node, ['drain'])],
  ])('leaves the node of %s cordoned, and so does switching it off', async (_, begin) => {
    const { world, node } = await story();
    begin(world, node);
    await world.run('40m');
    const before = [node.phase, node.status.repair?.id, node.story];

    for (const dryRun of [true, false]) {
      await switchDryRun(world, dryRun);
      await world.run('20m');

      expect(node.cordoned).toBe(true);
      expect([node.phase, node.status.repair?.id, node.story]).toEqual(before);
    }
  });

  it("only delays a person's drain that is under way", async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'cart', on: [node.name], minAvailable: 1, unready: 1 });
    askForRepair(world, node, ['drain']);
    await world.until(() => node.reason === 'EvictionBlocked');

    await switchDryRun(world, true);
    await world.run('1m');
    world.workloads.budgets.length = 0;
    await world.run('5m');
    expect(world.workloads.of('cart')[0].machine).toBe(node);
    await switchDryRun(world, false);

    await world.until(() => node.reason === 'Cordoned', '10m');
    expect(node.story).not.toContain('uncordon');
  });
});

describe('a failure whose alert fires again during the hold', () => {
  it.each(['1m', '30m'])('is not called cleared after %s away', async (away) => {
    const { world, node } = await story();
    const fault = oom(node, { curedBy: [] });
    await ending(world, node);
    fault.clear();
    await world.run(away);

    oom(node, { curedBy: [] });

    await world.run('5m');
    expect(node.cordoned).toBe(true);
    expect(node.status.message).not.toMatch(/has cleared/);
    const before = node.story;
    await world.run(world.config.limits.failedHold);
    expect([node.phase, node.story]).toEqual(['Failed', before]);
    expect(node.status.message).not.toMatch(/has cleared/);
  });
});

describe('a halt for want of a successor', () => {
  it('ends once a person has terminated the instance and a successor has joined', async () => {
    const { world, node, second } = await story();
    world.aws.group('web').successorsJoin = false;
    oops(node);
    expect(await ending(world, node)).toMatchObject({ reason: 'NoSuccessor' });
    oom(second);
    await expectRefusal(world, second, 'PoolHalted');

    node.terminate();
    world.addMachine('web', { age: '0s' });

    await world.until(() => second.story.includes('reboot'), '15m');
    expect(node.status.needs).toBeUndefined();
    const { nodeState, message, next } = explained(world, node);
    expect(nodeState).toBe('gone');
    expect(message).not.toMatch(/cordoned|is halted|left outside/);
    expect(JSON.stringify(next)).not.toMatch(/terminate/);
  });
});

describe('an override that cannot help', () => {
  it.each([
    ['Paused', (world) => world.pause('upgrade')],
    ['Silenced', (world, node) => world.alertmanager.silence({ node: node.name }, '1h')],
  ])('says so of a repair that waits as %s', async (reason, hold) => {
    const { world, node } = await story();
    hold(world, node);
    oom(node);
    await world.until(() => node.reason === reason);

    expect(judgeOverride(node.report)).toEqual({
      refusal: `an override does not pass what holds it: it is Waiting (${reason})`,
    });
  });
});
