import { describe, expect, test } from 'vitest';
import { placeholderPod } from '../../src/cluster/placeholder.js';
import { lazy } from '../../src/support/lazy.js';
import { lab } from '../e2e/shared-lab.js';
import {
  DISRUPTED,
  DO_NOT_DISRUPT,
  DO_NOT_REPAIR,
  FINALIZER,
  NODE_POOL,
  ZONE,
} from '../karpenter/port.js';
import { REPORTS } from '../lab/control-plane.js';
import { NODE_POOLS } from '../lab/karpenter/objects.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, localVolume, onNodePool, waitForPods } from '../lab/workloads.js';
import {
  annotate,
  claimsOf,
  cordon,
  type Host,
  hostOf,
  isStanding,
  newHost,
  newPool,
  newReport,
  outlastAnEmptyNode,
  OWNERS,
  PATIENCE,
  podAt,
  PODS,
  submit,
  waitUntilGone,
  waitUntilUnschedulable,
} from './karpenter-stage.js';

// What the receiver relies on Karpenter to do. The stand-in and the real controller both run it.
// That something does not happen is shown by a witness: a later case, to which it does happen.

const SHIELD = { [DO_NOT_DISRUPT]: 'true', [DO_NOT_REPAIR]: 'true' };
const DEVICES = '/apis/resource.k8s.io/v1';

const removalOf = ({ instance }: Host) => lab.karpenter!.removals.get(instance.id);
const hasLostPod = ({ name }: Host) => lab.journal.of(name, 'pod leaving').length > 0;

/** Prepares all the cases side by side, once. */
const prepareAll = <T>(cases: Record<string, () => Promise<T>>) =>
  Promise.all(
    Object.entries(cases).map(async ([name, make]) => [name, await make()] as const),
  ).then((entries) => Object.fromEntries(entries));

async function submitPlaceholder(pool: string, zone?: string) {
  const nodeSelector = { [NODE_POOL]: pool, ...(zone && { [ZONE]: zone }) };
  const wish = {
    name: `placeholder-${pool}`,
    owner: await newReport(pool),
    nodeSelector,
    tolerations: [],
    requests: { cpu: 3000 },
  };
  const { metadata } = await lab.kube.create(PODS, placeholderPod(wish, 'ours'));
  return `${PODS}/${metadata.name}`;
}

function provisioning() {
  test('for a pending pod, and its claim owns the Node and hands its annotations down', async () => {
    const annotations = { 'example.com/team': 'shop' };
    const { node, pool } = await newHost({ annotations });
    // The real controller labels the Node before it writes the claim's status.
    await waitFor(
      'the claim to name its Node',
      async () => (await claimsOf(pool))[0].status.nodeName,
    );
    const [claim, ...others] = await claimsOf(pool);
    const { name, uid } = claim.metadata;

    expect(others).toEqual([]);
    expect(claim.status).toMatchObject({
      providerID: node.spec.providerID,
      nodeName: node.metadata.name,
    });
    expect(node.metadata).toMatchObject({
      ownerReferences: [{ apiVersion: 'karpenter.sh/v1', kind: 'NodeClaim', name, uid }],
      finalizers: [FINALIZER],
      annotations,
    });
  });

  test('for our placeholder, in the zone that it selects, and the pod goes with its report', async () => {
    const zone = `${lab.cloud.region}b`;
    const { node, pod, pool } = await hostOf(await submitPlaceholder(await newPool(), zone));
    expect(node.metadata.labels[ZONE]).toBe(zone);

    await lab.kube.delete(`${REPORTS}/${pool}`);
    await waitFor('the placeholder to be collected', () => !podAt(pod), PATIENCE);
  });

  test("within the pool's limits, and once they are raised", async () => {
    const { pool } = await newHost({ limits: { cpu: '4' } });
    const pod = await submit(pool);
    await waitUntilUnschedulable(pod);
    await newHost();
    expect(await claimsOf(pool)).toHaveLength(1);

    await lab.kube.patch(`${NODE_POOLS}/${pool}`, { spec: { limits: { cpu: '8' } } });
    expect((await hostOf(pod)).name).toBe(`${pool}-2`);
  });

  test('in vain, for a pod whose local volume is on a full node', async () => {
    const { pool, name } = await newHost();
    const volumes = await localVolume(lab.kube, pool, name);

    const pod = await submit(pool, { spec: { volumes } });

    await waitFor('a second node', () => lab.fleet.isReady(`${pool}-2`), PATIENCE);
    expect((await lab.kube.get(pod)).spec.nodeName).toBeUndefined();
  });

  const pending =
    (pod: (pool: string) => Promise<object>, options = {}) =>
    async () => {
      const pool = await newPool(options);
      await waitUntilUnschedulable(await submit(pool, await pod(pool)));
      return pool;
    };
  const ignored = {
    'that a Node owns': pending(async () => ({ metadata: await OWNERS.Node() })),
    'that a DaemonSet owns': pending(async () => ({ metadata: await OWNERS.DaemonSet() })),
    'that is larger than any machine': pending(async () => ({ cpu: '5' })),
    'in a static pool': pending(async () => ({}), { replicas: 0 }),
    'with a ResourceClaim': pending(async (name) => {
      await lab.kube.create(`${DEVICES}/deviceclasses`, { metadata: { name }, spec: {} });
      await lab.kube.create(`${DEVICES}/namespaces/default/resourceclaims`, {
        metadata: { name },
        spec: { devices: { requests: [{ name, exactly: { deviceClassName: name } }] } },
      });
      const containers = [{ name, image: name, resources: { claims: [{ name }] } }];
      return { spec: { containers, resourceClaims: [{ name, resourceClaimName: name }] } };
    }),
  };
  const pools = lazy(async () => {
    const prepared = await prepareAll(ignored);
    await newHost();
    return prepared;
  });
  test.each(Object.keys(ignored))('for no pod %s', async (which) => {
    expect(await claimsOf((await pools())[which])).toEqual([]);
  });
}

