import { describe, expect, test } from 'vitest';
import { listDevices } from '../../../src/cluster/devices.js';
import { podSchema } from '../../../src/cluster/wire/index.js';
import { previewDrain } from '../../../src/policy/preview/preview.js';
import { shapeOf } from '../../../src/repair/steps/room/placeholders.js';
import { node, pod, POLICY, workloads } from './builders.js';

const driver = 'gpu.example.com';
const selecting = (expression) => ({ selectors: [{ cel: { expression } }] });
const BY_MODEL = selecting(`device.attributes["${driver}"].model == "large"`);

/** Each card has an identity of its own, as a real one does. */
function slice(nodeName, cards, generation = 1) {
  const devices = cards.map(({ model = 'large', type = 'gpu', ...more }, index) => ({
    name: `gpu-${index}`,
    attributes: {
      uuid: { string: `${nodeName}-${index}` },
      [`${driver}/model`]: { string: model },
      type: { string: type },
    },
    ...more,
  }));
  return { spec: { driver, nodeName, pool: { name: nodeName, generation }, devices } };
}

function claim(users, nodeName, index = 0, wish = {}) {
  const matchFields = [{ key: 'metadata.name', operator: 'In', values: [nodeName] }];
  const allocation = {
    devices: { results: [{ driver, pool: nodeName, device: `gpu-${index}` }] },
    nodeSelector: { nodeSelectorTerms: [{ matchFields }] },
  };
  return {
    spec: { devices: { requests: [{ exactly: { deviceClassName: 'gpu', ...wish } }] } },
    status: { allocation, reservedFor: users.map((uid) => ({ uid })) },
  };
}

const { deviceClaims } = podSchema.parse({
  metadata: { name: 'any' },
  spec: { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] },
});
const trainer = (name) => pod(name, 'a', { deviceClaims });

/** The pods on `a` hold its cards, and `b` has room for all but their devices. */
async function preview({ slices = [], claims = [claim(['one'], 'a')], pods = ['one'] }) {
  const spec = selecting(`device.attributes["${driver}"].type == "gpu"`);
  const served = {
    resourceslices: [slice('a', [{}, {}]), ...slices],
    resourceclaims: [...claims, { spec: {}, status: {} }],
    deviceclasses: [{ metadata: { name: 'gpu' }, spec }],
  };
  const listAll = async ({ plural }, schema) => served[plural].map((each) => schema.parse(each));
  const getPath = async () => ({ resources: [] });
  const nodes = [node('a'), node('b')];
  const view = workloads({
    nodes,
    pods: pods.map(trainer),
    ...(await listDevices({ listAll, getPath })),
  });
  return previewDrain(nodes[0], view, { policy: POLICY, now: 0, successorComing: false });
}

const onB = (...cards) => [slice('b', cards)];
const asking = (wish) => [claim(['one'], 'a', 0, wish)];
const busy = claim(['other'], 'b');
const partition = { consumesCounters: [{ counterSet: 'card' }] };
const two = { pods: ['one', 'two'], claims: [claim(['one'], 'a'), claim(['two'], 'a', 1)] };

describe('a pod with a ResourceClaim', () => {
  const anywhere = claim(['one', 'other'], 'a');
  delete anywhere.status.allocation.nodeSelector;

  test.each(
    Object.entries({
      'a free card like its own': { slices: onB({}) },
      'another model, if it asks for none': { slices: onB({ model: 'small' }) },
      'the model that it asks for': {
        slices: onB({ model: 'small' }, {}),
        claims: asking(BY_MODEL),
      },
      'a free card beside a busy one': { slices: onB({}, {}), claims: [...asking(), busy] },
      'a card for each pod': { slices: onB({}, {}), ...two },
      'no card, if its device can be used anywhere': { claims: [anywhere] },
    }),
  )('fits a node with %s', async (_, cluster) => {
    expect(await preview(cluster)).toBeUndefined();
  });

  test.each(
    Object.entries({
      'no card': {},
      'only a busy card': { slices: onB({}), claims: [...asking(), busy] },
      'only a tainted card': { slices: onB({ taints: [{ effect: 'NoSchedule' }] }) },
      'a card that has been withdrawn': { slices: [...onB({}), slice('b', [], 2)] },
      'another model than it asks for': {
        slices: onB({ model: 'small' }),
        claims: asking(BY_MODEL),
      },
      'another type than its class asks for': { slices: onB({ type: 'mig' }) },
      'a partition of a busy card': {
        slices: onB(partition, partition),
        claims: [...asking(), busy],
      },
      'one busy card, if it takes all': {
        slices: onB({}, {}),
        claims: [...asking({ allocationMode: 'All' }), busy],
      },
      'a free card, if another pod shares its claim': {
        slices: onB({}),
        claims: [claim(['one', 'other'], 'a')],
      },
      'a free card, if its claim cannot be read': { slices: onB({}), claims: [] },
    }),
  )('does not fit a node with %s', async (_, cluster) => {
    expect(await preview(cluster)).toEqual({
      reason: 'NowhereToGo',
      message: expect.stringMatching(/shop\/one: .* free devices like those of its ResourceClaims/),
    });
  });

  test('does not count on the card that another pod is to take', async () => {
    expect((await preview({ slices: onB({}), ...two })).message).toContain('can take shop/two:');
  });

  test("has its placeholder ask for the node's own instance type", () => {
    const labels = { 'node.kubernetes.io/instance-type': 'g6.xlarge' };
    const selectorFor = (pods) => shapeOf(node('a', { labels }), pods).nodeSelector;

    expect(selectorFor([trainer('one')])).toEqual(labels);
    expect(selectorFor([pod('web', 'a')])).toEqual({});
  });
});
