import type { Config } from '../config/schema.js';
import { archive, type Archived } from '../reports/archive.js';
import type { Report, Status } from '../reports/schema.js';
import { toMillis, type Millis } from '../support/clock.js';
import { DAY } from '../support/duration.js';
import type { Facts } from './facts.js';

/** When its Node went, if the report has nothing left to do. */
export function doneSince(status: Status | undefined): Millis | undefined {
  if (!status?.nodeGoneAt) return undefined;
  const { detached, repair, failure, notices, announced, needs, room } = status;
  const leftover = room ?? status.isolation ?? status.actions?.find(({ open }) => open);
  const isBusy = detached ?? repair ?? failure ?? notices ?? announced ?? needs ?? leftover;
  return isBusy ? undefined : toMillis(status.nodeGoneAt);
}

/** When it replaced its node, if it knows the successor. */
export function succeededAt({ history }: Status): string | undefined {
  return history?.findLast(({ successorID }) => successorID)?.endedAt;
}

/** Limits are derived from the reports, so one stays whole until none of them counts it. */
export function countsUntil(status: Status, { limits }: Config): Millis {
  const uses: [at: string | undefined, countsFor: number][] = [
    [status.lastCordonAt, DAY],
    [status.lastDryCordonAt, DAY],
    [status.lastSlotFreedAt, limits.minInterval],
    [status.lastDryRunAt, limits.minInterval],
    [succeededAt(status), limits.escalationWindow],
  ];
  return Math.max(...uses.map(([at, countsFor]) => (at ? toMillis(at) + countsFor : 0)));
}

export function archiveAt(status: Status, config: Config): Millis {
  return Math.max((doneSince(status) ?? Infinity) + DAY, countsUntil(status, config));
}

/** The stores ask this of each version that arrives. */
export function toArchived(report: Report, config: Config, now: Millis): Archived | undefined {
  const { status } = report;
  if (!status || doneSince(status) === undefined) return undefined;
  const isDue = status.archivedAt !== undefined || now >= archiveAt(status, config);
  return isDue ? archive(report, now) : undefined;
}

/** For a retention that ends before the archive. The pruner decides on one that has a successor. */
export function expiresAt({ status, config }: Facts): Millis {
  const goneAt = doneSince(status);
  if (goneAt === undefined || succeededAt(status)) return Infinity;
  return Math.max(goneAt + config.history.retention, countsUntil(status, config));
}
