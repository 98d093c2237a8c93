import { describe, expect, it } from 'vitest';
import { onlyOn } from '../sim/world/workloads.js';
import {
  ending,
  EXCLUDED,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  oops,
  slowDrain,
  story,
  told,
} from './story.js';

const evicted = (node) =>
  node.actions.filter(({ kind }) => kind === 'evict').map(({ pod }) => pod.workload.name);
const slotOf = (node) => node.status.repair.slot;
const PROTECTED = { safeToEvict: 'false' };

describe('a pod that is not safe to evict', () => {
  const train = (world, node, runsFor = '3h') =>
    world.workloads.add({ name: 'train', kind: 'Job', on: [node.name], runsFor, pod: PROTECTED });

  it('holds a repair before the cordon, if it would never end by itself', async () => {
    const { world, node } = await story();
    train(world, node);
    world.workloads.add({ name: 'cache', on: [node.name], pod: PROTECTED });

    oom(node);

    await expectRefusal(world, node, 'DoNotDisrupt', /shop\/cache.*safe-to-evict/);
    expect(world.touched).toEqual([]);
  });

  it.each([
    [oom, ['cordon', 'evict', 'reboot', 'uncordon']],
    [oops, ['cordon', 'detach', 'evict', 'terminate', 'deleteNode']],
  ])('finishes its Job on a cordoned node, which holds no slot', async (fault, done) => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    train(world, node);
    fault(node);
    await world.run('5m');

    second.fault('DiskStuck', 'reboot');
    await expectRepaired(world, second);
    await world.run('2h');

    expect([node.phase, node.reason, ...node.story]).toEqual(['Waiting', 'AwaitingJobs', 'cordon']);
    expect(told(world, /shop\/train/).map((text) => text.split('\n')[0])).toEqual([
      expect.stringContaining('is waiting: AwaitingJobs'),
    ]);
    expect(node.status.needs).toBeUndefined();
    await expectRepaired(world, node);
    expect(node.story).toEqual(done);
    expect(evicted(node)).not.toContain('train');
  });

  it('leaves its node to wait for a slot again once the Job has ended', async () => {
    const { world, node, second } = await story({ pools: { web: 6 } });
    train(world, node, '10m');
    const unblock = slowDrain(world, second);
    oom(node);
    await world.run('3m');
    second.fault('DiskStuck', 'reboot');

    await world.run('15m');

    expect([node.reason, ...node.story]).toEqual(['ConcurrencyLimit', 'cordon']);
    unblock();
    await expectRepaired(world, node);
  });

  it('is evicted, and named in the notice, once a person overrides the wait', async () => {
    const { world, node } = await story();
    train(world, node);
    oom(node);
    await world.until(() => node.reason === 'AwaitingJobs');

    const override = { repair: node.status.repair.id, at: new Date(world.now).toISOString() };
    world.reports.replaceSpec({
      ...node.report,
      spec: { ...node.report.spec, requests: { override } },
    });

    expect(await ending(world, node, '15m')).toMatchObject({ outcome: 'Repaired' });
    expect(told(world, /Evicted 2 pods: .*Job shop\/train/)).toHaveLength(1);
  });

  it.each(['turnNotReady', 'cutOff'])('outlasts a blip of its node (%s)', async (blip) => {
    const { world, node } = await story();
    train(world, node, '1h');
    oom(node);
    await world.run('10m');

    const fault = node[blip]();
    await world.run('1m');
    fault.clear();

    await expectRepaired(world, node);
    expect(evicted(node)).not.toContain('train');
  });

  it('leaves its node to wait for the heartbeat once the Job has ended', async () => {
    const { world, node } = await story();
    train(world, node, '30m');
    oom(node);
    await world.until(() => node.reason === 'AwaitingJobs');

    world.prometheus.heartbeat(false);
    await world.run('1h');

    expect([node.reason, ...node.story]).toEqual(['NoHeartbeat', 'cordon']);
    world.prometheus.heartbeat(true);
    await expectRepaired(world, node);
  });

  it('does not hold back the repair of a node that is not Ready', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'cache', on: [node.name], pod: PROTECTED });

    node.turnNotReady();

    await expectRepaired(world, node);
    expect(evicted(node)).toContain('cache');
  });
});

