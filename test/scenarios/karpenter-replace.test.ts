import { describe, expect, it } from 'vitest';
import { NODE_POOL } from '../karpenter/port.js';
import {
  DO_NOT_DISRUPT,
  expectNothingOfOurs,
  karpenterStory,
  pendingPods,
  stageOf,
} from './karpenter-story.js';
import { blockDrain, ending, expectRefusal, expectRepaired, millis, oops, told } from './story.js';

const GRACE = { terminationGracePeriod: '1m' };

describe('a replacement in a NodePool', () => {
  it('launches no node where there is room', async () => {
    const { world, node } = await karpenterStory();

    oops(node);
    await expectRepaired(world, node);
    await world.run('1m');

    expect(node.story.slice(0, 3)).toEqual(['cordon', 'evict', 'deleteClaim']);
    expect(node.state).toBe('terminated');
    expect(world.machines).toHaveLength(3);
    expect(world.karpenter.claims.size).toBe(2);
    expectNothingOfOurs(world);
  });

  it('shields a node that comes long after it was asked for', async () => {
    const { world, node } = await karpenterStory({ full: true });
    world.karpenter.placeholders.bindIn = '8s';
    const restore = world.karpenter.outage();
    oops(node);
    await world.until(() => node.reason === 'NoRoom');

    restore();
    await expectRepaired(world, node);

    expect(world.machines).toHaveLength(4);
  });

  it('evicts nothing into room that only a lagging cache shows', async () => {
    const { world, node } = await karpenterStory({ full: true });
    const list = world.podCache.list.bind(world.podCache);
    world.podCache.list = (name, version) => (version && name !== node.name ? [] : list(name));

    oops(node);
    await expectRepaired(world, node);

    expect(node.story.slice(0, 3)).toEqual(['cordon', 'reserve', 'evict']);
    expect(node.timeOf('evict')).toBeGreaterThan(world.machine('flex-4').readyAt);
  });

  it('gets room for a pod that was bound just before the cordon', async () => {
    const config = { drain: { unplaceablePods: 'evict' } };
    const { world, node } = await karpenterStory({ full: true, config });
    const list = world.podCache.list.bind(world.podCache);
    world.podCache.list = (name, version) =>
      version === '0' && name === node.name ? [] : list(name, version);

    oops(node);
    await expectRepaired(world, node);

    expect(node.story.slice(0, 3)).toEqual(['cordon', 'reserve', 'evict']);
  });

  it.each([0, '8s'])(
    'gets room first in a full cluster, if the scheduler takes %s',
    async (bindIn) => {
      const { world, node } = await karpenterStory({ full: true });
      world.karpenter.placeholders.bindIn = bindIn;
      let mostPending = 0;
      world.afterStep.push(() => {
        mostPending = Math.max(
          mostPending,
          pendingPods(world).filter((name) => !/^placeholder/.test(name)).length,
        );
      });

      oops(node);
      await expectRepaired(world, node);

      const successor = world.machine('flex-4');
      expect(node.story.slice(0, 4)).toEqual(['cordon', 'reserve', 'evict', 'deleteClaim']);
      expect(node.timeOf('evict')).toBeGreaterThan(successor.readyAt);
      expect(mostPending).toBe(0);
      expect(successor.zone).toBe(node.zone);
      expect(world.machines).toHaveLength(4);
      expect(node.status.history[0].successorID).toBe(successor.instanceId);
      expectNothingOfOurs(world);
    },
  );

  it("tolerates the pool's taints with its placeholder", async () => {
    const taints = [{ key: 'gpu', effect: 'NoSchedule' }];
    const { world, node } = await karpenterStory({
      pool: { size: 1, taints, consolidateAfter: '2m' },
      empty: true,
    });
    const tolerations = [{ key: 'gpu', operator: 'Exists' }];
    world.workloads.add({ name: 'training', on: [node.name], pod: { tolerations } });

    oops(node);
    await expectRepaired(world, node);

    expect(world.workloads.of('training')).toMatchObject([{ nodeName: 'flex-2' }]);
  });

  it('keeps the claim while a budget blocks, so the grace period overrides nothing', async () => {
    const { world, node } = await karpenterStory({ pool: GRACE });
    blockDrain(world, node);

    oops(node);

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Failed',
      reason: 'EvictionBlocked',
    });
    await world.run('1h');
    expect(node.claim.deletedAt).toBeUndefined();
    expect(world.workloads.of('cart')).toMatchObject([{ nodeName: node.name, ready: true }]);
  });

  it('is needed for that: a claim that a person deletes overrides the budget', async () => {
    const { world, node } = await karpenterStory({ pool: GRACE });
    blockDrain(world, node);

    world.karpenter.deleteClaim(node.claim, 'person');

    await world.until(() => node.state === 'terminated', '3m');
  });

  it('holds the new node empty through a long drain', async () => {
    const { world, node } = await karpenterStory({ full: true });
    const refusal = { result: 'refused', by: 'webhook', message: 'not now' } as const;
    world.workloads.admit = () => refusal;

    oops(node);
    await world.until(() => node.reason === 'EvictionFailed');
    await world.run('4m');
    world.workloads.admit = () => undefined;

    await expectRepaired(world, node);
    expect(world.machines).toHaveLength(4);
  });

  it('does not bring back a do-not-disrupt that a person takes off the new node', async () => {
    const { world, node } = await karpenterStory({ full: true, pool: { consolidateAfter: '1h' } });
    const protect = (machine, value) => machine.edit({ annotations: { [DO_NOT_DISRUPT]: value } });
    world.aws.group('flex').onJoin = (machine) => protect(machine, 'true');
    world.on('deletePlaceholder', () => protect(world.machine('flex-4'), null));

    oops(node);
    await expectRepaired(world, node);

    expectNothingOfOurs(world);
  });

  it.each(['terminate', 'cordon'] as const)(
    'asks again if someone should %s the new node before the drain',
    async (act) => {
      const { world, node } = await karpenterStory({ full: true });
      world.on('deletePlaceholder', () => world.machine('flex-4')[act]());

      oops(node);
      await expectRepaired(world, node);

      expect(node.timeOf('evict')).toBeGreaterThan(world.machine('flex-5').readyAt);
    },
  );

  it("evicts nothing at the pool's limits, says so, and goes on once they are raised", async () => {
    const { world, node } = await karpenterStory({ full: true, pool: { limits: { cpu: 12_000 } } });

    oops(node);
    await world.until(() => node.reason === 'NoRoom');
    await world.run('30m');
    expect(node.story).toEqual(['cordon', 'reserve']);
    expect(node.status.repair.slot).toBeUndefined();
    expect(told(world, /Approval needed[^]*No other node can take/)).toHaveLength(1);

    world.karpenter.setLimits('flex', { cpu: 16_000 });
    await expectRepaired(world, node);
    expectNothingOfOurs(world);
  });

  it('has not worked until the pods are placed', async () => {
    const { world, node } = await karpenterStory({ full: true, pool: { limits: { nodes: 2 } } });
    world.karpenter.pollsStatus = false;

    node.die();
    await world.until(() => node.reason === 'AwaitingPods');
    await world.run('10m');
    expect([node.state, node.reason]).toEqual(['terminated', 'AwaitingPods']);

    world.karpenter.setLimits('flex');
    await expectRepaired(world, node);
    expect(pendingPods(world)).toEqual([]);
  });

  it.each(['ReplicaSet', 'StatefulSet'] as const)(
    'keeps the new node until a stalled %s has made its pod again',
    async (kind) => {
      const { world, node } = await karpenterStory({ full: true });
      world.workloads.add({ name: 'slow', kind, on: [node.name] });
      const resume = world.workloads.stallControllers();

      oops(node);
      await world.until(() => stageOf(node) === 'AwaitingPods');
      await world.run('2m');
      expect(node.status.message).toMatch(new RegExp(`${kind} shop/slow.* to be made again`));
      const nodeName = 'flex-4';
      expect(node.status.room.hosts).toContain(nodeName);

      resume();
      await expectRepaired(world, node);
      expect(node.status.message).not.toMatch(/shop\//);
      expect(world.workloads.on(nodeName).map(({ workload }) => workload.name)).toContain('worker');
      expectNothingOfOurs(world);
    },
  );

  it('gives a controller its time only once no other pod is pending', async () => {
    const { world, node } = await karpenterStory({
      full: true,
      pool: { limits: { nodes: 2 } },
      config: { drain: { unplaceablePods: 'evict', loadBalancerWait: '0s' } },
    });
    world.workloads.add({ name: 'slow', kind: 'StatefulSet', on: [node.name], stopsIn: '20s' });

    oops(node);
    await world.until(() => node.timeOf('evict'));
    await world.run('5s');
    const resume = world.workloads.stallControllers();
    await world.until(() => stageOf(node) === 'AwaitingPods');
    await world.run('4m');
    world.karpenter.setLimits('flex');
    await world.until(() => pendingPods(world).length === 0);
    await world.run('1m');
    expect(node.status.message).toMatch(/shop\/slow to be made again/);

    resume();
    await expectRepaired(world, node);
    expect(node.status.message).not.toMatch(/shop\//);
  });

  it('ends without a pod that is never made again, and names its workload', async () => {
    const { world, node } = await karpenterStory({ full: true });
    world.workloads.stallControllers();

    oops(node);
    await expectRepaired(world, node);

    expect(node.status.message).toMatch(/Not every pod of .*shop\/worker.* was made again/);
    expectNothingOfOurs(world);
  });

  it('asks for room once, and then goes without if pods may be left unplaced', async () => {
    const { world, node } = await karpenterStory({
      full: true,
      pool: { limits: { nodes: 3 } },
      config: { drain: { unplaceablePods: 'evict' } },
    });

    oops(node);
    await world.until(() => node.timeOf('evict'), '16m');
    await expectRepaired(world, node);

    expect(node.actions.filter(({ kind }) => kind === 'reserve')).toHaveLength(1);
    expect(node.timeOf('evict') - node.timeOf('reserve')).toBeGreaterThan(14 * 60_000);
    expectNothingOfOurs(world);
  });

  it('takes the room on a new node that its cache has yet to show', async () => {
    const { world, node } = await karpenterStory({
      full: true,
      pool: { consolidateAfter: 0 },
      config: { drain: { unplaceablePods: 'evict' }, replace: { timeout: '6m' } },
    });
    await world.run('10m');

    oops(node);
    await world.until(() => node.timeOf('reserve'));
    world.watchLag = () => millis('8m');
    await world.until(() => node.timeOf('evict'), '10m');
    world.watchLag = () => 20;

    expect(node.status.room.hosts).toContain('flex-4');
    await expectRepaired(world, node);
  });

  it('sees no room on a node that has gone, although its cache still shows it', async () => {
    const { world, node, second, third } = await karpenterStory({
      pool: { consolidateAfter: '1h' },
    });
    const nodeTerms = [[{ key: NODE_POOL, operator: 'In' as const, values: ['flex'] }]];
    const on = [node.name, second.name];
    world.workloads.add({ name: 'worker', on, pod: { requests: { cpu: 2500 }, nodeTerms } });
    await world.run('10m');
    world.watchLag = () => millis('5m');
    world.karpenter.deleteClaim(third.claim, 'person');
    await world.until(() => !third.node);

    oops(node);
    await world.until(() => node.timeOf('reserve'), '1m');
    world.watchLag = () => 20;
    await expectRepaired(world, node);

    expect(node.timeOf('evict')).toBeGreaterThan(world.machine('flex-4').readyAt);
  });

  it.each(['30s', '4m'])(
    'releases the volume of a pod that does not stop, when EC2 takes %s to terminate',
    async (shutdown) => {
      const { world, node } = await karpenterStory({ zones: ['cn-north-1a'] });
      const db = { name: 'db', kind: 'StatefulSet', volumeDetachesIn: '5s', stuck: true } as const;
      const [pod] = world.workloads.add({ ...db, on: [node.name] });
      node.terminatesIn = shutdown;

      oops(node);
      await world.until(() => node.state === 'terminated', '1h');

      await world.until(() => world.workloads.of('db').some((db) => db !== pod && db.ready), '30s');
      await world.until(() => node.phase === 'Repaired');
      await world.until(() => !world.karpenter.claims.has(node.claim.name), '1m');
      expectNothingOfOurs(world);
    },
  );

  it('waits for a pod whose eviction a crash has left uncounted', async () => {
    const { world, node } = await karpenterStory({
      full: true,
      pool: { limits: { nodes: 2 } },
      config: { drain: { unplaceablePods: 'evict', loadBalancerWait: '0s' } },
    });
    world.on('evict', 'crash-after');

    oops(node);
    await world.until(() => node.timeOf('evict'));
    await world.run('10m');
    expect(node.status.repair.disrupted).toBeUndefined();
    expect(node.reason).toBe('AwaitingPods');

    world.karpenter.setLimits('flex');
    await expectRepaired(world, node);
    expect(pendingPods(world)).toEqual([]);
  });

  it('waits for approval to destroy a local volume', async () => {
    const { world, node } = await karpenterStory();
    node.localVolumes.add('scratch');
    world.workloads.volumes.set('scratch', node.zone);

    oops(node);
    await expectRefusal(world, node, 'LocalVolumeAtRisk');

    node.request('approve');
    await expectRepaired(world, node);
  });

  it('is forbidden where old instances are to be kept', async () => {
    const { world, node } = await karpenterStory({ config: { replace: { oldInstance: 'keep' } } });

    oops(node);

    await expectRefusal(world, node, 'StepForbidden', /replace\.oldInstance/);
  });
});

