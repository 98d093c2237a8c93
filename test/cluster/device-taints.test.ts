import { expect, test } from 'vitest';
import { KubernetesDeviceTaints, withRuleTaints } from '../../src/cluster/device-taints.js';
import { referenceTo } from '../../src/reports/schema.js';
import { listOf, mockApi } from './mock-api.js';

const OWNER = referenceTo({ metadata: { name: 'gpu-1-a', uid: 'u' } });
const CARD = 'gpu.nvidia.com/gpu-1/gpu-3';

/** `served` is read at each call. Like every cluster from 1.34, it has v1 for other kinds. */
async function clusterServing(served: string[], rules: object[] = []) {
  const { api, calls } = await mockApi((call) => {
    const [version, plural] = call.path.split('/').slice(3);
    if (plural) return call.reply(call.method === 'GET' ? listOf(1, rules) : {});
    if (served.includes(version)) return call.reply({ resources: [{ name: 'devicetaintrules' }] });
    if (version === 'v1') return call.reply({ resources: [{ name: 'resourceslices' }] });
    call.refuse(404, 'not found');
  });
  const writes = () => calls.filter(({ method }) => method !== 'GET');
  return { api, taints: new KubernetesDeviceTaints(api), writes };
}

test.for([
  [['v1alpha3'], 'v1alpha3'],
  [['v1alpha3', 'v1beta2'], 'v1beta2'],
  [['v1alpha3', 'v1beta2', 'v1'], 'v1'],
] as [string[], string][])('of %j, a rule is written in %s', async ([served, version]) => {
  const { taints, writes } = await clusterServing(served);

  expect(await taints.create(CARD, OWNER)).toBe(true);

  const apiVersion = `resource.k8s.io/${version}`;
  const path = `/apis/${apiVersion}/devicetaintrules`;
  expect(writes()).toMatchObject([{ path, body: { apiVersion } }]);
});

test('nothing is written where no version has the kind', async () => {
  const { taints, writes } = await clusterServing([]);

  expect(await taints.create(CARD, OWNER)).toBe(false);
  await taints.delete(CARD, OWNER);

  expect(writes()).toEqual([]);
});

test('a failed discovery does not pass for a cluster without the kind', async () => {
  const { api } = await mockApi((call) => call.refuse(503, 'unavailable'));

  await expect(new KubernetesDeviceTaints(api).delete(CARD, OWNER)).rejects.toThrow('unavailable');
});

test('after an upgrade, the rule is deleted in the version that is served then', async () => {
  const served = ['v1alpha3'];
  const { taints, writes } = await clusterServing(served);

  await taints.create(CARD, OWNER);
  served[0] = 'v1';
  await taints.delete(CARD, OWNER);

  const [created, deleted] = writes();
  const { name } = created.body.metadata;
  expect(deleted.path).toBe(`/apis/resource.k8s.io/v1/devicetaintrules/${name}`);
});

test('a rule selects one device, evicts nothing, and may lose no field', async () => {
  const { taints, writes } = await clusterServing(['v1']);

  await taints.create('gpu.nvidia.com/rack-2/gpu-1/gpu-3', OWNER);
  await taints.create('gpu.nvidia.com/rack-2/gpu-1/gpu-4', OWNER);

  const [{ body, query }, second] = writes();
  expect(body.spec).toEqual({
    deviceSelector: { driver: 'gpu.nvidia.com', pool: 'rack-2/gpu-1', device: 'gpu-3' },
    taint: { key: 'node-remediator.dev/isolated', effect: 'NoSchedule' },
  });
  expect(body.metadata.ownerReferences).toEqual([OWNER]);
  expect(query.fieldValidation).toBe('Strict');
  expect(second.body.metadata.name).not.toBe(body.metadata.name);
});

test.for(['', 'gpu-3', 'driver/gpu-3', 'driver/pool/', 'driver//gpu-3', '/pool/gpu-3'])(
  'no rule is written for %j, which could select more than one device',
  async (id) => {
    const { taints, writes } = await clusterServing(['v1']);

    await expect(taints.create(id, OWNER)).rejects.toThrow('does not name one device');

    expect(writes()).toEqual([]);
  },
);

test.for([
  [{ driver: 'd', pool: 'a', device: 'gpu-0' }, 'NoSchedule', ['d/a/gpu-0']],
  [{ pool: 'a' }, 'NoExecute', ['d/a/gpu-0', 'd/a/gpu-1']],
  [{ pool: 'a' }, 'None', []],
  [undefined, 'NoSchedule', []],
])('a rule for %j with %s taints %j', async ([deviceSelector, effect, tainted]) => {
  const { api } = await clusterServing(['v1'], [{ spec: { deviceSelector, taint: { effect } } }]);
  const devices = ['d/a/gpu-0', 'd/a/gpu-1', 'd/b/gpu-0'].map((id) => ({ id }));

  const read = await withRuleTaints(api, devices);

  expect(read.filter((each) => each.tainted).map(({ id }) => id)).toEqual(tainted);
});