/** A node whose only pod is deleted, after `prepare` has had its turn. */
const emptied =
  (prepare?: (host: Host) => Promise<unknown>, options = {}) =>
  async () => {
    const host = await newHost(options);
    await prepare?.(host);
    await lab.kube.delete(host.pod);
    return host;
  };

const withPodOf =
  (owner: keyof typeof OWNERS, annotations = {}) =>
  async ({ pool, name }: Host) =>
    submit(pool, {
      cpu: '0',
      metadata: { ...(await OWNERS[owner]()), annotations },
      spec: { nodeName: name },
    });

/** Two nodes whose pods would fit on either, in a pool with Karpenter's default policy. */
async function underused(annotations: object) {
  const pool = await newPool({ consolidationPolicy: 'WhenEmptyOrUnderutilized' });
  const large = await Promise.all([submit(pool), submit(pool)]);
  const hosts = await Promise.all(large.map(hostOf));
  for (const host of hosts) {
    await annotate(host, annotations);
    await submit(pool, { cpu: '1', spec: { nodeName: host.name } });
  }
  for (const pod of large) await lab.kube.delete(pod);
  return hosts;
}

function consolidation() {
  test.each(
    Object.entries({
      'is cordoned': emptied(cordon),
      "has only a Node's pod": emptied(withPodOf('Node')),
      "has only a DaemonSet's pod": emptied(withPodOf('DaemonSet')),
      'has only do-not-repair, and a do-not-disrupt that is not `true`': emptied((host) =>
        annotate(host, { ...SHIELD, [DO_NOT_DISRUPT]: 'True' }),
      ),
    }),
  )('deletes an empty node that %s', async (_, prepare) => {
    const host = await prepare();
    await waitUntilGone(host);
    expect(removalOf(host)).toBe('Empty');
  });

  const spared = {
    'is cordoned under the shield': emptied((host) =>
      cordon(host).then(() => annotate(host, SHIELD)),
    ),
    'has a budget of 0': emptied(undefined, { budgets: [{ nodes: '0' }] }),
    'has a pod that asks not to be disrupted': emptied(withPodOf('DaemonSet', SHIELD)),
    'has only our placeholder': async () => hostOf(await submitPlaceholder(await newPool())),
  };
  const hosts = lazy(async () => {
    const prepared = await prepareAll(spared);
    await outlastAnEmptyNode();
    return prepared;
  });
  test.each(Object.keys(spared))('spares a node that %s', async (which) => {
    expect(await isStanding((await hosts())[which])).toBe(true);
  });

  test('deletes a node whose pods fit elsewhere, unless it is shielded', async () => {
    const shielded = await underused(SHIELD);
    const open = await underused({});

    await waitFor(
      'an underused node to go',
      () => open.some(({ instance }) => instance.offAt),
      PATIENCE,
    );

    expect(open.map(removalOf).filter(Boolean)).toEqual(['Underutilized']);
    expect(await Promise.all(shielded.map(isStanding))).toEqual([true, true]);
  });

  test('deletes a shielded node that expires', async () => {
    const host = await newHost({ annotations: SHIELD, expireAfter: '20m' });
    await waitUntilGone(host);
    expect(host.node.metadata.annotations).toMatchObject(SHIELD);
    expect(hasLostPod(host)).toBe(true);
  });

  test('takes off its taint if someone else has set it', async () => {
    const { path } = await newHost();
    await lab.kube.patch(path, { spec: { taints: [DISRUPTED] } });
    await waitFor('the taint to go', async () => !(await lab.kube.get(path)).spec.taints, PATIENCE);
  });
}

