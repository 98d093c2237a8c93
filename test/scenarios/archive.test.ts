import { expect, it } from 'vitest';
import { HOUR } from '../../src/support/duration.js';
import {
  ending,
  expectRefusal,
  expectRepaired,
  oom,
  oops,
  outcomes,
  slowDrain,
  story,
  told,
} from './story.js';

const wholeReports = (replica) => [...replica.reports.all()].map(({ spec }) => spec.nodeName);

const isLabelled = (world, node) => world.reports.labels.has(node.report.metadata.name);

/** Repaired, and then deleted. */
async function retire(world, node) {
  node.fault('NTPProblem', 'restart-ntp');
  await expectRepaired(world, node);
  node.deleteNode();
}

/** The last report to have heard the heartbeat gets no label, so this adds a later one. */
async function storyOfTwoRetired(options = {}) {
  const { world, node, second, third } = await story({ pools: { web: 5 }, ...options });
  await retire(world, node);
  await retire(world, second);
  return { world, node, second, third };
}

it('labels a report a day after its Node, and every replica lets go of it', async () => {
  const { world, node, second, third } = await storyOfTwoRetired({ replicas: 2 });
  oom(third);
  await expectRepaired(world, third);
  await world.run('23h');
  expect(wholeReports(world.leader)).toContain(node.name);
  const before = node.status;

  await world.run('2h');

  expect([node, second, third].map((each) => isLabelled(world, each))).toEqual([
    true,
    false,
    false,
  ]);
  for (const replica of world.replicas) {
    expect(wholeReports(replica)).toEqual([third.name]);
    expect(replica.reports.archive.size).toBe(1);
  }
  const added = { archivedAt: expect.any(String), revision: before.revision + 1 };
  expect(node.status).toEqual({ ...before, ...added });
  expect(await world.metric('reports', { phase: 'Repaired' })).toBe(3);
});

it('reads the labelled reports for the metrics of a new leader', async () => {
  const { world } = await storyOfTwoRetired();
  await world.run('25h');

  world.leader.kill();
  await world.run('1m');

  expect(await world.metric('reports', { phase: 'Repaired' })).toBe(2);
  expect(await world.metric('history_repairs', { outcome: 'Repaired' })).toBe(2);
});

it('reads the reports only once while none is archived', async () => {
  const { world } = await story();

  await world.run('2h');

  expect(world.calls.each).toBe(1);
});

it.each(['crash-before', 'crash-after', 'lost-answer', 'conflict', 'denied'] as const)(
  'labels and counts a report after %s',
  async (mishap) => {
    const { world, node } = await storyOfTwoRetired();
    world.on('setLabelled', mishap);

    await world.run('25h');

    expect(isLabelled(world, node)).toBe(true);
    expect(await world.metric('reports')).toBe(2);
  },
);

it('counts a labelled report again when a limit is set to look further back', async () => {
  const { world, node, third } = await storyOfTwoRetired();
  await world.run('25h');
  expect(isLabelled(world, node)).toBe(true);

  world.fleet.reconfigure(world.config.limits, { minInterval: 48 * HOUR });
  await world.run('1m');
  oom(third);

  expect(wholeReports(world.leader)).toContain(node.name);
  await expectRefusal(world, third, 'ConcurrencyLimit');
  await world.run('24h');
  expect(world.reports.labels.get(node.report.metadata.name)).toBe('2d');
});

it('knows from an archived report that a heartbeat is missing', async () => {
  const { world, third } = await storyOfTwoRetired();
  await world.run('25h');
  world.prometheus.heartbeat(false);
  await world.run('15m');
  world.leader.kill();

  oom(third);

  await expectRefusal(world, third, 'NoHeartbeat');
});

