import { describe, expect, it } from 'vitest';
import { expectNoMarks, expectRepaired, oom, slowDrain, story, subjects } from './story.js';

const deadDisk = (node, labels = {}) =>
  node.fault('XfsShutdown', 'reboot,replace', { labels: { quarantine: 'true', ...labels } });

/** web-1 holds the only slot. */
async function behindAnother(config = {}) {
  const scene = await story({ pools: { web: 6 }, config });
  const { world, node } = scene;
  const release = slowDrain(world, node);
  oom(node);
  await world.until(() => node.cordoned);
  return { ...scene, release };
}

async function withProtectedJob() {
  const scene = await story();
  const job = { name: 'train', kind: 'Job', runsFor: '3h', pod: { doNotDisrupt: 'true' } } as const;
  scene.world.workloads.add({ ...job, on: [scene.node.name] });
  return scene;
}

describe('a node that can run no pods', () => {
  it('is cordoned while it waits for a slot, and that is its one cordon', async () => {
    const { world, second, release } = await behindAnother({ limits: { maxPerNodePerDay: 1 } });

    deadDisk(second);
    await world.run('1m');

    expect([second.reason, ...second.story]).toEqual(['ConcurrencyLimit', 'cordon']);
    release();
    await expectRepaired(world, second);
    expect(second.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('is cordoned while its pool is halted', async () => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    oom(node, { curedBy: [] });
    await world.until(() => node.phase === 'Failed');

    deadDisk(second);
    await world.run('1m');

    expect([second.reason, ...second.story]).toEqual(['PoolHalted', 'cordon']);
  });

  it('is cordoned while the maintenance window is closed, and repaired when it opens', async () => {
    const { world, node } = await story();
    world.alertmanager.withholds = ({ node }) => node;

    deadDisk(node);
    await world.run('3h');

    expect(node.story).toEqual(['cordon']);
    world.alertmanager.withholds = () => false;
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });

  it('is uncordoned if it is opted out while the window is closed', async () => {
    const { world, node } = await story();
    world.alertmanager.withholds = ({ node }) => node;
    deadDisk(node);
    await world.until(() => node.cordoned);

    node.optOut();
    await world.run('1m');

    expect([node.cordoned, subjects(world)]).toEqual([false, []]);
  });

  it('is uncordoned if its problem clears meanwhile', async () => {
    const { world, second } = await behindAnother();
    const fault = deadDisk(second);
    await world.until(() => second.cordoned);

    fault.clear();
    await world.run('1m');

    expectNoMarks(second);
  });

  it.each([
    ['without the label', {}, { quarantine: '' }],
    ['before its approval', {}, { approval: 'required' }],
    ['in a dry run', {}, { dry_run: 'true' }],
    ['past the daily cap', { limits: { maxPerDay: 1 } }],
    ['if it is opted out', {}, {}, ({ second }) => second.optOut()],
    ['under a silence', {}, {}, ({ world }) => world.alertmanager.silence({ node: 'web-2' })],
  ])('is not cordoned %s', async (_, config, labels = {}, prepare = () => undefined) => {
    const scene = await behindAnother(config);
    prepare(scene);

    deadDisk(scene.second, labels);
    await scene.world.run('10m');

    expect(scene.second.story).toEqual([]);
  });

  it('is not cordoned in a pause, which lifts no cordon that is on', async () => {
    const { world, second, third } = await behindAnother({ limits: { maxUnhealthy: '100%' } });
    deadDisk(second);
    await world.until(() => second.cordoned);

    world.nodes.setPause({ reason: 'Incident' });
    deadDisk(third);
    await world.run('10m');

    expect([second.cordoned, third.cordoned]).toEqual([true, false]);
  });

  it('is not cordoned while so many wait for the window that a breaker is open', async () => {
    const { world } = await story({ pools: { web: 6 } });
    world.alertmanager.withholds = ({ node }) => node;

    for (const machine of world.machines.slice(0, 4)) deadDisk(machine);
    await world.run('1h');

    expect(world.machines.filter(({ cordoned }) => cordoned)).toEqual([]);
  });

  it('stays schedulable once a person has uncordoned it', async () => {
    const { world, second } = await behindAnother();
    deadDisk(second);
    await world.until(() => second.cordoned);

    second.uncordon();
    await world.run('10m');

    expect(second.cordoned).toBe(false);
  });

  it('pages when it waits for a protected Job', async () => {
    const { world, node } = await withProtectedJob();

    deadDisk(node);
    await world.run('20m');

    expect(node.status.needs).toMatchObject([{ reason: 'AwaitingJobs', due: true }]);
  });

  it('pages too if that Job holds up the repair of another problem', async () => {
    const { world, node } = await withProtectedJob();

    oom(node);
    await world.until(() => node.reason === 'AwaitingJobs');
    deadDisk(node, { remediation: 'reboot' });
    await world.run('20m');

    expect(node.status.needs).toContainEqual(
      expect.objectContaining({ problem: 'XfsShutdown', due: true }),
    );
  });
});

describe('an alert that ends while its repair waits', () => {
  it.each([
    [
      '20m',
      [
        'Overdue: OOMKilling on web-2 (ConcurrencyLimit)',
        'No repair is needed: OOMKilling on web-2 has ended',
      ],
    ],
    ['5m', []],
  ])('gets a closing notice only if its wait of %s got one', async (wait, notices) => {
    const { world, second } = await behindAnother();
    const fault = oom(second);
    await world.run(wait);

    fault.clear();
    await world.run('1m');

    expect(subjects(world).filter((subject) => subject.includes('web-2'))).toEqual(notices);
  });
});
