import { describe, expect, it } from 'vitest';
import {
  WAITS_FOR_ROOM,
  blockDrain,
  ending,
  EXCLUDED,
  expectNoMarks,
  expectRefusal,
  expectRepaired,
  millis,
  oom,
  oops,
  story,
  told,
} from './story.js';

const evicted = (node) =>
  node.actions.filter(({ kind }) => kind === 'evict').map(({ pod }) => pod.workload.name);

const afterwards = (world, task) => () => void world.clock.after('5s', task);

describe('a drain', () => {
  it('waits for a slow pod to be gone, and not for DaemonSet, mirror or finished pods', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'slow', on: [node.name], stopsIn: '60s' });
    world.workloads.add({ name: 'proxy', kind: 'Mirror', on: [node.name] });
    world.workloads.add({ name: 'backup', kind: 'Job', on: [node.name], stopsIn: '1h' });

    oom(node);

    await expectRepaired(world, node);
    expect(evicted(node).filter((name) => name !== 'backup')).toEqual(['app', 'slow']);
    expect(node.timeOf('reboot') - node.timeOf('evict')).toBeGreaterThanOrEqual(millis('60s'));
    expect(node.timeOf('reboot') - node.timeOf('evict')).toBeLessThan(millis('65s'));
  });

  it('does not chase a StatefulSet pod to its new node', async () => {
    const { world, node } = await story();
    const [pod] = world.workloads.add({
      name: 'db',
      kind: 'StatefulSet',
      on: [node.name],
      minAvailable: 1,
    });
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    world.workloads.delete(pod);

    await expectRepaired(world, node);
    expect(world.workloads.of('db')).toMatchObject([{ name: 'db-0', ready: true }]);
    expect(world.touched).toEqual([node.name]);
    expect(evicted(node)).toEqual(['app']);
  });

  it('moves the pods of one budget one after the other', async () => {
    const { world, node } = await story();
    world.workloads.add({ name: 'cart', on: [node.name, node.name, node.name], minAvailable: 2 });

    oom(node);

    await expectRepaired(world, node);
    expect(evicted(node)).toEqual(['app', 'cart', 'cart', 'cart']);
  });

  it('cordons although a budget allows nothing, fails naming it, and never escalates', async () => {
    const { world, node } = await story();
    blockDrain(world, node);

    node.fault('OOMKilling', 'reboot,replace');

    expect(await ending(world, node)).toMatchObject({
      outcome: 'Failed',
      message: expect.stringContaining('shop/cart'),
    });
    expect(world.now - node.timeOf('cordon')).toBeCloseTo(millis('30m'), -4);
    await world.run('2h');
    expect(node.story).toEqual(['cordon', 'evict']);
    expect(told(world, /shop\/cart/).map((text) => text.split('\n')[0])).toEqual([
      '[sim] OOMKilling on web-1 is waiting: EvictionBlocked',
      '[sim] Overdue: OOMKilling on web-1 (EvictionBlocked)',
      '[sim] Repair failed (EvictionBlocked): OOMKilling on web-1',
    ]);
  });

  it.each([
    ['fail', 'Failed'],
    ['proceed', 'Repairing'],
  ])(
    'keeps its deadline through slow evictions and a restart, with onTimeout %s',
    async (onTimeout, phase) => {
      const drain = { timeout: '10m', onTimeout, loadBalancerWait: '0s' };
      const { world, node } = await story({ config: { drain } });
      blockDrain(world, node);
      world.on('evict', { slow: '14s' }, Infinity);
      oom(node);
      await world.until(() => node.cordoned);

      await world.run('6m');
      world.leader.kill();
      await world.run('3m50s');
      expect([node.phase, node.boots]).toEqual(['Waiting', 1]);
      await world.run('45s');

      expect(node.phase).toBe(phase);
      expect(node.story.includes('reboot')).toBe(onTimeout === 'proceed');
    },
  );

  it.each([
    [
      'a reboot after a restart',
      (node) => node.fault('RuntimeDown', 'restart-runtime,reboot', { curedBy: [] }),
    ],
    [
      'a node that recovered after its detach',
      (node, world) => world.on('detach', afterwards(world, node.cutOff().clear)),
    ],
  ])('bypasses no budget for seconds of Unknown, in %s', async (_, sicken) => {
    const { world, node } = await story();
    blockDrain(world, node);
    sicken(node, world);
    await world.until(() => node.reason === 'EvictionBlocked');

    const blip = node.cutOff();
    await world.run('50s');
    blip.clear();
    await world.run('10m');

    expect([node.reason, node.state, node.boots]).toEqual(['EvictionBlocked', 'running', 1]);
  });

  it('is not taken for finished when the receiver is stopped during it', async () => {
    const { world, node } = await story({ replicas: 2 });
    blockDrain(world, node);
    oom(node);
    await world.until(() => node.reason === 'EvictionBlocked');

    world.leader.terminate();
    await world.run('20m');

    expect([node.reason, ...node.story]).toEqual(['EvictionBlocked', 'cordon', 'evict']);
  });

  it.each([
    ['30s', '30s', '45s'],
    ['1d', '2m', '2m15s'],
  ])(
    'waits before terminating for a volume that detaches in %s',
    async (volumeDetachesIn, least, most) => {
      const { world, node } = await story({ zones: ['a'] });
      world.workloads.add({ name: 'db', kind: 'StatefulSet', on: [node.name], volumeDetachesIn });

      oops(node);

      await expectRepaired(world, node);
      const waited = node.timeOf('terminate') - node.timeOf('evict');
      expect(waited).toBeGreaterThan(millis(least));
      expect(waited).toBeLessThan(millis(most));
    },
  );

  it.each([
    ['reboot', oom],
    ['terminate', oops],
  ])(
    'takes the node out of load balancers for the whole wait before the %s',
    async (call, fault) => {
      const { world, node } = await story({ config: { drain: { loadBalancerWait: '5m' } } });

      fault(node);
      await world.until(() => node.timeOf(call));

      const excluded = node.actions.find(({ detail }) => detail === EXCLUDED).at;
      expect(node.node.labels).toHaveProperty([EXCLUDED]);
      expect(excluded).toBeLessThanOrEqual(node.timeOf('evict'));
      expect(node.timeOf(call) - excluded).toBeGreaterThanOrEqual(millis('5m'));
      expect(node.timeOf(call) - excluded).toBeLessThan(millis('5m4s'));
    },
  );
});

