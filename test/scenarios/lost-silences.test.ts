import { describe, expect, it } from 'vitest';
import { JUDGES } from '../../src/commands/requests/judge.js';
import { clusterStateOf } from '../commands/support.js';
import { blockDrain, ending, expectRepaired, oom, oops, story, told } from './story.js';

const LOST = /has lost a silence of web-1[^]*node-remediator retry web-1/;

/** web-1 asks to be replaced, under a silence of six hours. */
async function silenced(options = {}) {
  const setting = await story({ pools: { web: 6 }, ...options });
  const { world, node } = setting;
  const end = world.alertmanager.silence({ node: node.name }, undefined, '6h');
  const fault = oops(node);
  await world.until(() => node.reason === 'Silenced');
  return { ...setting, end, fault };
}

/** Whatever the receiver held only in memory is gone too. */
async function loseAll(world) {
  for (const replica of world.replicas) replica.kill();
  world.alertmanager.loseSilences();
  await world.run('1h');
}

describe('a silence that Alertmanager has lost', () => {
  it('holds until its end after our own drain evicted Alertmanager, and says so once', async () => {
    const { world, node, second } = await silenced();
    world.timeline.onAction.push(({ kind, machine }) => {
      if (kind === 'evict' && machine === second) world.alertmanager.loseSilences();
    });

    oom(second);

    await expectRepaired(world, second);
    await world.run('5h');
    expect([node.actions, node.reason, told(world, LOST).length]).toEqual([[], 'Silenced', 1]);
    await expectRepaired(world, node);
    expect(node.status.silences).toBeUndefined();
  });

  it.each([
    ['delivered', {}],
    ['pulled', { config: { alertmanager: { pull: true } } }],
  ])('outlasts the leader, and ends with a retry, when alerts are %s', async (_, options) => {
    const { world, node } = await silenced(options);
    await loseAll(world);
    expect(node.actions).toEqual([]);

    const judgement = JUDGES.retry(node.report, clusterStateOf(world));
    expect(judgement).toMatchObject({ effects: [expect.stringMatching(/lost silence 1f0c/)] });
    node.request('retry');

    expect(await ending(world, node, '15m')).toMatchObject({ outcome: 'Repaired' });
  });

  it("holds the node's other alerts, and the fence of its machine", async () => {
    const { world, node } = await silenced();
    await loseAll(world);

    node.stop();

    await world.run('1h');
    expect(node.actions).toEqual([]);
  });

  it('holds a repair that it had cancelled in its drain', async () => {
    const { world, node } = await story();
    const unblock = blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');
    world.alertmanager.silence({ node: node.name });
    await world.until(() => node.status.history);
    unblock();

    await loseAll(world);

    expect([node.boots, node.cordoned]).toEqual([1, false]);
  });

  it('holds an alert that was waiting for something else when it was made', async () => {
    const { world, node } = await story();
    world.pause('upgrade', '30m');
    oops(node);
    await world.until(() => node.reason === 'Paused');
    world.alertmanager.silence({ node: node.name });
    await world.run('1m');

    await loseAll(world);

    expect(node.actions).toEqual([]);
  });

  it('holds a node that had no alert yet, under the next leader too, until a retry', async () => {
    const { world, node } = await story({ replicas: 2 });
    world.alertmanager.silence({ node: node.name });
    await world.run('1m');
    world.leader.kill();
    world.alertmanager.loseSilences();
    await world.run('10m');

    node.die();

    await world.run('1h');
    expect([node.actions, told(world, LOST).length]).toEqual([[], 1]);
    node.request('retry');
    await expectRepaired(world, node);
  });

  it('holds no other node, and no alert that it did not match', async () => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    world.alertmanager.silence({ node: node.name, problem: 'KernelOops' });
    oops(node);
    await world.until(() => node.reason === 'Silenced');
    world.alertmanager.loseSilences();
    await world.run('3m');

    oops(second);
    node.fault('NTPProblem', 'restart-ntp');

    await world.run('30m');
    expect([second.phase, ...node.story]).toEqual(['Repaired', 'restart-ntp']);
  });
});

describe('a silence that a person ends early', () => {
  it('holds nothing, though Alertmanager restarts later', async () => {
    const { world, node, end } = await silenced();
    const resume = world.pause('upgrade');
    end();
    await world.run('1m');
    world.alertmanager.loseSilences();

    resume();

    expect(await ending(world, node, '15m')).toMatchObject({ outcome: 'Repaired' });
    expect(told(world, LOST)).toEqual([]);
  });
});
