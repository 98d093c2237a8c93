import { describe, expect, it, onTestFinished } from 'vitest';
import { AwsCloud } from '../../src/cloud/aws-cloud.js';
import { DETACHED_TAG } from '../../src/cloud/port.js';
import { AutoScaling } from '../../src/cloud/sdk/auto-scaling.js';
import { Ec2 } from '../../src/cloud/sdk/ec2.js';
import { Sns } from '../../src/cloud/sdk/sns.js';
import { Ssm } from '../../src/cloud/sdk/ssm.js';
import { credentials, mockAws } from './mock-aws.js';

const ID = 'i-0123456789abcdef0';

async function setUp(handle = (call) => call.reply(), options = {}) {
  const { client, calls } = await mockAws(handle);
  const cloud = new AwsCloud({ document: 'repair', client, ...options });
  onTestFinished(() => cloud.close());
  return { cloud, calls };
}

describe('EC2', () => {
  it.each([
    [true, 'true'],
    [false, undefined],
  ])(
    'with includeManaged %s, sends IncludeManagedResources as %s',
    async (includeManaged, sent) => {
      const running = `<reservationSet><item><instancesSet><item><instanceId>${ID}</instanceId>
      <instanceState><name>running</name></instanceState></item></instancesSet></item></reservationSet>`;
      const { cloud, calls } = await setUp((call) => call.reply(running), { includeManaged });
      await cloud.describeInstance(ID);
      await cloud.listStates([ID]);
      expect(calls.map(({ params }) => params.IncludeManagedResources)).toEqual([sent, sent, sent]);
    },
  );

  it('tells an impaired instance that a service owns', async () => {
    const { cloud } = await setUp((call) =>
      call.reply(
        call.operation === 'DescribeInstances'
          ? `<reservationSet><item><instancesSet><item><instanceId>${ID}</instanceId>
             <instanceState><name>running</name></instanceState>
             <operator><managed>true</managed></operator></item></instancesSet></item></reservationSet>`
          : `<instanceStatusSet><item><instanceId>${ID}</instanceId>
             <instanceStatus><status>ok</status></instanceStatus>
             <systemStatus><status>impaired</status></systemStatus></item></instanceStatusSet>`,
      ),
    );
    const instance = await cloud.describeInstance(ID);
    expect(instance).toEqual({ state: 'running', impaired: true, managed: true });
  });

  it('does not know an instance', async () => {
    const { cloud } = await setUp((call) => call.refuse(400, 'InvalidInstanceID.NotFound'));
    expect(await cloud.describeInstance(ID)).toBeUndefined();
  });

  it('checks a permission by a dry run', async () => {
    const { cloud, calls } = await setUp((call) =>
      call.operation === 'RebootInstances'
        ? call.refuse(412, 'DryRunOperation')
        : call.refuse(403, 'UnauthorizedOperation', 'No. Encoded authorization failure message: x'),
    );
    await cloud.checkPermission('reboot', ID);
    await expect(cloud.checkPermission('terminate', ID)).rejects.toMatchObject({
      failure: 'denied',
      message: 'TerminateInstancesDryRun: UnauthorizedOperation: No.',
    });
    expect(calls.map((call) => call.params.DryRun)).toEqual(['true', 'true']);
  });

  it('decodes the console of an instance that has no latest output', async () => {
    const { cloud } = await setUp((call) =>
      call.params.Latest
        ? call.refuse(400, 'UnsupportedOperation')
        : call.reply(`<output>${btoa('Kernel panic')}</output>`),
    );
    expect(await cloud.consoleOutput(ID)).toBe('Kernel panic');
  });

  it('removes the tag whatever its value', async () => {
    const { cloud, calls } = await setUp();
    await cloud.tagDetached(ID, undefined);
    expect(calls[0].params).toMatchObject({ Action: 'DeleteTags', 'Tag.1.Key': DETACHED_TAG });
    expect(Object.keys(calls[0].params)).not.toContain('Tag.1.Value');
  });
});

