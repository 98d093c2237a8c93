import { describe, expect, it } from 'vitest';
import {
  blockDrain,
  ending,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  NO_ALERTMANAGER,
  oom,
  oops,
  SHIELD,
  slowDrain,
  story,
  told,
} from './story.js';

const REPLACED = ['cordon', 'detach', 'evict', 'terminate', 'deleteNode'];

async function expectLeftAndReported(world, node) {
  expect(node).toMatchObject({ state: 'running', group: undefined, detachedTag: 'web' });
  expect(node.status.detached).toMatchObject({ group: 'web' });
  expect(told(world, /detached/).join()).toContain(node.instanceId);
  expect(await world.metric('detached_instances', { state: 'left' })).toBe(1);
}

describe('a replacement', () => {
  it('has a successor Ready before the drain, and ends with the Node deleted', async () => {
    const { world, node } = await story();
    node.consoleOutput = '[  91.1] Call Trace:';

    oops(node);

    await expectRepaired(world, node);
    const successor = world.machine('web-4');
    expect(node.story).toEqual(REPLACED);
    expect(node.timeOf('tag')).toBeLessThan(node.timeOf('detach'));
    expect(node.timeOf('evict')).toBeGreaterThan(successor.readyAt);
    expect([node.state, node.node, node.phase]).toEqual(['terminated', undefined, 'Repaired']);
    expect(node.status.evidence.console).toContain('Call Trace');
    expect(world.aws.members('web')).toHaveLength(3);
    expect(told(world, /KernelOops/)).toHaveLength(1);
  });

  it('shields the idle successor from scale-down until the end', async () => {
    const { world, node } = await story();
    oops(node);

    await world.until(() => node.story.includes('evict'));
    expect(world.machine('web-4').node.annotations[SHIELD]).toBe('true');
    await expectRepaired(world, node);

    expectNoMarks(world.machine('web-4'));
  });

  it("does not take another group's new node for its successor", async () => {
    const { world, node } = await story({ pools: { web: 3, batch: 1 } });
    world.aws.group('web').joinsIn = '10m';
    oops(node);
    await world.until(() => node.story.includes('detach'));

    world.aws.launch('batch');
    await world.run('8m');

    expect(node.story).toEqual(['cordon', 'detach']);
    await expectRepaired(world, node);
  });

  it('finds a successor for each of two nodes that are replaced together', async () => {
    const limits = { maxConcurrent: 2, maxConcurrentPerPool: 2 };
    const { world, node, second } = await story({ pools: { web: 4 }, config: { limits } });
    oops(node);
    world.on(
      'detach',
      () => void world.clock.after('11s', () => (world.aws.group('web').joinsIn = '10m')),
    );
    await world.run('20s');
    oops(second);

    await world.run('8m');

    expect([node, second].filter((each) => each.story.includes('evict'))).toHaveLength(1);
    await world.until(() => node.phase === 'Repaired' && second.phase === 'Repaired');
  });

  it('keeps the old instance, drained and tagged, if so configured', async () => {
    const { world, node } = await story({ config: { replace: { oldInstance: 'keep' } } });

    oops(node);

    await expectRepaired(world, node);
    await world.run('5h');
    expect(node).toMatchObject({ state: 'running', detachedTag: 'web', cordoned: true });
    expect(node.story).toEqual(['cordon', 'detach', 'evict']);
    expect(await world.metric('detached_instances', { state: 'kept' })).toBe(1);
  });

  it('is no failure when the instance vanishes midway', async () => {
    const { world, node, second } = await story();
    oops(node);
    await world.until(() => node.story.includes('detach'));

    node.terminate();

    expect((await ending(world, node)).outcome).not.toBe('Failed');
    oom(second);
    await expectRepaired(world, second);
    expect(node.status.detached).toBeUndefined();
  });
});

