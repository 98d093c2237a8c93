import { parseDuration, SECOND } from '../../../src/support/duration.js';
import { startPart } from '../process.js';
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
  /** The stand-in's clock runs at the lab's speed, and the real one's cannot. */
  const hurried = (text?: string) =>
    text && real ? `${Math.ceil(parseDuration(text)! / speed / SECOND)}s` : text;

  /** A NodePool starts empty. Its machines come with pods that select it, as `<pool>-1` and so on. */
  async function addPool(name: string, options: NodePoolOptions) {
    const terminationGracePeriod = hurried(options.terminationGracePeriod);
    const pool = { ...options, terminationGracePeriod, expireAfter: hurried(options.expireAfter) };
    await ground.controlPlane.kube.create(NODE_POOLS, nodePoolObject(name, pool));
  }

  return startPart(async (cleanup) => {
    const starting = real ? startRealKarpenter(ground, real) : startStandIn(ground, speed);
    const { removals } = cleanup.add(await starting);
    for (const [name, pool] of Object.entries(pools)) await addPool(name, pool);
    return {
      /** Why it deleted a claim of its own accord, by instance ID. */
      removals,
      addPool,
    };
  });
}
