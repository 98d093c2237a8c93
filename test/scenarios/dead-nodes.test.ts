import { describe, expect, it } from 'vitest';
import { OUT_OF_SERVICE } from '../sim/world/nodes.js';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  oom,
  oops,
  story,
  told,
} from './story.js';

const DB = { name: 'db', kind: 'StatefulSet', volumeDetachesIn: '5s' } as const;
const NO_REPAIRS = { limits: { maxPerDay: 0 } };

async function withDatabase({ local = false, stuck = false, ...options } = {}) {
  const scene = await story({ zones: ['a'], ...options });
  const [pod] = scene.world.workloads.add({ ...DB, on: [scene.node.name], local, stuck });
  const hasMoved = () => scene.world.workloads.of('db').some((each) => each !== pod && each.ready);
  return { ...scene, pod, hasMoved };
}

const isFenced = ({ node }) => node.taints.some(({ key }) => key === OUT_OF_SERVICE);

describe('a machine that is off', () => {
  it('has its pod released within 20 seconds of Unknown, before any successor', async () => {
    const { world, node, pod } = await withDatabase();

    node.stop();
    await world.until(() => node.node.ready === 'Unknown');

    await world.until(() => !world.workloads.pods.has(pod), '20s');
    await expectRepaired(world, node);
    expect(node.status.history[0].disrupted).toContainEqual(
      expect.objectContaining({ workload: 'StatefulSet shop/db', how: 'Released', count: 1 }),
    );
  });

  it('is fenced, and people are told, while Auto Scaling holds it in its hook', async () => {
    const { world, node, hasMoved, invariants } = await withDatabase();
    world.aws.group('web').healthChecksIn = '10s';

    node.stop();

    await world.until(hasMoved, '80s');
    expect(node.lifecycle).toBe('Terminating:Wait');
    expect(node.story).toEqual(['taint', 'evict']);
    expect(told(world, /web-1 is stopped: releasing 2 pods/).join()).toContain('shop/db-0');
    await world.run('30m');
    expect(node.node).toBeUndefined();
    await invariants.checkNothingLeft();
  });

  it('is fenced although the daily cap holds its replacement back', async () => {
    const { world, node, hasMoved } = await withDatabase({ config: NO_REPAIRS });

    node.stop();

    await world.until(hasMoved, '80s');
    expect(node.reason).toBe('DailyCapReached');
  });

  it('is fenced, and its Node not kept, where volumes get no time to detach', async () => {
    const config = { ...NO_REPAIRS, drain: { volumeDetachTimeout: '0s' } };
    const { world, node, hasMoved } = await withDatabase({ config });

    node.stop();

    await world.until(hasMoved, '80s');
    expect([isFenced(node), node.node.finalizers]).toEqual([true, []]);
  });

  it('is fenced although its pool is halted', async () => {
    const { world, node, second, hasMoved } = await withDatabase();
    world.aws.group('web').successorsJoin = false;
    oops(second);
    await ending(world, second);

    node.stop();

    await world.until(hasMoved, '80s');
    expect(node.reason).toBe('PoolHalted');
  });

  it.each([
    ['opted out', (_, node) => node.optOut()],
    ['silenced', (world, node) => world.alertmanager.silence({ node: node.name })],
    ['paused', (world) => world.pause('upgrade')],
    ['in Standby', (_, node) => (node.lifecycle = 'Standby')],
    ['in a warm pool', (_, node) => (node.lifecycle = 'Warmed:Stopped')],
  ])('is left alone while it is %s', async (_, arrange) => {
    const { world, node } = await withDatabase();
    arrange(world, node);

    node.stop();
    await world.run('30m');

    expect(node.actions).toEqual([]);
  });

  it('is left alone in a dry run', async () => {
    const { world, node } = await withDatabase({ config: { dryRun: true } });

    node.stop();

    await world.until(() => node.reason === 'DryRun', '2m');
    expect(node.actions).toEqual([]);
  });

  it('is not replaced for the second alert of an outage whose repair a person cancelled', async () => {
    const { world, node } = await withDatabase();
    const resume = world.pause('forensics');
    node.stop();
    await expectRefusal(world, node, 'Paused');
    expect(node.report.spec.alerts).toHaveLength(1);

    node.request('cancel');
    await world.run('1s');
    resume();
    await world.run('1h');

    expect([node.report.spec.alerts.length, world.touched]).toEqual([2, []]);
    node.request('retry');
    await expectRepaired(world, node);
  });

  it.each([
    ['takes 30 s over each', { slow: '30s' }],
    ['fails', 'lost-request'],
  ])('loses the taint when it is started again, although eviction %s', async (_, mishap) => {
    const { world, node } = await story({ config: NO_REPAIRS });
    const pod = { requests: { cpu: 1 }, tolerations: [{ operator: 'Exists' }] };
    world.workloads.add({ name: 'many', on: Array(59).fill(node.name), pod });
    world.on('evict', mishap, Infinity);
    node.stop();
    await world.until(() => isFenced(node));
    await world.until(() => node.reason === 'DailyCapReached', '1m');

    node.start();

    await world.until(() => !isFenced(node), '1m');
  });

  it('loses the taint before its kubelet is back, if it is started again', async () => {
    const { world, node, hasMoved } = await withDatabase({ config: NO_REPAIRS });
    node.stop();
    await world.until(hasMoved);
    expect(isFenced(node)).toBe(true);

    node.start();

    await world.until(() => !isFenced(node), '20s');
    await world.run('5m');
    expectNoMarks(node);
    expect([node.node.finalizers, node.status.fence]).toEqual([[], undefined]);
  });

  it("keeps a person's own out-of-service taint when it is started again", async () => {
    const { world, node, hasMoved } = await withDatabase({ config: NO_REPAIRS });
    node.stop();
    await world.until(() => node.node.ready === 'Unknown');
    node.taint(OUT_OF_SERVICE);
    await world.until(hasMoved);

    node.start();
    await world.run('5m');

    expect(isFenced(node)).toBe(true);
  });

  it('loses our finalizer when its replacement is cancelled at the last moment', async () => {
    const { world, node } = await story();
    blockDrain(world, node);
    oops(node);
    await world.until(() => node.reason === 'EvictionBlocked');
    world.on('terminate', 'busy', Infinity);
    node.stop();
    await world.until(
      () => node.status.fence?.stage === 'Released' && node.reason === 'CloudUnavailable',
    );

    node.request('cancel');
    await ending(world, node);

    expect(node.node.finalizers).toEqual([]);
  });

  it('loses our marks when someone deletes its report', async () => {
    const { world, node } = await withDatabase({ config: NO_REPAIRS });
    node.stop();
    await world.until(() => node.node.finalizers.length > 0);

    world.reports.remove(node.report.metadata.name);
    node.optOut();
    await world.run('1m');

    expect([isFenced(node), node.node.finalizers]).toEqual([false, []]);
  });
});

