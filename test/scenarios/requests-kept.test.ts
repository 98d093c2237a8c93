import { describe, expect, it } from 'vitest';
import { askForRepair } from '../sim/world/requests.js';
import { karpenterStory } from './karpenter-story.js';
import {
  ending,
  expectRepaired,
  NO_ALERTMANAGER,
  oom,
  oops,
  outcomes,
  slowDrain,
  story,
  told,
} from './story.js';

/** Its replacement will need an approval. */
async function withLocalVolume() {
  const scene = await story();
  scene.node.localVolumes.add('data');
  scene.world.workloads.volumes.set('data', scene.node.zone);
  return scene;
}

describe('a node that a person has had us drain', () => {
  it('is not terminated unasked when it is stopped', async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.run('10m');

    node.stop();
    await world.run('1h');

    expect([node.state, node.reason]).toEqual(['stopped', 'DownOnPurpose']);
  });

  it('has its time to boot when it is rebooted by hand', async () => {
    const { world, node } = await story();
    askForRepair(world, node, ['drain']);
    await world.run('10m');

    node.bootsIn = '12m';
    node.rebootByHand();
    await world.run('30m');

    expect(node.story).toEqual(['cordon', 'evict']);
  });
});

it('asks about the hostPath of a pod that someone else has evicted, and that only this node suits', async () => {
  const { world, node } = await story({ zones: ['a'] });
  node.edit({ labels: { role: 'db' } });
  const nodeTerms = [[{ key: 'role', operator: 'In' as const, values: ['db'] }]];
  const pod = { hostPaths: ['/data/pg'], nodeTerms };
  const [db] = world.workloads.add({ name: 'db', kind: 'StatefulSet', pod, on: [node.name] });
  node.cordon();
  world.workloads.remove(db);

  node.die();
  await world.run('1h');

  expect([node.state, node.reason]).toEqual(['running', 'LocalVolumeAtRisk']);
});

describe('a replacement that waits for approval after its reboot', () => {
  it("is not dropped for another alert's restart, if a person asked for it", async () => {
    const { world, node } = await withLocalVolume();
    node.ignoresReboot = true;
    askForRepair(world, node, ['reboot', 'replace']);
    await world.until(() => node.reason === 'LocalVolumeAtRisk', '20m');

    node.fault('NTPProblem', 'restart-ntp');
    await world.run('40m');

    expect([outcomes(node), node.cordoned]).toEqual([[], true]);
  });

  it('gives no second reboot to an alert that fired through the first', async () => {
    const { world, node } = await withLocalVolume();
    node.fault('Stuck', 'reboot,replace', { curedBy: [] });
    await world.run('5s');

    oom(node, { curedBy: [] });
    await world.run('40m');

    expect([node.boots, told(world, /Approval needed/).length]).toEqual([2, 1]);
  });
});

it.each([
  ['terminate', story],
  ['deleteClaim', karpenterStory],
])('tells once of a %s that never gets through', async (call, start) => {
  const { world, node } = await start();
  world.on(call, 'lost-request', Infinity);

  oops(node);
  await world.run('30m');

  expect(told(world, /does not get through/)).toHaveLength(1);
});

it("ends a person's reboot when dryRun is switched on, so that it cannot fire later", async () => {
  const { world, node } = await story();
  slowDrain(world, node);
  askForRepair(world, node, ['reboot']);
  await world.until(() => node.cordoned);

  world.config.dryRun = true;

  expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled', reason: 'DryRun' });
});

it('serves a retry that follows a cancel before the repair has wound down', async () => {
  const { world, node } = await story();
  const release = slowDrain(world, node);
  oom(node);
  await world.until(() => node.cordoned);
  world.leader.kill();

  node.request('cancel');
  await world.run('1s');
  node.request('retry');

  expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
  release();
  await expectRepaired(world, node);
});

it("tells once when a cordon's alert stops coming, and nobody can be asked why", async () => {
  const { world, node } = await story({ config: NO_ALERTMANAGER });
  node.fault('SlowDisk', 'cordon');
  await world.until(() => node.cordoned);

  world.alertmanager.silence({ node: node.name });
  await world.run('2h');

  expect([node.cordoned, told(world, /has stopped coming/).length]).toEqual([true, 1]);
});

it('names in a dry run the data that a replacement would ask about', async () => {
  const { world, node } = await withLocalVolume();

  oops(node, { labels: { dry_run: 'true' } });

  expect(await ending(world, node)).toMatchObject({
    outcome: 'DryRun',
    reason: 'LocalVolumeAtRisk',
  });
  expect([world.touched, told(world, /Approval needed/)]).toEqual([[], []]);
});