describe('the drain preview', () => {
  const DNS = { namespace: 'kube-system', pod: { labels: { 'k8s-app': 'kube-dns' } } };
  const onlyIn = (zone) => [
    [{ key: 'topology.kubernetes.io/zone', operator: 'In', values: [zone] }],
  ];

  it.each([
    [
      'the last CoreDNS pods',
      'LastDnsPods',
      { ...DNS, pod: { ...DNS.pod, requests: { cpu: 3850 } } },
    ],
    ['a pod marked do-not-disrupt', 'DoNotDisrupt', { pod: { doNotDisrupt: 'true' } }],
    ['a pod that nothing manages', 'UnsafeEviction', { kind: 'Bare' }],
    ['a pod too large for the other nodes', 'NowhereToGo', { pod: { requests: { cpu: 3900 } } }],
    [
      'a pod that selects this node alone',
      'NowhereToGo',
      { pod: { nodeTerms: onlyIn('cn-north-1a') } },
    ],
    [
      'a pod whose volume is in this zone alone',
      'NowhereToGo',
      { kind: 'StatefulSet', volumeDetachesIn: '5s' },
    ],
  ])('waits before the cordon, naming %s, until it is gone', async (_, reason, workload) => {
    const { world, node } = await story(WAITS_FOR_ROOM);
    const [pod] = world.workloads.add({ name: 'obstacle', on: [node.name], ...workload });

    oom(node);

    await expectRefusal(world, node, reason, /obstacle/);
    await world.run('1h');
    expect([node.phase, world.touched]).toEqual(['Waiting', []]);
    world.workloads.pods.delete(pod);
    await expectRepaired(world, node);
  });

  it('waits while every other node is tainted against the pods', async () => {
    const { world, node, second, third } = await story(WAITS_FOR_ROOM);
    for (const each of [second, third]) each.taint('example.com/gpu');

    oom(node);

    await expectRefusal(world, node, 'NowhereToGo', /shop\/app/);
  });

  it.each([
    ['unmanagedPods', { kind: 'Bare' }],
    ['emptyDirPods', { pod: { usesEmptyDir: true } }],
    ['unplaceablePods', { pod: { requests: { cpu: 3900 } } }],
  ])('follows drain.%s', async (setting, workload) => {
    const evictedUnder = async (policy: string) => {
      const { world, node } = await story({ config: { drain: { [setting]: policy } } });
      world.workloads.add({ name: 'special', on: [node.name], ...workload });
      oom(node);
      await world.run('10m');
      return evicted(node);
    };

    expect(await evictedUnder('wait')).toEqual([]);
    expect(await evictedUnder('evict')).toEqual(['app', 'special']);
  });

  it('keeps a CoreDNS pod Ready through two drains that start together', async () => {
    const limits = { maxConcurrent: 2, maxConcurrentPerPool: 2 };
    const { world, node, second } = await story({ pools: { web: 6 }, config: { limits } });
    world.workloads.add({ name: 'coredns', on: [node.name, second.name], ...DNS });
    const serving = () => world.workloads.of('coredns').some((pod) => pod.ready && !pod.deleteBy);

    for (const each of [node, second]) oom(each);

    await world.until(
      () => !serving() || (node.phase === 'Repaired' && second.phase === 'Repaired'),
    );
    expect(serving()).toBe(true);
  });

  it('detaches nothing for a pod that is pinned to this very node', async () => {
    const { world, node } = await story();
    const nodeTerms = [[{ key: 'metadata.name', operator: 'In', values: [node.name] }]];
    world.workloads.add({
      name: 'local',
      kind: 'StatefulSet',
      on: [node.name],
      pod: { nodeTerms },
    });

    oops(node);

    await expectRefusal(world, node, 'NowhereToGo', /local-0/);
    expect(world.touched).toEqual([]);
  });

  it('counts on the successor for room', async () => {
    const { world, node } = await story({ pools: { web: 1 } });

    oops(node);

    await expectRepaired(world, node);
    expect(world.workloads.of('app')).toMatchObject([{ nodeName: 'web-2', ready: true }]);
  });

  it("looks again when the successor lands in another zone than a pod's volume", async () => {
    const { world, node } = await story();
    world.workloads.add({
      name: 'db',
      kind: 'StatefulSet',
      on: [node.name],
      volumeDetachesIn: '5s',
    });
    world.aws.group('web').successorZone = 'cn-north-1b';

    oops(node);
    await world.run('10m');

    expect(node.story).toEqual(['cordon', 'detach']);
    expect(node.status.message).toContain('db-0');
    world.addMachine('web', { zone: node.zone });
    await expectRepaired(world, node);
  });
});