describe('EC2', () => {
  it('is asked about no node that is Ready, and its answer about the others is exported', async () => {
    const { world, node } = await story();
    await world.run('10m');
    expect(world.calls.listStates).toBeUndefined();

    node.cutOff();
    await world.run('1m');

    expect(await world.metric('instance_state', { node: node.name, state: 'running' })).toBe(1);
    expect(await world.metric('instance_state')).toBe(1);
  });

  it('does not wait for a hung system to shut down', async () => {
    const { world, node } = await story();
    node.die();
    await world.until(() => node.story.includes('terminate'));

    await world.until(() => node.state === 'terminated', '35s');
  });
});

describe("a dead machine's Node", () => {
  it('is kept until its volume is released, although the cloud controller deletes it first', async () => {
    const { world, node, hasMoved } = await withDatabase();
    world.aws.nodeCollectedIn = 0;

    node.die();
    await world.until(() => node.state === 'terminated');

    await world.until(hasMoved, '15s');
    await expectRepaired(world, node);
    expect(node.node).toBeUndefined();
  });

  it('is kept likewise when the drain has given up on a pod that does not stop', async () => {
    const { world, node, hasMoved } = await withDatabase({ stuck: true });
    world.aws.nodeCollectedIn = 0;

    node.turnNotReady();
    await world.until(() => node.state === 'terminated', '1h');

    await world.until(hasMoved, '15s');
    await expectRepaired(world, node);
    expect(node.node).toBeUndefined();
  });

  it('is kept likewise when someone else terminates the machine', async () => {
    const { world, node, hasMoved } = await withDatabase({ config: NO_REPAIRS });
    world.aws.nodeCollectedIn = 0;
    node.die();
    await world.until(() => node.reason === 'DailyCapReached');

    node.terminate();
    await world.until(() => node.state === 'terminated');

    await world.until(hasMoved, '20s');
    await world.until(() => !node.node, '10s');
  });

  it('is let go of when AWS refuses the termination', async () => {
    const { world, node } = await withDatabase();
    world.on('terminate', 'denied');

    node.die();

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    await world.run('1m');
    expect(node.node.finalizers).toEqual([]);
  });
});

