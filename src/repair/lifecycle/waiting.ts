// A step waits for the guards: the first of a repair, or the next of the one under way.
import type { LiveNode, Node } from '../../cluster/model.js';
import type { Objection } from '../../policy/guards/types.js';
import { firstRunnable, planOf, waitingPlans, type Plan } from '../../policy/ladder.js';
import { isUnreachable } from '../../policy/liveness.js';
import { hasOurCordon } from '../../policy/marks.js';
import { traitsOf, type ReasonMessage } from '../../policy/reasons/index.js';
import type { Ending, Repair } from '../../reports/schema.js';
import { sentAtOf } from '../../reports/step-run.js';
import { deadline } from '../../support/clock.js';
import { listSome } from '../../support/text.js';
import { releaseOrphans } from '../marks/sync.js';
import { dropDisprovedAlerts, judgeProblem } from '../observe/alerts.js';
import { findLack } from '../observe/baseline.js';
import { showHeldAlert } from '../observe/held.js';
import { tell } from '../reporting/outbox.js';
import { refuse, turnDownRequest } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import { prove } from '../steps/actions/hooks.js';
import { forgetChecks } from '../steps/actions/runs.js';
import { missingSuccessor } from '../steps/replace/auto-scaling/successor.js';
import { admit } from './admit.js';
import { check, interrupt } from './checks.js';
import { provesQuarantine } from './cordons.js';
import { noticeRelapses } from './failure.js';
import { conclude, exhaust, setSlot } from './transitions.js';

/** For a report with no repair under way. True if one has begun. */
export async function startRepair(pass: Pass): Promise<boolean> {
  const { status, node } = pass;
  let refusal: { plan: Plan; objection: Objection } | undefined;
  if (node) {
    // A report that is made again has the name of the deleted one, and none of its records.
    if (!status.repairCount && hasOurCordon(node))
      await releaseOrphans(pass.services, pass.name, node.name);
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
  const isHeld = !refusal && node !== undefined && showHeldAlert(pass, node);
  const waits = isHeld || refusal?.objection.verdict === 'wait';
  // A call that AWS drops must not start a check over.
  const isInDoubt = waits && refusal?.objection.reason !== 'CloudUnavailable';
  if (isInDoubt || !(await provesQuarantine(pass))) {
    if (refusal) await refuse(pass, refusal.plan, refusal.objection);
    if (!waits) status.waiting = undefined;
    else if (!status.failure) forgetChecks(pass);
  }
  if (!status.waiting || refusal?.objection.reason === 'FailedHold') showRest(pass, node);
  await dropDisprovedAlerts(pass);
  return false;
}

/** What may yet happen says more than what never will, and a cause more than its consequence. */
function weight({ verdict, reason }: Objection): number {
  if (verdict !== 'wait') return 0;
  return traitsOf(reason).secondary ? 1 : 2;
}

function showRest(pass: Pass, node: Node | undefined): void {
  const { status } = pass;
  status.awaitingApproval = undefined;
  if (status.failure) {
    if (status.phase !== 'Failed') pass.show(status.failure);
  } else if (status.phase === 'Waiting') {
    const message = `The ${node ? 'alert resolved or expired' : 'Node was deleted'} while it was waiting.`;
    pass.show({ reason: node ? 'AlertResolved' : 'NodeGone', message });
    const told = status.needs?.filter((need) => need.told).map(({ problem }) => problem) ?? [];
    const headline = `No repair is needed: ${listSome(told)} on ${pass.spec.nodeName} has ended`;
    if (told.length > 0 && !status.held)
      tell(pass, { headline, detail: message, outcome: 'Cancelled', needsAttention: false });
  }
}

/** Takes the ladder's next step through the guards. False if it has to wait. */
export async function beginNextStep(pass: Pass, repair: Repair): Promise<boolean> {
  const { status, liveNode: node } = pass;
  const end = (outcome: Ending['outcome'], why: ReasonMessage): true => {
    conclude(pass, repair, outcome, why);
    return true;
  };
  const late = await missingSuccessor(pass, repair);
  if (late) return end('Failed', late);
  if (!pass.isChecked || !node) return check(pass, repair);

  const plan = planOf(repair);
  const message = `The alert resolved while ${plan.step} was waiting.`;
  if (await isNoLongerNeeded(pass, repair, node)) {
    const proof = await prove(pass, repair.cause.problem);
    if (!proof) return end('Cancelled', { reason: 'AlertResolved', message });
    if (proof.kind === 'wait') {
      pass.show(proof);
      return false;
    }
    if (proof.result === 'Unavailable')
      return end('Failed', { reason: 'CheckFailed', message: status.disproof ?? '' });
  } else forgetChecks(pass);
  const objection = await admit(pass, node, plan);
  if (!objection) return true;
  const { endsLadder, asksApproval } = traitsOf(objection.reason);
  if (objection.verdict === 'ignore' && !endsLadder) return interrupt(pass, repair, objection);
  if (objection.verdict === 'ignore') {
    exhaust(pass, repair, node, objection);
    return true;
  }
  // A node that we have cordoned keeps its slot, so it may not wait for ever.
  const isBack = repair.slot === 'Unreachable' && !isUnreachable(node);
  if (!hasOurCordon(node) || asksApproval || isBack || status.detached) setSlot(pass, undefined);
  const since = status.waiting?.since ?? repair.startedAt;
  const givesUpAt = repair.slot ? deadline(since, pass.config.drain.timeout) : Infinity;
  if (pass.now >= givesUpAt) return end('Failed', objection);
  pass.wakeBy(givesUpAt);
  await refuse(pass, plan, objection);
  return false;
}

/** A step that follows one which never ran is owed, whatever the alert does meanwhile. */
async function isNoLongerNeeded(pass: Pass, repair: Repair, node: LiveNode): Promise<boolean> {
  const last = repair.steps.at(-1);
  // A request has no alert to resolve. Only a node that was slow to be Ready ends it early.
  const isOwed = repair.cause.requestedAt
    ? last?.stage !== 'Verifying'
    : repair.slot &&
      last?.reason &&
      !traitsOf(last.reason).mayStillWork &&
      !(last.outcome === 'Skipped' && sentAtOf(last));
  if (isOwed || pass.status.disproof || pass.status.detached || node.ready !== 'True') return false;
  return (
    (await judgeProblem(pass, repair.cause.problem)) === 'cleared' && !(await findLack(pass, node))
  );
}
