import { expect, onTestFinished, test } from 'vitest';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { connect, PODS } from '../../src/cluster/api/index.js';
import { SURGE_MARK, TEMPLATE_HASH } from '../../src/cluster/model.js';
import { allowsSurge, setSurged } from '../../src/cluster/surge.js';
import { podSchema } from '../../src/cluster/wire/index.js';
import { startControlPlane } from '../lab/control-plane.js';
import { installChart } from '../lab/installation.js';

const POD = { namespace: 'default', name: 'web-5d4f-a' };
const PATH = `/api/v1/namespaces/default/pods/${POD.name}`;
const owner = {
  apiVersion: 'apps/v1',
  kind: 'ReplicaSet',
  name: 'web-5d4f',
  uid: 'a',
  controller: true,
};

test('the receiver can surge a pod and give it back, and can change nothing else of it', async () => {
  const cluster = await startControlPlane();
  onTestFinished(() => cluster.stop());
  const chart = renderChart({ values: { config: { drain: { surge: true } } } });
  const api = connect({ kubeconfig: await installChart(cluster, chart) });
  await cluster.kubectl(['create', 'deployment', 'web', '--image=web']);
  await cluster.kube.create('/api/v1/namespaces/default/pods', {
    metadata: {
      name: POD.name,
      labels: { app: 'web', [TEMPLATE_HASH]: '5d4f' },
      annotations: { note: 'kept' },
      ownerReferences: [owner],
    },
    spec: { containers: [{ name: 'web', image: 'web' }] },
  });
  const read = async () => podSchema.parse(await cluster.kube.get(PATH));
  const patch = (change) =>
    api.mergePatch({ ...PODS, ...POD }, change, podSchema).then(() => 'admitted', String);
  const refusal = expect.stringContaining('may change only the label');
  // The API server takes a moment to load a policy.
  let tries = 0;
  await expect
    .poll(() => patch({ metadata: { labels: { tries: `${tries++}` } } }), { timeout: 30_000 })
    .toEqual(refusal);
  const { labels, annotations } = (await cluster.kube.get(PATH)).metadata;

  for (const change of [
    { spec: { containers: [{ name: 'web', image: 'other' }] } },
    { spec: { activeDeadlineSeconds: 1 } },
    { metadata: { labels: { app: 'other' } } },
    { metadata: { labels: { app: null, [TEMPLATE_HASH]: null } } },
    { metadata: { annotations: { note: 'changed' } } },
    { metadata: { annotations: { added: 'yes' } } },
    { metadata: { annotations: null } },
    { metadata: { ownerReferences: null } },
    { metadata: { finalizers: ['example.com/hold'] } },
  ])
    expect(await patch(change), JSON.stringify(change)).toEqual(refusal);

  // No controller has seen it, so it counts as rolling out. A denied read would throw.
  expect(await allowsSurge(api, { kind: 'Deployment', namespace: 'default', name: 'web' })).toBe(
    false,
  );
  await setSurged(api, await read(), true);
  const { metadata: surged } = await cluster.kube.get(PATH);
  expect([surged.labels[TEMPLATE_HASH], surged.annotations[SURGE_MARK]]).toEqual([
    undefined,
    owner.name,
  ]);
  await setSurged(api, await read(), false);
  const { metadata: returned } = await cluster.kube.get(PATH);
  expect([returned.labels, returned.annotations]).toEqual([labels, annotations]);

  expect(await cluster.kubectl(['label', 'pod', POD.name, 'by=another'])).toContain('labeled');
});