describe('pods that tolerate the cordon and come back', () => {
  async function withGateway(on) {
    const scene = await story();
    const { world, node } = scene;
    const pod = { tolerations: [{ operator: 'Exists' }] };
    world.workloads.add({ name: 'gateway', on: on(scene), minAvailable: 1, returns: true, pod });
    oom(node);
    return scene;
  }

  it('are not chased, and are not rebooted while their budget needs them', async () => {
    const { world, node } = await withGateway(({ node }) => [node.name, node.name]);
    await world.run('10m');

    expect(world.workloads.of('gateway')).toMatchObject(Array(2).fill({ nodeName: node.name }));
    expect(node.node.labels).not.toHaveProperty([EXCLUDED]);
    expect(await ending(world, node)).toMatchObject({
      reason: 'EvictionBlocked',
      message: expect.stringMatching(/shop\/gateway.*came back/),
    });
    expect([node.boots, ...evicted(node)]).toEqual([1, 'app', 'gateway', 'gateway']);
  });

  it('go down with the node if their budget can spare them', async () => {
    const { world, node } = await withGateway(({ node, second }) => [node.name, second.name]);

    await expectRepaired(world, node);
    expect(evicted(node)).toEqual(['app', 'gateway']);
  });

  it('are counted again at the moment of the call', async () => {
    const { world, node, second } = await withGateway(({ node, second }) => [
      node.name,
      second.name,
    ]);
    await world.until(() => node.reason === 'Draining');

    const other = second.pods.find(({ workload }) => workload.name === 'gateway');
    other.workload.on.fill(node.name);
    world.workloads.delete(other);
    await world.run('10m');

    expect([node.reason, node.boots]).toEqual(['EvictionBlocked', 1]);
  });
});