describe('what a replacement would destroy', () => {
  it('outlives a short partition, if it is a local volume', async () => {
    const { world, node } = await withDatabase({ local: true });

    const partition = node.cutOff();
    await world.run('7m');
    expect(node.reason).toBe('LocalVolumeAtRisk');
    partition.clear();
    await world.run('30m');

    expect(node.actions).toEqual([]);
    expect(told(world, /Approval needed/).join()).toContain('data-db-0');
  });

  it('is asked about even after its pod was released, and goes once a person approves', async () => {
    const { world, node } = await withDatabase({ local: true });

    node.stop();
    await world.run('1h');
    expect([node.state, ...node.story]).toEqual(['stopped', 'taint', 'evict']);
    expect(told(world, /No other node can take shop\/db-0/)).toHaveLength(1);

    node.request('approve');
    await expectRepaired(world, node);
  });

  it.each(['replace', 'reboot,replace'])(
    "is asked about by itself, after a rule's approval of %s that did not name it",
    async (ladder) => {
      const { world, node } = await withDatabase({ local: true });
      world.config.drain.unplaceablePods = 'evict';
      node.fault('Stuck', ladder, { curedBy: [], labels: { approval: 'required' } });
      await expectRefusal(world, node, 'AwaitingApproval');

      node.request('approve');
      await world.run('1h');

      expect([node.state, node.reason]).toEqual(['running', 'LocalVolumeAtRisk']);
      expect(told(world, /Approval needed[^]*would destroy/)).toHaveLength(1);
      node.request('approve');
      await expectRepaired(world, node);
    },
  );

  it('holds a sound machine with a protected pod, and not an impaired one', async () => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    const pod = { doNotDisrupt: 'true' };
    world.workloads.add({ name: 'training', on: [node.name, second.name], pod });

    node.cutOff();
    second.die();

    await expectRepaired(world, second);
    await world.run('1h');
    expect([node.reason, node.actions]).toEqual(['ProtectedPodAtRisk', []]);
  });

  it('suspends a replacement, without its slot, if it appears after the detach', async () => {
    const { world, node } = await story();
    node.cutOff();
    await world.until(() => node.story.includes('detach'));

    node.localVolumes.add('scratch');
    world.workloads.volumes.set('scratch', node.zone);

    await expectRefusal(world, node, 'LocalVolumeAtRisk');
    expect([node.state, node.status.repair.slot]).toEqual(['running', undefined]);
    node.request('approve');
    await expectRepaired(world, node);
  });
});