describe('a dead Karpenter node', () => {
  async function withDatabase(options = {}) {
    const told = await karpenterStory({ zones: ['cn-north-1a'], ...options });
    const db = { name: 'db', kind: 'StatefulSet', volumeDetachesIn: '5s' } as const;
    told.world.workloads.add({ ...db, on: [told.node.name] });
    const moved = () =>
      told.world.workloads.of('db').some((pod) => pod.ready && pod.machine !== told.node);
    return { ...told, moved };
  }

  it.each([
    ['stop', false],
    ['die', false],
    ['die', true],
    ['cutOff', true],
  ] as const)(
    'is fenced after a %s, and terminated by us (with a queue: %s)',
    async (death, hasQueue) => {
      const { world, node, moved } = await withDatabase();
      Object.assign(world.karpenter, { pollsStatus: false, hasQueue });

      node[death]();
      await world.until(() => node.timeOf('taint'), '6m');
      await world.until(moved, '1m');
      await world.until(
        () => node.phase === 'Repaired' && !world.karpenter.claims.has(node.claim.name),
        '15m',
      );

      expect(node.story).toContain('terminate');
      expectNothingOfOurs(world);
    },
  );

  it('is not consolidated, with its local volume, because the fence has emptied it', async () => {
    const { world, node } = await karpenterStory();
    const shard = {
      name: 'shard',
      kind: 'StatefulSet',
      volumeDetachesIn: '5s',
      local: true,
    } as const;
    world.workloads.add({ ...shard, on: [node.name] });

    node.stop();
    await expectRefusal(world, node, 'LocalVolumeAtRisk');
    await world.run('30m');
    expect(node.story).toEqual(['taint', 'evict']);
    expect(node.state).toBe('stopped');

    node.start();
    await world.run('10m');
    expect(world.workloads.of('shard')).toMatchObject([{ nodeName: node.name, ready: true }]);
    expectNothingOfOurs(world);
  });

  it('gets room first while EC2 finds it sound, since its pods may be serving', async () => {
    const { world, node } = await withDatabase({ full: true });

    node.cutOff();
    await expectRepaired(world, node);

    expect(node.timeOf('terminate')).toBeGreaterThan(world.machine('flex-4').readyAt);
  });

  it("waits for a StatefulSet's next pod, although the last was terminating all along", async () => {
    const { world, node } = await withDatabase();
    const resume = world.workloads.stallControllers();

    node.cutOff();
    world.workloads.delete(world.workloads.of('db')[0]);
    await world.until(() => stageOf(node) === 'AwaitingPods', '1h');
    await world.run('1m');
    expect(node.status.message).toMatch(/shop\/db.* to be made again/);

    resume();
    await expectRepaired(world, node);
  });

  it('is no failure if its status checks make Karpenter end it first', async () => {
    const { world, node, moved } = await withDatabase();

    node.die();
    await world.until(moved, '20m');
    await world.run('5m');

    expect(node.claim.deletedBy).toBe('StatusCheck');
    expect(node.status?.failure).toBeUndefined();
    expectNothingOfOurs(world);
  });
});
