import { configFor } from '../config/pools.js';
import type { Config } from '../config/schema.js';
import type { Millis } from '../support/clock.js';
import { MINUTE } from '../support/duration.js';
import { asksForRepair, notesOn, openUntil } from './alerts.js';
import { applyDelivery, type Delivery } from './episodes.js';
import type { Report } from './schema.js';
import type { Alert, Spec } from './spec.js';

export const MAX_ALERTS = 32;
const SHIPPED_REPEAT_INTERVAL = 5 * MINUTE;

/** The report's spec with these deliveries in it, or that same spec if they bring no news. */
export function mergeDeliveries(
  { spec, status }: Report,
  deliveries: Delivery[],
  now: Millis,
  config: Config,
): Spec {
  const {
    alertmanager,
    verify: { settle },
  } = configFor(config, status?.nodePool, spec.pool);
  const expiry = alertmanager.alertExpiry;
  const isOpen = (alert: Alert): boolean => now < openUntil(alert, status, expiry);
  const refreshAfter = Math.min(SHIPPED_REPEAT_INTERVAL, expiry / 3);
  const stored = new Set(spec.alerts);
  const alerts = new Map(spec.alerts.map((alert) => [alert.key, alert]));
  for (const delivery of deliveries) {
    const alert = alerts.get(delivery.demand.key);
    const open = alert !== undefined && isOpen(alert);
    const goneAt = notesOn(status, delivery.demand.key)?.goneAt;
    const isChecked = alertmanager.url !== '' && asksForRepair(delivery.demand);
    const moment = { now, open, refreshAfter, settle, goneAt, isChecked };
    alerts.set(delivery.demand.key, applyDelivery(alert, delivery, moment));
  }

  // What asks for a repair comes first, and newcomers never push out an alert that is being served.
  const storedKeys = new Set(spec.alerts.map((alert) => alert.key));
  const worth = (alert: Alert): number => {
    if (!asksForRepair(alert)) return isOpen(alert) ? 1 : 0;
    if (alert.key === status?.repair?.cause.key) return 5;
    if (!isOpen(alert)) return 2;
    return storedKeys.has(alert.key) ? 4 : 3;
  };
  const kept = [...alerts.values()]
    .map((alert) => ({ alert, worth: worth(alert) }))
    .sort((a, b) => b.worth - a.worth || b.alert.startsAt.localeCompare(a.alert.startsAt))
    .slice(0, MAX_ALERTS)
    .map(({ alert }) => alert);

  if (kept.every((alert) => stored.has(alert))) return spec;
  const dropped = (spec.droppedAlerts ?? 0) + alerts.size - kept.length;
  return { ...spec, alerts: kept, droppedAlerts: dropped || undefined };
}
