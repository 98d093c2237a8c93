import { CloudError } from '../../../../cloud/port.js';
import { instanceIdOf, NODE_POOL_LABEL } from '../../../../cluster/machine.js';
import type { Node, NodeClaim } from '../../../../cluster/model.js';
import { isForbidden } from '../../../../cluster/port.js';
import { isBareMetal, isGoing } from '../../../../policy/liveness.js';
import { volumeTimeout } from '../../../../policy/marks.js';
import { isInService } from '../../../../policy/ownership.js';
import { isBeingCancelled } from '../../../../policy/problems.js';
import type { Call } from '../../../../reports/schema.js';
import type { Status } from '../../../../reports/status.js';
import { deadline, toMillis } from '../../../../support/clock.js';
import { MINUTE, SECOND } from '../../../../support/duration.js';
import { describeError } from '../../../../support/errors.js';
import { boundPods, guardNode } from '../../../marks/fence.js';
import { awaitMoved } from '../../../observe/moved.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { isStillDrained } from '../../drain/drain.js';
import { recordDisruption } from '../../drain/evictions.js';
import { cannotDrain, drainOf } from '../../drain/remaining.js';
import { askForPermission } from '../../prepare.js';
import {
  ADVANCE,
  cancel,
  suspend,
  type Context,
  type NodeContext,
  type Outcome,
  type Stage,
  type Stages,
} from '../../types.js';
import { unlessDenied, waitUntil } from '../../waits.js';
import { terminationObjection } from '../losses.js';
import {
  awaitMachine,
  hasPodsLeft,
  machineTime,
  terminate,
  watchTermination,
} from '../termination.js';
import { budgetObjection, claimOf, nodePoolOf, whyNotOurs } from './objections.js';

/** Unlike EC2, the API server shows a deletion at once, and a second one by UID does no harm. */
const RESEND_AFTER = 10 * SECOND;

/** Karpenter would drain a dead node for seven minutes. On Auto Mode, only it may terminate. */
function terminatesItself(context: NodeContext): boolean {
  return cannotDrain(context) && context.pass.status.owner !== 'AutoMode';
}

export const checkPermissions: Stage = {
  async run(context) {
    const { services, node, run } = context;
    if (terminatesItself(context)) return askForPermission(context);
    run.bareMetal = isBareMetal(node) || undefined;
    if (node.claim) await services.karpenter.deleteClaim(node.claim, { dryRun: true });
    return ADVANCE;
  },
};

export const sendRemoval: Stage = {
  async run(context) {
    const { pass, node, repair, run, now } = context;
    const instance = await describeInstance(pass);
    if (isGoing(instance)) return ADVANCE;
    const claim = await claimOf(pass);
    const isOurs = claim !== undefined && !claim.deleting;
    if (!isOurs && run.calls.DeleteNodeClaim) return ADVANCE;
    const closed = budgetObjection(await nodePoolOf(pass), now);
    if (!isOurs || closed) return cancel(closed ?? whyNotOurs(claim));
    if (!run.progress.room?.deletesFirst && !(await isStillDrained(context)))
      return { kind: 'advance', to: 'AwaitingRoom' };
    if (terminatesItself(context)) {
      delete run.calls.DeleteNodeClaim;
      return terminate(context, instance);
    }

    const loss = await terminationObjection(pass, node, { repairId: repair.id });
    if (loss) return suspend(loss);
    // Karpenter leaves such pods behind too. Only EC2's word that the machine is off releases them.
    if (instance && drainOf(run).result === 'Finished' && (await hasPodsLeft(context)))
      await guardNode(pass);
    return deleteClaim(context, claim);
  },
};

async function deleteClaim(context: NodeContext, { name, uid }: NodeClaim): Promise<Outcome> {
  const { pass, services, repair, run } = context;
  const left = drainOf(run).result === 'Finished' ? [] : await boundPods(pass);
  return {
    kind: 'send',
    name: 'DeleteNodeClaim',
    subject: `${name}/${uid}`,
    reason: 'Terminating',
    description: `Deleting NodeClaim ${name}, so that ${instanceId(pass)} is terminated.`,
    async call() {
      try {
        await services.karpenter.deleteClaim({ name, uid });
      } catch (error) {
        throw new CloudError(isForbidden(error) ? 'denied' : 'unknown', describeError(error));
      }
      // Karpenter evicts these on our word.
      for (const pod of left) recordDisruption(repair, pod, 'Evicted');
    },
  };
}

