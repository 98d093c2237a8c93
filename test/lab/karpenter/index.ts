import { parseDuration, SECOND } from '../../../src/support/duration.js';
import type { KubeObject } from '../kube.js';
import { conditionOf } from '../machines/kubelet.js';
import { startPart } from '../process.js';
import { allOf, waitFor } from '../wait.js';
import type { Ground } from './machines.js';
import { NODE_POOLS, nodePoolObject, type NodePoolOptions } from './objects.js';
import { type RealKarpenter, startRealKarpenter } from './real.js';
import { startStandIn } from './stand-in.js';

/** The stand-in, unless the real controller is given. */
export function startKarpenter(
  ground: Ground,
  pools: Record<string, NodePoolOptions>,
  speed: number,
  real?: RealKarpenter,
) {
  const { kube } = ground.controlPlane;
  let nodePools: Map<string, KubeObject>;

  /** The stand-in's clock runs at the lab's speed, and the real one's cannot. */
  const hurried = (text?: string) =>
    text && real ? `${Math.ceil(parseDuration(text)! / speed / SECOND)}s` : text;

  /** A NodePool starts empty. Its machines come with pods that select it, as `<pool>-1` and so on. */
  async function addPool(name: string, options: NodePoolOptions) {
    const terminationGracePeriod = hurried(options.terminationGracePeriod);
    const pool = { ...options, terminationGracePeriod, expireAfter: hurried(options.expireAfter) };
    await kube.create(NODE_POOLS, nodePoolObject(name, pool));
    // The real one passes over a pool that it has yet to check, and looks again only 10 s later.
    const isReady = () => conditionOf(nodePools.get(name), 'Ready')?.status === 'True';
    if (real) await waitFor(`the NodePool ${name}`, isReady);
  }

  return startPart(async (cleanup) => {
    const starting = real ? startRealKarpenter(ground, real) : startStandIn(ground, speed);
    const { removals } = cleanup.add(await starting);
    nodePools = cleanup.add(await kube.watch(NODE_POOLS)).objects;
    await allOf(Object.entries(pools).map(([name, pool]) => addPool(name, pool)));
    return {
      /** Why it deleted a claim of its own accord, by instance ID. */
      removals,
      addPool,
    };
  });
}
