// The changes that a repair's record goes through. None of them touches anything but the draft.
import type { Node } from '../../cluster/model.js';
import { alertOf, fingerprintsOf, isOpen, isOverridden } from '../../policy/facts.js';
import { countStep, hasCordoned } from '../../policy/guards/caps.js';
import { owesProof } from '../../policy/hooks.js';
import { above, reached, rivalPlans, type Plan } from '../../policy/ladder.js';
import { isUnreachable } from '../../policy/liveness.js';
import { episodeOf, noteProblem, problemOf } from '../../policy/problems.js';
import { traitsOf, type ReasonMessage } from '../../policy/reasons/index.js';
import { runningStep } from '../../policy/state.js';
import { endsNode, holdsNode, touchesNode } from '../../policy/steps/registry.js';
import { alertsAbout } from '../../policy/verdict.js';
import { MAX_HISTORY } from '../../reports/history.js';
import type { Ending, Failure, Repair, Status } from '../../reports/schema.js';
import { sentAtOf, type StepOutcome, type StepRun } from '../../reports/step-run.js';
import { toMillis } from '../../support/clock.js';
import { oneLine } from '../../support/text.js';
import { repairEnded, repairStarted } from '../reporting/events.js';
import { MAX_MESSAGE_LENGTH, type Pass } from '../runtime/pass.js';
import { forgetChecks } from '../steps/actions/runs.js';
import { stageNamesOf } from '../steps/index.js';

const MAX_STEPS = 20;

/** The plan's repair: the one under way, or a new one that inherits its slot and cordon. */
export function repairFor(pass: Pass, plan: Plan): Repair {
  const { status } = pass;
  const { repairId: id, cause, rung } = plan;
  const current = status.repair;
  if (current?.id === id) return current;
  if (!plan.dryRun) forgetChecks(pass);
  // A check that failed in an earlier repair must not keep this one from seeing a recovery.
  if (!plan.dryRun && !current) status.disproof = undefined;
  const { slot, slotSince } = current ?? {};
  if (current) {
    if (!cause.requestedAt) requeueHold(pass, current);
    current.slot = undefined;
    const message = `${cause.problem} goes on from here with ${plan.step}.`;
    conclude(pass, current, 'Superseded', { reason: 'TakenOver', message });
    moveToHistory(pass);
  }
  if (cause.requestedAt) status.request = undefined;
  if (!plan.dryRun) {
    status.repairCount = (status.repairCount ?? 0) + 1;
    noteProblem(pass, cause.problem, { type: 'Begun', afresh: !plan.isRelapse, after: plan.after });
  }
  status.waiting = { for: 'Guards', since: pass.timestamp() };
  status.repair = {
    id,
    cause,
    fingerprints: fingerprintsOf(alertOf(pass, cause.key)),
    startedAt: pass.timestamp(),
    rung,
    slot,
    slotSince,
    steps: [],
    inheritsCordon: hasCordoned(current) || undefined,
  };
  noteOverride(pass, status.repair);
  return status.repair;
}

/** A `cordon` or `drain` that a person asked for waits behind an alert's repair, and then goes on. */
function requeueHold({ status }: Pass, { cause, rung }: Repair): void {
  const steps = cause.ladder.slice(rung);
  if (cause.requestedAt && steps[0] && holdsNode(steps[0]))
    status.request ??= { at: cause.requestedAt, steps, reason: cause.summary };
}

/** The report keeps only the latest override, so each repair keeps its own. */
export function noteOverride(pass: Pass, repair: Repair): void {
  if (isOverridden(pass, repair.id)) repair.override = pass.spec.requests?.override;
}

export function setSlot(pass: Pass, slot: Repair['slot']): void {
  const { repair } = pass.status;
  if (!repair) return;
  if (repair.slot && !slot) pass.status.lastSlotFreedAt = pass.timestamp();
  if (!repair.slot && slot) repair.slotSince = pass.timestamp();
  repair.slot = slot;
}

