import { MINUTE } from '../../src/support/duration.js';
import { DISRUPTED, FINALIZER, INITIALIZED, REGISTERED, UNREGISTERED } from './port.js';
import type { Claim, Node } from './port.js';
import type { Round } from './round.js';

const REGISTERS_WITHIN = 15 * MINUTE;
const COLLECTS_EVERY = 2 * MINUTE;
const CHECKS_FAIL_FOR = 2 * MINUTE;

/** Registers and initializes a claim's Node, and strips a taint that Karpenter did not set. */
export function tend(round: Round, claim: Claim, node?: Node) {
  if (!node) return;
  const without = ({ key }) => node.taints.filter((taint) => taint.key !== key);
  if (!claim.registered) {
    const finalizers = [...new Set([...node.finalizers, FINALIZER])];
    const labels = { ...claim.labels, [REGISTERED]: 'true' };
    const change = { labels, finalizers, taints: without(UNREGISTERED) };
    round.emit({ kind: 'register', claim, node, change });
  } else if (node.labels[INITIALIZED] !== 'true' && node.ready === 'True') {
    if (node.taints.some(({ key }) => key === 'node.kubernetes.io/not-ready')) return;
    round.emit({ kind: 'changeNode', node, change: { labels: { [INITIALIZED]: 'true' } } });
  } else if (node.taints.some(({ key }) => key === DISRUPTED.key)) {
    round.emit({ kind: 'changeNode', node, change: { taints: without(DISRUPTED) } });
  }
}

/** The deletions that no annotation or budget prevents. */
export function deleteIfDue(round: Round, claim: Claim, node?: Node) {
  const { pools, hasQueue } = round.snapshot;
  const instance = round.instanceOf(claim);
  const { failingSince } = instance ?? {};
  const isFailing = failingSince !== undefined && claim.deadline === undefined;
  if (isFailing && round.reached(nextPoll(failingSince + CHECKS_FAIL_FOR, MINUTE)))
    return round.delete(claim, 'StatusCheck', round.now);
  if (round.isDeleting(claim)) return;

  if (node?.deleting) return round.delete(claim, 'NodeGone');
  const isEnding = claim.registered && instance?.state !== 'running';
  if (instance?.hasScheduledEvent || (hasQueue && isEnding))
    return round.delete(claim, 'Interrupted');
  if (!claim.registered && !node && round.reached(claim.createdAt + REGISTERS_WITHIN))
    return round.delete(claim, 'NotRegistered');
  const { expireAfter } = pools.find(({ name }) => name === claim.pool) ?? {};
  if (expireAfter !== undefined && round.reached(claim.createdAt + expireAfter))
    round.delete(claim, 'Expired');
}

/** Claims whose instance is gone, unless their Node is still Ready. */
export class Collector {
  private dueAt?: number;

  collect(round: Round) {
    const orphans = round.snapshot.claims.filter(
      (claim) =>
        claim.registered &&
        !round.isDeleting(claim) &&
        !round.instanceOf(claim) &&
        round.nodeOf(claim)?.ready !== 'True',
    );
    if (orphans.length > 0 && !round.reached((this.dueAt ??= nextPoll(round.now, COLLECTS_EVERY))))
      return;
    this.dueAt = undefined;
    for (const claim of orphans) round.delete(claim, 'NodeGone');
  }
}

const nextPoll = (time: number, every: number) => Math.ceil(time / every) * every;
