import type { Config } from '../../config/schema.js';
import { handlingOf, openUntil } from '../../reports/alerts.js';
import type { Report } from '../../reports/schema.js';
import type { Alert, Spec } from '../../reports/spec.js';
import type { Status } from '../../reports/status.js';
import { toTimestamp, type Millis } from '../../support/clock.js';

/** All that policy knows of one report. The receiver, the commands and the backtest each supply it. */
export interface Facts {
  readonly name: string;
  readonly spec: Spec;
  readonly status: Status;
  readonly config: Config;
  readonly now: Millis;
}

/** The status of a report that no leader has seen. */
export function firstStatus(now: Millis): Status {
  const message = 'No alert asks for a repair.';
  const since = toTimestamp(now);
  return { phase: 'Observed', reason: 'Recorded', message, since, firstSeenAt: since, revision: 0 };
}

export function factsOf({ metadata, spec, status }: Report, config: Config, now: Millis): Facts {
  return { name: metadata.name, spec, status: status ?? firstStatus(now), config, now };
}

export function alertOf({ spec }: Pick<Facts, 'spec'>, key: string): Alert | undefined {
  return spec.alerts.find((alert) => alert.key === key);
}

export function expiryOf({ status, config }: Facts, alert: Alert): Millis {
  return openUntil(alert, status, config.alertmanager.alertExpiry);
}

export function isOpen(facts: Facts, alert: Alert): boolean {
  return facts.now < expiryOf(facts, alert);
}

export function openAlerts(facts: Facts): Alert[] {
  return facts.status.nodeGoneAt ? [] : facts.spec.alerts.filter((alert) => isOpen(facts, alert));
}

/** Whether the alert's latest episode has been marked so. */
export function isMarked(
  { status }: Facts,
  alert: Alert,
  mark: 'served' | 'rehearsed' | 'told',
): boolean {
  const handling = handlingOf(status, alert.key);
  // A person's no, or a failure, lasts until the problem has really been away.
  const outlastsGaps = mark === 'served' && !handling?.cured;
  const startsAt = outlastsGaps ? (alert.unbrokenSince ?? alert.startsAt) : alert.startsAt;
  return startsAt <= (handling?.[mark] ?? '');
}

/** When the latest episode began or was found to be back, by our clock and not Prometheus's. */
export function onsetOf({ status }: Facts, alert: Alert): string {
  const arrivedAt = alert.seenAt ?? alert.startsAt;
  const backAt = handlingOf(status, alert.key)?.backAt ?? '';
  return backAt > arrivedAt ? backAt : arrivedAt;
}

export function fingerprintsOf(alert: Alert | undefined): string[] {
  return alert?.sources.map((source) => source.fingerprint) ?? [];
}