describe('Auto Scaling', () => {
  const member = (id, state) =>
    `<member><InstanceId>${id}</InstanceId><LifecycleState>${state}</LifecycleState>
     <AutoScalingGroupName>workers</AutoScalingGroupName></member>`;

  it('detaches without lowering the capacity', async () => {
    const { cloud, calls } = await setUp();
    await cloud.detach(ID, 'workers');
    expect(calls[0].params.ShouldDecrementDesiredCapacity).toBe('false');
  });

  it.each([
    ['Detaching', { group: 'workers', lifecycle: 'Detaching' }],
    ['Detached', undefined],
  ])('gives the membership of an instance that is %s', async (state, membership) => {
    const { cloud } = await setUp((call) =>
      call.reply(`<AutoScalingInstances>${member(ID, state)}</AutoScalingInstances>`),
    );
    expect(await cloud.describeMembership(ID)).toEqual(membership);
  });

  it('describes a group without its warm pool', async () => {
    const { cloud } = await setUp((call) =>
      call.reply(`<AutoScalingGroups><member><AutoScalingGroupName>workers</AutoScalingGroupName>
        <Instances>${member('i-1', 'InService')}${member('i-2', 'Warmed:Stopped')}</Instances>
        <SuspendedProcesses><member><ProcessName>Launch</ProcessName></member></SuspendedProcesses>
        </member></AutoScalingGroups>`),
    );
    expect(await cloud.describeGroup('workers')).toEqual({
      members: [{ instanceId: 'i-1', lifecycle: 'InService' }],
      suspendedProcesses: ['Launch'],
    });
  });

  it.each([
    ['Baking', true],
    ['Successful', false],
  ])('takes a refresh that is %s for active: %s', async (status, active) => {
    const { cloud } = await setUp((call) =>
      call.reply(
        `<InstanceRefreshes><member><Status>${status}</Status></member></InstanceRefreshes>`,
      ),
    );
    expect(await cloud.isRefreshing('workers')).toBe(active);
  });

  it('asks only once where refreshes are not implemented', async () => {
    const { cloud, calls } = await setUp(({ response }) => response.writeHead(500).end('Error'));
    await expect(cloud.isRefreshing('workers')).rejects.toMatchObject({ failure: 'unknown' });
    expect(calls).toHaveLength(1);
  });
});

describe('SSM', () => {
  it('sends the action, the token and a time-out that SSM accepts', async () => {
    const { cloud, calls } = await setUp((call) => call.reply({ Command: { CommandId: 'c1' } }));
    const request = { instanceId: ID, action: 'restart-kubelet', token: 't', timeout: 1000 };
    expect(await cloud.sendCommand(request)).toBe('c1');
    expect(calls[0].params).toEqual({
      DocumentName: 'repair',
      InstanceIds: [ID],
      Parameters: { action: ['restart-kubelet'] },
      Comment: 't',
      TimeoutSeconds: 30,
    });
  });

  it('finds a command by its token on any page', async () => {
    const { cloud } = await setUp((call) =>
      call.reply(
        call.params.NextToken
          ? { Commands: [{ CommandId: 'ours', Comment: 't' }] }
          : { Commands: [{ CommandId: 'other', Comment: 't2' }], NextToken: 'more' },
      ),
    );
    expect(await cloud.findCommand(ID, 't')).toBe('ours');
    expect(await cloud.findCommand(ID, 'never sent')).toBeUndefined();
  });

  it.each([
    [undefined, { state: 'running', unheard: true }],
    [{ Status: 'Cancelling' }, { state: 'running' }],
    [
      { Status: 'Success', StandardOutputContent: 'done\n' },
      { state: 'succeeded', output: 'done' },
    ],
    [
      { Status: 'Failed', StandardErrorContent: 'no unit' },
      { state: 'failed', output: 'no unit' },
    ],
    [
      { Status: 'TimedOut', StatusDetails: 'Undeliverable' },
      { state: 'failed', output: 'Undeliverable', unheard: true },
    ],
  ])('reads the invocation %j', async (answer, result) => {
    const { cloud } = await setUp((call) =>
      answer ? call.reply(answer) : call.refuse(400, 'InvocationDoesNotExist'),
    );
    expect(await cloud.commandResult(ID, 'c1')).toEqual(result);
  });

  it.each([
    [{ Status: 'InProgress' }, 'running'],
    [{ Status: 'Success', ErrorCount: 0 }, 'succeeded'],
    [{ Status: 'Failed' }, 'failed'],
    [{ Status: 'Success', ErrorCount: 1 }, 'failed'],
    [{ Status: 'Success', DeliveryTimedOutCount: 1 }, 'failed'],
  ])('follows a document of several steps by its command %j', async (command, state) => {
    const { cloud, calls } = await setUp((call) =>
      call.operation === 'ListCommands'
        ? call.reply({ Commands: [command] })
        : call.refuse(400, 'InvalidPluginName'),
    );
    expect(await cloud.commandResult(ID, 'c1')).toMatchObject({ state });
    expect(calls.at(-1).params).toEqual({ InstanceId: ID, CommandId: 'c1' });
  });
});

it.each([
  ['ec2', Ec2, (sdk) => sdk.reboot(ID, {})],
  ['autoscaling', AutoScaling, (sdk) => sdk.group('workers', {})],
  ['ssm', Ssm, (sdk) => sdk.find(ID, 't', {})],
  ['sns', Sns, (sdk) => sdk.publish({ Message: 'm' }, {})],
])('%s has its endpoint in China', async (service, Sdk, use) => {
  // This stands in for the network, so nothing is sent.
  const requestHandler = { handle: ({ hostname }) => Promise.reject(new Error(hostname)) };
  const sdk = new Sdk({
    region: 'cn-northwest-1',
    credentials,
    maxAttempts: 1,
    requestHandler,
    ignoreConfiguredEndpointUrls: true,
  });
  await expect(use(sdk)).rejects.toThrow(`${service}.cn-northwest-1.amazonaws.com.cn`);
});
