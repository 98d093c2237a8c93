import { asksForRepair, handlingOf } from '../../reports/alerts.js';
import { repairsOf } from '../../reports/history.js';
import { isPending, untakenRepair } from '../../reports/requests.js';
import { isAmong, wordsIn } from '../../reports/words.js';
import { toMillis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { DAY } from '../../support/duration.js';
import { isSame } from '../../support/json.js';
import { touchesNode } from '../../support/steps.js';
import { showTime } from '../../support/text.js';
import { isMarked, openAlerts } from '../policy/facts.js';
import { nextRepairId, waitingAlerts } from '../policy/ladder.js';
import { bearsOn } from '../policy/verdict.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { stateOf } from '../state.js';
import { standingOf } from '../steps/replace/obligation.js';
import { markVetoed, newRepair, noteOverride } from './transitions.js';

const REQUEST_LIFE = DAY;
const MAX_LOGGED = 20;

/** A cancel waits here for the repair to stop, which it cannot do once its call has been sent. */
export async function serveRequests(pass: Pass): Promise<void> {
  const { status } = pass;
  const { cancel, retry } = pass.spec.requests ?? {};
  const cancels = isPending(pass, 'cancel');
  if (status.repair) noteOverride(pass, status.repair);
  if (status.repair && cancels) return;
  if (cancels) dropWhatWaits(pass);
  takeRepairRequest(pass);
  if (isPending(pass, 'retry') && retry && !status.repair && !isCancelled(pass, retry)) {
    if (!expires(pass, retry, 'retry', '')) startAfresh(pass);
  }
  expireRepairRequest(pass);
  extendVetoes(pass);
  logWords(pass);
  if (pass.spec.requests) status.seenRequests = { ...status.seenRequests, cancel, retry };
  await clearRepairRequest(pass);
}

/** Of two that no leader has seen, the later stands. A cancel that gives no time is the later. */
function isCancelled(pass: Pass, at: string): boolean {
  const cancel = pass.spec.requests?.cancel ?? '';
  return isPending(pass, 'cancel') && !(/^\d{4}-/.test(cancel) && at > cancel);
}

/** A request waits on the status until its repair begins. */
function takeRepairRequest(pass: Pass): void {
  const { status } = pass;
  const request = untakenRepair(pass);
  if (!request) return;
  status.seenRequests = { ...status.seenRequests, repair: request.at };
  if (isCancelled(pass, request.at) || !request.steps.some(touchesNode)) return;
  status.request = { ...request, steps: distinct(request.steps) };
  status.retriedAt = pass.timestamp();
}

/**
 * A status can be lost, as when saved reports are applied, and the spec would then ask again. So a
 * request leaves the spec once the status has it, and before its repair can begin.
 */
async function clearRepairRequest(pass: Pass): Promise<void> {
  const { requests } = pass.spec;
  if (!requests?.repair) return;
  await pass.save();
  if (!isSame(pass.spec.requests, requests)) return serveRequests(pass);
  const spec = { ...pass.spec, requests: { ...requests, repair: undefined } };
  pass.report = await pass.services.reports.replaceSpec({ ...pass.report, spec });
}

function expireRepairRequest(pass: Pass): void {
  const { status } = pass;
  const { request } = status;
  // A hold that stood aside for an alert's repair has begun.
  if (!request || repairsOf(status).some(({ cause }) => cause.requestedAt === request.at)) return;
  const about = ` It was for ${request.steps.join(',')}: ${request.reason}`;
  if (expires(pass, request.at, 'repair', about)) status.request = undefined;
  else pass.wakeBy(toMillis(request.at) + REQUEST_LIFE);
}

/** True, and people are told, if it is too late for a request of that time. */
function expires(pass: Pass, at: string, what: string, about: string): boolean {
  if (!(pass.now >= toMillis(at) + REQUEST_LIFE)) return false;
  const message = `The request of ${showTime(at)} is over a day old, so it will not run.${about}`;
  const headline = `The ${what} of ${pass.spec.nodeName} that was asked for has expired`;
  tell(pass, { headline, detail: message, outcome: 'Ignored' });
  if (stateOf(pass.status) === 'Idle') pass.show({ reason: 'RequestExpired', message });
  return true;
}

/** The spec has only the latest of each. An approval that answers no question is none. */
function logWords(pass: Pass): void {
  const { status } = pass;
  const log = status.requestLog ?? [];
  const news = wordsIn(pass.spec)
    .filter((word) => !isAmong(log, word))
    .filter(
      ({ request, value, at }) =>
        request !== 'approve' || (at ?? value === status.awaitingApproval),
    )
    .map((word) => ({ ...word, at: word.at ?? pass.timestamp() }));
  if (news.length > 0) status.requestLog = [...log, ...news].slice(-MAX_LOGGED);
}

/** Approvals and overrides go with it too, because the next repair gets another ID. */
function dropWhatWaits(pass: Pass): void {
  const { status } = pass;
  for (const { key, startsAt } of [...waitingAlerts(pass), ...(status.held ?? [])]) {
    markVetoed(pass, key, startsAt);
  }
  const hadRequest = !status.failure && (status.request ?? untakenRepair(pass)) !== undefined;
  status.request = undefined;
  if (status.phase !== 'Waiting' && !hadRequest) return;
  pass.show({ reason: 'CancelledByRequest', message: 'Someone cancelled the repair.' });
}

/** One outage can raise several rules minutes apart, and the later must not undo a no to the first. */
function extendVetoes(pass: Pass): void {
  const vetoed = openAlerts(pass).filter(
    (alert) => handlingOf(pass.status, alert.key)?.vetoed && isMarked(pass, alert, 'served'),
  );
  for (const { key, problem } of waitingAlerts(pass)) {
    if (vetoed.some((alert) => bearsOn(alert, problem, pass.node))) markVetoed(pass, key);
  }
}

function startAfresh(pass: Pass): void {
  const { status } = pass;
  status.failure = status.heartbeatHeardAt = status.silences = undefined;
  status.retriedAt = pass.timestamp();
  for (const alert of [...pass.spec.alerts.filter(asksForRepair), ...(status.held ?? [])]) {
    pass.mark(alert.key, { served: undefined, rehearsed: undefined, told: undefined });
  }
  pass.show({ reason: 'Retried', message: 'Someone asked for a retry.' });

  // A detached instance must be replaced even if its alert has long resolved.
  const cause = status.history?.findLast((each) =>
    each.steps.some((run) => run.step === 'replace'),
  )?.cause;
  if (!cause || standingOf(status) !== 'left' || !pass.node) return;
  const repairId = nextRepairId(pass, status.retriedAt);
  const rung = cause.ladder.indexOf('replace');
  status.repair = newRepair(pass, { repairId, cause, rung, step: 'replace', dryRun: false });
  pass.show({ reason: 'Retried', message: 'Someone asked to resume the replacement.' });
}
