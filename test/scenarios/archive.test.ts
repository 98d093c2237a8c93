import { expect, it } from 'vitest';
import { outlineOf } from '../../src/reports/archive.js';
import { sumUp } from '../history/reports.js';
import {
  ending,
  expectRefusal,
  expectRepaired,
  oom,
  oops,
  outcomes,
  story,
  told,
} from './story.js';

const wholeReports = (replica) => [...replica.reports.all()].map(({ spec }) => spec.nodeName);

it('lets go of a report a day after its Node, on every replica, and leaves it whole', async () => {
  const { world, node, second } = await story({ replicas: 2 });
  oom(second);
  await expectRepaired(world, second);
  oops(node);
  await expectRepaired(world, node);
  await world.run('23h');
  expect(wholeReports(world.leader)).toContain(node.name);
  const before = node.status;

  await world.run('2h');

  for (const replica of world.replicas) {
    expect(wholeReports(replica)).toEqual([second.name]);
    expect(replica.reports.archive.size).toBe(1);
  }
  const added = { archivedAt: expect.any(String), revision: before.revision + 1 };
  expect(node.status).toEqual({ ...before, ...added });
  expect(await world.metric('reports', { phase: 'Repaired' })).toBe(2);
  const [archived] = world.leader.reports.archive.values();
  const figures = sumUp([node.report], 0);
  expect(figures.total).toMatchObject({ faults: 1, podsDisrupted: 2 });
  expect(sumUp([outlineOf(archived)], 0)).toEqual(figures);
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
