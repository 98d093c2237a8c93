import { describe, expect, it } from 'vitest';
import { addSpare } from '../sim/world/spares.js';
import { ending, expectRefusal, expectRepaired, millis, oom, oops, story, told } from './story.js';

const ntp = (node, options = {}) => node.fault('NTPProblem', 'restart-ntp', options);

describe('a step that was skipped', () => {
  it('notifies, and holds neither its node nor a NotReady neighbour', async () => {
    const { world, node, second } = await story();
    node.ssmAgent = 'down';
    ntp(node);
    await ending(world, node);
    expect(told(world, /StepUnavailable/)).toHaveLength(1);
    expect(node.status.failure).toBeUndefined();
    second.turnNotReady();
    await expectRepaired(world, second);
    oom(node);
    await expectRepaired(world, node);
    expect(world.calls.sendCommand).toBe(1);
  });

  it('halts no pool when it is retried either', async () => {
    const { world, node, second } = await story();
    node.ssmAgent = 'down';
    ntp(node);
    await ending(world, node);

    node.request('retry');

    expect(await ending(world, node)).toMatchObject({ reason: 'StepUnavailable' });
    ntp(second);
    await expectRepaired(world, second);
  });

  it('holds nothing when the next step is forbidden', async () => {
    const { world, node } = await story({ config: { forbid: { cluster: ['reboot'] } } });
    node.ssmAgent = 'down';
    node.fault('RuntimeDown', 'restart-runtime,reboot');
    expect(await ending(world, node)).toMatchObject({ reason: 'StepForbidden' });
    expect(node.status.failure).toBeUndefined();
  });

  it("is told of, although another alert's step is waiting", async () => {
    const { world, node } = await story();
    node.ssmAgent = 'down';
    ntp(node);
    node.fault('SandboxMissing', 'prune-sandboxes');
    await world.until(() => node.status?.history?.length === 2);
    expect(node.status.history.map(({ ending }) => ending.reason)).toEqual([
      'StepUnavailable',
      'StepUnavailable',
    ]);
    await world.until(() => told(world, /failed \(StepUnavailable\)/).length === 2);
  });

  it('does not excuse the reboot that failed before it', async () => {
    const { world, node, second } = await story();
    node.ssmAgent = 'down';
    node.fault('Stuck', 'reboot,restart-runtime', { curedBy: [] });
    await ending(world, node);
    oops(second);
    await expectRefusal(world, second, 'PoolHalted', /reboot failed on web-1/);
  });
});

describe('a halt', () => {
  it('after a restart is for that problem alone', async () => {
    const { world, node, second, third } = await story({ pools: { web: 4 } });
    ntp(node, { curedBy: [] });
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    ntp(second);
    await expectRefusal(world, second, 'PoolHalted', /halted for NTPProblem/);
    third.turnNotReady();
    await expectRepaired(world, third);
    expect(second.actions).toEqual([]);
  });

  it('is lifted when the failed node is opted out', async () => {
    const { world, node, second } = await story();
    oom(node, { curedBy: [] });
    await ending(world, node);
    oops(second);
    await expectRefusal(world, second, 'PoolHalted');
    node.optOut();
    await expectRepaired(world, second);
  });
});

describe('a breaker leaves out', () => {
  it.each(['Warmed:Stopped', 'Standby'])('instances that are %s', async (lifecycle) => {
    const { world, node } = await story({ pools: { web: 11 } });
    const spares = [1, 2, 3].map(() => addSpare(world, 'web', lifecycle));
    await world.run('10m');
    node.die();
    await world.until(() => node.timeOf('detach'), '5m');
    world.leader.kill();
    await world.run('1h');
    expect(node.phase).toBe('Repaired');
    expect(spares.flatMap(({ actions }) => actions)).toEqual([]);
    expect(told(world, /Breaker open|Overdue/)).toEqual([]);
  });

  it('nothing of which AWS will not speak', async () => {
    const { world, node } = await story({ pools: { web: 11 } });
    world.on('listMemberships', 'denied', Infinity);
    for (let count = 0; count < 3; count++) addSpare(world, 'web');
    await world.run('10m');
    oom(node);
    await expectRefusal(world, node, 'BreakerOpen', /3 of 14/);
  });

  it('hybrid and Fargate nodes', async () => {
    const { world, node } = await story({ pools: { web: 4 } });
    for (const kind of ['hybrid', 'hybrid', 'hybrid', 'fargate', 'fargate', 'fargate']) {
      const labels = { 'eks.amazonaws.com/compute-type': kind };
      world.addMachine('other', { labels, standalone: true }).cutOff();
    }
    await world.run('5m');
    oom(node);
    await world.until(() => node.phase === 'Repaired', '20m');
  });

  it('NotReady alerts for nodes that are Ready', async () => {
    const { world, node } = await story({ pools: { web: 6 } });
    for (const { name } of world.machines.slice(1, 4)) {
      const labels = { alertname: 'NodeNotReady', problem: 'NotReady', remediation: 'replace' };
      world.alertmanager.fire({ ...labels, node: name });
    }
    await world.run('1m');
    oom(node);
    await world.until(() => node.phase === 'Repaired', '20m');
    expect(world.touched).toEqual([node.name]);
  });
});