export const awaitRemoval: Stage = {
  committed: true,
  outlivesNode: true,
  run(context) {
    const call = context.run.calls.DeleteNodeClaim;
    return call ? watchClaim(context, call) : watchTermination(context);
  },
};

async function watchClaim(context: Context, { subject = '', accepted }: Call): Promise<Outcome> {
  const [name = '', uid] = subject.split('/');
  const { pass, services, config, run, now } = context;
  const isKnownDeleted = accepted === true || pass.liveNode?.deleting !== false;
  const reading = services.karpenter.readClaim(name);
  const [found, instance] = await Promise.all([
    isKnownDeleted ? reading.catch(unlessDenied) : reading,
    services.cloud.describeInstance(instanceId(pass)),
  ]);
  const claim = found?.uid === uid ? found : undefined;
  // Where the account hides the instance, the claim tells: it goes only after its machine.
  const isForgotten = pass.status.owner !== 'AutoMode' || (!claim && !pass.liveNode);
  if (instance ? instance.state === 'terminated' : isForgotten) return ADVANCE;

  const wasLost = claim?.deleting === false;
  if (wasLost && now >= deadline(run.stageSince, RESEND_AFTER))
    return { kind: 'advance', to: 'Terminating' };

  // The claim waits for its Node, so ours is kept for long only while EC2 can tell when it is off.
  const keptUntil = deadline(
    run.stageSince,
    instance ? machineTime(context) : volumeTimeout(config),
  );
  if (now >= keptUntil && pass.status.fence?.stage === 'Guarding') pass.status.fence = undefined;
  return awaitMachine(context, `Karpenter to terminate the machine of NodeClaim ${name}`, wasLost);
}

/** No new node may be needed, so the successor is known only once the pods are placed. */
const awaitPods: Stage = {
  committed: true,
  outlivesNode: true,
  async run(context): Promise<Outcome> {
    const { pass, repair, run, now } = context;
    const ends = deadline(run.stageSince, machineTime(context));
    const wait = isBeingCancelled(pass) ? undefined : await awaitMoved(pass, run, ends);
    if (wait) return wait;
    const successor = successorOf(context);
    if (!successor && now < ends && run.progress.room?.supply === 'Static')
      return waitUntil(context, 'its successor', {
        reason: 'AwaitingSuccessor',
        ends,
        poll: MINUTE,
        on: 'newNodes',
      });
    repair.successorID = successor && instanceIdOf(successor);
    const where = successor ? `; ${successor.name} is new in its pool` : '';
    return {
      kind: 'succeed',
      reason: 'Replaced',
      message: `${instanceId(pass)} is terminated${where}.`,
    };
  },
};

/** The node on which the same problem would be an inherited fault, if one was launched. */
function successorOf({ pass: { status, fleet }, services, repair }: Context): Node | undefined {
  const { replacements, underWay } = fleet.current();
  const launched = [...services.cluster.nodes()].filter(
    (node) =>
      node.createdAt >= toMillis(repair.startedAt) - SECOND &&
      node.labels[NODE_POOL_LABEL] === status.nodePool &&
      !replacements.has(instanceIdOf(node) ?? ''),
  );
  const gives = ({ name }: Node, { room }: Status): boolean => room?.hosts.includes(name) === true;
  const isFree = (node: Node): boolean =>
    isInService(node) && !underWay.some((each) => gives(node, each));
  return launched.find((node) => gives(node, status)) ?? launched.find(isFree);
}

/** Karpenter and Auto Mode. */
export const karpenterStages: Stages = {
  CheckingPermission: checkPermissions,
  Terminating: sendRemoval,
  AwaitingTermination: awaitRemoval,
  AwaitingPods: awaitPods,
};
