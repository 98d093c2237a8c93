import { NODE_POOL_LABEL } from '../../../../cluster/machine.js';
import type { Node, NodeClaim, NodePool } from '../../../../cluster/model.js';
import { isForbidden } from '../../../../cluster/port.js';
import { approvalFor, approves } from '../../../../policy/guards/people.js';
import { ignore, waitFor, type Objection } from '../../../../policy/guards/types.js';
import type { Plan } from '../../../../policy/ladder.js';
import { isUnreachable } from '../../../../policy/liveness.js';
import { podNames } from '../../../../policy/preview/pods.js';
import { PREVIEW_POLL } from '../../../../policy/preview/preview.js';
import { drainsNode, type Step } from '../../../../policy/steps/registry.js';
import type { Millis } from '../../../../support/clock.js';
import type { Pass } from '../../../runtime/pass.js';
import { terminationObjection } from '../losses.js';
import { podsWithoutRoom } from './placeholder.js';

/** The claim of this very machine. A name alone could have been given to another. */
export async function claimOf({ node, services }: Pass): Promise<NodeClaim | undefined> {
  if (!node?.claim) return undefined;
  const claim = await services.karpenter.readClaim(node.claim.name);
  return claim?.uid === node.claim.uid && claim.providerId === node.providerId ? claim : undefined;
}

/** The permissions go with `karpenter.enabled`, and what cannot be called off must still end well. */
export function unlessDenied(error: unknown): undefined {
  if (!isForbidden(error)) throw error;
}

export async function nodePoolOf({ services }: Pass, node: Node): Promise<NodePool | undefined> {
  const name = node.labels[NODE_POOL_LABEL];
  return name ? services.karpenter.readPool(name) : undefined;
}

export async function claimObjection(pass: Pass, step: Step): Promise<Objection | undefined> {
  const { node } = pass;
  const claim = await claimOf(pass);
  if (!claim || claim.deleting) return whyNotOurs(claim);
  return drainsNode(step) && node
    ? budgetObjection(await nodePoolOf(pass, node), pass.now)
    : undefined;
}

export function whyNotOurs(claim: NodeClaim | undefined): Objection {
  if (claim) return ignore('BeingRemoved', `Its NodeClaim ${claim.name} is being deleted.`);
  return ignore('UnsupportedNode', 'No NodeClaim owns the Node and names its instance.');
}

/** A budget for other reasons, such as drift, says nothing about a repair. */
export function budgetObjection(pool: NodePool | undefined, now: Millis): Objection | undefined {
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

export async function lossObjection(
  pass: Pass,
  node: Node,
  plan: Plan,
): Promise<Objection | undefined> {
  const loss = await terminationObjection(pass, node, plan);
  if (loss || plan.dryRun || isApproved(pass, plan.repairId) || isUnreachable(node)) return loss;
  const pool = await nodePoolOf(pass, node);
  const full = pool?.isStatic ? await fullPoolObjection(pass, node, pool) : undefined;
  return full && { ...full, approval: approvalFor(plan.repairId, 'drain') };
}

export function isApproved({ spec }: Pass, repairId: string): boolean {
  return approves(spec.requests?.approve, repairId, 'drain');
}

/** A static pool launches a successor only once a claim is deleted, so our drain could not finish. */
export async function fullPoolObjection(
  pass: Pass,
  node: Node,
  pool: NodePool,
): Promise<Objection | undefined> {
  const stranded = await podsWithoutRoom(pass, node);
  if (stranded.length === 0) return undefined;
  const grace = (await claimOf(pass))?.terminationGracePeriod;
  const risk = grace ? `, and overrides budgets after its terminationGracePeriod of ${grace}` : '';
  const message =
    `The static NodePool ${pool.name} has no room for ${podNames(stranded)}, and launches nothing until ` +
    `the NodeClaim is deleted. Karpenter then evicts before there is room${risk}. To allow that, run ` +
    `\`node-remediator approve ${node.name}\`.`;
  return { verdict: 'wait', reason: 'StaticPoolFull', message, until: pass.now + PREVIEW_POLL };
}
