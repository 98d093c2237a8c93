import { describe, expect, onTestFinished, test } from 'vitest';
import { AwsCloud } from '../../../src/cloud/aws-cloud.js';
import { nodeSchema } from '../../../src/cluster/wire/index.js';
import { tryNode } from '../../../src/commands/doctor/links/iam.js';
import { checkKarpenter } from '../../../src/commands/doctor/links/karpenter.js';
import { checkPlacement, checkScope } from '../../../src/commands/doctor/links/nodes.js';
import { checkPlaceholders } from '../../../src/commands/doctor/links/placeholders.js';
import { trySsm } from '../../../src/commands/doctor/links/ssm.js';
import { parseConfig } from '../../../src/config/load.js';
import { mockAws } from '../../cloud/mock-aws.js';
import { cluster, wireNode } from '../support.js';

const PRIORITY = '/apis/scheduling.k8s.io/v1/priorityclasses/node-remediator-placeholder';
const ON = parseConfig('karpenter: { enabled: true }', 'config');
const OFF = parseConfig('', 'config');

const nodeWith = (labels) =>
  nodeSchema.parse(wireNode('general-1', 'a', { 'npd-node-replace-enabled': 'true', ...labels }));
const KARPENTER = nodeWith({ 'karpenter.sh/nodepool': 'general' });
const AUTO_MODE = nodeWith({ ...KARPENTER.labels, 'eks.amazonaws.com/compute-type': 'auto' });
const OPTED_OUT = nodeWith({ ...KARPENTER.labels, 'npd-node-replace-disabled': 'true' });

const controller = (container, ready = 'True') => ({
  '/api/v1/pods': [
    {
      metadata: { namespace: 'kube-system', name: 'karpenter-0' },
      spec: { containers: [{ name: 'controller', ...container }] },
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: ready }] },
    },
  ],
});
const gates = (value) => ({ env: [{ name: 'FEATURE_GATES', value }] });

async function inspectionOf({ config = ON, nodes = [KARPENTER], ...paths }) {
  const { api } = await cluster({
    ...controller({}),
    ...paths,
  });
  return { api, config: async () => config, nodes: async () => nodes, command: (text) => text };
}