describe('a pod that comes back without tolerating the cordon', () => {
  async function withCart({ blindFor = '0s', config = {}, meanwhile = undefined, ...traits }) {
    const scene = await story({ config });
    const { world, node } = scene;
    world.workloads.add({ name: 'cart', on: [node.name], returns: true, ...traits });
    world.workloads.blindScheduler(blindFor);
    oom(node);
    await meanwhile?.(scene);
    await world.until(() => node.timeOf('reboot'), '10m');
    const stayed = world.workloads.of('cart').some((each) => each.nodeName === node.name);
    return { ...scene, stayed };
  }

  it('is evicted again, at a slow pace, if the scheduler had not seen the cordon yet', async () => {
    const { node, stayed } = await withCart({ blindFor: '45s' });

    expect([stayed, ...evicted(node)]).toEqual([false, 'app', ...Array(4).fill('cart')]);
  });

  it('is left after two minutes if its scheduler heeds no cordon', async () => {
    const { node, stayed } = await withCart({ ignoresCordons: true });

    expect(stayed).toBe(true);
    expect(node.timeOf('reboot') - node.timeOf('evict')).toBeGreaterThan(millis('2m'));
  });

  it('is still evicted again after an outage in the middle of the drain', async () => {
    async function meanwhile({ world, node }) {
      await world.until(() => node.timeOf('evict'), '2m');
      const end = world.outage('kubernetes');
      world.clock.after('150s', end);
    }

    expect((await withCart({ blindFor: '220s', meanwhile })).stayed).toBe(false);
  });

  it.each(['throttling', 'webhook'])('is still evicted again after refusals by %s', async (by) => {
    async function meanwhile({ world, node }) {
      await world.until(() => evicted(node).includes('cart'), '2m');
      world.workloads.admit = () => ({ result: 'refused', by, message: 'not now' });
      world.clock.after('150s', () => (world.workloads.admit = () => undefined));
    }

    expect((await withCart({ blindFor: '220s', meanwhile })).stayed).toBe(false);
  });

  it('does not fail a drain that has little time', async () => {
    const config = { drain: { timeout: '2m' } };

    expect((await withCart({ ignoresCordons: true, config })).stayed).toBe(true);
  });

  it('is known again though the report names only twenty workloads', async () => {
    const { world, node } = await story();
    for (let index = 0; index < 21; index++)
      world.workloads.add({ name: `app-${index}`, on: [node.name] });
    const pod = { skipsScheduler: true };
    world.workloads.add({ name: 'cart', on: [node.name], returns: true, pod });

    oom(node);
    await world.until(() => node.timeOf('reboot'), '10m');

    expect(evicted(node).filter((name) => name === 'cart')).toEqual(['cart']);
  });

  it('is not confused with the first pod of a workload, however many were evicted', async () => {
    const { world, node } = await story();
    for (let index = 0; index < 21; index++)
      world.workloads.add({ name: `app-${index}`, on: [node.name], stopsIn: '30s' });

    oom(node);
    await world.until(() => node.timeOf('evict'), '2m');
    await world.run('10s');
    const pod = { skipsScheduler: true };
    world.workloads.add({ name: 'fresh', on: [node.name], stopsIn: '30s', pod });
    await world.until(() => node.timeOf('reboot'), '10m');

    const eviction = node.actions.find((action) => action.pod?.workload.name === 'fresh');
    expect(node.timeOf('reboot') - eviction.at).toBeGreaterThanOrEqual(millis('30s'));
  });

  it('is chased at the same pace, and left, if each new pod has a new owner', async () => {
    const { world, node } = await story();
    const { workloads } = world;
    const replaced = new Set();
    function runAgain() {
      const job = { name: `run-${replaced.size}`, kind: 'Job', runsFor: '3h' };
      const [pod] = workloads.add({ ...job, on: [node.name], ignoresCordons: true });
      if (replaced.size > 0) workloads.latecomers.add(pod);
    }
    workloads.onChange.push((pod) => {
      if (!pod.workload.name.startsWith('run-') || !pod.deleteBy || replaced.has(pod)) return;
      replaced.add(pod);
      world.clock.after('1s', runAgain);
    });
    runAgain();

    oom(node);
    await world.until(() => node.timeOf('reboot'), '10m');

    expect(replaced.size).toBe(9);
  });

  it('is not chased if its template names the node', async () => {
    const { node, stayed } = await withCart({ pod: { skipsScheduler: true } });

    expect([stayed, ...evicted(node)]).toEqual([true, 'app', 'cart']);
  });
});

describe('a pod that cannot live elsewhere', () => {
  it.each([oom, oops])("stays, and is no obstacle, if it is a driver's helper", async (fault) => {
    const { world, node } = await story();
    world.workloads.add({ name: 'mount', kind: 'Helper', on: [node.name] });

    fault(node);

    await expectRepaired(world, node);
    expect(evicted(node)).toEqual(['app']);
  });

  it('is evicted for a reboot if it is only pinned, and returns with the node', async () => {
    const { world, node } = await story();
    const pod = { nodeTerms: onlyOn(node.name) };
    world.workloads.add({ name: 'db', kind: 'StatefulSet', on: [node.name], pod });

    oom(node);

    await expectRepaired(world, node);
    await world.run('10s');
    expect(evicted(node)).toEqual(['app', 'db']);
    expect(world.workloads.of('db')).toMatchObject([{ nodeName: node.name, ready: true }]);
  });
});

