import type { Node } from '../../cluster/model.js';
import { isOpen } from '../../policy/facts.js';
import { countStep } from '../../policy/guards/caps.js';
import { askGuards } from '../../policy/guards/table.js';
import type { Answers, Ruling } from '../../policy/guards/types.js';
import { endedQuarantines, needsProof } from '../../policy/hooks.js';
import { planOf, waitingPlans, whyCannotRun, type Plan } from '../../policy/ladder.js';
import { hasOurCordon } from '../../policy/marks.js';
import { noteProblem, problemOf } from '../../policy/problems.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { runningStep, stateOf } from '../../policy/state.js';
import { cordonsNode, ISOLATE_GPU } from '../../policy/steps/registry.js';
import { alertsAbout } from '../../policy/verdict.js';
import { awaitingWindow } from '../../policy/wanted-marks.js';
import { deadline } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import { placeMarks } from '../marks/sync.js';
import { actionTaken } from '../reporting/events.js';
import { tell } from '../reporting/outbox.js';
import { Pass } from '../runtime/pass.js';
import { hasNoLiveInstance, prove } from '../steps/actions/hooks.js';
import { gatherAnswers } from './answers.js';

// Cordons that belong to no step.

const RETRY = 30 * SECOND;

/** Puts back a cordon that we lifted from a node whose problem was not gone. */
export async function restoreCordon(pass: Pass): Promise<void> {
  const { problem = '', clearedAt } = pass.status.failure ?? {};
  const { cordon } = problemOf(pass.status, problem);
  const alert = alertsAbout(pass, problem, pass.node).find((each) => isOpen(pass, each));
  if (clearedAt || !cordon || cordon === 'Placed' || !alert) return;
  // The repair that first cordoned it had whatever approval it needed.
  const cause = { ...alert, needsApproval: undefined };
  const plan: Plan = { repairId: '', cause, rung: 0, step: 'cordon', dryRun: false };
  if (await cordonFor(pass, plan, 'Due', `Cordoned again, because ${problem} is back.`))
    noteProblem(pass, problem, { type: 'Cordon', cordon: 'Placed' });
}

/** Keeps new pods off a node that cannot run them, while its repair waits for its turn. */
export async function quarantine(pass: Pass): Promise<void> {
  const { status, node } = pass;
  if (
    !node ||
    node.unschedulable ||
    hasOurCordon(node) ||
    stateOf(status) !== 'Waiting' ||
    runningStep(status)
  )
    return;
  // Held alerts reach their reports one by one, and a breaker must have counted them all.
  const isCounted =
    awaitingWindow(status).length > 0 && pass.hasReached(deadline(status.since, RETRY));
  const listed = isCounted ? pass.services.alertList?.of(node.name)?.alerts : undefined;
  const windowed = (listed ?? [])
    .filter(({ demand }) => awaitingWindow(status).some(({ key }) => key === demand.key))
    .filter(
      ({ receivers, suppressor }) =>
        suppressor ?? receivers.some((name) => name.includes('node-remediator')),
    )

    .map(({ demand: cause }) => ({ repairId: '', cause, rung: 0, step: '', dryRun: false }));
  const queued = status.repair ? [planOf(status.repair)] : waitingPlans(pass);
  for (const plan of [...(traitsOf(status.reason).quarantines ? queued : []), ...windowed]) {
    const { quarantine, ladder, problem } = plan.cause;
    const step = ladder
      .slice(plan.rung)
      .find((each) => cordonsNode(each) && !whyCannotRun(each, node));
    const news = `Cordoned for ${problem}, while its repair waits.`;
    // The point of that step is that the node's other cards work on.
    const isByCard = ladder[plan.rung] === ISOLATE_GPU;
    if (
      quarantine &&
      !isByCard &&
      step &&
      (await cordonFor(pass, { ...plan, step }, 'Placed', news))
    )
      return;
  }
}

/** True if the node is cordoned afterwards. */
async function cordonFor(
  pass: Pass,
  plan: Plan,
  cordon: 'Due' | 'Placed',
  news: string,
): Promise<boolean> {
  const seen = pass.node;
  if (!seen) return false;
  const ask = (node: Node, answers?: Answers): Ruling =>
    node.unschedulable ? undefined : askGuards('cordon', pass.question(node, plan, answers));
  const answers = ask(seen) ? undefined : await gatherAnswers(pass, seen, plan, 'cordon');
  // An interval only says when the repair may run.
  if (answers?.alert?.state === 'suppressed' && answers.alert.kind === 'interval')
    answers.alert = undefined;
  const node = answers && (await pass.readNode());
  if (!node || ask(node, answers)) {
    pass.wakeBy(pass.now + RETRY);
    return false;
  }
  if (node.unschedulable) return true;
  // Counted before it is made, so that no crash gets a cordon past the limits.
  const withdrawn = structuredClone(pass.status);
  countStep(pass, plan, node);
  forgetLiftedCordons(pass);
  noteProblem(pass, plan.cause.problem, { type: 'Cordon', cordon });
  await pass.commit(withdrawn);
  await placeMarks(pass, 'cordon', 'shield');
  pass.emit(actionTaken(news));
  return true;
}

/** For a node without a cordon. An earlier problem that lasts must not pass for holding the next. */
function forgetLiftedCordons(pass: Pass): void {
  const { problems = [], failure } = pass.status;
  for (const { name, cordon } of problems) {
    if (cordon === 'Placed' && name !== failure?.problem)
      noteProblem(pass, name, { type: 'Cordon', cordon: undefined });
  }
}

/** Those that have ended owe no proof any more. */
export function releaseQuarantines(pass: Pass): void {
  for (const name of endedQuarantines(pass))
    noteProblem(pass, name, { type: 'Cordon', cordon: undefined });
}

/** A quarantine whose alert has ended is lifted only with a proof. True while that is awaited. */
export async function provesQuarantine(pass: Pass): Promise<boolean> {
  const { status, node, config } = pass;
  const [problem] = endedQuarantines(pass);
  if (!problem) return false;
  const isDue = needsProof(node, config) && !(await hasNoLiveInstance(pass));
  const since = status.waiting?.since ?? pass.timestamp();
  if (isDue) status.waiting = { for: 'Outcome', since };
  const proof = isDue && (await prove(pass, problem));
  if (!proof) {
    releaseQuarantines(pass);
    return false;
  }
  if (proof.kind === 'wait') {
    pass.show(proof);
    return true;
  }
  const message = `The alert has ended. ${status.disproof ?? ''}`;
  status.failure = {
    at: pass.timestamp(),
    problem,
    step: 'cordon',
    reason: 'CheckFailed',
    message,
  };
  const headline = `${node.name} stays cordoned: CheckFailed`;
  tell(pass, { headline, detail: message, outcome: 'Failed', about: problem });
  pass.wakeBy(pass.now);
  return false;
}
