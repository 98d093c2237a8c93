import { archiveAt, countsUntil, doneSince, succeededAt } from '../../policy/retention.js';
import type { Pass } from '../runtime/pass.js';

/** For a retention that ends before the archive. The pruner decides on one that has a successor. */
export function isDueToGo(pass: Pass): boolean {
  const { status, config } = pass;
  const goneAt = doneSince(status);
  if (goneAt === undefined || succeededAt(status)) return false;
  const expiresAt = Math.max(goneAt + config.history.retention, countsUntil(status, config));
  // Someone's finalizer may keep a report past its time, which is no reason to come back.
  if (pass.now < expiresAt) pass.wakeBy(expiresAt);
  return pass.now >= expiresAt;
}

/** The write is what makes every replica look at the report again, and let go of it. */
export function archiveWhenDue(pass: Pass): void {
  const { status } = pass;
  const goneAt = doneSince(status);
  if (goneAt === undefined) return;
  const due = archiveAt(status, goneAt, pass.config);
  if (pass.now < due) pass.wakeBy(due);
  else status.archivedAt ??= pass.timestamp();
}
