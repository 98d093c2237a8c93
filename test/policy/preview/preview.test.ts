import { describe, expect, test } from 'vitest';
import { lastDnsPods } from '../../../src/policy/preview/dns.js';
import { MAX_NODES_LISTED, placePods } from '../../../src/policy/preview/placement.js';
import { previewDrain } from '../../../src/policy/preview/preview.js';
import { GIB, having, node, pod, POLICY, workloads } from './builders.js';

async function preview(cluster, options = {}) {
  const view = workloads({ nodes: [node('a'), node('b')], ...cluster });
  const [sick] = view.nodes();
  const defaults = { policy: POLICY, now: 0, successorComing: false };
  return { ...(await previewDrain(sick, view, { ...defaults, ...options })), listed: view.listed };
}

const cpu = (amount) => ({ requests: { cpu: amount } });

describe('cluster DNS', () => {
  const dns = (name, host, fields) =>
    pod(name, host, { namespace: 'kube-system', labels: { 'k8s-app': 'kube-dns' }, ...fields });

  test('its last pod holds the node even when a successor is coming', async () => {
    const pods = [dns('dns-1', 'a')];
    const { reason, message } = await preview({ pods }, { successorComing: true });
    expect(reason).toBe('LastDnsPods');
    expect(message).toContain('kube-system/dns-1');
  });

  test('of two pods on the node, one can leave first', async () => {
    const pods = [dns('dns-2', 'a'), dns('dns-1', 'a')];
    expect((await preview({ pods }, { successorComing: true })).reason).toBeUndefined();
  });

  test.each([
    [{}, {}, undefined],
    [{ ready: false }, {}, 'LastDnsPods'],
    [{ deleteBy: 1 }, {}, 'LastDnsPods'],
    [{}, { ready: 'Unknown' }, 'LastDnsPods'],
    [{}, { unschedulable: true }, 'LastDnsPods'],
    [{}, { taints: [{ key: 'karpenter.sh/disrupted', effect: 'NoSchedule' }] }, 'LastDnsPods'],
  ])('another replica with %j on a node with %j: %s', async (replica, host, reason) => {
    const pods = [dns('dns-1', 'a'), dns('dns-2', 'b', replica)];
    expect((await preview({ nodes: [node('a'), node('b', host)], pods })).reason).toBe(reason);
  });

  test('of two nodes that are drained together, exactly one may go first', async () => {
    const nodes = [node('a', { unschedulable: true }), node('b')];
    const view = workloads({ nodes, pods: [dns('dns-1', 'a'), dns('dns-2', 'b')] });
    const obstacles = await Promise.all(nodes.map((each) => lastDnsPods(each, view, ['a', 'b'])));
    expect(obstacles.map((each) => each?.reason)).toEqual([undefined, 'LastDnsPods']);
  });

  test('a pod that serves nothing holds nothing', async () => {
    expect((await preview({ pods: [dns('dns-1', 'a', { ready: false })] })).reason).toBeUndefined();
  });
});

describe('protection', () => {
  test('honours do-not-disrupt on the node', async () => {
    const nodes = [node('a', { annotations: { 'karpenter.sh/do-not-disrupt': 'true' } })];
    expect((await preview({ nodes })).reason).toBe('DoNotDisrupt');
  });

  test('names the same pod whatever the order of the list', async () => {
    const pods = [
      pod('bare', 'a', { controller: undefined }),
      pod('job-1', 'a', { doNotDisrupt: 'true' }),
      pod('job-2', 'a', { doNotDisrupt: 'true' }),
    ];
    const result = await preview({ pods }, { successorComing: true });
    expect(result.message).toMatch(/shop\/job-1 .*1 of 3/);
    expect(await preview({ pods: pods.toReversed() })).toEqual(result);
  });

  test('two budgets on one pod are an obstacle, and one that allows nothing is not', async () => {
    const budget = (name) => ({ namespace: 'shop', name, selector: [], disruptionsAllowed: 0 });
    const pods = [pod('web', 'a')];
    expect((await preview({ pods, budgets: [budget('x')] })).reason).toBeUndefined();
    expect(await preview({ pods, budgets: [budget('y'), budget('x')] })).toMatchObject({
      reason: 'OverlappingBudgets',
      message: expect.stringContaining('x and y'),
    });
  });
});