describe('cordon and drain as steps of their own', () => {
  it.each([
    ['cordon', ['cordon']],
    ['drain', ['cordon', 'evict']],
  ])('holds a %s without a slot, and undoes it when the problem clears', async (step, done) => {
    const { world, node, second } = await story();
    const fault = node.fault('DiskWorn', step, { curedBy: [] });
    await world.run('2m');

    oom(second);
    await expectRepaired(world, second);
    await world.run('5h');
    expect(node.story).toEqual(done);
    expect(told(world, /DiskWorn/).length).toBeGreaterThan(0);
    fault.clear();
    await world.run('5m');

    expect(node.story).toEqual([...done, 'uncordon']);
    expectNoMarks(node);
  });

  it('cordons broken hardware at once and goes on to replace it', async () => {
    const { world, node } = await story();

    node.fault('GPUFallenOff', 'cordon,replace', { curedBy: [] });

    await world.until(() => node.cordoned, '5s');
    await expectRepaired(world, node);
    expect(node.story).toEqual(['cordon', 'detach', 'evict', 'terminate', 'deleteNode']);
  });

  it('still counts a held node as unhealthy', async () => {
    const { world, node, second, third } = await story({ pools: { web: 6 } });
    for (const each of [node, second]) each.fault('DiskWorn', 'cordon', { curedBy: [] });
    await world.until(() => node.cordoned && second.cordoned);

    third.fault('DiskWorn', 'cordon', { curedBy: [] });

    await expectRefusal(world, third, 'BreakerOpen');
  });

  it('keeps a held cordon through the restart for another problem', async () => {
    const { world, node } = await story();
    node.fault('DiskWorn', 'cordon', { curedBy: [] });
    await world.run('10m');

    node.fault('NTPProblem', 'restart-ntp');
    await world.run('20m');

    expect(node.story).toEqual(['cordon', 'restart-ntp']);
  });

  it('replaces a held node that dies', async () => {
    const { world, node } = await story();
    node.fault('DiskWorn', 'cordon', { curedBy: [] });
    await world.run('5m');

    node.die();

    await world.until(() => node.state === 'terminated', '10m');
    expect(node.story).not.toContain('uncordon');
  });
});