describe('a detached instance', () => {
  it('stays cordoned, tagged and reported when its drain is blocked, and retry resumes there', async () => {
    const { world, node } = await story();
    const unblock = blockDrain(world, node);

    oops(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    await expectLeftAndReported(world, node);
    expect(node.cordoned).toBe(true);
    unblock();
    node.request('retry');
    await expectRepaired(world, node);
    expect(node.story).toEqual(REPLACED);
    expect(world.calls.detach).toBe(1);
  });

  it('is kept if its successor falls silent, and replaced once a person has removed that', async () => {
    const { world, node } = await story({ pools: { web: 12 } });
    const release = slowDrain(world, node);
    oops(node);
    await world.until(() => node.reason === 'Draining');
    const successor = world.machine('web-13');

    successor.cutOff();
    await world.until(() => successor.node.ready === 'Unknown');
    release();

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'NoSuccessor' });
    await world.run('30m');
    expect([node.state, successor.state, world.calls.detach]).toEqual(['running', 'running', 1]);
    expect(told(world, /Repair failed \(NoSuccessor\)/)).toHaveLength(1);
    successor.terminate();
    node.request('retry');
    await expectRepaired(world, node);
    expect([node.state, world.calls.detach]).toEqual(['terminated', 1]);
  });

  it('is not drained when no successor joins, and its pool is halted', async () => {
    const { world, node, second } = await story();
    world.aws.group('web').successorsJoin = false;

    oops(node);

    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed', reason: 'NoSuccessor' });
    await expectLeftAndReported(world, node);
    expect(node.story).toEqual(['cordon', 'detach']);
    oops(second);
    await expectRefusal(world, second, 'PoolHalted');
  });

  it('stays cordoned after a failure even when its problem clears', async () => {
    const { world, node } = await story();
    blockDrain(world, node);
    const fault = oops(node);
    await ending(world, node);

    fault.clear();
    await world.run('5h');

    expect(node.cordoned).toBe(true);
    await expectLeftAndReported(world, node);
  });

  it.each([
    ['cancels', (node) => node.request('cancel'), true],
    ['opts it out', (node) => node.optOut(), true],
    ['uncordons it', (node) => node.uncordon(), false],
  ])('is left running and reported when a person %s', async (_, stop, cordoned) => {
    const { world, node } = await story();
    oops(node);
    await world.until(() => node.story.includes('detach'));
    await world.run('30s');

    stop(node);
    await world.run('1h');

    await expectLeftAndReported(world, node);
    expect([node.cordoned, ...node.story]).toEqual([cordoned, 'cordon', 'detach']);
  });

  it('is still replaced, by the ordinary drain, when it recovers', async () => {
    const { world, node } = await story();
    const partition = node.cutOff();
    await world.until(() => node.story.includes('detach'));

    partition.clear();

    await expectRepaired(world, node);
    expect(node.story).toEqual(REPLACED);
  });

  it('resumes after a breaker although an earlier repair of the node had failed', async () => {
    const { world, node, second, third } = await story({ pools: { web: 6 }, zones: ['a'] });
    node.bootsIn = '25m';
    const resume = world.alertmanager.silence({ problem: 'NotReady' });
    oom(node);
    expect(await ending(world, node)).toMatchObject({ outcome: 'Failed' });
    resume();
    await world.until(() => node.story.includes('detach'));
    const faults = [second.cutOff(), third.cutOff()];
    await world.until(() => node.reason === 'BreakerOpen');
    await world.until(() => node.node.ready === 'True');

    for (const fault of faults) fault.clear();

    await world.until(() => node.phase === 'Repaired', '30m');
  });

  it.each([
    ['a cancel', undefined, (node) => node.request('cancel')],
    ['a lost answer and a deleted Node', 'lost-answer', (node) => node.deleteNode()],
  ] as const)(
    'is not forgotten after %s while AWS still shows it in the group',
    async (_, mishap, stop) => {
      const { world, node } = await story();
      world.aws.readsLag = '20s';
      world.on('detach', () => {
        world.clock.after('1s', () => stop(node));
        return mishap;
      });

      oops(node);
      await world.run('1h');

      await expectLeftAndReported(world, node);
    },
  );

  it('is replaced after a maintenance window that closed on it', async () => {
    const { world, node } = await story();
    oops(node);
    await world.until(() => node.reason === 'AwaitingSuccessor');

    const end = world.alertmanager.silence({ node: node.name }, 'time interval weekdays');
    await world.run('1h');
    expect(node.story).toEqual(['cordon', 'detach']);
    end();

    await expectRepaired(world, node);
  });

  it('is not lost track of when someone deletes its Node', async () => {
    const { world, node, invariants } = await story();
    oops(node);
    await world.until(() => node.story.includes('detach'));

    node.deleteNode();
    await world.run('1h');

    expect(node.state === 'terminated' || node.status.detached).toBeTruthy();
    await invariants.checkNothingLeft();
  });

  it('is dropped from the report once a person has terminated it', async () => {
    const { world, node } = await story();
    blockDrain(world, node);
    oops(node);
    await ending(world, node);

    node.terminate();
    await world.run('30m');

    expect(node.status.detached).toBeUndefined();
    expect(await world.metric('detached_instances')).toBe(0);
  });
});

