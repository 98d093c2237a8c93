import { expect, test } from 'vitest';
import { checkActions } from '../../../src/commands/doctor/links/actions.js';
import { configSchema } from '../../../src/config/schema.js';
import { cluster } from '../support.js';

const PODS = '/api/v1/namespaces/repair/pods';
const TEMPLATE = '/api/v1/namespaces/repair/podtemplates/reset';
const AGENTS = '/api/v1/namespaces/kube-system/pods';
const DRA = '/apis/resource.k8s.io/v1';

const config = configSchema.parse({
  actions: {
    reset: { job: { podTemplate: 'reset' } },
    cni: { evictPod: { namespace: 'kube-system', selector: 'k8s-app=aws-node' } },
  },
  pools: { web: { hooks: { beforeUncordon: ['canary'] } } },
});
const agent = (kind) => ({
  metadata: { name: 'aws-node-a', ownerReferences: [{ kind, name: 'a', controller: true }] },
  spec: {},
});
const refusing = (message) => (call) => {
  if (call.method === 'GET') return [];
  return call.body.spec.hostPID ? call.refuse(403, message) : {};
};

async function check(paths) {
  const { api, writes } = await cluster({
    [PODS]: ({ method }) => (method === 'GET' ? [] : {}),
    [TEMPLATE]: {
      template: { spec: { hostPID: true, containers: [{ name: 'a', image: 'smi' }] } },
    },
    [AGENTS]: ({ query }) =>
      query.labelSelector === 'k8s-app=aws-node' ? [agent('DaemonSet')] : [],
    [DRA]: { resources: [{ name: 'devicetaintrules' }] },
    ...paths,
  });
  const finding = await checkActions({
    api,
    namespace: 'repair',
    knownConfig: async () => config,
    config: async () => config,
    prometheus: async () => ({ remediating: [{ labels: { remediation: 'isolate-gpu,reset' } }] }),
    pods: { receiver: async () => [{ name: 'r', env: new Map([['PLACEHOLDER_IMAGE', 'ours']]) }] },
    nodesInScope: async () => [{ name: 'web-1' }],
  });
  return { ...finding, writes: writes() };
}

test("tries each Job's pod on a node, as a dry run", async () => {
  const { verdict, writes } = await check({});

  expect(verdict).toBe('ok');
  expect(writes).toMatchObject(
    ['smi', 'ours'].map((image) => ({
      path: PODS,
      query: { dryRun: 'All' },
      body: { spec: { nodeName: 'web-1', containers: [{ image }] } },
    })),
  );
});

test.each([
  ['broken', /^reset: there is no PodTemplate repair\/reset$/, { [TEMPLATE]: 404, [DRA]: 404 }],
  ['broken', /^reset: violates PodSecurity$/, { [PODS]: refusing('violates PodSecurity') }],
  ['not checked', /^reset: User/, { [PODS]: refusing('User "me" cannot create resource "pods"') }],
  ['not checked', /^cni: /, { [AGENTS]: 403 }],
  ['warning', /^cni: no DaemonSet has a pod/, { [AGENTS]: [agent('ReplicaSet')] }],
  ['warning', /^isolate-gpu: .* no DeviceTaintRule/, { [DRA]: { resources: [] } }],
])('the link is %s: %s', async (verdict, words, paths) => {
  expect(await check(paths)).toMatchObject({ verdict, detail: expect.stringMatching(words) });
});
