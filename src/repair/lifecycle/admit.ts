import type { Node } from '../../cluster/model.js';
import { alertOf, markAlert } from '../../policy/facts.js';
import { countStep } from '../../policy/guards/caps.js';
import { slotFor } from '../../policy/guards/limits.js';
import { askGuards, type Occasion } from '../../policy/guards/table.js';
import {
  NODE_DELETED,
  type Objection,
  type Question,
  type Ruling,
} from '../../policy/guards/types.js';
import { describeHooks } from '../../policy/hooks.js';
import { whyCannotRun, type Plan } from '../../policy/ladder.js';
import { DRAINS } from '../../policy/reasons/drains.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { runningStep } from '../../policy/state.js';
import { describeDeed } from '../../policy/steps/registry.js';
import { distinct } from '../../support/collections.js';
import { releaseMarks } from '../marks/sync.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import type { YieldToOlder } from '../runtime/slot-claims.js';
import { gatherAnswers } from './answers.js';
import { beginStep, conclude, exhaust, moveToHistory, repairFor, setSlot } from './transitions.js';

/** Gets the plan's step its slot, or returns why not. The only way to a slot, and so to any action. */
export async function admit(
  pass: Pass,
  seen: Node,
  plan: Plan,
  occasion: 'begin' | 'resume' = 'begin',
): Promise<Ruling> {
  pass.interests.add('fleet');
  const question = pass.question(seen, plan, {}, pass.fleet.recent());
  const early = askGuards(occasion, question);
  if (early && early.verdict !== 'fail') return early;
  const slot = plan.dryRun || pass.status.repair?.slot ? undefined : slotFor(question);
  const since = alertOf(pass, plan.cause.key)?.startsAt ?? '';
  return pass.fleet.claims.enter({ slot, since }, (yieldToOlder) =>
    decide(pass, plan, occasion, yieldToOlder),
  );
}

async function decide(
  pass: Pass,
  plan: Plan,
  occasion: Occasion,
  yieldToOlder?: YieldToOlder,
): Promise<Ruling> {
  const seen = pass.liveNode ?? (await pass.readNode());
  // A cordon from an earlier failure that someone has lifted is no longer ours.
  if (seen && !pass.status.repair && !seen.unschedulable) await releaseMarks(pass);
  const node = pass.liveNode;
  if (!node) {
    pass.wakeBy(pass.now);
    return NODE_DELETED;
  }
  const answers = await gatherAnswers(pass, node, plan, occasion);
  const isClear = !askGuards(occasion, pass.question(node, plan, answers));
  // A repair under way never waits here: it has looked for a veto already, and would miss one.
  if (isClear && !pass.status.repair && (await yieldToOlder?.())) {
    // The answers have aged meanwhile. Yielding only once bounds the wait.
    await pass.readNode();
    return decide(pass, plan, occasion);
  }

  // Time alone can make a node count, as when this one's grace has just ended.
  if (isClear) pass.fleet.invalidate();
  // From here to the write nothing is awaited, so two reports cannot both take the last slot.
  const question = pass.question(node, plan, answers);
  const objection = askGuards(occasion, question);
  // What would hold a real repair up is the very thing that a dry run is to find out.
  const { reason = '' } = objection ?? {};
  const isFinding = plan.dryRun && (reason in DRAINS || traitsOf(reason).asksApproval);
  if (objection && objection.verdict !== 'fail' && !isFinding) return objection;
  const withdrawn = structuredClone(pass.status);
  if (occasion === 'resume') takeSlot(pass, question);
  else begin(pass, question, objection);
  await pass.commit(withdrawn);
  pass.isChecked = runningStep(pass.status) !== undefined;
  return undefined;
}

function takeSlot(pass: Pass, question: Question): void {
  const { plan } = question;
  setSlot(pass, slotFor(question));
  pass.status.waiting = pass.status.awaitingApproval = undefined;
  pass.show({ reason: 'Starting', message: `Starting ${plan.step} for ${plan.cause.problem}.` });
}

/** For a plan that every guard has passed, or that one has found hopeless. */
function begin(pass: Pass, question: Question, hopeless: Ruling): void {
  const { plan, node } = question;
  pass.status.awaitingApproval = undefined;
  if (plan.dryRun) return rehearse(pass, question, hopeless);
  const repair = repairFor(pass, plan);
  if (hopeless) {
    exhaust(pass, repair, node, hopeless);
    pass.show(hopeless);
  } else {
    beginStep(pass, repair, plan, node);
    takeSlot(pass, question);
  }
}

/** Says what would have happened, and counts it against the limits of later dry runs. */
function rehearse(pass: Pass, { plan, node, review }: Question, objection?: Objection): void {
  const { cause, step, repairId } = plan;
  const { nodeName } = pass.spec;
  const repair = repairFor(pass, plan);
  const blocker = objection?.verdict === 'wait' ? objection : review?.blocker;
  const hopeless = objection?.verdict === 'fail' ? objection : whyCannotRun(step, node);
  const action = hopeless
    ? `give up on ${nodeName}`
    : `${blocker ? 'be blocked, and not ' : ''}${describeDeed(step)} ${nodeName}`;
  const passedOver = cause.ladder.slice(0, plan.rung).map((each) => whyCannotRun(each, node));
  const message = [
    `Dry run: would ${action} for ${cause.problem}${cause.needsApproval ? ', once approved' : ''}.`,
    ...distinct(passedOver.map((each) => each?.message)),
    (hopeless ?? blocker)?.message.replace(/\.?$/, '.') ??
      `Every guard agrees; the rule's steps are ${cause.ladder.join(',')}.`,
    ...(review?.lines ?? []),
    ...describeHooks(step, node, pass.config),
  ].join(' ');
  markAlert(pass, cause.key, { rehearsed: alertOf(pass, cause.key)?.startsAt });
  if (!hopeless && !objection) countStep(pass, plan, node);
  const news = { headline: `Dry run: would ${action}`, detail: message, repairID: repairId };
  tell(pass, { ...news, outcome: 'DryRun', needsAttention: false });
  conclude(pass, repair, 'DryRun', { reason: blocker?.reason ?? 'DryRun', message });
  moveToHistory(pass);
  pass.show({ reason: 'DryRun', message });
}
