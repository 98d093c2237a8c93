import { expect, onTestFinished, test, vi } from 'vitest';
import { showAge } from '../../src/commands/age.js';
import { runStatus } from '../../src/commands/status/command.js';
import { summarize } from '../../src/commands/status/overview.js';
import { statusText } from '../../src/commands/status/text.js';
import { painter, plain } from '../../src/terminal/colour.js';
import { oom, oops, story } from '../scenarios/story.js';
import { captureConsole, cluster, lease, leaseIn, REPORTS, clusterStateOf } from './support.js';

function statusOf(world, all = false) {
  const around = clusterStateOf(world);
  return statusText({ ...around, ...summarize(around.reports, around, all) }, world.now, plain);
}

test('shows an open breaker and whom it holds, and drops them once all is well', async () => {
  const { world } = await story();
  const faults = world.machines.map((machine) => oom(machine));
  await world.run('2m');
  expect(statusOf(world)).toMatch(
    /Breaker: +open for OOMKilling in the cluster, holding back 3 nodes/,
  );
  expect(statusOf(world)).toMatch(/web-2 +web +Waiting +BreakerOpen +OOMKilling/);
  for (const fault of faults) fault.clear();
  await world.run('20m');
  expect(statusOf(world)).toMatch(
    /none holds a repair back\n\nNo node needs attention.\n\n--all shows 3 more/,
  );
  expect(statusOf(world, true)).toMatch(/web-3 +web +Observed +AlertResolved/);
});

test('puts a failure first, and names the instance that it left detached', async () => {
  const { world, node, third } = await story();
  world.aws.group('web').successorsJoin = false;
  oops(third);
  await world.until(() => third.phase === 'Failed');
  oom(node);
  await world.until(() => node.phase === 'Waiting');
  expect(statusOf(world)).toContain(`Detached: ${third.report.spec.instanceID} (web-3) was left`);
  expect(statusOf(world)).toMatch(
    /AGE\nweb-3 +web +Failed +NoSuccessor +KernelOops +replace .*\nweb-1 .*PoolHalted/,
  );
});

test.each([
  [lease(), 'leading'],
  [lease(new Date(0)), 'none'],
  [lease(new Date(), ''), 'none'],
  [404, 'none'],
  [403, 'unknown'],
])('reads Lease %# as leading, none or unknown', async (answer, state) => {
  const { stdout } = captureConsole();
  const { kubeconfig } = await cluster({ [leaseIn('node-remediator')]: answer });
  await runStatus({ kubeconfig, output: 'json' });
  expect(JSON.parse(stdout()).leader.state).toBe(state);
});

test('a pause that may not be read is not called absent', async () => {
  const { stdout } = captureConsole();
  const pause = '/api/v1/namespaces/node-remediator/configmaps/node-remediator-pause';
  const { kubeconfig } = await cluster({ [pause]: 403 });
  await runStatus({ kubeconfig });
  expect(stdout()).toMatch(/Repairs: +unknown/);
});

test('says how to install the CRD', async () => {
  const { kubeconfig } = await cluster({ [REPORTS]: 404 });
  await expect(runStatus({ kubeconfig })).rejects.toThrow(/install the chart/);
});

test('colours a terminal, unless NO_COLOR is set', () => {
  const { isTTY } = process.stdout;
  onTestFinished(() => void (vi.unstubAllEnvs(), (process.stdout.isTTY = isTTY)));
  process.stdout.isTTY = true;
  vi.stubEnv('TERM', 'xterm').stubEnv('NO_COLOR', '');
  expect(painter()('Failed', 'red')).toBe('\x1b[31mFailed\x1b[0m');
  vi.stubEnv('NO_COLOR', '1');
  expect(painter()('Failed', 'red')).toBe('Failed');
});

test('ages are coarse, and never negative', () => {
  expect([-5000, 119_000, 120_000, 7_200_000, 9e8].map(showAge)).toEqual([
    '0s',
    '119s',
    '2m',
    '2h',
    '10d',
  ]);
});

test.each([
  ['true', false, true],
  ['false', true, false],
  [undefined, true, true],
])('a leader whose dry run is %s, and a ConfigMap with %s, show %s', async (says, set, shown) => {
  const { stdout } = captureConsole();
  const annotations = { 'node-remediator.dev/dry-run': says };
  const { kubeconfig } = await cluster({
    [leaseIn('node-remediator')]: { ...lease(), metadata: { resourceVersion: '1', annotations } },
    '/api/v1/namespaces/node-remediator/configmaps/node-remediator': {
      data: { 'config.yaml': `dryRun: ${set}` },
    },
  });
  await runStatus({ kubeconfig, output: 'json' });
  expect(JSON.parse(stdout()).dryRun).toBe(shown);
});
