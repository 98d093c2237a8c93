import type { Node } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import { appliesTo, asksForRepair, NOT_READY } from '../reports/alerts.js';
import type { Alert } from '../reports/schema.js';
import { groupBy } from '../support/collections.js';
import { openAlerts, type Facts } from './facts.js';
import { isOffOnPurpose, type MachineFacts } from './fleet/machines.js';
import { exclusionOf } from './guards/scope.js';
import { demandOfRequest, isDryRun, waitingAlerts } from './ladder.js';
import { isServed, problemOf } from './problems.js';
import { traitsOf, type ReasonMessage } from './reasons/index.js';
import { isHolding } from './state.js';
import { isDisproved } from './verdict.js';

// Which of a node's problems is nothing curing?

export interface Shortfall {
  problem: string;
  reason: string;
  /** Only a person can end it, so waiting for `notices.overdueAfter` would gain nothing. */
  urgent?: boolean;
}

export interface Circumstances extends Facts {
  /** Undefined if it is gone. */
  node: Node | undefined;
  machine: MachineFacts | undefined;
  isPaused: boolean;
}

export const NO_ALERT: ReasonMessage = {
  reason: 'NoAlert',
  message: 'The node is not Ready, and no alert has asked for its repair.',
};

/** Whether anyone is ever paged for this node. */
export function isInOurCare(node: Node, config: Config, machine?: MachineFacts): boolean {
  return !config.dryRun && !exclusionOf(node, config) && !isOffOnPurpose(machine);
}

/** At most one for each problem. */
export function shortfallsOf(facts: Circumstances): Shortfall[] {
  const { status, node, machine, config } = facts;
  if ((node && !isInOurCare(node, config, machine)) || status.detached?.kept) return [];
  if (status.phase === 'Repairing' && !traitsOf(status.reason).stalls) return [];
  const { failure } = status;
  const failed = failure && !failure.clearedAt ? [{ ...failure, urgent: true }] : [];
  const others = facts.isPaused ? [] : [...waits(facts), ...givenUp(facts), ...unalerted(facts)];
  const byProblem = groupBy<Shortfall, string>([...failed, ...others], ({ problem }) => problem);
  return [...byProblem.values()].map(([first]) => first);
}

/** The alerts that ask for a real repair of this node. */
function demands(facts: Circumstances, alerts: Alert[]): Alert[] {
  const { node } = facts;
  if (!node) return [];
  return alerts.filter(
    (alert) =>
      asksForRepair(alert) &&
      !isDryRun(facts, alert) &&
      appliesTo(alert, node.labels) &&
      !isDisproved(alert, node),
  );
}

/** A silence or a closed window is a person's own word. An inhibition or a lost route is not. */
function isMuted({ status }: Facts, problem: string): boolean {
  const held = status.held?.filter((each) => each.problem === problem) ?? [];
  return held.length > 0 && held.every(({ by }) => by === 'silence' || by === 'interval');
}

function waits(facts: Circumstances): Shortfall[] {
  const { status, node } = facts;
  const { repair, request, held = [] } = status;
  const { intended, tolerated, cured, asksApproval } = traitsOf(status.reason);
  const own = repair && !isHolding(status) ? [repair.cause] : [];
  const rivals = demands(facts, waitingAlerts(facts)).filter(
    ({ key }) => key !== repair?.cause.key,
  );
  const isQuarantined = [repair?.cause, ...rivals].some((cause) => cause?.quarantine);
  const isWanted = intended ?? cured ?? (tolerated && !isQuarantined);
  const asked = request && node ? [demandOfRequest(request)] : [];
  const shown = isWanted ? [] : [...own, ...rivals, ...asked];
  const undelivered = held.filter(
    (each) => status.phase === 'Waiting' && node && !isDisproved(each, node),
  );
  const reason = status.phase === 'Failed' ? 'FailedHold' : status.reason;
  return [...shown, ...undelivered]
    .filter(({ problem }) => !isMuted(facts, problem))
    .map(({ problem }) => ({ problem, reason, urgent: asksApproval }));
}

/** A ladder whose steps could not run leaves no failure, and the problem as it was. */
function givenUp(facts: Circumstances): Shortfall[] {
  return demands(facts, openAlerts(facts)).flatMap((alert) => {
    const { problem } = alert;
    const { state, reason = '' } = problemOf(facts.status, problem);
    const isLeft = state === 'Failed' && isServed(facts, alert);
    return isLeft && !isMuted(facts, problem) ? [{ problem, reason }] : [];
  });
}

function unalerted(facts: Circumstances): Shortfall[] {
  const { node, status } = facts;
  if (!node || node.ready === 'True') return [];
  const alerts = [...openAlerts(facts), ...(status.held ?? [])];
  if (alerts.some(({ problem }) => problem === NOT_READY)) return [];
  return [{ problem: NOT_READY, reason: NO_ALERT.reason }];
}
