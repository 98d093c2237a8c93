import { CloudError } from '../../cloud/port.js';
import type { Node, Pause } from '../../cluster/model.js';
import { isForbidden } from '../../cluster/port.js';
import { isPending } from '../../reports/requests.js';
import type { Repair } from '../../reports/status.js';
import { toMillis } from '../../support/clock.js';
import { formatDuration, MINUTE } from '../../support/duration.js';
import { ALERTMANAGER_POLL, askAlertmanager, type Answer } from '../observe/alerts.js';
import { breakerClosed } from '../policy/guards/breaker.js';
import { noRoomFor } from '../policy/guards/concurrency.js';
import { zoneNotShifted } from '../policy/guards/downtime.js';
import { notForbidden } from '../policy/guards/forbidden.js';
import { firstObjection } from '../policy/guards/index.js';
import { notBeingRemoved, stillNotReady } from '../policy/guards/node-state.js';
import { pauseObjection } from '../policy/guards/pause.js';
import { notProtected } from '../policy/guards/protected-node.js';
import { optIn, ruleSelector, supportedNode } from '../policy/guards/scope.js';
import type { Objection, Question } from '../policy/guards/types.js';
import { isDryRun, nextPlan } from '../policy/ladder.js';
import { traitsOf, type Cause } from '../reasons.js';
import { tell } from '../reporting/outbox.js';
import { announce, noteRefusal } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import { runningStep, stateOf } from '../state.js';
import { hasOurCordon } from '../steps/marks.js';
import { obligationOf } from '../steps/replace/obligation.js';
import { ownerOf } from '../steps/replace/owners.js';
import { conclude, endStep, markServed, markVetoed, setSlot } from './transitions.js';

/**
 * - `veto`: a person said no. The problem gets no other repair while it lasts.
 * - `drop`: the node has left the scope. The episode gets no other repair.
 * - `cancel`: the repair is off, and may begin again while its alert is open.
 * - `limit`: the same, except that a detached instance waits, since it must still be replaced.
 * - `delay`: do nothing for now.
 */
export type Interruption = Omit<Objection, 'verdict'> & {
  kind: 'veto' | 'drop' | 'cancel' | 'limit' | 'delay';
};

const ALERTMANAGER_PATIENCE = 5 * MINUTE;
const OWNER_POLL = MINUTE;

export const NODE_DELETED: Interruption = {
  kind: 'cancel',
  reason: 'NodeDeleted',
  message: 'Someone else deleted the Node.',
};

/** Reads everything live, the Node too, and says why the repair may not go on, if it may not. */
export async function findInterruption(
  pass: Pass,
  repair: Repair,
): Promise<Interruption | undefined> {
  const [answer, pause, ofOwner] = await Promise.all([
    askAlertmanager(pass, repair.cause),
    pass.services.cluster.readPause(),
    askOwnerAgain(pass, repair),
  ]);
  const node = await pass.readNode();
  const plan = nextPlan(repair);
  if (!node || !plan) return NODE_DELETED;
  pass.interests.add('fleet');
  const question = pass.question(node, plan, pass.fleet.current());
  return (
    as('veto', byHand(pass, repair, node)) ??
    as('drop', firstObjection([optIn, ruleSelector], question)) ??
    as('cancel', noLongerCalledFor(question, repair) ?? ofOwner) ??
    suppression(pass, answer) ??
    overLimit(question, repair) ??
    whileActing(pass, repair, pause, answer)
  );
}

/** An update of the node's group can begin during a long drain, and shows on no Node. */
async function askOwnerAgain(pass: Pass, repair: Repair): Promise<Cause | undefined> {
  const run = runningStep(repair);
  if (!run?.cordonedAt || stateOf(pass.status) !== 'Preparing' || obligationOf(pass.status))
    return undefined;
  const due = toMillis(run.ownerAskedAt ?? run.startedAt) + OWNER_POLL;
  const isDue = pass.now >= due;
  pass.wakeBy(isDue ? pass.now + OWNER_POLL : due);
  if (!isDue) return undefined;
  run.ownerAskedAt = pass.timestamp();
  try {
    return await ownerOf(pass).objection(pass, run.step);
  } catch (error) {
    // It is asked once more before the call, which does wait for its answer.
    if (error instanceof CloudError || isForbidden(error)) return undefined;
    throw error;
  }
}

function as(kind: Interruption['kind'], cause: Cause | undefined): Interruption | undefined {
  return cause && { ...cause, kind };
}

