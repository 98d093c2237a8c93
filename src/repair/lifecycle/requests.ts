import { alertOf, isOpen, markAlert, onsetOf } from '../../policy/facts.js';
import { nextRepairId, waitingAlerts } from '../../policy/ladder.js';
import { hasOurCordon } from '../../policy/marks.js';
import {
  episodeOf,
  isBeingCancelled,
  isServed,
  noteProblem,
  problemOf,
} from '../../policy/problems.js';
import { standingOf } from '../../policy/state.js';
import { endsNode, touchesNode } from '../../policy/steps/registry.js';
import { alertsAbout } from '../../policy/verdict.js';
import { asksForRepair } from '../../reports/alerts.js';
import type { HeldAlert } from '../../reports/held.js';
import { repairsOf } from '../../reports/history.js';
import { isPending, untakenRepair } from '../../reports/requests.js';
import type { Alert } from '../../reports/schema.js';
import { isAmong, wordsIn } from '../../reports/words.js';
import { toMillis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { DAY } from '../../support/duration.js';
import { isSame } from '../../support/json.js';
import { showTime } from '../../support/text.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { releaseQuarantines } from './cordons.js';
import { noteOverride, repairFor } from './transitions.js';

const REQUEST_LIFE = DAY;
const MAX_LOGGED = 20;

export async function serveRequests(pass: Pass): Promise<void> {
  const { status } = pass;
  const { cancel, retry } = pass.spec.requests ?? {};
  const cancels = isPending(pass, 'cancel');
  if (status.repair) noteOverride(pass, status.repair);

  if (cancels) dropWhatWaits(pass);
  takeRepairRequest(pass);
  const retries = isPending(pass, 'retry') && retry !== undefined && !isCancelled(pass, retry);
  if (retries && !status.repair && !expires(pass, retry, 'retry', '')) startAfresh(pass);
  // One that follows a cancel is for when the repair has wound down.
  const isEarly = retries && status.repair !== undefined && isBeingCancelled(pass);
  expireRepairRequest(pass);
  extendVetoes(pass);
  logWords(pass);
  if (pass.spec.requests)
    status.seenRequests = { ...status.seenRequests, cancel, ...(!isEarly && { retry }) };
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
  status.cordons = undefined;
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
  if (pass.status.repair ?? pass.status.failure) return true;
  pass.status.waiting = undefined;
  pass.show({ reason: 'RequestExpired', message });
  return true;
}

/** The spec has only the latest of each. An approval that answers no question is none. */
function logWords(pass: Pass): void {
  const { status } = pass;
  const { requestLog: log = [], awaitingApproval: asked } = status;
  const news = wordsIn(pass.spec)
    .filter((word) => !isAmong(log, word))
    .filter((word) => word.request !== 'approve' || (word.at ?? word.value === asked))
    .map((word) => ({ ...word, at: word.at ?? pass.timestamp() }));
  if (news.length > 0) status.requestLog = [...log, ...news].slice(-MAX_LOGGED);
}

/** Approvals and overrides go with it too, because the next repair gets another ID. */
function dropWhatWaits(pass: Pass): void {
  const { status } = pass;
  // A laptop's clock may be slow, so what the report showed before the cancel counts as known too.
  const wasKnown = (at: string): boolean =>
    isCancelled(pass, at) || at <= (pass.report.status?.since ?? '');
  const alerts = waitingAlerts(pass).filter((alert) => wasKnown(onsetOf(alert)));
  const held = status.held?.filter(({ startsAt }) => wasKnown(startsAt)) ?? [];
  for (const alert of [...alerts, ...held]) veto(pass, alert.problem, alert);
  if (status.repair && !status.repair.ending)
    veto(pass, status.repair.cause.problem, alertOf(pass, status.repair.cause.key));
  const hadRequest = !status.failure && (status.request ?? untakenRepair(pass)) !== undefined;
  status.request = undefined;
  // A repair stops by its guards, which it cannot do once its call has been sent.
  if (status.repair || (status.phase !== 'Waiting' && !hadRequest)) return;
  status.waiting = undefined;
  releaseQuarantines(pass);
  pass.show({ reason: 'CancelledByRequest', message: 'Someone cancelled the repair.' });
}

function veto(pass: Pass, problem: string, alert: Alert | HeldAlert | undefined): void {
  noteProblem(pass, problem, { type: 'Vetoed', episodes: episodeOf(alert) });
}

/** One outage can raise several rules minutes apart, and the later must not undo a no to the first. */
function extendVetoes(pass: Pass): void {
  for (const alert of waitingAlerts(pass)) {
    const { problem } = alert;
    const lasts = alertsAbout(pass, problem, pass.node).some(
      (each) => isOpen(pass, each) && isServed(pass, each),
    );
    if (lasts && problemOf(pass.status, problem).state === 'Vetoed') veto(pass, problem, alert);
  }
}

function startAfresh(pass: Pass): void {
  const { status, node } = pass;
  // The node stays cordoned until its problem's turn comes, whichever repair had cordoned it.
  if (status.failure && node && hasOurCordon(node))
    noteProblem(pass, status.failure.problem, { type: 'Cordon', cordon: 'Placed' });
  for (const { name } of status.problems ?? []) noteProblem(pass, name, { type: 'Retried' });
  for (const { key } of pass.spec.alerts.filter(asksForRepair))
    markAlert(pass, key, { rehearsed: undefined, told: undefined });
  status.failure = status.waiting = status.cordons = undefined;
  releaseQuarantines(pass);
  status.heartbeatHeardAt = status.silences = undefined;
  status.lastRetryAt = pass.timestamp();

  // A detached instance must be replaced even if its alert has long resolved.
  const cause = standingOf(status) === 'left' && node ? status.detached?.cause : undefined;
  const step = cause?.ladder.find(endsNode);
  if (cause && step) {
    const repairId = nextRepairId(pass, status.lastRetryAt);
    repairFor(pass, { repairId, cause, rung: cause.ladder.indexOf(step), step, dryRun: false });
  }
  const message = `Someone asked ${step ? 'to resume the replacement' : 'for a retry'}.`;
  pass.show({ reason: 'Retried', message });
}
