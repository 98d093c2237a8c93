import type { Node } from '../cluster/model.js';
import { describeError } from '../support/errors.js';
import { admit } from './lifecycle/admit.js';
import { firstRunnable } from './lifecycle/dry-run.js';
import { reviewFailure } from './lifecycle/failure.js';
import { tendFence } from './lifecycle/fence.js';
import { noticeRelapses } from './lifecycle/relapse.js';
import { releaseForerunner, tidyMarks } from './lifecycle/release.js';
import { serveRequests } from './lifecycle/requests.js';
import { archiveWhenDue, hasExpired } from './lifecycle/retention.js';
import { Runner } from './lifecycle/run.js';
import { dropDisprovedAlerts, forgetDroppedAlerts } from './observe/alerts.js';
import { recordUnplannedBoots } from './observe/boots.js';
import { recordCauses } from './observe/causes.js';
import { copyDetectorMessages } from './observe/detector.js';
import { notePlannedStop } from './observe/downtime.js';
import { dropUnlistedAlerts, recordHeldAlerts, showHeldAlert } from './observe/held.js';
import { noteOwner } from './observe/owner.js';
import { noteRemovalMark } from './observe/removal.js';
import type { Objection } from './policy/guards/types.js';
import { waitingPlans, type Plan } from './policy/ladder.js';
import { traitsOf, type Cause } from './reasons.js';
import { passOnNotifications } from './reporting/notifications.js';
import { dropDelivered } from './reporting/outbox.js';
import { reviewNeeds } from './reporting/overdue.js';
import { expireAnnouncements, refuse, turnDownRequest } from './reporting/refusals.js';
import type { Pass } from './runtime/pass.js';
import { requireLeadership } from './runtime/services.js';
import { stateOf } from './state.js';
import { ownerOf } from './steps/replace/owners.js';

/** Does whatever is due for one report. Safe to repeat, and to abandon at any point. */
export async function reconcile(pass: Pass): Promise<void> {
  const { status, services } = pass;
  dropDelivered(pass);
  forgetDroppedAlerts(pass);
  expireAnnouncements(pass);
  const node = await findNode(pass);
  if (node) {
    copyDetectorMessages(pass, node);
    noteOwner(pass, node);
    noteRemovalMark(pass, node);
    notePlannedStop(pass, node);
    await recordUnplannedBoots(pass, node);
    recordCauses(pass, node);
    passOnNotifications(pass, node);
  }
  await dropUnlistedAlerts(pass);
  recordHeldAlerts(pass, node);
  await serveRequests(pass);
  if (node) await tendFence(pass, node);

  const state = stateOf(status);
  const isAtRest = state === 'Idle' || state === 'Failed';
  if (!isAtRest || (await startRepair(pass, node))) {
    await new Runner(pass, isAtRest && status.repair?.steps.length === 1).run();
    // Other alerts may have been waiting for this repair to end.
    if (!status.repair) pass.wakeBy(pass.now);
  } else if (hasExpired(pass)) {
    requireLeadership(services);
    return services.reports.remove(pass.name);
  }
  await reviewNeeds(pass);
  archiveWhenDue(pass);
  await pass.save();
}

/** For a report whose passes keep ending in an error: they never get as far as telling anyone. */
export async function showTrouble(pass: Pass, error: unknown): Promise<void> {
  const { repair } = pass.status;
  dropDelivered(pass);
  if (repair ?? waitingPlans(pass).length > 0) {
    const cause: Cause = { reason: 'ReconcileFailing', message: describeError(error) };
    pass.show(cause, { waiting: !repair?.slot });
  }
  await reviewNeeds(pass);
  await pass.save();
}

/** A cache can lag either way, so only the API server may say that a Node is gone. */
async function findNode(pass: Pass): Promise<Node | undefined> {
  if (pass.status.nodeGoneAt) return undefined;
  const node = pass.node ?? (await pass.readNode());
  if (!node) pass.status.nodeGoneAt = pass.timestamp();
  return node;
}

/** For a report with no repair under way. True if one has begun. */
async function startRepair(pass: Pass, node: Node | undefined): Promise<boolean> {
  await ownerOf(pass).review(pass);
  await reviewFailure(pass);
  let refusal: { plan: Plan; objection: Objection } | undefined;
  if (node) {
    await releaseForerunner(pass, node);
    pass.wakeAtExpiry();
    await noticeRelapses(pass, node);
    for (const waiting of waitingPlans(pass)) {
      const plan = waiting.dryRun ? firstRunnable(waiting, node) : waiting;
      const objection = await admit(pass, pass.node ?? node, plan);
      if (!objection) return true;
      if (plan.cause.requestedAt && objection.verdict === 'ignore')
        turnDownRequest(pass, plan, objection);
      pass.wakeBy(objection.until ?? Infinity);
      if (!refusal || weight(objection) > weight(refusal.objection)) refusal = { plan, objection };
    }
  }
  if (refusal) await refuse(pass, refusal.plan, refusal.objection);
  else pass.status.heldBack = undefined;
  const isWaiting = refusal
    ? refusal.objection.verdict === 'wait' && !traitsOf(refusal.objection.reason).echoesFailure
    : node && showHeldAlert(pass, node);
  if (!isWaiting) showRest(pass, node);
  await dropDisprovedAlerts(pass);
  await tidyMarks(pass);
  return false;
}

/** What may yet happen says more than what never will, and a cause more than its consequence. */
function weight({ verdict, reason }: Objection): number {
  if (verdict !== 'wait') return 0;
  return traitsOf(reason).secondary ? 1 : 2;
}

function showRest(pass: Pass, node: Node | undefined): void {
  const { status } = pass;
  status.awaitingApproval = status.breaker = undefined;
  if (status.failure) {
    if (status.phase !== 'Failed') pass.show(status.failure);
  } else if (status.phase === 'Waiting') {
    const cause: Cause = node
      ? { reason: 'AlertResolved', message: 'The alert resolved or expired while it was waiting.' }
      : { reason: 'NodeDeleted', message: 'The Node was deleted while its alert was waiting.' };
    pass.show(cause);
  }
}
