import { touchesNode } from '../policy/steps/registry.js';
import { toMillis, type Millis } from '../support/clock.js';
import { parseDuration } from '../support/duration.js';
import { matches, parseSelector, type Labels } from '../support/selector.js';
import type { Alert, Demand, Spec } from './spec.js';
import type { AlertNotes, Status } from './status.js';

/** The one problem that the receiver checks against the Node itself. */
export const NOT_READY = 'NotReady';

/** False for rules that only record or notify: they count toward no limit. */
export function asksForRepair(demand: Pick<Demand, 'ladder'>): boolean {
  return demand.ladder.some(touchesNode);
}

/** A misspelt value of `dry_run` or `approval` errs on the safe side. */
export function isSet(value = ''): boolean {
  return !/^(|false|no|none)$/i.test(value.trim());
}

/** What breakers count by. A rule on trial has its own, so that it cannot hold up real repairs. */
export function signalOf({ problem, dryRun }: Pick<Demand, 'problem' | 'dryRun'>): string {
  return dryRun ? `${problem} (dry run)` : problem;
}

export function appliesTo(demand: Demand, labels: Labels): boolean {
  if (demand.nodeSelector === undefined) return true;
  const selector = parseSelector(demand.nodeSelector);
  return selector !== undefined && matches(selector, labels);
}

export function notesOn(status: Status | undefined, key: string): AlertNotes | undefined {
  return status?.alerts?.find((each) => each.key === key);
}

/** When a copy that has neither resolved nor vanished from Alertmanager was last delivered. */
export function lastSeenFiring(alert: Alert, status: Status | undefined): Millis | undefined {
  const goneAt = notesOn(status, alert.key)?.goneAt ?? '';
  const firing = alert.sources.filter((each) => !each.resolvedAt && each.lastSeen > goneAt);
  if (firing.length === 0) return undefined;
  return Math.max(...firing.map((each) => toMillis(each.lastSeen)));
}

/** A resolution can be lost for good, so an alert is open only until `expiry` after a delivery. */
export function openUntil(alert: Alert, status: Status | undefined, expiry: number): Millis {
  return (lastSeenFiring(alert, status) ?? -Infinity) + expiry;
}

/** The start of the oldest unresolved alert that asks for a repair. */
export function askingSince({ spec, status }: { spec: Spec; status?: Status }): string | undefined {
  return spec.alerts
    .filter((alert) => asksForRepair(alert) && lastSeenFiring(alert, status) !== undefined)
    .map((alert) => alert.startsAt)
    .sort()[0];
}

/** How long a problem must stay away: a rule with a `for` takes that long to show it again. */
export function settleOf(demands: Demand[], least: number): number {
  return Math.max(least, ...demands.map(({ settle = '' }) => parseDuration(settle) ?? 0));
}

export function demandOf(alert: Alert): Demand {
  const { key, alertname, problem, ladder, summary, dryRun, needsApproval, nodeSelector } = alert;
  const rule = { key, alertname, problem, ladder, summary, dryRun, needsApproval, nodeSelector };
  const { settle, condition, quarantine, unalerted, labels } = alert;
  return { ...rule, settle, condition, quarantine, unalerted, labels };
}