export function beginStep(pass: Pass, repair: Repair, plan: Plan, node: Node): void {
  const { step, after } = plan;
  const startedAt = pass.timestamp();
  if (repair.steps.length === 0) pass.emit(repairStarted(repair.cause, step));
  countStep(pass, plan, node);
  const run: StepRun = {
    step,
    stage: stageNamesOf(pass, step)[0],
    startedAt,
    stageSince: startedAt,
    unreachable: isUnreachable(node) || undefined,
    progress: {},
    // A step that was called off while its call was in doubt has still used that call.
    calls: (after?.step === step ? after.unjudged : undefined) ?? {},
  };
  repair.steps = [...repair.steps, run].slice(-MAX_STEPS);
}

/** The repair then waits for its next step, unless it is concluded. */
export function endStep(
  pass: Pass,
  outcome: StepOutcome,
  { reason, message }: ReasonMessage,
): void {
  const { status } = pass;
  const run = runningStep(status);
  if (!run || !status.repair) return;
  const { step, calls, stageSince: judgedFrom } = run;
  const [endedAt, sentAt] = [pass.timestamp(), sentAtOf(run)];
  const words = oneLine(message, MAX_MESSAGE_LENGTH / 2);
  Object.assign(run, { endedAt, outcome, reason, message: words });
  if (run.progress.drain) run.progress.drain.evictedWorkloads = undefined;
  status.waiting = { for: 'Guards', since: endedAt };
  pass.isChecked = false;
  pass.count((observer) => observer.stepEnded(step, outcome));

  // A step that failed before its call, or a replacement that stopped short, has not been tried.
  const isJudged =
    outcome !== 'Stopped' &&
    (outcome !== 'Failed' || run.committed === true || run.stage === 'Holding');
  if (endsNode(step) ? outcome !== 'Succeeded' : !isJudged && !sentAt) return;
  const unjudged = isJudged ? undefined : calls;
  const attempt = { step, repair: status.repair.id, sentAt, judgedFrom, endedAt, unjudged };
  noteProblem(pass, status.repair.cause.problem, { type: 'Tried', attempt });
}

const STEP_OUTCOMES = {
  Repaired: 'Succeeded',
  Failed: 'Failed',
  Cancelled: 'Stopped',
  Superseded: 'Stopped',
  DryRun: 'Skipped',
} as const;

/** Decides how the repair ends. The clean-up follows, and can be resumed. */
export function conclude(
  pass: Pass,
  repair: Repair,
  outcome: Ending['outcome'],
  why: ReasonMessage,
): void {
  const { status } = pass;
  const { problem, key } = repair.cause;
  // Only a person puts a node back in service that has failed its checks.
  if (outcome === 'Cancelled' && status.disproof && owesProof(pass, pass.node, why.reason))
    return conclude(pass, repair, 'Failed', {
      reason: 'CheckFailed',
      message: `${status.disproof} ${why.message}`,
    });
  const episodes = episodeOf(alertOf(pass, key));
  // A step that was only waiting keeps its cordon, and goes on after the repair that takes over.
  const isCalledOff = outcome === 'Cancelled' || (outcome === 'Superseded' && !status.waiting);
  endStep(pass, STEP_OUTCOMES[outcome], why);
  status.waiting = repair.calledOff = undefined;
  const message = oneLine(why.message, MAX_MESSAGE_LENGTH);
  repair.ending = { outcome, reason: why.reason, message };
  if (isCalledOff && hasCordoned(repair))
    noteProblem(pass, problem, { type: 'Cordon', cordon: undefined });

  if (outcome === 'Superseded' || outcome === 'DryRun') return;
  const { step = 'record', endedAt: at = pass.timestamp() } = repair.steps.at(-1) ?? {};
  const failure = outcome === 'Failed' ? failureOf(pass, repair, why) : undefined;
  if (outcome === 'Failed')
    noteProblem(pass, problem, { type: 'Failed', reason: why.reason, episodes });
  // A node may be held again, should its alert turn out to have been only late.
  if (outcome === 'Repaired')
    noteProblem(pass, problem, { type: 'Cured', at, episodes: holdsNode(step) ? {} : episodes });
  if (outcome === 'Repaired' && endsNode(step)) {
    status.failure = undefined;
    return;
  }
  // A reboot can hide a problem whose ladder this one took over from, so that one may come back too.
  const isHidden = (each: Failure): boolean =>
    (outcome === 'Repaired' || failure !== undefined) &&
    !alertsAbout(pass, each.problem).some((alert) => isOpen(pass, alert));
  const pending = pendingFailures(status);
  for (const each of pending.filter(isHidden))
    noteProblem(pass, each.problem, { type: 'Cured', at, episodes: {} });
  status.failure = failure ?? pending.findLast((each) => !isHidden(each)) ?? status.failure;
}

