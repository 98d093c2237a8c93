import { describeError } from '../../../src/support/errors.js';
import { KarpenterStandIn } from '../../karpenter/controller.js';
import { type Effect, type Why, ZONE } from '../../karpenter/port.js';
import { ignore, KubeError } from '../kube.js';
import { sleep, waitFor } from '../wait.js';
import { type Ground, idOf, launchFor } from './machines.js';
import { CRDS, NODE_CLAIMS, NODE_POOLS, nodeClaimObject, ownedBy } from './objects.js';
import { DEADLINE, Observer } from './snapshot.js';

type Handlers = { [Kind in Effect['kind']]: (effect: Effect & { kind: Kind }) => Promise<unknown> };

const POLL = 400;

const podPath = ({ namespace, name }) => `/api/v1/namespaces/${namespace}/pods/${name}`;

/** Carries the stand-in's effects out on the API server and moto. */
function handlers(ground: Ground, speed: number, removals: Map<string, Why>): Handlers {
  const {
    controlPlane: { kube },
    cloud,
  } = ground;
  const changeNode = ({ node, change: { taints, unschedulable, ...metadata } }, more = {}) =>
    kube.patch(`/api/v1/nodes/${node.name}`, {
      metadata: { ...metadata, ...more, resourceVersion: node.resourceVersion },
      spec: { taints, unschedulable },
    });
  return {
    async launch({ pool, labels }) {
      const owner = await kube.get(`${NODE_POOLS}/${pool.name}`);
      const { metadata } = await kube.create(NODE_CLAIMS, nodeClaimObject(owner, labels));
      const status = { providerID: await launchFor(ground, pool.name, labels[ZONE]) };
      await waitFor('the API server', () =>
        kube.patch(`${NODE_CLAIMS}/${metadata.name}/status`, { status }),
      );
    },
    async register(effect) {
      const path = `${NODE_CLAIMS}/${effect.claim.name}`;
      const claim = await kube.get(path);
      const { annotations } = claim.metadata;
      await changeNode(effect, { annotations, ownerReferences: ownedBy('NodeClaim', claim) });
      const registered = { type: 'Registered', status: 'True', reason: 'Registered', message: '' };
      const conditions = [{ ...registered, lastTransitionTime: new Date().toISOString() }];
      await kube.patch(`${path}/status`, { status: { nodeName: effect.node.name, conditions } });
    },
    changeNode,
    async deleteClaim({ claim, why, deadline }) {
      const path = `${NODE_CLAIMS}/${claim.name}`;
      if (claim.deletedAt === undefined) removals.set(idOf(claim), why);
      if (deadline !== undefined) {
        const annotations = { [DEADLINE]: new Date(deadline / speed).toISOString() };
        await kube.patch(path, { metadata: { annotations } });
      }
      await kube.delete(path);
    },
    releaseClaim: ({ claim }) =>
      kube.patch(`${NODE_CLAIMS}/${claim.name}`, { metadata: { finalizers: [] } }),
    deleteNode: ({ node }) => kube.delete(`/api/v1/nodes/${node.name}`),
    evict: ({ pod }) => {
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod.name } };
      return kube.create(`${podPath(pod)}/eviction`, eviction).catch(ignore(429));
    },
    deletePod: ({ pod, grace }) =>
      kube.delete(podPath(pod), { gracePeriodSeconds: Math.ceil(grace / 1000) }),
    terminate: ({ claim }) => cloud.terminate(idOf(claim)),
  };
}

export async function startStandIn(ground: Ground, speed: number) {
  const { controlPlane, cloud } = ground;
  const { kube } = controlPlane;
  await controlPlane.apply(CRDS);
  await waitFor("Karpenter's CRDs", () => Promise.all([NODE_CLAIMS, NODE_POOLS].map(kube.get)));

  const removals = new Map<string, Why>();
  const [standIn, observer] = [new KarpenterStandIn(), new Observer(kube, cloud, speed)];
  const carryOut = handlers(ground, speed, removals);
  let isStopped = false;

  async function step() {
    const { effects } = standIn.step(await observer.read());
    for (const effect of effects)
      await carryOut[effect.kind](effect as never).catch(ignore(404, 409));
    return effects.length > 0;
  }

  /** Tests stop the API server on purpose. Anything else is a fault of the lab's. */
  function complain(error) {
    const isOutage = error instanceof KubeError ? error.code >= 429 : 'code' in error;
    if (!isOutage) console.error(`Karpenter's stand-in: ${describeError(error)}`);
  }

  const running = (async () => {
    while (!isStopped) await sleep((await step().catch(complain)) ? POLL / 8 : POLL);
  })();
  return {
    removals,
    stop: () => ((isStopped = true), running),
  };
}