describe('room elsewhere', () => {
  const taints = [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }];
  const volumes = { data: { name: 'pv-1', nodeTerms: [having('zone', 'one')] } };
  const withOther = (mover, other) =>
    preview({ nodes: [node('a'), node('b', other)], pods: [pod('p', 'a', mover)], volumes });

  test.each([
    [{}, { ready: 'False' }, 'none is Ready'],
    [{}, { unschedulable: true }, 'none is Ready'],
    [{}, { deleting: true }, 'none is Ready'],
    [{}, { taints }, 'taint'],
    [{ tolerations: [{ key: 'gpu', value: 'no' }] }, { taints }, 'taint'],
    [{ tolerations: [{ operator: 'Exists', effect: 'NoExecute' }] }, { taints }, 'taint'],
    [{ nodeTerms: [having('disk', 'ssd')] }, {}, 'selector'],
    [{ nodeTerms: [having('metadata.name', 'a')] }, {}, 'selector'],
    [{ claims: ['data'] }, { labels: { zone: 'two' } }, 'volume pv-1'],
    [{ requests: { memory: 9 * GIB } }, {}, 'large enough'],
    [{ requests: { 'nvidia.com/gpu': 1 } }, {}, 'large enough'],
  ])('a pod with %j cannot go to a node with %j, which is never listed', async (a, b, why) => {
    expect(await withOther(a, b)).toEqual({
      reason: 'NowhereToGo',
      message: expect.stringContaining(why),
      listed: ['a'],
    });
  });

  test.each([
    [{ tolerations: [{ key: 'gpu', value: 'yes' }] }, { taints }],
    [{ tolerations: [{ operator: 'Exists' }] }, { taints }],
    [{}, { taints: [{ key: 'soft', effect: 'PreferNoSchedule' }] }],
    [{ nodeTerms: [having('disk', 'ssd'), having('metadata.name', 'b')] }, {}],
    [{ claims: ['data', 'unbound'] }, { labels: { zone: 'one' } }],
    [cpu(2000), {}],
  ])('a pod with %j can go to a node with %j', async (mover, other) => {
    expect(await withOther(mover, other)).toEqual({ listed: ['a', 'b'] });
  });

  test('pods that each fit do not fit together', async () => {
    const pods = [pod('p', 'a', cpu(800)), pod('q', 'a', cpu(800))];
    const resident = (fields) => [...pods, pod('r', 'b', { ...cpu(500), ...fields })];
    expect((await preview({ pods: resident({}) })).message).toMatch(/take shop\/q: .*has room/);
    expect((await preview({ pods: resident({ finished: true }) })).reason).toBeUndefined();
  });

  test('a node at its pod limit has no room', async () => {
    const residents = Array.from({ length: 10 }, (_, index) => pod(`r${index}`, 'b', cpu(0)));
    expect((await preview({ pods: [pod('p', 'a'), ...residents] })).reason).toBe('NowhereToGo');
  });

  test('the choosy pod gets the only node that it can use', async () => {
    const nodes = [node('a'), node('b', { labels: { disk: 'ssd' } }), node('c')];
    const choosy = { ...cpu(1000), nodeTerms: [having('disk', 'ssd')] };
    const pods = [pod('any', 'a', cpu(1500)), pod('db', 'a', choosy)];
    expect((await preview({ nodes, pods })).reason).toBeUndefined();
  });

  test.each([
    [{}, { successorComing: true }],
    [{}, { policy: { ...POLICY, unplaceablePods: 'evict' } }],
    [{ controller: undefined }, { policy: { ...POLICY, unmanagedPods: 'evict' } }],
    [{ controller: { kind: 'DaemonSet', name: 'agent' } }, {}],
    [{ deleteBy: 1 }, {}],
  ])('a pod with %j needs no room under %j', async (fields, options) => {
    const cluster = { nodes: [node('a')], pods: [pod('p', 'a', fields)] };
    expect((await preview(cluster, options)).reason).toBeUndefined();
  });

  describe('in a large cluster', () => {
    const others = Array.from({ length: 500 }, (_, at) => node(`n${at}`, { createdAt: at }));
    const nodes = [node('a'), ...others];
    const pods = [pod('p', 'a'), pod('q', 'a')];

    test('lists one node if that is enough, the newest', async () => {
      expect(await preview({ nodes, pods })).toEqual({ listed: ['a', 'n499'] });
    });

    test('stops at the bound and says so', async () => {
      const full = others.map(({ name }) => pod(name, name, cpu(2000)));
      const { message, listed } = await preview({ nodes, pods: [...pods, ...full] });
      expect(listed).toHaveLength(1 + MAX_NODES_LISTED);
      expect(message).toContain('no more are examined');
    });

    test('asks once about each node that has left service, within the same bound', async () => {
      const asked = [];
      const hasLeftService = async ({ name }) => asked.push(name) > 0;
      const view = { ...workloads({ nodes, pods }), hasLeftService };

      expect((await placePods('a', pods, view)).stranded).toEqual(pods);
      expect([asked.length, new Set(asked).size]).toEqual([MAX_NODES_LISTED, MAX_NODES_LISTED]);
    });
  });
});

describe('with a successor coming', () => {
  const HOSTNAME = 'kubernetes.io/hostname';
  const nodes = [node('a', { labels: { [HOSTNAME]: 'a', zone: 'x' } }), node('b')];

  test.each([
    [HOSTNAME, 'a', 'NowhereToGo'],
    ['metadata.name', 'a', 'NowhereToGo'],
    ['zone', 'x', undefined],
  ])('a pod or its volume that needs %s=%s: %s', async (key, value, reason) => {
    const nodeTerms = [having(key, value)];
    const volumes = { data: { name: 'local', nodeTerms } };
    for (const fields of [{ nodeTerms }, { claims: ['data'] }]) {
      const cluster = { nodes, volumes, pods: [pod('db', 'a', fields)] };
      expect((await preview(cluster, { successorComing: true })).reason).toBe(reason);
    }
  });
});

test.each([
  [
    'is Ready and still tainted not-ready',
    { taints: [{ key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }] },
  ],
  ['reports no allocatable', { allocatable: {} }],
])('a node that %s can take pods', async (_state, fields) => {
  const cluster = {
    nodes: [node('a'), node('b', fields)],
    pods: [pod('one', 'a'), pod('two', 'a')],
  };
  expect((await preview(cluster)).reason).toBeUndefined();
});
