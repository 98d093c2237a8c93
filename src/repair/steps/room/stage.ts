import { instanceIdOf } from '../../../cluster/machine.js';
import type { Node, Pod } from '../../../cluster/model.js';
import { NO_NODE } from '../../../cluster/port.js';
import { mayGoWithoutRoom } from '../../../policy/guards/people.js';
import { exclusionOf } from '../../../policy/guards/scope.js';
import { planOf } from '../../../policy/ladder.js';
import { pinnedPods } from '../../../policy/preview/placement.js';
import { isYetToBeMadeAgain, podNames } from '../../../policy/preview/pods.js';
import { PREVIEW_POLL } from '../../../policy/preview/preview.js';
import { fits, meetsTerms, toleratesNode } from '../../../policy/preview/scheduling.js';
import { endsNode } from '../../../policy/steps/registry.js';
import type { RoomProgress } from '../../../reports/room.js';
import type { StepRun } from '../../../reports/step-run.js';
import { deadline, toMillis } from '../../../support/clock.js';
import { distinct } from '../../../support/collections.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import { shieldWhileServing, unmark } from '../../marks/sync.js';
import { noteMoving } from '../../observe/moved.js';
import { Pass } from '../../runtime/pass.js';
import { cannotDrain } from '../drain/remaining.js';
import { ownerOf } from '../replace/owner.js';
import { machineTime, mayTerminateAtOnce } from '../replace/termination.js';
import { ADVANCE, type NodeContext, type Outcome, type Stage } from '../types.js';
import { describeRefusal, isParked, park, unlessDenied, unpark, waitUntil } from '../waits.js';
import { askForRoom, placeholderHosts, removePlaceholders } from './placeholders.js';
import { movingPods, searchRoom, withoutRoom, type Search } from './search.js';

// Before any drain, and before each round of it, every pod must have somewhere to go.

const POLL = 5 * SECOND;
const DENIED_RETRY = 5 * MINUTE;
/** Others may take the room that came for us. After this many times, no more is asked for. */
const MOST_FINDS = 4;
/** A budget that is closed for a rollout must not cost a machine. */
const BUDGET_PATIENCE = 5 * MINUTE;
const FRESH_FOR = 2 * SECOND;
/** The scheduler backs off from a pod for up to ten seconds. */
const SCHEDULERS_TURN = 15 * SECOND;
const NEW_FOR = 10 * MINUTE;

export function roomOf(run: StepRun): RoomProgress {
  return (run.progress.room ??= {});
}

export const awaitRoom: Stage = {
  undo: giveUpRoom,
  async run(context) {
    const { pass, node, repair, run, now } = context;
    const progress = roomOf(run);
    const supply = (progress.supply ??= await ownerOf(pass).supply(pass));
    progress.without = progress.deletesFirst = undefined;
    // Pods behind a partition may still serve, and in a NodePool no successor waits for them.
    const mayServe =
      supply === 'Autoscaler' && pass.status.owner !== undefined && endsNode(run.step);
    if (cannotDrain(context) && (!mayServe || (await mayTerminateAtOnce(context))))
      return goOn(context);

    // In this order, a pod that is placed between the two reads is seen by one of them.
    const pending = isRoomNew(context) ? await context.services.cluster.listPods(NO_NODE) : [];
    const search = await secureRoom(context, await movingPods(pass, node));
    if (!search.why) {
      progress.seenAt = pass.timestamp();
      return awaitScheduler(context, pending, search.hosts) ?? goOn(context);
    }

    progress.contestedSince = undefined;
    const ends = deadline(run.stageSince, machineTime(context));
    const asks = supply === 'Autoscaler' && (progress.finds ?? 0) < MOST_FINDS;
    const sparedBy = (asks ? ends : toMillis(run.stageSince)) + BUDGET_PATIENCE;
    const facts = { ...search, supply, mayWait: now < sparedBy };
    const way =
      asks && now < ends ? undefined : await withoutRoom(pass, node, planOf(repair), facts);
    if (way === 'wait')
      return waitUntil(context, 'the budgets to spare all its pods at once', {
        reason: 'Draining',
        ends: sparedBy,
        poll: POLL,
      });
    if (way === 'replace') {
      await giveUpRoom(pass);
      return { kind: 'skip', reason: 'StepUnavailable', message: `${search.why}.` };
    }
    if (way === 'go') {
      progress.without = true;
      if (supply !== 'Static' || !endsNode(run.step) || !mayGoWithoutRoom(pass, planOf(repair)))
        return goOn(context);
      progress.deletesFirst = true;
      noteMoving(pass, search.pods);
      return goOn(context, { kind: 'advance', to: 'KeepingEvidence' });
    }
    const refusal = asks ? await askForRoom(pass, node, search).catch(describeRefusal) : undefined;
    const but = refusal ? `, but a placeholder is refused: ${refusal}` : '';
    if (way) return { ...park(context, way, now + PREVIEW_POLL), on: 'newNodes' };
    const wait = { reason: 'AwaitingRoom', ends, poll: POLL, on: 'newNodes' } as const;
    return waitUntil(context, `a new node with room for ${podNames(search.stranded)}${but}`, wait);
  },
};