describe('an unreachable node', () => {
  const FENCED = ['cordon', 'detach', 'terminate', 'taint', 'deleteNode'];
  const withoutEvictions = (node) => node.story.filter((word) => word !== 'evict');

  it.each([
    ['impaired', (node) => node.die()],
    ['stopped', (node) => node.stop()],
  ])('is terminated without waiting for a successor when EC2 reports it %s', async (_, kill) => {
    const { world, node } = await story();
    blockDrain(world, node);

    kill(node);

    await expectRepaired(world, node);
    expect(withoutEvictions(node).toSorted()).toEqual(FENCED.toSorted());
    expect(node.timeOf('terminate')).toBeLessThan(world.machine('web-4').readyAt);
  });

  it('gets a Ready successor first when its pods may be serving behind a partition', async () => {
    const { world, node } = await story();
    blockDrain(world, node);

    node.cutOff();

    await expectRepaired(world, node);
    expect(withoutEvictions(node)).toEqual(FENCED);
    expect(node.timeOf('terminate')).toBeGreaterThan(world.machine('web-4').readyAt);
  });

  it('has its stateful pod released within seconds of being off, and never before', async () => {
    const { world, node } = await story({ zones: ['a'] });
    const [pod] = world.workloads.add({
      name: 'db',
      kind: 'StatefulSet',
      on: [node.name],
      volumeDetachesIn: '5s',
    });
    node.terminatesIn = '10m';

    node.die();
    await world.until(() => node.state === 'terminated');

    expect(world.workloads.of('db')).toEqual([pod]);
    expect(pod.deleteBy).toBeLessThan(world.now);
    await world.until(() => world.workloads.of('db')[0].ready, '25s');
  });

  it('keeps its pods for as long as it is shutting down, frees its slot and tells', async () => {
    const { world, node, second } = await story();
    node.terminatesIn = '5h';

    node.die();
    await world.run('4h');

    expect(node.story).toEqual(['cordon', 'detach', 'terminate']);
    expect(told(world, /slow to terminate/)).toHaveLength(1);
    second.die();
    await expectRepaired(world, second);
    await expectRepaired(world, node);
    expect(node.story.at(-1)).toBe('deleteNode');
  });

  it('does not sit out the drain during which it died', async () => {
    const { world, node } = await story();
    blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    node.die();

    await world.until(() => node.state === 'terminated', '6m');
    expect(node.story).not.toContain('reboot');
    expect(node.story).not.toContain('uncordon');
  });

  it("does not wait behind another node's slow drain", async () => {
    const { world, node, second } = await story();
    blockDrain(world, node);
    oom(node);
    await world.until(() => node.cordoned);

    second.die();

    await world.until(() => second.phase === 'Repaired', '8m');
    expect(node.reason).toBe('EvictionBlocked');
  });

  it('does wait there with maxConcurrentUnreachable 0', async () => {
    const { world, node, second } = await story({
      config: { limits: { maxConcurrentUnreachable: 0 } },
    });
    slowDrain(world, node);
    oom(node);
    await world.until(() => node.cordoned);

    second.die();

    await expectRefusal(world, second, 'ConcurrencyLimit', /web-1/);
  });

  it('gives up its slot to a dead node once it has recovered and drains', async () => {
    const { world, node, second } = await story();
    blockDrain(world, node);
    const partition = node.cutOff();
    await world.until(() => node.story.includes('detach'));
    partition.clear();
    await world.until(() => node.reason === 'EvictionBlocked');

    second.die();

    await world.until(() => second.phase === 'Repaired', '10m');
  });

  it('keeps its pods when it is kept, since it may run again, and says so', async () => {
    const { world, node } = await story({ config: { replace: { oldInstance: 'keep' } } });
    world.workloads.add({ name: 'db', kind: 'StatefulSet', on: [node.name] });

    node.die();
    await ending(world, node);
    await world.run('5m');

    expect(node.state).toBe('running');
    expect(world.workloads.of('db')).toMatchObject([{ nodeName: node.name }]);
    expect(told(world, /pods still bound/)).toHaveLength(1);
  });

  it('is left alone when it recovers before the rule fires', async () => {
    const { world, node } = await story();

    const partition = node.cutOff();
    await world.run('3m');
    partition.clear();
    await world.run('1h');

    expect([world.touched, node.report]).toEqual([[], undefined]);
  });

  it('is drained like any other while its kubelet still reports Ready=False', async () => {
    const { world, node } = await story();

    node.turnNotReady();

    await expectRepaired(world, node);
    expect(node.story).toEqual(REPLACED);
  });
});

describe('a name that another instance has taken', () => {
  it('inherits no alert and no count, and is not deleted by the old report', async () => {
    const { world, node } = await story({ config: NO_ALERTMANAGER });
    const alert = world.alert({ problem: 'KernelOops', remediation: 'replace', node: node.name });
    await world.post([alert]);
    await world.until(() => node.state === 'shutting-down');

    node.deleteNode('cloud');
    const heir = world.addMachine('web', { name: node.name, age: 0 });
    await world.run('5m');
    await world.post([alert]);
    await world.run('1h');

    expect([heir.actions, heir.report?.spec.alerts ?? []]).toEqual([[], []]);
    expect(heir.node).toBeDefined();
    expect(node.phase).toBe('Repaired');
  });

  it('is not deleted even if it registers just as the old Node is being deleted', async () => {
    const { world, node } = await story();
    world.on('deleteNode', () => {
      node.deleteNode('cloud');
      world.addMachine('web', { name: node.name, age: 0 });
    });

    oops(node);

    await expectRepaired(world, node);
    expect(world.machine(node.name)).not.toBe(node);
    expectNoMarks(world.machine(node.name));
  });
});
