import { instanceIdOf } from '../../../../cluster/machine.js';
import type { Node, NodePool, Pod } from '../../../../cluster/model.js';
import { label, workloadOf } from '../../../../cluster/workload.js';
import { bootTimeout, isUnreachable } from '../../../../policy/liveness.js';
import { claimOwnerOf, isInService, remover } from '../../../../policy/ownership.js';
import { podPolicyOf } from '../../../../policy/preview/policy.js';
import { PREVIEW_POLL } from '../../../../policy/preview/preview.js';
import { deadline, toMillis } from '../../../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../../../support/duration.js';
import { showTime } from '../../../../support/text.js';
import { unmark } from '../../../marks/sync.js';
import type { Pass } from '../../../runtime/pass.js';
import { requireLeadership } from '../../../runtime/services.js';
import { cannotDrain, drainOf } from '../../drain/remaining.js';
import { ADVANCE, type NodeContext, type Outcome, type Stage } from '../../types.js';
import { park, unpark } from '../../waits.js';
import { shieldWhileServing } from '../successor.js';
import { mayTerminateAtOnce } from '../termination.js';
import { fullPoolObjection, isApproved, nodePoolOf } from './objections.js';
import {
  movingPods,
  placeholderFor,
  placementOf,
  podsWithoutRoom,
  removePlaceholder,
} from './placeholder.js';
import { expectRecreation } from './recreation.js';

const INITIALIZED = 'karpenter.sh/initialized';
const PLACEHOLDER_POLL = 5 * SECOND;
/** From a Node's creation until the scheduler has had its chance with it. */
const TIME_TO_BIND = 3 * MINUTE;
const DENIED_RETRY = 5 * MINUTE;

/** Karpenter launches nodes for pending pods alone, so a pod of ours is the first to be pending. */
export const awaitRoom: Stage = {
  undo: giveUpRoom,
  async run(context) {
    const { pass, node, run } = context;
    placementOf(run).deletesFirst = undefined;
    if (await mayTerminateAtOnce(context)) return goOn(context);
    if (await keepsRoom(context)) return goOn(context);
    const pool = await nodePoolOf(pass, node);
    if (pass.status.room?.node) return waitForRoom(context, pool);
    if (pool?.isStatic) return inStaticPool(context, pool);

    const placeholder = pass.status.room && (await livePlaceholder(pass));
    // Read live, since after an outage the cache can lack the node that has taken it.
    const host = placeholder?.nodeName
      ? await pass.services.cluster.readNode(placeholder.nodeName)
      : undefined;
    if (host?.labels[INITIALIZED] === 'true' && isInService(host)) return takeRoom(context, host);
    // Room can appear by itself. A node that is on its way for us is waited for all the same.
    const isOnItsWay = host !== undefined || (placeholder !== undefined && mayYetBind(context));
    if (!isOnItsWay && (await podsWithoutRoom(pass, node)).length === 0) return goOn(context);
    if (!placeholder && !doesWithoutRoom(context)) await askForRoom(pass, node);
    return waitForRoom(context, pool);
  },
};

/** A new node shows room before the scheduler binds the placeholder, and unshielded it would go. */
function mayYetBind({ pass, services, config, run, now }: NodeContext): boolean {
  const { room } = pass.status;
  if (!room) return false;
  const isLate = now >= deadline(run.stageSince, bootTimeout(run, config.replace.timeout));
  const since = Math.max(toMillis(room.since) - SECOND, isLate ? now - TIME_TO_BIND : 0);
  return [...services.cluster.nodes()].some(
    (node) => claimOwnerOf(node) && node.createdAt >= since,
  );
}

/** The placeholder goes first, since it holds the very room that the pods need. */
async function goOn(context: NodeContext, outcome = ADVANCE): Promise<Outcome> {
  const { pass, services, node, run, now } = context;
  const resuming = unpark(context);
  if (resuming) return resuming;
  if (pass.status.room && (await services.karpenter.readPlaceholder(pass.name))) {
    requireLeadership(services);
    await services.karpenter.deletePlaceholder(pass.name);
    const message = 'The placeholder is giving up its room.';
    return { kind: 'wait', reason: 'AwaitingRoom', message, until: now + SECOND };
  }
  if (!pass.status.room?.node) pass.status.room = undefined;
  // Noted before any eviction, since a crash just after one leaves it out of `disrupted`.
  const pods = await movingPods(pass, node);
  placementOf(run).moving = [
    ...new Set([...(placementOf(run).moving ?? []), ...pods.map((pod) => label(workloadOf(pod)))]),
  ];
  expectRecreation(context, pods);
  return outcome;
}