/** Pending pods have had their chance at any other room. What placeholders hold, they still cannot have. */
function isRoomNew({ pass, services, run, now }: NodeContext): boolean {
  if (pass.status.room?.asking) return false;
  const isNew = ({ createdAt }: Node): boolean => now < createdAt + NEW_FOR;
  return roomOf(run).finds !== undefined || [...services.cluster.nodes()].some(isNew);
}

/** New room goes first to the pods that were pending before ours. */
function awaitScheduler(context: NodeContext, pending: Pod[], hosts: Node[]): Outcome | undefined {
  const mayTake = (pod: Pod): boolean =>
    !pod.finished &&
    hosts.some(
      (host) =>
        meetsTerms(host, pod.nodeTerms) && toleratesNode(pod, host) && fits(pod, host.allocatable),
    );
  const rivals = pending.filter(mayTake);
  if (rivals.length === 0) return undefined;
  const since = (roomOf(context.run).contestedSince ??= context.pass.timestamp());
  const ends = deadline(since, SCHEDULERS_TURN);
  if (context.now >= ends) return undefined;
  return waitUntil(context, `the scheduler to place ${podNames(rivals)}`, {
    reason: 'AwaitingRoom',
    ends,
    poll: SECOND,
  });
}

/** The placeholders go first, since they hold the very room that the pods need. */
async function goOn(context: NodeContext, outcome = ADVANCE): Promise<Outcome> {
  const { pass, services, run, now } = context;
  const { room } = pass.status;
  if (isParked(context) || !room?.asking) return unpark(context) ?? outcome;
  // Another look follows even if none is left, since a pod may have pushed them out.
  await removePlaceholders(services, pass.name);
  room.asking = undefined;
  roomOf(run).finds = (roomOf(run).finds ?? 0) + 1;
  if (!roomOf(run).without) run.stageSince = pass.timestamp();
  const message = 'The placeholders are giving up their room.';
  return { kind: 'wait', reason: 'AwaitingRoom', message, until: now + SECOND };
}

/** Finds room, and keeps an autoscaler from removing the nodes that give it. */
async function secureRoom({ pass, run, config }: NodeContext, pods: Pod[]): Promise<Search> {
  const [lost, launched] = [new Set<string>(), await placeholderHosts(pass)];
  for (let search = await searchRoom(pass, pods); ;) {
    if (!search.why) search = await searchRoom(pass, pods, lost);
    if (search.why) return search;
    const known = lost.size;
    const isOurs = (host: Node): boolean =>
      !exclusionOf(host, config) || host.createdAt >= toMillis(run.startedAt);
    const hosts = distinct([...search.hosts, ...launched]).filter(isOurs);
    for (const host of roomOf(run).supply === 'Autoscaler' ? hosts : []) {
      const room = (pass.status.room ??= { since: pass.timestamp(), hosts: [] });
      room.hosts = distinct([...room.hosts, host.name]);
      await pass.save();
      if (!(await shieldWhileServing(pass, host.name, instanceIdOf(host) ?? '')))
        lost.add(host.name);
    }
    if (lost.size === known) return search;
  }
}

/** Before a round of evictions. False if the room has been taken. */
export async function hasRoomLeft(context: NodeContext, due: Pod[]): Promise<boolean> {
  const { services, node, run, now } = context;
  const { without, seenAt } = roomOf(run);
  if (without === true || (seenAt && now < deadline(seenAt, FRESH_FOR))) return true;
  const pinned = await pinnedPods(node, due, services.cluster);
  const pods = due.filter((pod) => isYetToBeMadeAgain(pod) && !pinned.includes(pod));
  return pods.length === 0 || !(await secureRoom(context, pods)).why;
}

/** Once the pods have no more use for it, and afterwards for as long as a placeholder's deletion is denied. */
export async function giveUpRoom(pass: Pass): Promise<void> {
  const { status, services, name } = pass;
  if (!status.room) return;
  for (const host of status.room.hosts) await unmark(services, host, name);
  status.room.hosts = [];
  try {
    if (status.room.asking) await removePlaceholders(services, name);
    status.room = undefined;
  } catch (error) {
    unlessDenied(error);
    pass.wakeBy(pass.now + DENIED_RETRY);
  }
}
