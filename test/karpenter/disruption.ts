import { DO_NOT_DISRUPT, INITIALIZED, type Claim, type Node, type Pod, type Pool } from './port.js';
import { fitElsewhere, isWithinLimits, labelsOf } from './provisioning.js';
import { isReschedulable, type Round } from './round.js';

const DEFAULT_BUDGET = { nodes: '10%', reasons: [], isActiveAt: () => true };
/** How soon a budget with a schedule is looked at again. */
const SCHEDULE_POLL = 60_000;

function isProtected(round: Round, node: Node) {
  const asks = (pod: Pod) => pod.doNotDisrupt === 'true' && pod.deleteBy === undefined;
  return node.annotations[DO_NOT_DISRUPT] === 'true' || round.podsOn(node).some(asks);
}

/** One at a time, and at once, whatever `consolidateAfter` says. */
function consolidateUnderused(round: Round, pool: Pool, nominated: Set<Claim>) {
  const claims = round.claimsOf(pool.name);
  if (claims.some((claim) => round.isDeleting(claim)) || allowance(round, pool) === 0) return;
  const spare = claims.find((claim) => {
    const node = round.nodeOf(claim);
    if (node?.labels[INITIALIZED] !== 'true' || nominated.has(claim) || isProtected(round, node))
      return false;
    const pods = round.podsOn(node).filter(isReschedulable);
    return (
      pods.length > 0 && !pods.some((pod) => pod.isBlocked) && fitElsewhere(round, claim, pods)
    );
  });
  if (spare) round.delete(spare, 'Underutilized');
}

/** Deletes empty and underused nodes. It asks neither whether one is cordoned nor whether it is Ready. */
export class Consolidator {
  private emptySince = new Map<string, number>();

  consolidate(round: Round, pool: Pool, nominated: Set<Claim>) {
    const due = round.claimsOf(pool.name).filter((claim) => {
      const node = round.nodeOf(claim);
      const pods = round.podsOn(node);
      if (node?.labels[INITIALIZED] !== 'true' || pods.some(isReschedulable))
        return void this.emptySince.delete(claim.name);
      if (!this.emptySince.has(claim.name)) this.emptySince.set(claim.name, round.now);
      return (
        !round.isDeleting(claim) &&
        !nominated.has(claim) &&
        !isProtected(round, node) &&
        round.reached(this.emptySince.get(claim.name) + (pool.consolidateAfter ?? 0))
      );
    });
    if (due.length === 0 && pool.consolidatesUnderused)
      consolidateUnderused(round, pool, nominated);
    if (due.length === 0) return;
    const allowed = allowance(round, pool);
    for (const claim of due.slice(0, allowed)) round.delete(claim, 'Empty');
    if (due.length > allowed && pool.budgets.length > 0) round.reached(round.now + SCHEDULE_POLL);
  }
}

/** Every node that is not Ready, or is being deleted, uses up one of it. */
function allowance(round: Round, pool: Pool) {
  const members = round
    .claimsOf(pool.name)
    .map((claim) => ({ claim, node: round.nodeOf(claim) }))
    .filter(({ node }) => node?.labels[INITIALIZED] === 'true');
  const counts = (pool.budgets.length > 0 ? pool.budgets : [DEFAULT_BUDGET])
    .filter(({ reasons }) => reasons.length === 0 || reasons.includes('Empty'))
    .filter((budget) => budget.isActiveAt(round.now))
    .map(({ nodes }) =>
      nodes.endsWith('%') ? Math.ceil((parseInt(nodes) * members.length) / 100) : parseInt(nodes),
    );
  const used = members.filter(
    ({ claim, node }) => round.isDeleting(claim) || node.ready !== 'True',
  );
  return Math.max(0, Math.min(...counts) - used.length);
}

/** A successor starts as soon as a claim is deleting. A surplus loses the unregistered first. */
export function keepReplicas(round: Round, pool: Pool) {
  const live = round.claimsOf(pool.name).filter((claim) => !round.isDeleting(claim));
  const worth = (claim: Claim) =>
    claim.registered ? 1 + round.podsOn(round.nodeOf(claim)).filter(isReschedulable).length : 0;
  for (const claim of live.toSorted((a, b) => worth(b) - worth(a)).slice(pool.replicas))
    round.delete(claim, 'Surplus');

  const [size] = pool.sizes;
  const planned = [size];
  for (let count = live.length; count < pool.replicas; count++, planned.push(size)) {
    if (!isWithinLimits(round, pool, planned)) return;
    const labels = labelsOf(pool, pool.zones[count % pool.zones.length]);
    round.emit({ kind: 'launch', pool, labels, size });
  }
}