async function inStaticPool(context: NodeContext, pool: NodePool): Promise<Outcome> {
  const { pass, node, repair, run } = context;
  const objection = cannotDrain(context) ? undefined : await fullPoolObjection(pass, node, pool);
  if (!objection) return goOn(context);
  const { reason, message } = objection;
  if (!isApproved(pass, repair.id)) return { kind: 'suspend', reason, message };
  placementOf(run).deletesFirst = true;
  return goOn(context, { kind: 'advance', to: 'KeepingEvidence' });
}

/** One that has ended, whose node is going, or that Karpenter ignores gives way to another. */
async function livePlaceholder({ services, name }: Pass): Promise<Pod | undefined> {
  const placeholder = await services.karpenter.readPlaceholder(name);
  const host = placeholder && services.cluster.node(placeholder.nodeName);
  const isLost = host && (host.unschedulable || isUnreachable(host) || remover(host) !== undefined);
  if (!placeholder?.finished && !placeholder?.ownedByNode && !isLost) return placeholder;
  requireLeadership(services);
  await services.karpenter.deletePlaceholder(name);
  return undefined;
}

async function askForRoom(pass: Pass, node: Node): Promise<void> {
  const placeholder = placeholderFor(pass.report, node, await movingPods(pass, node));
  // Stored first, so that no crash forgets the pod.
  pass.status.room ??= { since: pass.timestamp() };
  await pass.save();
  requireLeadership(pass.services);
  await pass.services.karpenter.createPlaceholder(pass.name, placeholder);
}

/** Shielded before the placeholder leaves it, or Karpenter would delete it as empty. */
async function takeRoom(context: NodeContext, host: Node): Promise<Outcome> {
  const { pass } = context;
  const node = { instanceID: instanceIdOf(host) ?? '', nodeName: host.name };
  pass.status.room = { since: pass.timestamp(), ...pass.status.room, node };
  await pass.save();
  return (await keepsRoom(context)) ? goOn(context) : waitForRoom(context, undefined);
}

/** False if the node has gone or been cordoned since. */
async function keepsRoom(context: NodeContext): Promise<boolean> {
  const { pass, services } = context;
  const { room } = pass.status;
  if (!room?.node) return false;
  const { nodeName, instanceID } = room.node;
  const seen = services.cluster.node(nodeName);
  if (seen?.unschedulable) await unmark(services, nodeName, pass.name);
  else if (await shieldWhileServing(context, room.node)) return true;
  // It is remembered for as long as its Node would pass for room.
  if (!seen || !isInService(seen) || instanceIdOf(seen) !== instanceID) room.node = undefined;
  return false;
}

/** Where pods may be evicted with nowhere to go, room is sought only until the time is up. */
function doesWithoutRoom({ pass, config, node, repair, run, now }: NodeContext): boolean {
  const isLate = now >= deadline(run.stageSince, bootTimeout(run, config.replace.timeout));
  return isLate && podPolicyOf(pass, node, repair.id).unplaceablePods === 'evict';
}

/** Karpenter may be down, at its limits or out of capacity. None of those is this node's failure. */
async function waitForRoom(context: NodeContext, pool: NodePool | undefined): Promise<Outcome> {
  const { config, run, now } = context;
  const timeout = bootTimeout(run, config.replace.timeout);
  const ends = deadline(run.stageSince, timeout);
  const launcher = pool ? `NodePool ${pool.name}` : 'Karpenter';
  if (now < ends) {
    const message = `Waiting until ${showTime(ends)} for ${launcher} to launch a node for a placeholder pod.`;
    const until = Math.min(ends, now + PLACEHOLDER_POLL);
    return { kind: 'wait', reason: 'AwaitingRoom', message, until, on: 'newNodes' };
  }
  if (doesWithoutRoom(context)) return goOn(context);
  const message = `${launcher} has made no room for the node's pods in ${formatDuration(timeout)}.`;
  return park(context, { reason: 'NoRoom', message }, now + PREVIEW_POLL);
}

/** Before each round of evictions. If the node that was launched is lost, another is awaited. */
export async function lookAtRoom(context: NodeContext): Promise<Outcome | undefined> {
  if (!context.pass.status.room?.node || (await keepsRoom(context))) return undefined;
  // The wait for the next one is not the drain's time.
  drainOf(context.run).startedAt = undefined;
  return { kind: 'advance', to: 'AwaitingRoom' };
}

/** As a repair ends, and afterwards for as long as the placeholder's deletion is denied. */
async function giveUpRoom(pass: Pass): Promise<void> {
  const { status, services } = pass;
  if (!status.room) return;
  if (status.room.node) await unmark(services, status.room.node.nodeName, pass.name);
  status.room.node = undefined;
  if (await removePlaceholder(services, pass.name)) status.room = undefined;
  else pass.wakeBy(pass.now + DENIED_RETRY);
}
