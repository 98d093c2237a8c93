import { Registry } from 'prom-client';
import { expect, it, vi } from 'vitest';
import { recordedSchema } from '../../src/history/recorded.js';
import { describeVictims } from '../../src/history/sentences.js';
import { addCauseMetrics } from '../../src/metrics/causes.js';
import { storedReport } from '../../src/reports/schema.js';
import { HOUR } from '../../src/support/duration.js';
import { monitors } from '../deploy/detector/monitors.js';
import { readRecordings, reportAfter } from '../reports/upgrade/recording.js';
import { ago, alert, killed, NOW, onKernel, repair, report, sumUp } from './reports.js';

const OOM = 'OOMKilling';

it('counts a problem once although two rules watch it, and only within the period', () => {
  const alerts = [alert(OOM, [900, 30, 20, 2], { ladder: ['record'] }), alert(OOM, [2])];
  const unplannedBoots = [{ id: 'b', at: ago(3) }];
  const { rows, total, oldest } = sumUp([report('a', alerts, { unplannedBoots })]);
  expect(rows.get('problem')).toMatchObject([
    { group: OOM, faults: 3, machines: 1 },
    { group: 'UnplannedBoot', faults: 1 },
  ]);
  expect(rows.get('kernel')).toMatchObject([{ group: '(unknown)', faults: 4, machines: 1 }]);
  expect(total).toMatchObject({ faults: 4, machines: 1 });
  expect(oldest).toBe(NOW - 900 * HOUR);
});

it('counts episodes whose times are dropped if all are in the period, and else says so', () => {
  const reports = [
    report('a', [
      alert(
        OOM,
        Array.from({ length: 40 }, (_, n) => 40 - n),
      ),
    ]),
  ];
  expect(sumUp(reports)).toMatchObject({ total: { faults: 40 }, shortened: 0 });
  expect(sumUp(reports, NOW - 20 * HOUR)).toMatchObject({ total: { faults: 11 }, shortened: 1 });
  expect(sumUp(reports, NOW - 5 * HOUR)).toMatchObject({ total: { faults: 5 }, shortened: 0 });
});

it('gives repairs by outcome, their median time and their pods, with dry runs apart', () => {
  const disrupted = [{ workload: 'Deployment shop/cart', how: 'Evicted', count: 3, pods: [] }];
  const history = [
    repair(OOM, 800, 'Failed'),
    repair(OOM, 400, 'Repaired', { minutes: 2, disrupted }),
    repair(OOM, 300, 'Repaired', { minutes: 60, disrupted }),
    repair(OOM, 200, 'Repaired', { minutes: 4 }),
    repair(OOM, 100, 'Failed'),
    repair(OOM, 50, 'DryRun', { message: 'Dry run: would reboot a' }),
    repair(OOM, 40, 'DryRun', { message: 'Dry run: would give up on a' }),
    repair(OOM, 30, 'DryRun', { ending: { outcome: 'DryRun', reason: 'NoRoom', message: '' } }),
  ];
  const underWay = { ...repair(OOM, 1, ''), ending: undefined, endedAt: undefined };
  const summary = sumUp([report('a', [], { history, repair: underWay })]);
  expect(summary.total).toMatchObject({
    repairs: { Repaired: 3, Failed: 1, Cancelled: 0, Superseded: 0, UnderWay: 1 },
    secondsToRepair: 240,
    podsDisrupted: 6,
    cameBack: 0,
    dryRuns: { reboot: 2, 'give-up': 1 },
  });
  expect(summary.total.blockedDryRuns).toEqual({ NoRoom: 1 });
  expect(summary.disrupted).toEqual([{ workload: 'Deployment shop/cart', pods: 6 }]);
});

it.each([
  ['a new episode within a day', 1, [alert(OOM, [50, 30])], {}],
  ['one after two days', 0, [alert(OOM, [50, 1])], {}],
  ['another problem', 0, [alert(OOM, [50]), alert('Other', [30])], {}],
  ['a fault that is only recorded', 0, [alert(OOM, [30], { ladder: ['record'] })], {}],
  ['an alert that never left', 1, [alert(OOM, [50])], { returnedAt: ago(49) }],
])('after a repair, %s makes %i that came back', (_, cameBack, alerts, more) => {
  const history = [repair(OOM, 50, 'Repaired', more)];
  expect(sumUp([report('a', alerts, { history })]).total.cameBack).toBe(cameBack);
});

