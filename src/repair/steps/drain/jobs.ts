import type { Node } from '../../../cluster/model.js';
import { ANY_VERSION } from '../../../cluster/port.js';
import { isProtectedJob } from '../../../policy/preview/pods.js';
import { podPolicyOf, type Obstacle } from '../../../policy/preview/policy.js';
import { PREVIEW_POLL, previewDrain } from '../../../policy/preview/preview.js';
import { endsNode, entryOf, type Step } from '../../../policy/steps/registry.js';
import type { Pass } from '../../runtime/pass.js';
import { ADVANCE, type NodeContext, type Stage } from '../types.js';
import { isParked, park, unpark } from '../waits.js';
import { cannotDrain } from './remaining.js';

/** What the drain of this step would meet. */
export function previewStep(
  pass: Pass,
  node: Node,
  step: Step,
  repairId: string,
): Promise<Obstacle | undefined> {
  return previewDrain(node, pass.services.cluster, {
    policy: podPolicyOf(pass, node, repairId),
    now: pass.now,
    successorComing: endsNode(step),
    nodeReturns: entryOf(step).node === 'returns',
  });
}

/** Follows the cordon, which keeps new Jobs away. Hours may pass, so the whole preview is repeated. */
export const awaitJobs: Stage = {
  async run(context) {
    const { pass, node, repair, run, now } = context;
    const mayWait =
      !cannotDrain(context) && (isParked(context) || (await hasProtectedJob(context)));
    const obstacle = mayWait ? await previewStep(pass, node, run.step, repair.id) : undefined;
    if (!obstacle) return unpark(context) ?? ADVANCE;
    return park(context, { ...obstacle, message: `${obstacle.message}.` }, now + PREVIEW_POLL);
  },
};

async function hasProtectedJob({ pass, node, repair, now }: NodeContext): Promise<boolean> {
  const policy = podPolicyOf(pass, node, repair.id);
  const pods = await pass.services.cluster.listPods(node.name, ANY_VERSION);
  return pods.some((pod) => isProtectedJob(pod, policy, now));
}
