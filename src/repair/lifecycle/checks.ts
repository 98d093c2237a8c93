// What may stop a repair that is under way, or take over from it.
import type { Node } from '../../cluster/model.js';
import { alertOf } from '../../policy/facts.js';
import { askGuards } from '../../policy/guards/table.js';
import { ignore, NODE_DELETED, type Objection, type Ruling } from '../../policy/guards/types.js';
import { owesProof } from '../../policy/hooks.js';
import { claimants, deathAmong, planOf, rivalPlans } from '../../policy/ladder.js';
import { isUnreachable } from '../../policy/liveness.js';
import { episodeOf, noteProblem } from '../../policy/problems.js';
import { isReason } from '../../policy/reasons/index.js';
import { isHolding, mustFinish, runningStep } from '../../policy/state.js';
import { endsNode } from '../../policy/steps/registry.js';
import type { Repair } from '../../reports/schema.js';
import { askAlertmanager } from '../observe/alerts.js';
import { tell } from '../reporting/outbox.js';
import { announce, noteRefusal } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import { hasNoLiveInstance, prove } from '../steps/actions/hooks.js';
import { forgetChecks } from '../steps/actions/runs.js';
import { admit } from './admit.js';
import { gatherAnswers } from './answers.js';
import { conclude, endStep, setSlot } from './transitions.js';

/** Reads everything live, the Node last, and says why the repair may not go on, if it may not. */
export async function findInterruption(pass: Pass, repair: Repair): Promise<Ruling> {
  const { status, node: seen } = pass;
  const occasion = isHolding(status) ? 'hold' : runningStep(status) ? 'act' : 'between';
  const plan = planOf(repair);
  const answers = seen && (await gatherAnswers(pass, seen, plan, occasion));
  const node = await pass.readNode();
  if (!node) return NODE_DELETED;
  const isDown = answers?.alert?.state === 'unreachable' && occasion !== 'hold';
  repair.alertmanagerDownSince = isDown
    ? (repair.alertmanagerDownSince ?? pass.timestamp())
    : undefined;
  pass.interests.add('fleet');
  const known = answers ?? (await gatherAnswers(pass, node, plan, occasion));
  const { reason, message = '' } = repair.calledOff ?? {};
  const standing = isReason(reason) ? ignore(reason, message) : undefined;
  return askGuards(occasion, pass.question(node, plan, known)) ?? standing;
}

/** Looks for all that could stop or replace the repair. False if it has to wait. */
export async function check(pass: Pass, repair: Repair): Promise<boolean> {
  const interruption = await findInterruption(pass, repair);
  const node = pass.liveNode;
  if (interruption || !node) return interrupt(pass, repair, interruption ?? NODE_DELETED);
  // A node that has come back needs the ordinary drain, and dead nodes must not wait behind that.
  if (repair.slot === 'Unreachable' && !isUnreachable(node) && runningStep(pass.status)) {
    const objection = await admit(pass, node, planOf(repair), 'resume');
    if (objection) return interrupt(pass, repair, { ...objection, effect: 'limit' });
  }
  pass.isChecked = true;
  pass.rival = undefined;
  if (runningStep(pass.status)) forgetChecks(pass);
  pass.wakeAtExpiry();
  await skipDrainIfDead(pass, repair, node);
  for (const plan of claimants(pass, repair, node)) {
    const objection = await admit(pass, node, plan);
    pass.rival = objection && (pass.rival ?? { plan, objection });
    if (!objection) break;
    pass.wakeBy(objection.until ?? Infinity);
  }
  return true;
}

/** A node that is on its way out already needs no other repair: only its drain has become pointless. */
async function skipDrainIfDead(pass: Pass, repair: Repair, node: Node): Promise<void> {
  const run = runningStep(pass.status);
  if (!run || !endsNode(run.step) || run.unreachable) return;
  const death = deathAmong(rivalPlans(pass, node, repair.cause), node);
  if (!death?.cause.ladder.some(endsNode) || death.cause.needsApproval) return;
  const answer = await askAlertmanager(pass, death.cause);
  if (!answer || answer.state === 'firing') run.unreachable = true;
}

/** Stops, suspends or delays the repair. True if it has ended. */
export async function interrupt(pass: Pass, repair: Repair, why: Objection): Promise<boolean> {
  const { effect = 'cancel', reason, message } = why;
  const { problem, key } = repair.cause;
  if (effect === 'limit' && mustFinish(pass.status)) {
    if (repair.slot && !why.summary) {
      const headline = `Replacement of ${pass.spec.nodeName} suspended: ${reason}`;
      const detail = `${message} The instance is detached, so it stays cordoned and the repair resumes by itself.`;
      tell(pass, { headline, detail, repairID: repair.id });
    }
    endStep(pass, 'Stopped', why);
    setSlot(pass, undefined);
  } else if (effect !== 'delay') {
    // The check takes several looks, and no later answer reopens the matter. A relapse does.
    if (effect === 'cancel' && reason !== 'NodeRecovered') repair.calledOff = { reason, message };
    const isDue =
      reason !== 'NodeGone' && !pass.status.disproof && owesProof(pass, pass.node, reason);
    const wait = isDue && !(await hasNoLiveInstance(pass)) ? await prove(pass, problem) : undefined;
    // A pause or a dry run lets no check start, and hands the node back as it is.
    if (wait?.kind === 'wait' && !wait.aside) {
      pass.show(wait);
      return false;
    }
    const episodes = episodeOf(alertOf(pass, key));
    if (effect === 'veto') noteProblem(pass, problem, { type: 'Vetoed', episodes });
    if (effect === 'drop') noteProblem(pass, problem, { type: 'Dropped', episodes });
    conclude(pass, repair, 'Cancelled', why);
  }
  if (!repair.ending) {
    if (pass.status.reason !== reason) noteRefusal(pass, repair.cause, why);
    pass.show(why);
    pass.wakeBy(why.until ?? Infinity);
  }
  await announce(pass, why);
  return repair.ending !== undefined;
}
