import { describe, expect, it } from 'vitest';
import { expectRefusal, expectRepaired, oom, oops, story, told } from './story.js';

function deny(world, read: string) {
  let isDenied = true;
  world.on(read, () => (isDenied ? 'denied' : undefined), Infinity);
  return () => (isDenied = false);
}

async function behindLoadBalancer() {
  const stage = await story();
  stage.world.targetGroups.all.push({ name: 'shop' });
  return stage;
}

describe.each([
  ['isProtected', 'ec2:DescribeInstanceAttribute', 'replace', oops],
  ['isUpdating', 'eks:DescribeNodegroup', 'reboot', oom],
  ['isUpdating', 'eks:DescribeNodegroup', 'replace', oops],
  ['listLoadBalancers', 'elasticloadbalancing:DescribeTargetGroups', 'reboot', oom],
  ['holds', 'elasticloadbalancing:DescribeTargetHealth', 'reboot', oom],
  ['holds', 'elasticloadbalancing:DescribeTargetHealth', 'replace', oops],
])('a denied %s (%s)', (read, permission, step, fault) => {
  it(`holds a ${step} before the cordon, and names the permission`, async () => {
    const { world, node } = await behindLoadBalancer();
    const allow = deny(world, read);

    fault(node);

    await expectRefusal(world, node, 'AccessDenied', new RegExp(permission));
    await world.run('1h');
    expect([node.phase, node.story]).toEqual(['Waiting', []]);
    expect(told(world, new RegExp(permission))).not.toEqual([]);
    allow();
    await expectRepaired(world, node);
  });
});

it.each([
  ['isProtected', 'terminate', oops],
  ['isUpdating', 'reboot', oom],
  ['holds', 'reboot', oom],
  ['holds', 'terminate', oops],
])('holds back when %s is denied during the drain, before the %s', async (read, call, fault) => {
  const { world, node } = await behindLoadBalancer();
  fault(node);
  await world.until(() => node.story.includes('evict'));

  const allow = deny(world, read);
  await world.run('1h');

  expect([node.phase, node.reason]).toEqual(['Waiting', 'AccessDenied']);
  expect(node.story).not.toContain(call);
  allow();
  await expectRepaired(world, node);
});

it('replaces a dead node without asking load balancers, which have long dropped it', async () => {
  const { world, node } = await behindLoadBalancer();
  deny(world, 'listLoadBalancers');

  node.die();

  await expectRepaired(world, node);
});
