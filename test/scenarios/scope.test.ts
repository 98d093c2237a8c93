import { describe, expect, it } from 'vitest';
import { OPT_IN, OPT_OUT, POOL } from '../sim/world/machine.js';
import {
  ending,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  oops,
  outcomes,
  story,
  told,
} from './story.js';

const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type';

describe('nodes outside the scope', () => {
  it.each([
    ['an unlabelled node', 'NotOptedIn', { labels: { [OPT_IN]: null } }],
    ['a node that is opted in and out', 'OptedOut', { labels: { [OPT_OUT]: 'true' } }],
    ['a Karpenter node', 'UnsupportedNode', { labels: { 'karpenter.sh/nodepool': 'default' } }],
    ['an Auto Mode node', 'UnsupportedNode', { labels: { [COMPUTE_TYPE]: 'auto' } }],
    [
      'a Fargate node',
      'UnsupportedNode',
      { node: { providerId: 'aws:///cn-north-1a/0a1b/fargate-ip-10-0-0-9' } },
    ],
    [
      'a hybrid node named like an instance',
      'UnsupportedNode',
      { node: { providerId: 'eks-hybrid:///cn-north-1/sim/i-00000000000000001' } },
    ],
    ['a node with no provider ID', 'UnsupportedNode', { node: { providerId: '' } }],
    ['an instance in no group', 'UnsupportedNode', { standalone: true }],
  ])('gives %s a report, a reason and one notice, and no touch', async (_, reason, options) => {
    const { world } = await story();
    const node = world.addMachine('other', options);

    oops(node);

    await expectRefusal(world, node, reason);
    await world.run('1h');
    expect(world.touched).toEqual([]);
    expect(told(world, /other-1/)).toHaveLength(1);
  });

  it('says that a hung node is in no group, not that a restart comes first', async () => {
    const { world } = await story();
    const node = world.addMachine('other', { standalone: true });

    node.hangKubelet();
    await world.run('1h');

    expect(node.reason).toBe('UnsupportedNode');
  });

  it('repairs a node whose provider ID came after its first alert', async () => {
    const { world } = await story();
    const node = world.addMachine('web', { node: { providerId: '' } });
    node.fault('TaskHung', 'record');
    await world.run('1m');
    world.nodes.put({ ...node.node, providerId: `aws:///${node.zone}/${node.instanceId}` });

    oom(node);

    await expectRepaired(world, node);
  });

  it('follows other opt-in selectors', async () => {
    const { world, node, second } = await story({ config: { nodes: { optIn: 'team in (a,b)' } } });
    second.edit({ labels: { team: 'b' } });

    for (const each of [node, second]) oom(each);

    await expectRepaired(world, second);
    expect(world.touched).toEqual([second.name]);
  });

  it('repairs a node that is opted in while its alert fires', async () => {
    const { world, node } = await story();
    node.edit({ labels: { [OPT_IN]: null } });
    oom(node);
    await world.run('10m');

    node.edit({ labels: { [OPT_IN]: 'true' } });

    await expectRepaired(world, node);
  });

  it('reads the Node live, and so sees an opt-out that its cache has missed', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.story.includes('evict'));

    world.watchLag = () => millis('10m');
    node.optOut();

    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
    expect(node.boots).toBe(1);
  });

  it('limits a rule to the nodes of its node_selector', async () => {
    const { world, node } = await story({ pools: { web: 3, gpu: 2 } });
    const gpu = world.machine('gpu-1');

    for (const each of [node, gpu]) oom(each, { labels: { node_selector: `${POOL}=gpu` } });

    await expectRefusal(world, node, 'SelectorMismatch');
    await expectRepaired(world, gpu);
    expect(world.touched).toEqual([gpu.name]);
  });
});