describe('a budget that can never open', () => {
  async function withSingleton(drain = {}) {
    const scene = await story({ pools: { web: 6 }, config: { drain } });
    const { world, node } = scene;
    const [pod] = world.workloads.add({ name: 'db', on: [node.name], minAvailable: 1 });
    oom(node);
    await world.until(() => node.cordoned);
    return { ...scene, pod };
  }

  it('holds no other pod back, frees the slot after two minutes, tells, and fails in time', async () => {
    const { world, node, second } = await withSingleton();
    await world.run('110s');
    expect([slotOf(node), world.calls.evict > 1]).toEqual(['Ordinary', true]);
    await world.run('25s');

    expect([slotOf(node), node.reason]).toEqual([undefined, 'EvictionBlocked']);
    expect(told(world, /shop\/db/)).toHaveLength(1);
    second.fault('DiskStuck', 'reboot');
    await expectRepaired(world, second);
    expect(await ending(world, node)).toMatchObject({
      outcome: 'Failed',
      reason: 'EvictionBlocked',
      message: expect.stringContaining('shop/db'),
    });
    expect(world.now - node.timeOf('cordon')).toBeCloseTo(millis('30m'), -4);
    expect(evicted(node)).toEqual(['app']);
  });

  it.each(['30s', '29m50s'])(
    'lets the repair go on if an operator moves its pod after %s',
    async (delay) => {
      const { world, node, pod } = await withSingleton();
      await world.run(delay);

      world.workloads.delete(pod);

      await expectRepaired(world, node);
      expect(evicted(node)).toEqual(['app']);
    },
  );

  it('has the other pods evicted in good time, with onTimeout proceed', async () => {
    const { world, node } = await withSingleton({ onTimeout: 'proceed' });
    await world.run('5m');
    expect([slotOf(node), ...evicted(node)]).toEqual([undefined, 'app']);

    await expectRepaired(world, node);
    expect(node.timeOf('reboot') - node.timeOf('cordon')).toBeLessThan(millis('31m'));
  });
});

describe('a long grace period', () => {
  it.each(['fail', 'proceed'])(
    'is waited for past drain.timeout, with onTimeout %s',
    async (onTimeout) => {
      const { world, node } = await story({ config: { drain: { onTimeout } } });
      world.workloads.add({ name: 'broker', on: [node.name], stopsIn: '45m', grace: '1h' });

      oom(node);

      await expectRepaired(world, node);
      expect(node.timeOf('reboot') - node.timeOf('evict')).toBeCloseTo(millis('45m'), -4);
    },
  );

  it('is waited for two hours at most', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'broker', on: [node.name], stopsIn: '1d' });

    oom(node);

    expect(await ending(world, node, '3h')).toMatchObject({ reason: 'DrainTimeout' });
    expect(world.now - node.timeOf('evict')).toBeCloseTo(millis('2h'), -4);
  });
});

describe('a refused eviction', () => {
  it.each([
    ['webhook', 'EvictionFailed', 'admission webhook "guard" denied the request: backup running'],
    ['throttling', 'EvictionFailed', 'Too many requests, please try again later.'],
  ])('is not blamed on a budget when the cause is %s', async (by, reason, message) => {
    const { world, node, second } = await story();
    world.workloads.add({ name: 'cart', on: [node.name, second.name], minAvailable: 1 });
    world.workloads.admit = ({ labels }) =>
      labels.app === 'cart' ? { result: 'refused', by, message } : undefined;
    const cause = { reason, message: expect.stringContaining(message) };

    oom(node);
    await world.run('5m');

    expect(node.status).toMatchObject(cause);
    expect(await ending(world, node)).toMatchObject(cause);
    expect(told(world, /Budget/)).toEqual([]);
  });

  it('is heard out when a webhook takes 30 s over each of 60 pods, and a cancel is heard too', async () => {
    const { world, node } = await story();
    world.workloads.add({
      name: 'many',
      on: Array(59).fill(node.name),
      pod: { requests: { cpu: 1 } },
    });
    world.on('evict', { slow: '30s' }, Infinity);
    oom(node);
    await world.until(() => node.timeOf('evict'));

    node.request('cancel');

    expect(await ending(world, node, '1m')).toMatchObject({ outcome: 'Cancelled' });
    expect(evicted(node)).toHaveLength(20);
  });
});

it('keeps what a repair cost on the report, and sums it up in the notice', async () => {
  const { world, node } = await story();
  world.workloads.add({ name: 'cart', on: [node.name, node.name, node.name], minAvailable: 2 });
  world.on('evict', 'lost-request');

  oom(node);

  await expectRepaired(world, node);
  expect(node.status.history[0].disrupted).toContainEqual({
    workload: 'ReplicaSet shop/cart',
    how: 'Evicted',
    count: 3,
    pods: Array(3).fill(expect.stringMatching(/^shop\/cart-/)),
  });
  expect(told(world, /Evicted 4 pods: .*ReplicaSet shop\/app \(1\)/)).toHaveLength(1);
});
