import { expect, it, onTestFinished } from 'vitest';
import { AwsLoadBalancers } from '../../src/cloud/aws-load-balancers.js';
import { mockAws } from './mock-aws.js';

const ARN = 'arn:aws-cn:elasticloadbalancing:cn-north-1:1:targetgroup/a/1';
const tag = (name, ...inner) => `<${name}>${inner.join('')}</${name}>`;
const members = (name, items) => tag(name, ...items.map((each) => tag('member', each)));

/** Its clock jumps over every wait. */
async function setUp(handle) {
  const { calls, client } = await mockAws(handle);
  const waits = [];
  const clock = {
    time: 0,
    now: () => clock.time,
    after: (delay, task) => (waits.push(delay), task()),
  };
  const loadBalancers = new AwsLoadBalancers({ client, clock });
  onTestFinished(() => loadBalancers.close());
  return { loadBalancers, calls, clock, waits };
}

it('lists every page of the instance groups in use, and Classic ones, once a minute', async () => {
  const group = (name, type, balancers = ['lb']) =>
    tag('TargetGroupArn', name) + tag('TargetType', type) + members('LoadBalancerArns', balancers);
  const { loadBalancers, calls, clock } = await setUp(({ operation, params, reply }) => {
    if (operation === 'DescribeLoadBalancers')
      return reply(members('LoadBalancerDescriptions', [tag('LoadBalancerName', 'classic')]));
    if (params.Marker) return reply(members('TargetGroups', [group('arn:b', 'instance')]));
    const first = [
      group('arn:a', 'instance'),
      group('arn:ip', 'ip'),
      group('arn:idle', 'instance', []),
    ];
    reply(members('TargetGroups', first) + tag('NextMarker', 'more'));
  });

  expect(await loadBalancers.list()).toEqual(['arn:a', 'arn:b', 'classic']);
  await loadBalancers.list();
  expect(calls).toHaveLength(3);
  clock.time += 60_000;
  await loadBalancers.list();
  expect(calls).toHaveLength(6);
});

it.each([
  ['healthy', true],
  ['unhealthy', true],
  ['draining', true],
  ['unhealthy.draining', true],
  ['unused', false],
])('takes a target that is %s for held: %s', async (state, held) => {
  const target = tag('Target', tag('Id', 'i-1')) + tag('TargetHealth', tag('State', state));
  const { loadBalancers } = await setUp(({ reply }) =>
    reply(members('TargetHealthDescriptions', [target])),
  );

  expect(await loadBalancers.holds(ARN, 'i-1')).toBe(held);
  expect(await loadBalancers.holds(ARN, 'i-2')).toBe(false);
});

it('takes only absence from a Classic load balancer for let go', async () => {
  const state = tag('InstanceId', 'i-1') + tag('State', 'OutOfService');
  const { loadBalancers } = await setUp(({ reply }) => reply(members('InstanceStates', [state])));

  expect(await loadBalancers.holds('classic', 'i-1')).toBe(true);
  expect(await loadBalancers.holds('classic', 'i-2')).toBe(false);
});

it.each([
  [ARN, 'TargetGroupNotFound'],
  ['classic', 'LoadBalancerNotFound'],
])('takes a deleted %s for let go', async (name, code) => {
  const { loadBalancers } = await setUp(({ refuse }) => refuse(400, code));

  expect(await loadBalancers.holds(name, 'i-1')).toBe(false);
});

it.each([
  ['InService', [ARN, 'classic']],
  ['Detaching', []],
])("names the group's own load balancers for a member that is %s", async (lifecycle, names) => {
  const member =
    tag('InstanceId', 'i-1') +
    tag('AutoScalingGroupName', 'web') +
    tag('LifecycleState', lifecycle);
  const group =
    tag('AutoScalingGroupName', 'web') +
    members('TargetGroupARNs', [ARN]) +
    members('LoadBalancerNames', ['classic']);
  const { loadBalancers } = await setUp(({ reply }) =>
    reply(members('AutoScalingInstances', [member]) + members('AutoScalingGroups', [group])),
  );

  expect(await loadBalancers.attachedTo('i-1')).toEqual(names);
});

it('makes two calls a second, however many repairs ask', async () => {
  const { loadBalancers, waits } = await setUp(({ reply }) => reply());

  await Promise.all([1, 2, 3, 4, 5].map((each) => loadBalancers.holds(ARN, `i-${each}`)));

  expect(waits).toEqual([1000, 1000, 2000]);
});
