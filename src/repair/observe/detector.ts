import type { Node } from '../../cluster/model.js';
import type { DetectorMessage } from '../../reports/status.js';
import { toTimestamp } from '../../support/clock.js';
import { fairShare } from '../../support/collections.js';
import { hideCredentials } from '../../support/secrets.js';
import { oneLine } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';

/** Two of these at full length would push the victim's name off the end of an oom-kill line. */
const CONTAINER_ID = /\b([\da-f]{12})[\da-f]{52}\b/g;
const MAX_MESSAGES = 24;
const MAX_MESSAGES_PER_REASON = 6;

/** Events live for an hour, so the detector's words are copied to the report. */
export function copyDetectorMessages({ status, services }: Pass, node: Node): void {
  const events = services.cluster.detectorEvents(node.name);
  const fresh = events
    .filter((event) => event.lastSeen >= node.createdAt)
    .map((event) => ({
      reason: oneLine(event.reason, 100),
      message: oneLine(hideCredentials(event.message).replace(CONTAINER_ID, '$1'), 400),
      count: event.count,
      firstSeen: toTimestamp(event.firstSeen),
      lastSeen: toTimestamp(event.lastSeen),
    }));
  if (fresh.length === 0) return;

  const unique = new Map<string, DetectorMessage>();
  for (const each of [...(status.detectorMessages ?? []), ...fresh]) {
    unique.set(`${each.firstSeen} ${each.reason} ${each.message}`, each);
  }
  const perReason = new Map<string, number>();
  const newestFirst = [...unique]
    .sort(
      ([aKey, a], [bKey, b]) => b.lastSeen.localeCompare(a.lastSeen) || aKey.localeCompare(bKey),
    )
    .map(([, message]) => message)
    .filter(({ reason }) => {
      const seen = perReason.get(reason) ?? 0;
      perReason.set(reason, seen + 1);
      return seen < MAX_MESSAGES_PER_REASON;
    });
  status.detectorMessages = fairShare(newestFirst, ({ reason }) => reason, MAX_MESSAGES);
}