function byHand(pass: Pass, repair: Repair, node: Node): Cause | undefined {
  if (isPending(pass, 'cancel'))
    return { reason: 'CancelledByRequest', message: 'Someone cancelled it.' };
  const wasCordoned = hasOurCordon(node) || repair.steps.some((run) => run.cordonedAt);
  if (!wasCordoned || node.unschedulable) return undefined;
  return { reason: 'UncordonedByHand', message: 'Someone uncordoned the node.' };
}

function noLongerCalledFor(question: Question, repair: Repair): Cause | undefined {
  if (isDryRun(question, repair.cause)) {
    return { reason: 'DryRun', message: 'dryRun has been switched on.' };
  }
  const ofStep = runningStep(repair) ? [notForbidden, notProtected] : [];
  const guards = [supportedNode, notBeingRemoved, ...ofStep, stillNotReady];
  const isHolding = stateOf(question.status) === 'Holding';
  return firstObjection(isHolding ? [supportedNode, notBeingRemoved] : guards, question);
}

/** A silence is a person's word. An inhibition or a time interval only passes by. */
function suppression(pass: Pass, answer: Answer | undefined): Interruption | undefined {
  if (answer?.state !== 'suppressed') return undefined;
  return {
    kind: answer.kind === 'silence' ? 'cancel' : 'limit',
    reason: 'Silenced',
    message: `The alert is suppressed by ${answer.by}.`,
    until: pass.now + ALERTMANAGER_POLL,
  };
}

function overLimit(question: Question, repair: Repair): Interruption | undefined {
  const objection = firstObjection(
    [zoneNotShifted, breakerClosed, (each) => slotGivenAway(each, repair)],
    question,
  );
  return as(traitsOf(objection?.reason).momentary ? 'delay' : 'limit', objection);
}

/** A deposed leader's last write can land after the next leader has filled the same slot. */
function slotGivenAway(question: Question, { slot, steps }: Repair): Objection | undefined {
  const isUntouched =
    !hasOurCordon(question.node) && !steps.some((run) => run.sentAt ?? run.cordonedAt);
  return slot && isUntouched ? noRoomFor(slot, question) : undefined;
}

/** These stop what is about to happen, and leave a finished cordon or drain as it is. */
function whileActing(
  pass: Pass,
  repair: Repair,
  pause: Pause | undefined,
  answer: Answer | undefined,
): Interruption | undefined {
  const now = pass.now;
  const isHolding = stateOf(pass.status) === 'Holding';
  const isDown = answer?.state === 'unreachable' && !isHolding;
  repair.alertmanagerDownSince = isDown
    ? (repair.alertmanagerDownSince ?? pass.timestamp())
    : undefined;
  const paused = isHolding ? undefined : pauseObjection(pause, now);
  if (paused || !isDown || !repair.alertmanagerDownSince) return as('limit', paused);

  const givesUpAt = toMillis(repair.alertmanagerDownSince) + ALERTMANAGER_PATIENCE;
  const span = now < givesUpAt ? '' : ` for ${formatDuration(ALERTMANAGER_PATIENCE)}`;
  return {
    kind: now < givesUpAt ? 'delay' : 'limit',
    reason: 'AlertmanagerUnreachable',
    message: `Silences could not be checked${span}: ${answer.error}`,
    until: Math.min(now + ALERTMANAGER_POLL, now < givesUpAt ? givesUpAt : Infinity),
  };
}

/** Stops, suspends or delays the repair. True if it has ended. */
export async function interrupt(
  pass: Pass,
  repair: Repair,
  interruption: Interruption,
): Promise<boolean> {
  const { kind, reason, message } = interruption;
  const suspends = kind === 'limit' && obligationOf(pass.status)?.confirmed === true;
  if (kind === 'delay' || suspends) {
    if (suspends && repair.slot && !interruption.summary) {
      const headline = `Replacement of ${pass.spec.nodeName} suspended: ${reason}`;
      const detail = `${message} The instance is detached, so it stays cordoned and the repair resumes by itself.`;
      tell(pass, { headline, detail, repairID: repair.id });
    }
    if (suspends) {
      endStep(pass, repair, 'Stopped', interruption);
      setSlot(pass, repair, undefined);
    }
    if (pass.status.reason !== reason) noteRefusal(pass, repair.cause, interruption);
    pass.show(interruption, { waiting: !repair.slot });
    pass.wakeBy(interruption.until ?? Infinity);
  } else {
    if (kind === 'veto') markVetoed(pass, repair.cause.key);
    if (kind === 'drop') markServed(pass, repair.cause.key);
    conclude(pass, repair, 'Cancelled', interruption);
  }
  await announce(pass, interruption);
  return repair.ending !== undefined;
}