describe('a successor that never turns Ready', () => {
  async function loneNodeLost(size) {
    const setting = await story({ pools: { web: size, batch: 2 }, zones: ['a'] });
    const { world } = setting;
    const lone = world.addMachine('web', { zone: 'c' });
    world.aws.group('web').onLaunch = (successor) => successor.turnNotReady();
    lone.cutOff();
    await world.until(() => lone.timeOf('detach'));
    return { ...setting, lone };
  }

  it("opens no zone's breaker, so the deadline comes and other pools go on", async () => {
    const { world, lone } = await loneNodeLost(2);
    expect(await ending(world, lone, '16m')).toMatchObject({ reason: 'NoSuccessor' });
    oom(world.machine('batch-1'));
    await world.until(() => world.machine('batch-1').phase === 'Repaired', '20m');
    expect(told(world, /Breaker open/)).toEqual([]);
  });

  it('is not repaired itself, though a slot is free', async () => {
    const config = { limits: { maxConcurrent: 2, maxConcurrentPerPool: 2 } };
    const { world, node } = await story({ pools: { web: 9 }, config });
    world.aws.group('web').onLaunch = (successor) => successor.turnNotReady();
    node.cutOff();
    await world.until(() => world.machines.length === 10);
    await expectRefusal(world, world.machine('web-10'), 'AwaitedSuccessor', /web-1/);
    await world.run('2h');
    expect([node.reason, world.calls.detach]).toEqual(['NoSuccessor', 1]);
  });

  it('fails a suspended replacement at its deadline', async () => {
    const { world, lone } = await loneNodeLost(2);
    world.pause('upgrade');
    expect(await ending(world, lone, '16m')).toMatchObject({ reason: 'NoSuccessor' });
    expect(world.now - lone.timeOf('detach')).toBeCloseTo(millis('15m'), -5);
  });
});

describe("another tool's mark", () => {
  it('is no removal if it only recommends a rebalance', async () => {
    const { world, node } = await story();
    node.taint('aws-node-termination-handler/rebalance-recommendation');
    node.die();
    await world.until(() => node.phase === 'Repaired', '15m');
  });

  it('is believed for 30 minutes, across a restart, and the wait is told', async () => {
    const { world, node } = await story();
    node.taint('ToBeDeletedByClusterAutoscaler');
    node.die();
    await expectRefusal(world, node, 'BeingRemoved');
    const seenAt = world.now;
    await world.run('20m');
    expect(told(world, /Overdue.*web-1.*BeingRemoved/)).toHaveLength(1);
    world.leader.kill();
    await expectRepaired(world, node);
    expect(node.timeOf('cordon') - seenAt).toBeCloseTo(millis('30m'), -4);
  });

  it('is believed for longer while Auto Scaling agrees', async () => {
    const { world, node } = await story();
    node.taint('aws-node-termination-handler/asg-lifecycle-termination');
    node.lifecycle = 'Terminating:Wait';
    oom(node);
    await world.run('2h');
    expect([node.reason, world.touched]).toEqual(['BeingRemoved', []]);
  });

  it('is believed afresh when another joins it', async () => {
    const { world, node } = await story();
    const resume = world.pause('upgrade');
    node.taint('ToBeDeletedByClusterAutoscaler');
    oom(node);
    await world.run('1h');
    node.taint('aws-node-termination-handler/spot-itn');
    resume();
    await world.run('25m');
    expect([node.reason, world.touched]).toEqual(['BeingRemoved', []]);
  });
});
