import { NODE_POOL_LABEL, poolOf } from '../cluster/machine.js';
import type { Node } from '../cluster/model.js';
import { configFor } from '../config/pools.js';
import type { Config } from '../config/schema.js';
import { notesOn, openUntil } from '../reports/alerts.js';
import { FORMAT } from '../reports/migration/status.js';
import type { Alert, AlertNotes, Report, Spec, Status } from '../reports/schema.js';
import { toTimestamp, type Millis } from '../support/clock.js';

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
  const first = { firstSeenAt: since, format: FORMAT, revision: 0 };
  return { phase: 'Observed', reason: 'Recorded', message, since, ...first };
}

export function factsOf({ metadata, spec, status }: Report, config: Config, now: Millis): Facts {
  const own = configFor(config, status?.nodePool, spec.pool);
  return { name: metadata.name, spec, status: status ?? firstStatus(now), config: own, now };
}

/** The settings for a node that may have no report. */
export function configOf(node: Node, config: Config): Config {
  return configFor(config, node.labels[NODE_POOL_LABEL], poolOf(node, config.nodes.poolLabels));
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

/** Whether the alert's latest episode has had its dry run, or its notice. */
export function isMarked({ status }: Facts, alert: Alert, mark: 'rehearsed' | 'told'): boolean {
  return alert.startsAt <= (notesOn(status, alert.key)?.[mark] ?? '');
}

export function markAlert({ status }: Facts, key: string, notes: Omit<AlertNotes, 'key'>): void {
  const others = status.alerts?.filter((each) => each.key !== key) ?? [];
  status.alerts = [...others, { ...notesOn(status, key), ...notes, key }];
}

/** When the latest episode began, by our clock and not Prometheus's. */
export function onsetOf(alert: Alert): string {
  return alert.seenAt ?? alert.startsAt;
}

export function fingerprintsOf(alert: Alert | undefined): string[] {
  return alert?.sources.map((source) => source.fingerprint) ?? [];
}

/** Whether a person has let this repair pass the limits, halts, breakers and pod protections. */
export function isOverridden({ spec }: Pick<Facts, 'spec'>, repairId: string): boolean {
  return spec.requests?.override?.repair === repairId;
}