test.each([
  ['warning', /enabled is off.*general-1/, { config: OFF }],
  ['warning', /enabled is off/, { config: OFF, nodes: [AUTO_MODE] }],
  ['ok', /^no node/, { config: OFF, nodes: [OPTED_OUT, nodeWith({})] }],
  ['ok', /^1 node/, controller(gates('SpotToSpotConsolidation=true,NodeRepair=false'))],
  ['warning', /own repair is on/, controller(gates('StaticCapacity=false, NodeRepair=True'))],
  ['warning', /own repair is on/, controller({ args: ['--feature-gates', 'NodeRepair=true'] })],
  [
    'ok',
    /^1 node/,
    controller({ args: ['--feature-gates=NodeRepair=false'], ...gates('NodeRepair=true') }),
  ],
  ['not checked', /not in its pod's spec/, controller(gates(undefined))],
  ['warning', /no pod of Karpenter is ready/, controller({}, 'False')],
  ['not checked', /found no pod/, { '/api/v1/pods': [] }],
  ['ok', /^1 node/, { '/api/v1/pods': [], nodes: [AUTO_MODE] }],
])('the link is %s: %s', async (verdict, words, change) => {
  expect(await checkKarpenter(await inspectionOf(change))).toMatchObject({
    verdict,
    detail: expect.stringMatching(words),
  });
});

test.each([
  ['ok', { preemptionPolicy: 'Never' }],
  ['broken', { preemptionPolicy: 'PreemptLowerPriority' }],
  ['broken', 404],
])(
  'without Karpenter too, placeholders are %s with the PriorityClass %j',
  async (verdict, found) => {
    const inspection = await inspectionOf({ config: OFF, [PRIORITY]: found });
    expect(await checkPlaceholders(inspection)).toMatchObject({ verdict });
  },
);

test('a cluster of Karpenter alone is told to switch it on, not to label its nodes', async () => {
  expect(await checkScope(await inspectionOf({ config: OFF }))).toMatchObject({
    detail: expect.stringContaining('0 in no Auto Scaling group, 1 of Karpenter'),
    fix: expect.stringContaining('karpenter.enabled'),
  });
  expect(await checkScope(await inspectionOf({}))).toMatchObject({ verdict: 'ok' });
});

test.each([
  ['notReadyLabels: { remediation: replace }', /repair begins only after ten minutes/],
  ['', /no alert says so/],
])('with %j, it says what follows the death of the only Prometheus', async (more, words) => {
  const config = parseConfig(`alertmanager: { url: 'http://127.0.0.1:9093' }\n${more}`, 'config');
  const only = async () => [{ namespace: 'monitoring', nodeName: KARPENTER.name }];
  const { detail } = await checkPlacement({
    config: async () => config,
    nodesInScope: async () => [KARPENTER],
    pods: { prometheus: only, alertmanager: only },
  });
  expect(detail).toMatch(words);
});

describe('AWS', () => {
  const RUNNING = `<reservationSet><item><instancesSet><item><instanceId>i-0000000000000000a</instanceId>
    <instanceState><name>running</name></instanceState></item></instancesSet></item></reservationSet>`;

  async function awsWith(instances, denied = '', membership = '') {
    const { client, calls } = await mockAws((call) => {
      if (call.operation === denied) return call.refuse(403, 'UnauthorizedOperation');
      if (call.params.DryRun) return call.refuse(412, 'DryRunOperation');
      if (call.operation === 'ListCommands') return call.reply({});
      if (call.operation === 'DescribeAutoScalingInstances') return call.reply(membership);
      call.reply(call.operation === 'DescribeInstances' ? instances : '');
    });
    const cloud = new AwsCloud({ document: 'repair', client });
    onTestFinished(() => cloud.close());
    return { cloud, operations: () => calls.map(({ operation }) => operation) };
  }

  test('a Karpenter node needs no group, where any other does', async () => {
    const { cloud, operations } = await awsWith(RUNNING);
    expect(await tryNode(cloud, KARPENTER, ON)).toBeUndefined();
    expect(operations()).toEqual(expect.arrayContaining(['RebootInstances', 'TerminateInstances']));
    expect(operations().join()).not.toMatch(/AutoScaling|Hooks/);
    expect((await tryNode(cloud, nodeWith({}), ON)).detail).toMatch(/no Auto Scaling group/);
  });

  test('a Karpenter node that may not be terminated is a fault, as it could not be fenced', async () => {
    const { cloud } = await awsWith(RUNNING, 'TerminateInstances');
    await expect(tryNode(cloud, KARPENTER, ON)).rejects.toMatchObject({ failure: 'denied' });
  });

  test('a pool that keeps its old instances is not tried for a termination', async () => {
    const { cloud } = await awsWith(RUNNING, 'TerminateInstances');
    const pools = { general: { replace: { oldInstance: 'keep' } } };
    expect(await tryNode(cloud, KARPENTER, { ...ON, pools })).toBeUndefined();
  });

  test("the capacity reservation of a group's instance must be readable", async () => {
    const reserved = RUNNING.replace(
      '<instanceState>',
      '<capacityReservationId>cr-1</capacityReservationId>$&',
    );
    const membership = `<AutoScalingInstances><member><InstanceId>i-0000000000000000a</InstanceId>
      <AutoScalingGroupName>web</AutoScalingGroupName><LifecycleState>InService</LifecycleState></member></AutoScalingInstances>`;
    const { cloud } = await awsWith(reserved, 'DescribeCapacityReservations', membership);
    await expect(tryNode(cloud, nodeWith({}), ON)).rejects.toThrow('DescribeCapacityReservations');
  });

  test('an Auto Mode instance may be hidden, and is tried for neither EC2 nor SSM', async () => {
    const { cloud, operations } = await awsWith('');
    expect(await tryNode(cloud, AUTO_MODE, ON)).toBeUndefined();
    expect(await trySsm(cloud, [AUTO_MODE], ON)).toBeUndefined();
    expect(operations().filter((each) => !each.startsWith('DescribeInstance'))).toEqual([]);
    expect(await tryNode(cloud, KARPENTER, ON)).toMatchObject({ verdict: 'broken' });
  });
});