describe('a successor', () => {
  it("in another zone than a pod's volume has that pod named in the notice", async () => {
    const { world, node } = await story();
    world.workloads.add({ ...DB, on: [node.name] });
    world.aws.group('web').successorZone = 'cn-north-1b';

    node.die();

    await expectRepaired(world, node);
    expect(told(world, /Repaired by replace/).join()).toContain(
      'No node has taken the pods of StatefulSet shop/db',
    );
    expect(world.notices.at(-1).attributes.needsAttention).toBe('true');
  });

  it('in the same zone has none named', async () => {
    const { world, node } = await story();
    world.workloads.add({ ...DB, on: [node.name] });

    node.die();

    await expectRepaired(world, node);
    expect(told(world, /No node can take/)).toEqual([]);
  });

  it('that is lost keeps the last pod from being evicted until another is Ready', async () => {
    const { world, node } = await story();
    const unblock = blockDrain(world, node);
    oops(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    world.machine('web-4').terminate();
    unblock();

    await expectRepaired(world, node);
    const last = node.actions.findLast(({ kind }) => kind === 'evict');
    expect(last.at).toBeGreaterThan(world.machine('web-5').readyAt);
  });

  it('that is lost during the drain is waited for again before the termination', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'slow', on: [node.name], stopsIn: '25s' });
    oops(node);
    await world.until(() => node.story.includes('evict'));

    world.machine('web-4').terminate();

    expect((await ending(world, node)).message).toContain('Replaced by web-5');
    expect(node.timeOf('terminate')).toBeGreaterThan(world.machine('web-5').readyAt);
  });
});

describe('a node group update', () => {
  it('holds a replacement back for as long as it lasts', async () => {
    const { world, node } = await story({ empty: true });
    const end = world.aws.updateNodeGroup('web');

    oops(node);

    await expectRefusal(world, node, 'NodeGroupUpdate');
    expect(node.actions).toEqual([]);
    end();
    await expectRepaired(world, node);
  });

  it('that begins during a drain calls the reboot off, and keeps its cordon', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'slow', on: [node.name], stopsIn: '10m' });
    oom(node);
    await world.until(() => node.story.includes('evict'));

    world.aws.updateNodeGroup('web');

    expect(await ending(world, node, '70s')).toMatchObject({ reason: 'NodeGroupUpdate' });
    await world.run('30m');
    expect(node.story).toEqual(['cordon', 'evict']);
  });

  it('that begins during a reboot keeps its cordon, until it ends with the node still there', async () => {
    const { world, node } = await story();
    oom(node);
    await world.until(() => node.story.includes('reboot'));

    const end = world.aws.updateNodeGroup('web');

    await expectRepaired(world, node);
    await world.run('20m');
    expect(node.cordoned).toBe(true);
    end();
    await world.run('2m');
    expectNoMarks(node);
  });

  it('is told by the launch templates when EKS cannot be reached', async () => {
    const { world, node, second } = await story({ pools: { web: 1, batch: 2 }, empty: true });
    world.on('isUpdating', 'busy', Infinity);
    world.aws.updateNodeGroup('web');

    oom(node);
    oops(second);

    await expectRefusal(world, node, 'NodeGroupUpdate');
    await expectRepaired(world, second);
  });
});

describe('termination protection', () => {
  it('is found before the cordon', async () => {
    const { world, node } = await story();
    node.protected = true;

    oops(node);

    await expectRefusal(world, node, 'TerminationProtected');
    expect([node.actions, told(world, /TerminationProtected/).length]).toEqual([[], 1]);
    node.protected = false;
    await expectRepaired(world, node);
  });
});

it('gives bare metal 20 minutes more to boot', async () => {
  const { world } = await story();
  const labels = { 'node.kubernetes.io/instance-type': 'm7i.metal-24xl' };
  const node = world.addMachine('web', { labels });
  node.bootsIn = '22m';

  oom(node);

  await expectRepaired(world, node);
  expect(node.story).toEqual(['cordon', 'reboot', 'uncordon']);
});

it("gives bare metal's successor that time too while the replacement is suspended", async () => {
  const { world } = await story();
  const labels = { 'node.kubernetes.io/instance-type': 'm7i.metal-24xl' };
  const node = world.addMachine('web', { labels });
  world.aws.group('web').joinsIn = '25m';
  oops(node);
  await world.until(() => node.reason === 'AwaitingSuccessor');

  world.pause('upgrade', '30m');

  await expectRepaired(world, node);
});