/** The failures from which the repair under way has gone on, oldest first. */
export function pendingFailures({ problems = [] }: Status): Failure[] {
  return problems
    .flatMap((each) => each.pendingFailure ?? [])
    .sort((a, b) => a.at.localeCompare(b.at));
}

/** Undefined if no step could run: what touched nothing holds and halts nothing. */
function failureOf(
  pass: Pass,
  { cause, rung, steps }: Repair,
  why: ReasonMessage,
): Failure | undefined {
  const { skips, endsLadder } = traitsOf(why.reason);
  const ran = steps.findLast((run) => run.outcome !== 'Skipped' && touchesNode(run.step));
  const wasSkipped = skips ?? (endsLadder && steps.at(-1)?.outcome === 'Skipped');
  const holdsAnything = problemOf(pass.status, cause.problem).cordon ?? pass.status.isolation;
  if (wasSkipped && !ran && !holdsAnything && !owesProof(pass, pass.node, why.reason))
    return undefined;
  // A request has no alert, and must not take the place of a problem that lasts.
  const earlier = cause.requestedAt ? pass.status.failure : undefined;
  return {
    at: pass.timestamp(),
    problem: earlier && !earlier.clearedAt ? earlier.problem : cause.problem,
    step: (skips ? ran?.step : undefined) ?? cause.ladder[rung] ?? 'record',
    reason: why.reason,
    message: oneLine(why.message, MAX_MESSAGE_LENGTH),
  };
}

export function moveToHistory(pass: Pass): void {
  const { status } = pass;
  const { repair } = status;
  const ending = repair?.ending;
  if (!ending) return;
  setSlot(pass, undefined);
  const cause = { ...repair.cause, labels: undefined };
  const history = [...(status.history ?? []), { ...repair, cause, endedAt: pass.timestamp() }];
  if (history.length > MAX_HISTORY) {
    // Attempts that did nothing matter least to whoever reads it.
    const idle = history.findIndex((each) => !each.steps.some(sentAtOf));
    history.splice(idle >= 0 && idle < MAX_HISTORY - 1 ? idle : 0, 1);
  }
  status.history = history;
  status.repair = undefined;
  pass.emit(repairEnded(repair.cause, ending));
  const seconds = (pass.now - toMillis(repair.startedAt)) / 1000;
  pass.count((observer) => observer.repairEnded(ending.outcome, seconds));
}

/** After a step that did not work. */
export function climb(pass: Pass, repair: Repair, why: ReasonMessage): void {
  if (repair.rung + 1 < repair.cause.ladder.length) repair.rung++;
  else exhaust(pass, repair, pass.liveNode, why);
}

/** The ladder can go no further: another alert's stronger step follows, or the repair has failed. */
export function exhaust(
  pass: Pass,
  repair: Repair,
  node: Node | undefined,
  why: ReasonMessage,
): void {
  const { steps, rung, cause } = repair;
  const tried = traitsOf(why.reason).endsLadder ? steps.at(-1)?.step : cause.ladder[rung];
  const rivals = node && tried ? rivalPlans(pass, node, cause) : [];
  const [stronger] = rivals.flatMap((plan) => above(plan, reached(pass, tried ?? '')) ?? []);
  const pending = failureOf(pass, repair, why);
  // With no failure to pass on, nobody would ever hear that this ladder could not run.
  if (!stronger || !(pending ?? pendingFailures(pass.status)[0]))
    return conclude(pass, repair, 'Failed', why);
  const episodes = episodeOf(alertOf(pass, cause.key));
  noteProblem(pass, cause.problem, { type: 'Failed', reason: why.reason, episodes, pending });
  repairFor(pass, stronger);
  pass.isChecked = false;
}