describe('forbidden steps', () => {
  it('forbids reboots in the cluster while restarts go on', async () => {
    const { world, node } = await story({ config: { forbid: { cluster: ['reboot'] } } });

    node.fault('RuntimeDown', 'restart-runtime,reboot', { curedBy: [] });
    await world.run('1h');

    expect(node.story).toEqual(['restart-runtime']);
    expect(told(world, /forbid\.cluster/)).toHaveLength(1);
  });

  it("halts no pool, so that other nodes' restarts go on", async () => {
    const { world, node, second } = await story({ config: { forbid: { cluster: ['reboot'] } } });
    node.fault('RuntimeDown', 'restart-runtime,reboot', { curedBy: [] });
    await ending(world, node);

    second.fault('NTPProblem', 'restart-ntp');

    await expectRepaired(world, second);
  });

  it('forbids replacements in one pool only, even of a dead node', async () => {
    const config = { forbid: { pools: { web: ['replace'] } } };
    const { world, node } = await story({ pools: { web: 3, batch: 2 }, config });

    node.die();
    oops(world.machine('batch-1'));

    await expectRefusal(world, node, 'StepForbidden', /forbid\.pools\.web/);
    await world.until(() => world.machine('batch-1').phase === 'Repaired');
    expect(node.actions).toEqual([]);
  });
});

describe('standing back', () => {
  it.each([
    ['the autoscaler', { key: 'ToBeDeletedByClusterAutoscaler' }],
    ['a spot interruption', { key: 'aws-node-termination-handler/spot-itn' }],
    ['a node group update', { key: POOL, value: 'unschedulable' }],
  ])('leaves a node that %s is removing', async (_, taint) => {
    const { world, node } = await story();
    node.edit({ taints: [{ ...taint, effect: 'NoSchedule' }] });

    oops(node);

    await expectRefusal(world, node, 'BeingRemoved');
    expect(world.touched).toEqual([]);
  });

  it.each([
    ['an instance refresh runs', 'NodeGroupUpdate', { refreshing: true }, { refreshing: false }],
    [
      'launches are suspended',
      'LaunchSuspended',
      { suspendedProcesses: ['Launch'] },
      { suspendedProcesses: [] },
    ],
  ])('waits while %s', async (_, reason, during, after) => {
    const { world, node } = await story();
    Object.assign(world.aws.group('web'), during);

    oops(node);

    await expectRefusal(world, node, reason);
    await world.run('30m');
    expect(world.touched).toEqual([]);
    Object.assign(world.aws.group('web'), after);
    await expectRepaired(world, node);
  });

  it('sends no reboot when the autoscaler takes the node during the drain', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.story.includes('evict'));

    node.taint('ToBeDeletedByClusterAutoscaler');

    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
    expect(node.boots).toBe(1);
  });

  it('sends no reboot when an instance refresh takes the instance during the drain', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.cordoned);

    world.aws.group('web').refreshing = true;
    node.lifecycle = 'Terminating:Wait';

    expect(await ending(world, node)).toMatchObject({ outcome: 'Cancelled' });
    expect(node.boots).toBe(1);
  });

  it('only releases the pods of an instance that its group is terminating already', async () => {
    const { world, node } = await story();
    node.terminatesIn = '30m';

    node.terminate();
    await world.run('1h');

    expect(node.report.spec.alerts).toMatchObject([{ problem: 'NotReady' }]);
    expect(outcomes(node)).toEqual([]);
    const steps = ['cordon', 'detach', 'terminate', 'deleteNode'];
    expect(node.story.filter((each) => steps.includes(each))).toEqual([]);
    expect(node.timeOf('taint')).toBeGreaterThanOrEqual(node.shutDownAt + 30 * 60_000);
  });
});

describe('a dry run', () => {
  it.each([
    ['of the whole receiver', { dryRun: true }, {}],
    ['of one rule', {}, { dry_run: 'true' }],
  ])('%s says once what would have happened, and changes nothing', async (_, config, labels) => {
    const { world, node } = await story({ config });

    oops(node, { labels });
    await world.run('2h');

    expect(world.touched).toEqual([]);
    expect(outcomes(node)).toEqual(['DryRun']);
    expect(node.status.message).toMatch(/would.*replace/i);
    expect(node.events.map(({ message }) => message).join()).toMatch(/would.*replace/i);
    expect(told(world, /would.*replace/i)).toHaveLength(1);
  });

  it("of one rule neither hides nor holds back another rule's real repair", async () => {
    const { world, node } = await story({ pools: { web: 6 } });

    for (const each of world.machines) oops(each, { labels: { dry_run: 'true' } });
    oom(node);

    await world.until(() => outcomes(node).includes('Repaired'), '5m');
    expect(node.story).toEqual(['cordon', 'evict', 'reboot', 'uncordon']);
  });
});
