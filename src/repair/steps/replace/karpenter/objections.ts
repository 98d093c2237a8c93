import type { NodeClaim, NodePool } from '../../../../cluster/model.js';
import { ignore, waitFor, type Objection, type Ruling } from '../../../../policy/guards/types.js';
import { drainsNode, type Step } from '../../../../policy/steps/registry.js';
import type { Millis } from '../../../../support/clock.js';
import type { Pass } from '../../../runtime/pass.js';

/** The claim of this very machine. A name alone could have been given to another. */
export async function claimOf({ node, services }: Pass): Promise<NodeClaim | undefined> {
  if (!node?.claim) return undefined;
  const claim = await services.karpenter.readClaim(node.claim.name);
  return claim?.uid === node.claim.uid && claim.providerId === node.providerId ? claim : undefined;
}

export async function nodePoolOf({ services, status }: Pass): Promise<NodePool | undefined> {
  return status.nodePool ? services.karpenter.readPool(status.nodePool) : undefined;
}

export async function claimObjection(pass: Pass, step: Step): Promise<Ruling> {
  const claim = await claimOf(pass);
  if (!claim || claim.deleting) return whyNotOurs(claim);
  return drainsNode(step) ? budgetObjection(await nodePoolOf(pass), pass.now) : undefined;
}

export function whyNotOurs(claim: NodeClaim | undefined): Objection {
  if (claim) return ignore('BeingRemoved', `Its NodeClaim ${claim.name} is being deleted.`);
  return ignore('UnsupportedNode', 'No NodeClaim owns the Node and names its instance.');
}

/** A budget for other reasons, such as drift, says nothing about a repair. */
export function budgetObjection(pool: NodePool | undefined, now: Millis): Ruling {
  const isClosed = pool?.budgets.some(
    (budget) =>
      /^0+%?$/.test(budget.nodes) &&
      (budget.reasons.length === 0 || budget.reasons.includes('Unhealthy')) &&
      budget.isActiveAt(now),
  );
  if (!pool || !isClosed) return undefined;
  const message = `NodePool ${pool.name} has an active disruption budget of 0.`;
  return waitFor('NodePoolBudget', message);
}

/** A static pool launches a successor only once a claim is deleted, so our drain could not finish. */
export async function staticPoolRisk(pass: Pass): Promise<string> {
  const grace = (await claimOf(pass))?.terminationGracePeriod;
  const risk = grace ? `, and overrides budgets after its terminationGracePeriod of ${grace}` : '';
  return `The static NodePool ${pass.status.nodePool ?? ''} launches nothing until the NodeClaim is deleted. Karpenter then evicts before there is room${risk}`;
}
