import { instanceIdOf, NODE_POOL_LABEL } from '../../../../cluster/machine.js';
import type { Node, Pod } from '../../../../cluster/model.js';
import { label, workloadOf } from '../../../../cluster/workload.js';
import { bootTimeout } from '../../../../policy/liveness.js';
import { isInService } from '../../../../policy/ownership.js';
import { podNames } from '../../../../policy/preview/pods.js';
import { isBeingCancelled } from '../../../../policy/problems.js';
import { deadline, toMillis } from '../../../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../../../support/duration.js';
import { listSome, showTime } from '../../../../support/text.js';
import type { Context, Outcome, Stage } from '../../types.js';
import { waitAside } from '../../waits.js';
import { NO_NODE } from '../stranded.js';
import { unlessDenied } from './objections.js';
import { placementOf } from './placeholder.js';
import { notYetRecreated } from './recreation.js';

const POLL = 5 * SECOND;
/** For a controller to make a pod in place of one that was just released. */
const RECREATED_AFTER = 5 * SECOND;
/** After an outage of the API server, a controller can back off for a minute before it looks. */
const CONTROLLERS_TURN = 3 * MINUTE;

/** No new node may be needed, so a replacement has worked once the pods are placed. */
export const awaitPods: Stage = {
  committed: true,
  outlivesNode: true,
  async run(context): Promise<Outcome> {
    const { pass, config, repair, run, now } = context;
    const timeout = bootTimeout(run, config.replace.timeout);
    const ends = deadline(run.stageSince, timeout);
    const wait = (awaited: string, latest = ends): Outcome => {
      const message = `The old machine is gone. Waiting until ${showTime(latest)} for ${awaited}.`;
      const until = Math.min(latest, now + POLL);
      return { kind: 'wait', reason: 'AwaitingPods', message, until, on: 'newNodes' };
    };

    // Read first, so that a pod which is made between the two reads is seen as pending.
    const lacking = await notYetRecreated(context);
    const pending = await pendingPods(context);
    if (pending.length > 0) {
      placementOf(run).nonePendingSince = undefined;
      if (now < ends) return wait(`${podNames(pending)} to be placed`);
      const message = `The old machine is gone, but no node has taken ${podNames(pending)} in ${formatDuration(timeout)}.`;
      if (isBeingCancelled(pass)) return { kind: 'cancel', reason: 'CancelledByRequest', message };
      return waitAside(context, 'has left pods pending', { reason: 'PodsNotPlaced', message });
    }
    if (lacking.length > 0) {
      // A StatefulSet may make one pod only after another has started.
      const since = (placementOf(run).nonePendingSince ??= pass.timestamp());
      const turnEnds = Math.min(ends, deadline(since, CONTROLLERS_TURN));
      if (now < turnEnds)
        return wait(`the pods of ${listSome(lacking)} to be made again`, turnEnds);
    }
    const hasReleased = repair.disrupted?.some(({ how }) => how === 'Released');
    if (hasReleased && now < Math.min(ends, deadline(run.stageSince, RECREATED_AFTER)))
      return wait('the released pods to be made again');

    const successor = successorOf(context);
    if (!successor && now < ends && (await isStatic(context))) return wait('its successor');
    placementOf(run).moving =
      placementOf(run).recreating =
      placementOf(run).nonePendingSince =
        undefined;
    repair.successorID = successor && instanceIdOf(successor);
    const where = successor ? `; ${successor.name} is new in its pool` : '';
    const pods =
      lacking.length > 0
        ? `but not every pod of ${listSome(lacking)} was made again, so check it unless it was scaled down or updated`
        : 'and its pods are placed';
    const message = `${pass.spec.instanceID ?? ''} is terminated, ${pods}${where}.`;
    return { kind: 'succeed', reason: 'Replaced', message };
  },
};

/** A workload may have had pending pods long before, and those are not this repair's. */
async function pendingPods({ services, repair, run }: Context): Promise<Pod[]> {
  const { disrupted = [], startedAt } = repair;
  const moved = new Set([
    ...(placementOf(run).moving ?? []),
    ...disrupted.map(({ workload }) => workload),
  ]);
  if (moved.size === 0) return [];
  const wasReleased = (name: string): boolean =>
    disrupted.some(({ workload, how }) => workload === name && how === 'Released');
  return (await services.cluster.listPods(NO_NODE)).filter((pod) => {
    const name = label(workloadOf(pod));
    const isOurs =
      moved.has(name) && (wasReleased(name) || pod.createdAt >= toMillis(startedAt) - SECOND);
    return isOurs && !pod.finished && pod.deleteBy === undefined;
  });
}

/** The node on which the same problem would be an inherited fault, if one was launched. */
function successorOf({ pass, services, repair }: Context): Node | undefined {
  const launched = pass.status.room?.node;
  const ours = launched && services.cluster.node(launched.nodeName);
  if (ours) return ours;
  const { replacements, underWay } = pass.fleet.current();
  const isTaken = (node: Node): boolean =>
    replacements.has(instanceIdOf(node) ?? '') ||
    underWay.some(({ room }) => room?.node?.nodeName === node.name);
  return [...services.cluster.nodes()].find(
    (node) =>
      node.createdAt >= toMillis(repair.startedAt) - SECOND &&
      node.labels[NODE_POOL_LABEL] === pass.status.nodePool &&
      isInService(node) &&
      !isTaken(node),
  );
}

async function isStatic({ pass, services }: Context): Promise<boolean> {
  const { nodePool } = pass.status;
  const pool = nodePool
    ? await services.karpenter.readPool(nodePool).catch(unlessDenied)
    : undefined;
  return pool?.isStatic === true;
}
