import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { runRepair } from '../../src/commands/requests/repair.js';
import { captureConsole, cluster, wireNode } from './support.js';

const NAMESPACE = '/api/v1/namespaces/node-remediator';
const BUDGETS = '/apis/policy/v1/namespaces/shop/poddisruptionbudgets';

function node(name, cpu) {
  const wire = wireNode(name, name, {
    'npd-node-replace-enabled': 'true',
    'eks.amazonaws.com/nodegroup': 'web',
  });
  wire.metadata.creationTimestamp = '2020-01-01T00:00:00Z';
  wire.status.allocatable = { cpu, pods: '10' };
  return wire;
}

const CART = {
  metadata: {
    namespace: 'shop',
    name: 'cart-5d4f-a',
    labels: { app: 'cart', 'pod-template-hash': '5d4f' },
    ownerReferences: [{ kind: 'ReplicaSet', name: 'cart-5d4f', controller: true }],
  },
  spec: { nodeName: 'web-1', containers: [{ resources: { requests: { cpu: '2' } } }] },
  status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
};
const NEVER_OPENS = {
  metadata: { namespace: 'shop', name: 'cart' },
  spec: { selector: { matchLabels: { app: 'cart' } } },
  status: { disruptionsAllowed: 0, expectedPods: 1, desiredHealthy: 1 },
};
const ROLLING = {
  metadata: {},
  spec: { strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%' } } },
};
const LOCAL_VOLUME = {
  metadata: { name: 'data' },
  spec: {
    claimRef: { name: 'data' },
    local: { path: '/data' },
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [
          { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['web-1'] }] },
        ],
      },
    },
  },
};

async function dryRun({
  steps = 'reboot',
  config = {},
  spareCpu = '4',
  autoscalers = [],
  ...paths
}) {
  const { stdout } = captureConsole();
  const { kubeconfig, writes } = await cluster({
    '/api/v1/nodes': [node('web-1', '4'), node('web-2', spareCpu)],
    '/api/v1/nodes/web-1': node('web-1', '4'),
    '/api/v1/pods': ({ query }) =>
      query.labelSelector
        ? autoscalers
        : [CART].filter(() => query.fieldSelector.endsWith('web-1')),
    '/api/v1/namespaces/shop/pods': [CART],
    '/api/v1/namespaces/kube-system/pods': [],
    '/api/v1/persistentvolumes': [],
    '/apis/apps/v1/namespaces/shop/deployments/cart': ROLLING,
    [`${NAMESPACE}/configmaps/node-remediator`]: { data: { 'config.yaml': stringify(config) } },
    [BUDGETS]: [],
    ...paths,
  });
  await runRepair('web-1', { kubeconfig, steps, dryRun: true });
  expect(writes()).toEqual([]);
  return stdout();
}

const surgesInPool = { pools: { web: { drain: { surge: true } } } };

test.each([
  [
    'names the evictions',
    {},
    /would reboot\n {2}It would evict shop\/cart-5d4f-a\.\n {2}drain.surge would move/,
  ],
  [
    'asks the limits',
    { config: { limits: { maxConcurrent: 0 } } },
    /be blocked, and not reboot\n {2}ConcurrencyLimit: /,
  ],
  [
    'sees a pause',
    {
      [`${NAMESPACE}/configmaps/node-remediator-pause`]: {
        metadata: { name: 'node-remediator-pause' },
        data: { reason: 'Sale' },
      },
    },
    /Paused: .*Sale/,
  ],
  [
    'names a budget that never opens',
    { [BUDGETS]: [NEVER_OPENS] },
    /be blocked.*\n {2}EvictionBlocked: Budget shop\/cart can never/,
  ],
  [
    "takes the pool's surge",
    { [BUDGETS]: [NEVER_OPENS], config: surgesInPool },
    /would reboot\n {2}It would start a twin of shop\/cart/,
  ],
  ['reboots a full cluster', { spareCpu: '1' }, /would reboot\n[^]*so it would go on without room/],
  [
    'asks an autoscaler',
    { spareCpu: '1', autoscalers: [CART] },
    /so it would ask for a new node first/,
  ],
  [
    'asks a person before a drain without room',
    { spareCpu: '1', steps: 'drain' },
    /not drain\n {2}NoRoom: /,
  ],
  [
    'names local data',
    { steps: 'replace', '/api/v1/persistentvolumes': [LOCAL_VOLUME] },
    /before it destroys the volume data/,
  ],
  ['says so if it may not list pods', { '/api/v1/pods': 403 }, /The pods were not reviewed: .*403/],
])('a dry run %s, and writes nothing', async (_, scene, words) => {
  expect(await dryRun(scene)).toMatch(words);
});

test('only a dry run needs no reason', async () => {
  await expect(
    runRepair('web-1', { steps: 'reboot', kubeconfig: (await cluster({})).kubeconfig }),
  ).rejects.toThrow('--reason is missing');
});

const FLUSHES = {
  actions: { flush: { job: { podTemplate: 'flush' }, drain: true } },
  pools: { web: { hooks: { beforeUncordon: ['canary'] } } },
};

test("knows the cluster's actions, and the pool's hooks", async () => {
  expect(await dryRun({ steps: 'flush,reboot', config: FLUSHES })).toMatch(
    /would run flush\n {2}It would evict shop\/cart[^]*Before the uncordon it would run canary\./,
  );
});

test.each([
  [{ steps: 'flsh', config: FLUSHES }, /"flsh"; expected some of .*replace, flush$/],
  [{ steps: 'isolate-gpu,reboot' }, /needs an alert that names the card/],
  [
    { steps: 'purge,replace', [`${NAMESPACE}/configmaps/node-remediator`]: 403 },
    /"purge", which only the receiver's configuration could define/,
  ],
])('refuses %j', async (change, words) => {
  await expect(dryRun(change)).rejects.toThrow(words);
});
