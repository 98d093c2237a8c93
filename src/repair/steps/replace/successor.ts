import { instanceIdOf } from '../../../cluster/machine.js';
import { claimOwnerOf, isShifted, remover } from '../../../policy/ownership.js';
import { podPolicyOf } from '../../../policy/preview/policy.js';
import { PREVIEW_POLL, previewDrain } from '../../../policy/preview/preview.js';
import { withoutLag } from '../../../policy/preview/without-lag.js';
import type { Status } from '../../../reports/status.js';
import { deadline } from '../../../support/clock.js';
import { showTime } from '../../../support/text.js';
import { markNode, shieldOf } from '../../marks/sync.js';
import { cannotDrain } from '../drain/remaining.js';
import { ADVANCE, type Context, type Outcome, type Stage } from '../types.js';

// The node that is to take the pods, whoever has launched it.

/** Shields it, unless it has gone or is going: then the shield comes off, and the answer is false. */
export async function shieldWhileServing(
  { pass, services }: Context,
  { instanceID, nodeName }: { instanceID: string; nodeName: string },
): Promise<boolean> {
  // A Node stays Ready for most of a minute after its machine has gone.
  const instance = await services.cloud.describeInstance(instanceID);
  const node = await services.cluster.readNode(nodeName);
  if (!node) return false;
  const isRunning = instance ? instance.state === 'running' : claimOwnerOf(node) === 'AutoMode';
  const isServing =
    isRunning &&
    node.ready === 'True' &&
    instanceIdOf(node) === instanceID &&
    !remover(node) &&
    !isShifted(node);
  await markNode(services, node, pass.name, { shield: isServing && shieldOf(pass) });
  return isServing;
}

/** The successor may be in another zone than a pod's volume. */
export function checkPlacement(successorOf: (status: Status) => string | undefined): Stage {
  return {
    async run(context): Promise<Outcome> {
      const { pass, services, config, node, run, now } = context;
      if (cannotDrain(context)) return ADVANCE;
      const options = {
        policy: podPolicyOf(pass, node, context.repair.id),
        now,
        successorComing: false,
        preferredNode: successorOf(pass.status),
      };
      let obstacle = await previewDrain(node, services.cluster, options);
      // With no node launched for them, the pods need room that others may just have taken.
      if (!obstacle && !options.preferredNode) {
        obstacle = await previewDrain(node, withoutLag(services.cluster), options);
      }
      if (!obstacle) return ADVANCE;
      const ends = deadline(run.stageSince, config.drain.timeout);
      if (now >= ends) return { kind: 'fail', ...obstacle };
      const message = `${obstacle.message}. Waiting until ${showTime(ends)}.`;
      const until = Math.min(ends, now + PREVIEW_POLL);
      return { kind: 'wait', reason: obstacle.reason, message, until, on: 'newNodes' };
    },
  };
}