it("follows a replacement to its successor's report, in either order", () => {
  const history = [repair(OOM, 50, 'Repaired', { successorID: 'i-new' })];
  const old = report('old', [alert(OOM, [50])], { history, ...onKernel('k1', 1) });
  const successor = (hours) => report('new', [alert(OOM, [hours])], onKernel('k2', 1));
  expect(sumUp([old, successor(40)]).total.cameBack).toBe(1);
  expect(sumUp([successor(40), old]).rows.get('kernel')).toMatchObject([
    { group: 'k1', cameBack: 1 },
    { group: 'k2', cameBack: 0 },
  ]);
  expect(sumUp([old, successor(2)]).total.cameBack).toBe(0);
});

it('gives each OOM to the workload that was its victim at the time', () => {
  const victims = [killed('Job ci/build', 2), killed('Deployment shop/leak', 50)];
  const history = [repair(OOM, 45, 'Repaired')];
  expect(
    sumUp([report('a', [alert(OOM, [90, 50, 2])], { victims, history })]).rows.get('workload'),
  ).toMatchObject([
    { group: 'Deployment shop/leak', faults: 1, repairs: { Repaired: 1 } },
    { group: 'Job ci/build', faults: 1, repairs: { Repaired: 0 } },
  ]);
});

it('names in a notice no victim of another problem, and no node from before this week', () => {
  const on = (name, hours) => report(name, [], { victims: [killed('Job ci/build', hours)] });
  const fleet = [on('a', 1), on('b', 160), on('c', 170)];
  expect(describeVictims(fleet[0], [OOM], NOW, fleet)[0]).toContain('1 other node this week (b)');
  expect(describeVictims(fleet[0], ['NotReady'], NOW, fleet)).toEqual([]);
  expect(describeVictims(fleet[1], [OOM], NOW, fleet)).toEqual([]);
});

it('exports ten groups of each kind, and nothing once it no longer leads', async () => {
  const reports = Array.from({ length: 50 }, (_, n) =>
    report(`n${n}`, [alert(`P${n}`, [1])], { pool: `p${n}`, ...onKernel(`k${n}`, 0.02) }),
  );
  const registry = new Registry();
  let state = { now: NOW, reports };
  addCauseMetrics(registry, () => state);
  const series = async (pattern) =>
    (await registry.metrics()).split('\n').filter((line) => pattern.test(line));
  expect(await series(/^\w+_faults\{by="(problem|pool|kernel)"/)).toHaveLength(30);
  state = undefined;
  expect(await series(/^node_remediator/)).toEqual([]);
});

it('answers a scrape before it has summed up many reports, and has them in a later one', async () => {
  const reports = Array(500).fill(report('a', [alert(OOM, [1])]));
  const registry = new Registry();
  addCauseMetrics(registry, () => ({ now: NOW, reports }));
  expect(await registry.metrics()).not.toContain(OOM);
  await vi.waitFor(async () => expect(await registry.metrics()).toContain(`"${OOM}"} 500`), 20_000);
});

const RENAMED = monitors
  .flatMap(({ rules = [] }) => rules)
  .filter(({ condition, reason }) => condition && condition !== reason)
  .map(({ condition, reason }) => [reason, condition]);

it.each([...RENAMED, ['VolumeShutDown', 'VolumeFailed']])(
  'counts the reason %s and its problem %s as one fault',
  (reason, problem) => {
    const alerts = [alert(reason, [2], { ladder: ['record'] }), alert(problem, [2])];
    const { rows } = sumUp([report('a', alerts)]);
    expect(rows.get('problem')).toMatchObject([{ group: problem, faults: 1 }]);
  },
);

it('counts under its own name a reason for which no rule of its condition fired', () => {
  const { rows } = sumUp([report('a', [alert('RuntimeHung', [2], { ladder: ['record'] })])]);
  expect(rows.get('problem')).toMatchObject([{ group: 'RuntimeHung', faults: 1 }]);
});

it('gives the same figures from what a release stored, whether or not it is migrated', () => {
  const stored = readRecordings()
    .map(({ writes }) => reportAfter(writes))
    .map(({ name, spec, status }) => ({ metadata: { name }, spec, status }));
  const figuresBy = (schema) =>
    sumUp(
      stored.map((each) => schema.parse(each)),
      0,
    );

  expect(figuresBy(storedReport).total.repairs.Repaired).toBeGreaterThan(3);
  expect(figuresBy(recordedSchema)).toEqual(figuresBy(storedReport));
});
