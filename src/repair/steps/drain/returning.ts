// Pods that reach the node after its drain began: which are evicted again, and at what pace.
import type { Pod } from '../../../cluster/model.js';
import { label, workloadOf } from '../../../cluster/workload.js';
import { protection, toleratesCordon } from '../../../policy/preview/pods.js';
import { podPolicyOf } from '../../../policy/preview/policy.js';
import { shortHash } from '../../../reports/schema.js';
import { toMillis, type Millis } from '../../../support/clock.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import type { NodeContext } from '../types.js';
import { drainOf } from './remaining.js';

/**
 * After an outage of the API server, a scheduler can take a minute to learn of a cordon. The chase
 * is counted in rounds, because the outage itself would use up a span of time.
 */
const CHASES = 8;
const CHASE_AFTER = 15 * SECOND;
/** A pod that comes back this close to the drain's timeout is left, as it could not stop in time. */
const LAST_CALL = MINUTE;

/** A pod that ignores the cordon comes straight back, so chasing it would never end. */
export function cameLate(context: NodeContext, pod: Pod): boolean {
  const { pass, node, repair, run, config, now } = context;
  if (!isNew(context, pod)) return false;
  if (protection(pod, podPolicyOf(pass, node, repair.id), now)) return false;
  if (toleratesCordon(pod)) return true;
  // A scheduler that is late will place the next pod elsewhere. One that heeds no cordon will not.
  const lastRound = drainOf(run).chasedAt?.[CHASES - 1];
  if (lastRound && isNewerThan(pod, toMillis(lastRound))) return true;
  const lastCall = drainStart(context) + config.drain.timeout - LAST_CALL;
  return (pod.skipsScheduler || isNewerThan(pod, lastCall)) && wasEvictedFrom(context, pod);
}

/** Evicted at once, it would be made and bound again as fast as the controllers can. */
export function hasJustComeBack(context: NodeContext, pod: Pod): boolean {
  if (!isNew(context, pod) || context.now >= pod.createdAt + CHASE_AFTER) return false;
  // An operator can give each new pod a new owner, so a chase under way paces them all.
  return drainOf(context.run).chasedAt !== undefined || wasEvictedFrom(context, pod);
}

/** Only an accepted eviction may be noted: refusals must not use up the chase. */
export function noteEviction(context: NodeContext, pod: Pod): void {
  if (isNew(context, pod)) countRound(context);
  if (!wasEvictedFrom(context, pod))
    (drainOf(context.run).evictedWorkloads ??= []).push(workloadKey(pod));
}

/** Evictions close together are one round, however many workloads keep coming. */
function countRound({ pass, run, now }: NodeContext): void {
  const chases = drainOf(run).chasedAt ?? [];
  const last = chases.at(-1);
  if (chases.length >= CHASES || (last && now < toMillis(last) + CHASE_AFTER)) return;
  drainOf(run).chasedAt = [...chases, pass.timestamp()];
}

function isNew(context: NodeContext, pod: Pod): boolean {
  return isNewerThan(pod, drainStart(context));
}

function wasEvictedFrom({ run }: NodeContext, pod: Pod): boolean {
  return drainOf(run).evictedWorkloads?.includes(workloadKey(pod)) === true;
}

function workloadKey(pod: Pod): string {
  return shortHash(label(workloadOf(pod)));
}

/** The API server rounds the time of creation down to a second. */
function isNewerThan(pod: Pod, time: Millis): boolean {
  return pod.createdAt > time - SECOND;
}

function drainStart({ run }: NodeContext): Millis {
  return toMillis(drainOf(run).startedAt ?? run.startedAt);
}