it.each([false, true])(
  'takes the label off a report under repair, which keeps its slot (no leader: %s)',
  async (isDown) => {
    const { world, node, second } = await story();
    const finish = slowDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'Draining');

    if (isDown) world.leader.kill();
    world.reports.label(node.report.metadata, '1d');
    await world.run('1m');
    oom(second);

    expect(isLabelled(world, node)).toBe(false);
    await expectRefusal(world, second, 'ConcurrencyLimit');
    expect(node.node.unschedulable).toBe(true);
    finish();
    await expectRepaired(world, node);
  },
);

it('takes the label off the report of a node at rest', async () => {
  const { world, node } = await story();
  oom(node);
  await expectRepaired(world, node);

  world.leader.kill();
  world.reports.label(node.report.metadata, '1d');
  await world.run('1m');

  expect(wholeReports(world.leader)).toEqual([node.name]);
});

it('labels no report whose successor lives, and does once that has gone', async () => {
  const { world, node, second } = await story();
  oops(node);
  await expectRepaired(world, node);
  const successor = world.machines.at(-1);
  await retire(world, second);

  await world.run('3d');
  expect(isLabelled(world, node)).toBe(false);
  successor.deleteNode();
  await world.run('15m');

  expect(isLabelled(world, node)).toBe(true);
});

it('removes the oldest reports past history.maxReports, and none that still counts', async () => {
  const { world, node, second, third } = await story({ config: { history: { maxReports: 2 } } });
  for (const each of [node, second, third]) {
    oops(each);
    await expectRepaired(world, each);
  }
  const kept = () => [node, second, third].map(({ report }) => report !== undefined);

  await world.run('23h');
  expect(kept()).toEqual([true, true, true]);
  await world.run('2h');
  expect(kept()).toEqual([false, true, true]);
});

it.each([{}, { maxReports: 0 }, { retention: '1h' }])(
  'follows an inherited fault through reports that are archived, with %j',
  async (history) => {
    const { world, node } = await story({ config: { history } });
    world.aws.group('web').onJoin = (successor) => void oops(successor);
    oops(node);
    await expectRepaired(world, node);
    const resume = world.pause('a long weekend');
    await world.run('25h');
    expect(world.leader.reports.archive.size).toBe(1);
    world.leader.kill();

    resume();
    await world.until(() => told(world, /maxInheritedFaults/).length > 0);

    expect(world.calls.detach).toBe(2);
    oom(world.machine('web-2'));
    await expectRefusal(world, world.machine('web-2'), 'PoolHalted');
  },
);

it('keeps a report for as long as a successor could still inherit its fault', async () => {
  const limits = { escalationWindow: '2d', maxInheritedFaults: 1 };
  const { world, node } = await story({ config: { history: { maxReports: 0 }, limits } });
  let successor;
  world.aws.group('web').onJoin = (joined) => void (successor = joined);
  oops(node);
  await expectRepaired(world, node);
  await world.run('30h');

  oops(successor);

  expect(await ending(world, successor)).toMatchObject({ reason: 'InheritedFault' });
});

it.each([
  ['ConcurrencyLimit', { minInterval: '2h' }, 'restart-ntp', false],
  ['DailyCapReached', { maxPerDay: 1 }, 'reboot', true],
])('keeps a report past its retention while %s counts it', async (reason, limits, step, dryRun) => {
  const config = { history: { retention: '0s' }, limits, dryRun };
  const { world, node, second } = await story({ config });
  node.fault('NTPProblem', step);
  await ending(world, node);
  node.deleteNode();
  await world.run('20m');

  second.fault('NTPProblem', step);

  await world.until(() => second.reason === reason, '10m');
  expect(outcomes(second)).toEqual([]);
});

it('removes the other old reports when the removal of one is refused', async () => {
  const { world, node, second } = await story({ config: { history: { maxReports: 0 } } });
  for (const each of [node, second]) {
    each.fault('NTPProblem', 'restart-ntp');
    await expectRepaired(world, each);
    each.deleteNode();
  }
  const { name } = node.report.metadata;
  world.on('remove', (call) => (call.subject === name ? 'denied' : undefined), Infinity);

  await world.run('25h');

  expect([node, second].map(({ report }) => report !== undefined)).toEqual([true, false]);
});
