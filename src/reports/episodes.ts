import { toMillis, toTimestamp, type Millis } from '../support/clock.js';
import { MINUTE } from '../support/duration.js';
import { asksForRepair, settleOf } from './alerts.js';
import type { Alert, Demand, Source } from './spec.js';

/** One alert of one webhook call. */
export interface Delivery {
  nodeName: string;
  demand: Demand;
  fingerprint: string;
  startsAt: string;
  /** Absent while it fires. */
  endsAt?: string;
  /** The card that it names. */
  gpu?: string;
}

export interface Moment {
  now: Millis;
  /** Whether the stored alert still counts as firing. */
  open: boolean;
  /** A repeated delivery is written down only this often. */
  refreshAfter: number;
  /** `verify.settle`. */
  settle: number;
  /** When Alertmanager was found to have dropped the stored alert. */
  goneAt?: string;
  /** Alertmanager is asked before anything is done, so a late copy can do no harm. */
  isChecked: boolean;
}

/** Longer than Alertmanager retries a delivery, shorter than the shipped repeat_interval. */
const REORDERING_SPAN = 4 * MINUTE;
const MAX_SOURCES = 6;
const MAX_EARLIER_STARTS = 10;

/** Folds a delivery into the stored alert. Returns that same object if it brings no news. */
export function applyDelivery(alert: Alert | undefined, delivery: Delivery, moment: Moment): Alert {
  if (!alert || (!moment.open && beginsEpisode(alert, delivery))) {
    return beginEpisode(alert, delivery, moment);
  }
  // One Prometheus replica may go on firing what the other has resolved, with any start.
  const mayReopen = moment.isChecked && !moment.open && !delivery.endsAt;
  if (!mayReopen && alert.earlierStarts?.includes(delivery.startsAt)) return alert;

  const known = sourceOf(alert, delivery);
  const isNews = delivery.endsAt
    ? resolves(known, delivery.endsAt, moment)
    : mayReopen || fires(alert, delivery, moment);
  if (!isNews) return alert;

  const source = toSource(delivery, moment.now);
  if (known && known.startsAt > source.startsAt) source.startsAt = known.startsAt;
  const others = alert.sources.filter((each) => each !== known);
  return { ...alert, sources: [source, ...others].slice(0, MAX_SOURCES) };
}

function sourceOf(alert: Alert, delivery: Delivery): Source | undefined {
  return alert.sources.find((each) => each.fingerprint === delivery.fingerprint);
}

function beginsEpisode(alert: Alert, delivery: Delivery): boolean {
  if (delivery.startsAt <= alert.startsAt) return false;
  const known = sourceOf(alert, delivery);
  if (known?.resolvedAt) return delivery.startsAt > known.startsAt;
  // Another replica's copy, or one whose end we never heard, may have a start of its own.
  return alert.sources.every((each) => delivery.startsAt >= (each.resolvedAt ?? each.lastSeen));
}

/** A missed scrape resolves an alert and restarts its `for`, and the problem was never away. */
function breakBefore(
  delivery: Delivery,
  alert: Alert,
  { goneAt, settle }: Moment,
): Pick<Alert, 'lastEndedAt' | 'unbrokenSince'> {
  const ends = alert.sources.flatMap(
    ({ resolvedAt, lastSeen }) => resolvedAt ?? [lastSeen, goneAt ?? lastSeen],
  );
  const endedAt = Math.max(toMillis(alert.startsAt), ...ends.map(toMillis));
  const hasSettled = toMillis(delivery.startsAt) - endedAt >= settleOf([delivery.demand], settle);
  return {
    lastEndedAt: toTimestamp(endedAt),
    unbrokenSince: hasSettled ? undefined : (alert.unbrokenSince ?? alert.startsAt),
  };
}

function beginEpisode(alert: Alert | undefined, delivery: Delivery, moment: Moment): Alert {
  const { now } = moment;
  return {
    ...delivery.demand,
    count: (alert?.count ?? 0) + 1,
    firstSeen: alert?.firstSeen ?? delivery.startsAt,
    startsAt: delivery.startsAt,
    seenAt: toTimestamp(now),
    ...(alert && asksForRepair(alert) && breakBefore(delivery, alert, moment)),
    earlierStarts:
      alert && [...(alert.earlierStarts ?? []), alert.startsAt].slice(-MAX_EARLIER_STARTS),
    sources: [toSource(delivery, now)],
  };
}

function resolves(known: Source | undefined, endsAt: string, moment: Moment): boolean {
  if (!known) return moment.open;
  return !known.resolvedAt && endsAt >= known.startsAt;
}

function fires(alert: Alert, delivery: Delivery, { now, open, refreshAfter }: Moment): boolean {
  const known = sourceOf(alert, delivery);
  const age = (source: Source): number => now - toMillis(source.lastSeen);
  if (!known) return open || alert.sources.every((each) => age(each) >= REORDERING_SPAN);
  if (delivery.startsAt > known.startsAt) return true;
  // Soon after its resolution this is a late copy; later, one Prometheus replica still fires it.
  if (known.resolvedAt) return age(known) >= REORDERING_SPAN;
  return !open || age(known) >= refreshAfter;
}

function toSource({ fingerprint, startsAt, endsAt, gpu }: Delivery, now: Millis): Source {
  return {
    fingerprint,
    startsAt,
    lastSeen: toTimestamp(now),
    resolvedAt: endsAt,
    ...(gpu && { gpu }),
  };
}