/** A node with the only pod of a Deployment that is named like its pool. */
async function serving(options = {}, workload = {}) {
  const pool = await newPool(options);
  const [pod] = await deploy(lab.kube, {
    name: pool,
    pool,
    spec: onNodePool(pool, '3'),
    ...workload,
  });
  return hostOf(`${PODS}/${pod.metadata.name}`);
}

function deletion() {
  test.each(['claim', 'Node'])(
    'evicts with no room, past the shield and a budget of 0 (deleting the %s)',
    async (what) => {
      const host = await serving({ budgets: [{ nodes: '0' }] });
      await lab.kube.patch(`${NODE_POOLS}/${host.pool}`, { spec: { limits: { cpu: '1' } } });
      await annotate(host, SHIELD);

      await lab.kube.delete(what === 'claim' ? host.claim : host.path);
      await waitUntilGone(host);

      // This is why the receiver makes room and drains first.
      const pods = await lab.kube.list(`${PODS}?labelSelector=app=${host.pool}`);
      expect(pods.map(({ spec }) => spec.nodeName)).toEqual([undefined]);
    },
  );

  test("waits for a pod's budget, with the node tainted and no successor launched", async () => {
    const host = await serving({}, { minAvailable: '100%' });
    const witness = await serving();

    await lab.kube.delete(host.claim);
    await lab.kube.delete(witness.claim);
    await waitUntilGone(witness);
    await waitForPods(lab.kube, witness.pool, 1);

    const { metadata, spec } = await lab.kube.get(host.path);
    expect(metadata.deletionTimestamp).toBeDefined();
    expect(metadata.labels['node.kubernetes.io/exclude-from-external-load-balancers']).toBe(
      'karpenter',
    );
    expect(spec.taints).toMatchObject([DISRUPTED]);
    expect(hasLostPod(host)).toBe(false);
    expect(await claimsOf(host.pool)).toHaveLength(1);
    await lab.kube.delete(`${BUDGETS}/${host.pool}`);
    await waitUntilGone(host);
  });

  test('frees its share of the limits, for a pod whose budget merely has none to spare', async () => {
    const host = await serving({ limits: { cpu: '4' } }, { minAvailable: 1 });

    await lab.kube.delete(host.claim);

    await waitFor('a successor', () => lab.fleet.isReady(`${host.pool}-2`), PATIENCE);
    expect(hasLostPod(host)).toBe(false);
  });

  test("deletes a pod past its budget at the end of the claim's grace period", async () => {
    const host = await serving({ terminationGracePeriod: '1m' }, { minAvailable: 1 });
    await lab.kube.delete(host.claim);
    await waitUntilGone(host);
    expect(hasLostPod(host)).toBe(true);
  });

  test('brings a successor in a static pool', async () => {
    const host = await newHost({ replicas: 1 });
    await lab.kube.delete(host.claim);
    await waitUntilGone(host);
    await waitFor('a successor', () => lab.fleet.isReady(`${host.pool}-2`), PATIENCE);
    expect(await claimsOf(host.pool)).toHaveLength(1);
  });
}

/** The lab needs a node `system-1`, and the chart's `karpenter.enabled`. */
export function karpenterContract() {
  describe.concurrent('Karpenter launches a node', provisioning);
  describe.concurrent('Karpenter', consolidation);
  describe.concurrent('deleting a claim', deletion);
}
