import { zoneOf } from '../../cluster/machine.js';
import { describeShared } from '../../history/sentences.js';
import { alertOf, isMarked, markAlert } from '../../policy/facts.js';
import { parseBreakerKey } from '../../policy/fleet/breakers.js';
import { poolName } from '../../policy/fleet/census.js';
import type { Survey } from '../../policy/fleet/survey.js';
import { reachedCaps } from '../../policy/guards/caps.js';
import { breakerClosed } from '../../policy/guards/limits.js';
import { shiftKey } from '../../policy/guards/liveness.js';
import { approves } from '../../policy/guards/people.js';
import type { Objection } from '../../policy/guards/types.js';
import type { Plan } from '../../policy/ladder.js';
import { traitsOf, type ReasonMessage } from '../../policy/reasons/index.js';
import { stateOf } from '../../policy/state.js';
import type { Demand } from '../../reports/schema.js';
import type { Pass } from '../runtime/pass.js';
import { alertRefused } from './events.js';
import { tell } from './outbox.js';

/** With more reports waiting than this, a mere change of wording is not worth a write to each. */
const CROWD = 50;

/** Says no where people look: on the report, as an Event, in a metric and, if need be, by SNS. */
export async function refuse(pass: Pass, plan: Plan, objection: Objection): Promise<void> {
  const { status } = pass;
  const { reason, verdict } = objection;
  const traits = traitsOf(reason);
  pass.wakeBy(objection.until ?? Infinity);
  const { repair, waiting = { for: 'Guards', since: pass.timestamp() } } = status;
  const heldBack = verdict === 'wait' && !plan.dryRun ? plan.repairId : undefined;
  status.waiting = verdict === 'wait' || repair ? { ...waiting, repair: heldBack } : undefined;
  if (traits.echoesRepair && ['Repaired', 'Failed'].includes(status.phase)) return;

  const staysFailed =
    stateOf(status) === 'Failed' && (reason === 'FailedHold' || verdict === 'ignore');
  const isNew = staysFailed ? markTold(pass, plan) : status.reason !== reason;
  if (isNew || pass.fleet.recent().waiting <= CROWD) {
    if (!staysFailed) pass.show(objection);
    if (status.waiting) status.waiting.breaker = objection.breaker;
    if (isNew) noteRefusal(pass, plan.cause, objection);
  }
  askForApproval(pass, plan, objection);
  await inform(pass, plan, objection);
}

export function noteRefusal(
  pass: Pass,
  demand: Pick<Demand, 'problem'>,
  cause: ReasonMessage,
): void {
  pass.emit(alertRefused(demand.problem, cause));
  pass.count((observer) => observer.refused(cause.reason));
}

function markTold(pass: Pass, { cause }: Plan): boolean {
  const alert = alertOf(pass, cause.key);
  if (!alert || isMarked(pass, alert, 'told')) return false;
  markAlert(pass, alert.key, { told: alert.startsAt });
  return true;
}

export function askForApproval(
  pass: Pass,
  plan: Plan,
  objection: Omit<Objection, 'verdict'>,
): void {
  const { status, spec } = pass;
  const { reason, message, approval = plan.repairId } = objection;
  if (traitsOf(reason).asksApproval && status.awaitingApproval !== approval) {
    const { problem: about } = plan.cause;
    const headline = `Approval needed: ${plan.step} ${spec.nodeName} for ${about}`;
    tell(pass, { headline, detail: message, repairID: plan.repairId, outcome: 'Waiting', about });
    status.awaitingApproval = approval;
  }
  const asked = status.awaitingApproval;
  if (!approves(asked, plan.repairId) || spec.requests?.approve === asked) {
    status.awaitingApproval = undefined;
  }
}

async function inform(pass: Pass, plan: Plan, objection: Objection): Promise<void> {
  if (!traitsOf(objection.reason).notifies || !pass.node) return announce(pass, objection);
  if (!markTold(pass, plan)) return;
  // In a storm, nodes that we would never touch get no notice of their own either.
  const storm = breakerClosed(pass.question(pass.node, plan, {}, pass.fleet.recent()));
  if (storm) return announce(pass, storm);
  const { problem, alertname, ladder, summary } = plan.cause;
  const state = objection.verdict === 'wait' ? 'is waiting' : 'is not repaired';
  tell(pass, {
    headline: `${problem} on ${pass.spec.nodeName} ${state}: ${objection.reason}`,
    detail: `${objection.message} The rule ${alertname} asks for ${ladder.join(',')}. ${summary}`,
    outcome: objection.verdict === 'wait' ? 'Waiting' : 'Ignored',
    needsAttention: !plan.dryRun,
    dryRun: plan.dryRun,
    about: plan.dryRun ? undefined : problem,
  });
}

/** Breakers of one signal are one piece of news, whether for a pool or the cluster. */
function topicOf(key: string): string {
  return parseBreakerKey(key)?.signal ?? `/${key}`;
}

/** The first report that a limit holds back carries the notice for all. */
export async function announce(pass: Pass, { summary }: Pick<Objection, 'summary'>): Promise<void> {
  if (!summary) return;
  const isKnown = ({ announced }: Survey): boolean =>
    [...announced].some((key) => topicOf(key) === topicOf(summary.key));
  if (isKnown(pass.fleet.recent()) || isKnown(pass.fleet.current())) return;
  pass.status.announced = [...(pass.status.announced ?? []), summary.key];
  pass.interests.add('fleet');
  const detail = `${summary.detail} ${whatTheSickShare(pass, summary.key)}`;
  tell(pass, { ...summary, detail, summary: true, outcome: 'Waiting' });
  await pass.save();
}

/** Once a limit no longer holds, its next occasion is news again. */
export function expireAnnouncements(pass: Pass): void {
  const { status } = pass;
  if (!status.announced) return;
  const fleet = pass.fleet.current();
  const inForce = status.announced.filter(
    (key) =>
      reachedCaps(fleet).includes(key) ||
      fleet.breakers.some((breaker) => breaker.signal === topicOf(key)) ||
      [...pass.services.cluster.nodes()].some((node) => shiftKey(node) === key),
  );
  status.announced = inForce.length > 0 ? inForce : undefined;
  pass.interests.add('fleet');
}

/** A request that is out of scope must not lie in wait for the day when that changes. */
export function turnDownRequest(pass: Pass, { cause }: Plan, objection: Objection): void {
  pass.status.request = undefined;
  tell(pass, {
    headline: `The repair of ${pass.spec.nodeName} that was asked for is refused: ${objection.reason}`,
    detail: `${objection.message} The request was for ${cause.ladder.join(',')}: ${cause.summary}`,
    outcome: 'Ignored',
  });
}

/** What the nodes that opened this breaker have in common. Empty for the key of another limit. */
export function whatTheSickShare({ fleet, config, services }: Pass, key: string): string {
  const breaker = parseBreakerKey(key);
  if (!breaker) return '';
  const { signal, scope, name } = breaker;
  const sick = [...(fleet.recent().census.unhealthy.get(signal) ?? [])].filter(
    (node) =>
      scope === 'cluster' || name === (scope === 'pool' ? poolName(node, config) : zoneOf(node)),
  );
  if (sick.length < 2) return '';
  const { inventory } = services;
  return describeShared(
    sick.map((node) => inventory.traitsOf(node)),
    inventory.mix,
  );
}
