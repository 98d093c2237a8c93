import { describe, expect, it, onTestFinished } from 'vitest';
import { AwsCloud } from '../../src/cloud/aws-cloud.js';
// Loaded here, or the first call's deadline would include that.
import '../../src/cloud/sdk/auto-scaling.js';
import '../../src/cloud/sdk/ec2.js';
import '../../src/cloud/sdk/eks.js';
import { tryGroup } from '../../src/commands/doctor/links/groups.js';
import { mockAws } from './mock-aws.js';

const ID = 'i-0123456789abcdef0';
const NODE_GROUP = { cluster: 'shop', name: 'web' };
const MANAGED = { members: [], suspendedProcesses: [], nodeGroup: NODE_GROUP };

async function setUp(handle) {
  const { client, calls } = await mockAws(handle);
  const cloud = new AwsCloud({ document: 'repair', client });
  onTestFinished(() => cloud.close());
  return { cloud, calls };
}

const list = (name: string, items: string[]) =>
  `<${name}>${items.map((item) => `<member>${item}</member>`).join('')}</${name}>`;
const template = (version: string) =>
  `<LaunchTemplate><LaunchTemplateId>lt-1</LaunchTemplateId><Version>${version}</Version></LaunchTemplate>`;
const hook = (name: string, moment: string) =>
  `<LifecycleHookName>${name}</LifecycleHookName><LifecycleTransition>autoscaling:EC2_INSTANCE_${moment}</LifecycleTransition>`;

/** EKS names no operation: it is a GET of the node group's path. */
function answering({ protection = '', hooks = [], status = 'ACTIVE' }) {
  return ({ operation, params, reply, response }) => {
    if (!operation) return response.end(JSON.stringify({ nodegroup: { status } }));
    if (operation === 'DescribeLifecycleHooks') return reply(list('LifecycleHooks', hooks));
    const name = params.Attribute;
    reply(`<${name}><value>${name === protection}</value></${name}>`);
  };
}

describe('the adapter', () => {
  it.each([
    ['3', [true, undefined]],
    ['$Latest', [undefined, undefined]],
  ])("tells a node group's outdated members when its version is %s", async (version, outdated) => {
    const tags = [
      '<Key>eks:cluster-name</Key><Value>shop</Value>',
      '<Key>eks:nodegroup-name</Key><Value>web</Value>',
    ];
    const group = `<AutoScalingGroupName>eks-web</AutoScalingGroupName>${list('Tags', tags)}
      <MixedInstancesPolicy><LaunchTemplate>${template(version).replaceAll('LaunchTemplate>', 'LaunchTemplateSpecification>')}</LaunchTemplate></MixedInstancesPolicy>
      ${list('Instances', [template('2'), template('3')])}`;
    const { cloud } = await setUp((call) => call.reply(list('AutoScalingGroups', [group])));

    const { nodeGroup, members } = await cloud.describeGroup('eks-web');

    expect([nodeGroup, members.map((each) => each.outdated)]).toEqual([NODE_GROUP, outdated]);
  });

  it.each([
    ['UPDATING', true],
    ['DEGRADED', false],
  ])('reads the status %s of a node group', async (status, isUpdating) => {
    const { cloud, calls } = await setUp(answering({ status }));

    expect(await cloud.isUpdating(NODE_GROUP)).toBe(isUpdating);
    expect(calls[0].response.req.url).toBe('/clusters/shop/node-groups/web');
  });

  it.each([
    ['disableApiTermination', true],
    ['disableApiStop', true],
    ['none', false],
  ])('reads the protection %s', async (protection, isProtected) => {
    const { cloud } = await setUp(answering({ protection }));

    expect(await cloud.isProtected(ID)).toBe(isProtected);
  });

  it.each([
    [3, true],
    [2, undefined],
  ])('tells whether a group of at most 3 that wants %s can grow', async (desired, isAtMost) => {
    const group = `<AutoScalingGroupName>eks-web</AutoScalingGroupName>
      <DesiredCapacity>${desired}</DesiredCapacity><MaxSize>3</MaxSize>`;
    const { cloud } = await setUp((call) => call.reply(list('AutoScalingGroups', [group])));

    expect((await cloud.describeGroup('eks-web')).isAtMost).toBe(isAtMost);
  });

  it('terminates through the group without shrinking it, and never asks twice', async () => {
    const { cloud, calls } = await setUp((call) => call.refuse(500, 'InternalFailure'));

    await expect(cloud.terminateInGroup(ID)).rejects.toThrow('InternalFailure');

    expect(calls.map(({ params }) => params)).toMatchObject([
      {
        Action: 'TerminateInstanceInAutoScalingGroup',
        InstanceId: ID,
        ShouldDecrementDesiredCapacity: 'false',
      },
    ]);
  });

  it.each([
    [0, 'targeted', { isFull: true, isTargeted: true }],
    [1, 'open', { isFull: false, isTargeted: false }],
  ])('reads a reservation with %s free that is %s', async (free, criteria, expected) => {
    const { cloud, calls } = await setUp((call) =>
      call.reply(`<capacityReservationSet><item><availableInstanceCount>${free}</availableInstanceCount>
        <instanceMatchCriteria>${criteria}</instanceMatchCriteria></item></capacityReservationSet>`),
    );

    expect(await cloud.describeReservation('cr-1')).toEqual(expected);
    expect(calls[0].params['CapacityReservationId.1']).toBe('cr-1');
  });

  it('does not know a reservation', async () => {
    const { cloud } = await setUp((call) =>
      call.refuse(400, 'InvalidCapacityReservationId.NotFound'),
    );

    expect(await cloud.describeReservation('cr-1')).toBeUndefined();
  });

  it('skips the shutdown of a hung system alone', async () => {
    const { cloud, calls } = await setUp((call) => call.reply());

    await cloud.terminate(ID, { hung: false });
    await cloud.terminate(ID, { hung: true });

    expect(calls.map(({ params }) => params.SkipOsShutdown)).toEqual([undefined, 'true']);
  });
});

describe('doctor', () => {
  const details = async (cloud, order = 'auto') =>
    (await tryGroup(cloud, ID, 'eks-web', MANAGED, { order, oldInstance: 'terminate' })).map(
      ({ verdict, detail }) => `${verdict}: ${detail}`,
    );

  it("names the termination hooks that the order skips, but for a managed group's own", async () => {
    const hooks = [
      hook('Terminate-LC-Hook', 'TERMINATING'),
      hook('save-logs', 'TERMINATING'),
      hook('warm-up', 'LAUNCHING'),
    ];
    const { cloud } = await setUp(answering({ hooks }));

    expect(await details(cloud)).toEqual([]);
    expect(await details(cloud, 'successor-first')).toEqual([
      expect.stringMatching(/^warning: .*\(save-logs\) do not run/),
    ]);
  });

  it("only warns of EKS behind a proxy that refuses it, which is no role's fault", async () => {
    const others = answering({});
    const { cloud } = await setUp((call) =>
      call.operation ? others(call) : call.response.writeHead(403).end('<html>Blocked</html>'),
    );

    expect(await details(cloud)).toEqual([expect.stringMatching(/^warning: DescribeNodegroup/)]);
  });

  it('passes a denied read on, to be called broken', async () => {
    const { cloud } = await setUp((call) =>
      call.operation
        ? call.refuse(403, 'AccessDenied')
        : call.response.writeHead(403, { 'x-amzn-errortype': 'AccessDeniedException' }).end('{}'),
    );

    await expect(details(cloud)).rejects.toMatchObject({ failure: 'denied' });
  });
});
