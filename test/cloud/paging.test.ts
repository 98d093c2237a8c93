import { expect, it, onTestFinished } from 'vitest';
import { AwsCloud } from '../../src/cloud/aws-cloud.js';
import { AwsHealth } from '../../src/cloud/aws-health.js';
import { AwsLoadBalancers } from '../../src/cloud/aws-load-balancers.js';
// Loaded here, or the first call's deadline would include that.
import '../../src/cloud/sdk/attachments.js';
import '../../src/cloud/sdk/health.js';
import { systemClock as clock } from '../../src/support/clock.js';
import { mockAws } from './mock-aws.js';

const tag = (name: string, inner: string) => `<${name}>${inner}</${name}>`;
const list = (name: string, items: string[]) =>
  tag(name, items.map((item) => tag('member', item)).join(''));
const member = (id: string) => tag('InstanceId', id) + tag('LifecycleState', 'InService');

const LAST_PAGES = {
  DescribeAutoScalingInstances: list('AutoScalingInstances', [
    member('i-1') + tag('AutoScalingGroupName', 'web'),
  ]),
  DescribeAutoScalingGroups: list('AutoScalingGroups', [
    tag('AutoScalingGroupName', 'web') +
      list('Instances', [member('i-1')]) +
      list('LoadBalancerNames', ['shop']),
  ]),
  DescribeInstanceRefreshes: list('InstanceRefreshes', [tag('Status', 'InProgress')]),
};

it("finds Auto Scaling's answers behind an empty first page", async () => {
  const { client } = await mockAws(({ operation, params, reply }) =>
    reply(params.NextToken ? LAST_PAGES[operation] : tag('NextToken', 'more')),
  );
  const cloud = new AwsCloud({ document: 'repair', client });
  const loadBalancers = new AwsLoadBalancers({ clock, client });
  onTestFinished(() => [cloud, loadBalancers].forEach((each) => each.close()));

  expect({
    group: (await cloud.describeMembership('i-1'))?.group,
    members: (await cloud.describeGroup('web'))?.members.length,
    isRefreshing: await cloud.isRefreshing('web'),
    attached: await loadBalancers.attachedTo('i-1'),
  }).toEqual({ group: 'web', members: 1, isRefreshing: true, attached: ['shop'] });
});

it('names at most 100 groups in a call, and leaves none out', async () => {
  const { client } = await mockAws(({ params, reply, refuse }) => {
    const names = Object.keys(params).flatMap((key) =>
      key.startsWith('AutoScalingGroupNames') ? params[key] : [],
    );
    if (names.length > 100) return refuse(400, 'ValidationError');
    const groups = names.map(
      (name) => tag('AutoScalingGroupName', name) + list('Instances', [member(`i-${name}`)]),
    );
    reply(list('AutoScalingGroups', groups));
  });
  const names = Array.from({ length: 230 }, (_, index) => `group-${index}`);

  const members = await new AwsHealth({ client }).listMembers(names);

  expect(members.map(({ group }) => group)).toEqual(names);
});
