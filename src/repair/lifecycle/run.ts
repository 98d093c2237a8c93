// Runs the stages of the step under way.
import { CloudError } from '../../cloud/port.js';
import { ignore, NODE_DELETED } from '../../policy/guards/types.js';
import { planOf } from '../../policy/ladder.js';
import { trackReachability } from '../../policy/liveness.js';
import { isReason, type ReasonMessage } from '../../policy/reasons/index.js';
import { isHolding } from '../../policy/state.js';
import type { StageName } from '../../policy/steps/registry.js';
import type { Call, Repair, StepRun } from '../../reports/schema.js';
import { toMillis } from '../../support/clock.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { tell } from '../reporting/outbox.js';
import { askForApproval, refuse } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import { makeCall } from '../steps/calls.js';
import { stageAfter, stageNamesOf, stageOf } from '../steps/index.js';
import { giveUpRoom } from '../steps/room/stage.js';
import {
  cancel,
  suspend,
  type Context,
  type Outcome,
  type Send,
  type Wait,
} from '../steps/types.js';
import { troubleOf } from '../steps/waits.js';
import { admit } from './admit.js';
import { check, findInterruption, interrupt } from './checks.js';
import { climb, conclude, endStep, setSlot } from './transitions.js';

const REFUSAL_PATIENCE = 15 * MINUTE;
const SENDS_IN_SILENCE = 6;
const ENDS_STEP = { escalate: 'Failed', skip: 'Skipped', suspend: 'Stopped' } as const;
const ENDS_REPAIR = { succeed: 'Repaired', fail: 'Failed' } as const;

type Running = Pick<Context, 'pass' | 'repair' | 'run'>;

/** Runs one stage. False once there is nothing to do but wait. */
export async function runStep(pass: Pass, repair: Repair, run: StepRun): Promise<boolean> {
  if (!run.committed && !pass.isChecked) return check(pass, repair);
  if (!pass.liveNode) await pass.readNode();
  return follow({ pass, repair, run }, await runStage(pass, repair, run));
}

async function runStage(pass: Pass, repair: Repair, run: StepRun): Promise<Outcome> {
  if (!stageNamesOf(pass, run.step).some((name) => name === run.stage))
    return suspend({ reason: 'Starting', message: `The definition of ${run.step} has changed.` });
  const stage = stageOf(pass, run.step, run.stage);
  const { services, config, liveNode: node, now } = pass;
  const context = { pass, services, config, repair, run, now };
  try {
    if (node && !run.committed) trackReachability(pass, node);
    let outcome = cancel(NODE_DELETED);
    if (stage.outlivesNode) outcome = await stage.run(context);
    else if (node) outcome = await stage.run({ ...context, node });
    run.refusedSince = undefined;
    // A step cannot be judged on a node that is being taken away under it.
    if (outcome.kind !== 'escalate' || !node?.deleting) return outcome;
    return cancel(ignore('BeingRemoved', 'The node is being removed by a pending deletion.'));
  } catch (error) {
    return afterError(pass, run, error);
  }
}

/** An outage is waited out. A refusal will not pass, but it gets time to be mended where it can be. */
function afterError(pass: Pass, run: StepRun, error: unknown): Outcome {
  const trouble = troubleOf(error);
  if (!trouble) throw error;
  // An API server that is starting denies everything for a moment, so one denial is no failure.
  const isOfAws = error instanceof CloudError;
  const since = toMillis(isOfAws ? run.stageSince : (run.refusedSince ??= pass.timestamp()));
  const patience = isOfAws && !run.committed ? 0 : REFUSAL_PATIENCE;
  if ((!isOfAws || error.isRefusal) && pass.now >= since + patience) {
    const reason = trouble.reason === 'AccessDenied' ? trouble.reason : 'CloudRefused';
    return { kind: 'fail', reason, message: trouble.message };
  }
  // It backs off by the time already spent, which needs no counter and survives a restart.
  const pause = Math.min(Math.max((pass.now - since) / 2, SECOND), 30 * SECOND);
  return { kind: 'wait', ...trouble, until: pass.now + pause };
}

