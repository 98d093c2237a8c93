import type { Instance } from '../../../cloud/port.js';
import { ANY_VERSION } from '../../../cluster/port.js';
import { bootTimeout, isDown, isGoing, isGone } from '../../../policy/liveness.js';
import { FENCE, fenceEnd } from '../../../policy/marks.js';
import { mustLeave } from '../../../policy/preview/pods.js';
import { deadline, toMillis } from '../../../support/clock.js';
import { formatDuration, SECOND } from '../../../support/duration.js';
import { listSome } from '../../../support/text.js';
import { boundPods, guardNode, releaseWorkloads } from '../../marks/fence.js';
import { releaseMarks } from '../../marks/sync.js';
import { describeInstance, instanceId } from '../../observe/node.js';
import { requireLeadership } from '../../runtime/services.js';
import { cannotDrain, drainOf } from '../drain/remaining.js';
import { VOLUME_POLL } from '../drain/volumes.js';
import {
  ADVANCE,
  CONSISTENT_AFTER,
  suspend,
  type Context,
  type NodeContext,
  type Outcome,
  type Stage,
} from '../types.js';
import { waitAside, waitUntil } from '../waits.js';
import { terminationObjection } from './losses.js';

const LONGEST_POLL = 2 * SECOND;

/** Pods behind a partition may still be serving, so only EC2's word lets us skip the successor. */
export async function mayTerminateAtOnce(context: NodeContext): Promise<boolean> {
  if (!cannotDrain(context) || context.config.replace.oldInstance === 'keep') return false;
  const instance = await describeInstance(context.pass);
  return isDown(instance) || isGone(instance);
}

/** The call that ends a replacement, once its owner has nothing more to wait for. */
export async function terminate(context: NodeContext, instance?: Instance): Promise<Outcome> {
  const { pass, services, node, repair, run } = context;
  const objection = await terminationObjection(pass, node, { repairId: repair.id });
  if (objection) return suspend(objection);

  const isSilent = cannotDrain(context);
  if (isSilent || drainOf(run).result !== 'Finished' || (await hasPodsLeft(context)))
    await guardNode(pass);
  const id = instanceId(pass);
  const hung = isSilent && instance?.impaired === true;
  return {
    kind: 'send',
    name: 'TerminateInstances',
    reason: 'Terminating',
    description: `Terminating ${id}${hung ? ', without waiting for its hung system to shut down' : ''}.`,
    call: () => services.cloud.terminate(id, { hung }),
  };
}

/** A drain finishes without the pods that a hung runtime cannot stop. */
export async function hasPodsLeft({ services, node }: NodeContext): Promise<boolean> {
  return (await services.cluster.listPods(node.name, ANY_VERSION)).some(mustLeave);
}

export async function watchTermination(
  context: Context,
  call = context.run.calls.TerminateInstances,
): Promise<Outcome> {
  const { pass, run, now } = context;
  const instance = await describeInstance(pass);
  if (isGone(instance)) return ADVANCE;
  const wasLost = !call?.accepted && !isGoing(instance);
  if (wasLost && now >= deadline(run.stageSince, CONSISTENT_AFTER)) {
    return { kind: 'advance', to: 'Terminating' };
  }
  return awaitMachine(context, 'EC2 to confirm that the machine is off', wasLost);
}

/** How long a successor has to come up, or a machine to go. */
export function machineTime({ run, config }: Context): number {
  return bootTimeout(run, config.replace.timeout);
}

/** A machine that is slow to go cannot be hurried, so other repairs get the slot. */
export function awaitMachine(context: Context, what: string, mayBeLost: boolean): Outcome {
  const { run, now } = context;
  const ends = deadline(run.stageSince, machineTime(context));
  if (now >= ends && !mayBeLost) {
    const message = `After ${formatDuration(machineTime(context))}, it still waits for ${what}. That can take hours; its pods are not released yet, and other repairs go on.`;
    return waitAside(context, 'is slow to terminate', { reason: 'SlowTermination', message });
  }
  const poll = Math.min(LONGEST_POLL, SECOND / 4 + now - toMillis(run.stageSince));
  return { ...waitUntil(context, what, { reason: 'Terminating', ends, poll }), until: now + poll };
}

export const releasePods: Stage = {
  committed: true,
  outlivesNode: true,
  async run(context) {
    const { pass, config, repair, run } = context;
    const { status } = pass;
    const pods = pass.liveNode ? await boundPods(pass) : [];
    const isDue = pass.liveNode && (pods.length > 0 || drainOf(run).result !== 'Finished');
    const left = isDue ? await releaseWorkloads(pass, pods) : [];
    const { fence } = status;
    if (fence && left.length > 0) {
      const wait = { ends: fenceEnd(fence, config), poll: VOLUME_POLL, on: 'workloads' } as const;
      const what = `Kubernetes to release ${listSome(left)}`;
      return waitUntil(context, what, { reason: 'Terminating', ...wait });
    }
    // The pods count toward this repair's cost, even if they were released before it began.
    if (fence?.disrupted) repair.disrupted = [...(repair.disrupted ?? []), ...fence.disrupted];
    status.fence &&= { stage: 'Released', since: status.fence.since };
    return ADVANCE;
  },
};

/** Left behind, the Node could be inherited, cordon and all, by the next machine with its IP. */
export const deleteNode: Stage = {
  committed: true,
  outlivesNode: true,
  async run({ pass, services }) {
    if (!pass.liveNode) return ADVANCE;
    requireLeadership(services);
    await services.cluster.deleteNode(pass.liveNode);
    if (pass.liveNode.finalizers.includes(FENCE) && (await pass.readNode()))
      await releaseMarks(pass);
    pass.liveNode = undefined;
    return ADVANCE;
  },
};
