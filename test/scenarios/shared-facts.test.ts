import { expect, it } from 'vitest';
import { explain } from '../../src/commands/explain/explanation.js';
import { summarize } from '../../src/commands/status/overview.js';
import { clusterStateOf } from '../commands/support.js';
import { expectRefusal, expectRepaired, oom, oops, story } from './story.js';

it.each([
  'aws-node-termination-handler/spot-itn',
  'karpenter.sh/disrupted',
  'ToBeDeletedByClusterAutoscaler',
])('keeps a CoreDNS pod whose only peer is on a node tainted %s', async (taint) => {
  const { world, node, second } = await story();
  const dns = { namespace: 'kube-system', pod: { labels: { 'k8s-app': 'kube-dns' } } };
  world.workloads.add({ name: 'coredns', on: [node.name, second.name], ...dns });
  second.taint(taint);

  oom(node);

  await expectRefusal(world, node, 'LastDnsPods');
  expect(world.touched).toEqual([]);
});

it('advises a retry of the node that halts the pool, not of one that stopped at a forbidden step', async () => {
  const config = { forbid: { cluster: ['replace'] }, limits: { maxUnhealthy: '100%' } };
  const { world, node, second, third } = await story({ config, pools: { web: 5 } });
  node.fault('Stubborn', 'reboot,replace', { curedBy: [] });
  await world.until(() => node.reason === 'StepForbidden');
  oom(second, { curedBy: [] });
  await world.until(() => second.phase === 'Failed');

  oom(third);
  await expectRefusal(world, third, 'PoolHalted', /failed on web-2/);

  const subject = { node: third.node, report: third.report, namesakes: [] };
  expect(explain(subject, clusterStateOf(world)).next[0].command).toBe(
    `node-remediator retry ${second.report.metadata.name}`,
  );
});

it('calls a paused replacement the same in status and in the metric', async () => {
  const { world, node } = await story();
  oops(node);
  await world.until(() => node.reason === 'AwaitingSuccessor');

  world.pause('a release');
  await world.until(() => node.reason === 'Paused');
  await world.run('1s');

  expect(summarize([node.report], world, false).nodes[0].detached).toBe('replacing');
  expect(await world.metric('detached_instances', { state: 'replacing' })).toBe(1);
  expect(await world.metric('detached_instances', { state: 'left' })).toBe(0);
});

it("lets the restart of a user's own rule go before the replacement of a silent node", async () => {
  const { world, node } = await story();

  const hung = { symptom: 'hung', condition: 'ShimStuck', firesAfter: '5m' } as const;
  node.fault('ShimStuck', 'restart-runtime,reboot', hung);

  await expectRefusal(world, node, 'RestartFirst', /ShimStuck/);
  await expectRepaired(world, node);
  expect(node.story).toEqual(['restart-runtime']);
});

it('gives conditions that follow a repair to its end', async () => {
  const { world, node } = await story();
  const holding = () =>
    node.status.conditions.filter(({ status }) => status === 'True').map(({ type }) => type);
  const resume = world.pause('a release');
  oom(node);

  await world.until(() => node.reason === 'Paused');
  expect(holding()).toEqual(['Waiting']);
  resume();
  await world.until(() => node.cordoned);
  expect(holding()).toEqual(['Repairing']);
  await expectRepaired(world, node);
  expect(holding()).toEqual(['Repaired']);
});