async function follow({ pass, repair, run }: Running, outcome: Outcome): Promise<boolean> {
  switch (outcome.kind) {
    case 'advance': {
      // Neither has had the guards of a stage that acts.
      if (run.committed ?? isHolding(pass.status)) pass.isChecked = false;
      Object.assign(run, outcome.verdict);
      const next = outcome.to ?? stageAfter(pass, run);
      if (next) enterStage(pass, run, next);
      else conclude(pass, repair, 'Repaired', outcome.verdict ?? verdictOn(run));
      return true;
    }
    case 'wait':
      await wait(pass, repair, outcome);
      return false;
    case 'resume': {
      const objection = pass.liveNode
        ? await admit(pass, pass.liveNode, planOf(repair), 'resume')
        : NODE_DELETED;
      if (objection) await refuse(pass, planOf(repair), objection);
      return !objection;
    }
    case 'send':
      return confirmAndSend({ pass, repair, run }, outcome);
    case 'escalate':
    case 'skip':
    case 'suspend':
      endStep(pass, ENDS_STEP[outcome.kind], outcome);
      if (outcome.kind !== 'suspend') climb(pass, repair, outcome);
      await pass.save();
      return true;
    case 'succeed':
    case 'fail':
      conclude(pass, repair, ENDS_REPAIR[outcome.kind], outcome);
      return true;
    case 'cancel':
      return interrupt(pass, repair, ignore(outcome.reason, outcome.message));
  }
}

/** What verification found, for a step whose last stage came after it. */
function verdictOn({ step, reason, message = `${step} has run.` }: StepRun): ReasonMessage {
  return { reason: isReason(reason) ? reason : 'ProblemCleared', message };
}

function enterStage(pass: Pass, run: StepRun, name: StageName): void {
  run.stage = name;
  run.stageSince = pass.timestamp();
  run.committed = stageOf(pass, run.step, name).committed;
}

async function wait(pass: Pass, repair: Repair, outcome: Wait): Promise<void> {
  const { status, rival } = pass;
  const { aside } = outcome;
  pass.wakeBy(outcome.until);
  if (outcome.on) pass.interests.add(outcome.on);
  if (aside && repair.slot) {
    const { headline, detail = outcome.message } = aside;
    if (headline && !outcome.approval) tell(pass, { headline, detail, repairID: repair.id });
    setSlot(pass, undefined);
    pass.wakeBy(pass.now);
  }
  // Such a wait may have no end, and must not keep other nodes shielded.
  if (aside?.for === 'Outcome') await giveUpRoom(pass);
  // A stage that has given up its slot for pods stays aside until it has one again.
  const waitsFor = status.waiting?.for === 'Pods' ? 'Pods' : aside?.for;
  status.waiting = waitsFor && { for: waitsFor, since: status.waiting?.since ?? pass.timestamp() };
  if (aside && rival?.objection.verdict === 'wait') await refuse(pass, rival.plan, rival.objection);
  else pass.show(outcome);
  if (outcome.approval) askForApproval(pass, planOf(repair), outcome);
}

/**
 * After a last look, writes the intent and calls once. The intent already names the stage that
 * watches for the effect, so whoever finds it after a crash observes and does not send.
 */
async function confirmAndSend({ pass, repair, run }: Running, request: Send): Promise<boolean> {
  const judged = pass.liveNode;
  const interruption = await findInterruption(pass, repair);
  if (interruption) return interrupt(pass, repair, interruption);
  const node = pass.liveNode;
  pass.isChecked = false;
  if (node?.ready !== judged?.ready || node?.bootId !== judged?.bootId) return true;

  const { name, subject, reason, description } = request;
  const [withdrawn, before] = [structuredClone(pass.status), { ...run }];
  const sends = (run.calls[name]?.sends ?? 0) + 1;
  const call: Call = { sentAt: pass.timestamp(), sends, subject };
  run.calls = { ...run.calls, [name]: call };
  enterStage(pass, run, stageAfter(pass, run) ?? 'Verifying');
  pass.show({ reason, message: description });
  if (sends === SENDS_IN_SILENCE) {
    const detail = `It has been sent ${sends - 1} times with no answer and no effect, and is sent again. ${description}`;
    const headline = `${name} for ${pass.spec.nodeName} does not get through`;
    tell(pass, { headline, detail, repairID: repair.id });
  }
  request.intend?.();
  const error = await makeCall(pass, withdrawn, call, request);
  let goesOn = true;
  if (error) {
    Object.assign(run, before, { committed: undefined });
    const refusal = error.isRefusal ? request.onRefusal?.(error.message) : undefined;
    goesOn = await follow({ pass, repair, run }, refusal ?? afterError(pass, run, error));
  }
  // Stored before anything else can go wrong, or a refused call would count as possibly made.
  await pass.save();
  return goesOn;
}
