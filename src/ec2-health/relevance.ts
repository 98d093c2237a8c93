import type { ScheduledEvent } from '../cloud/health.js';
import { instanceIdOf } from '../cluster/machine.js';
import type { Node } from '../cluster/model.js';
import { otherOwner } from '../policy/ownership.js';
import { repairsOf } from '../reports/history.js';
import type { Report } from '../reports/schema.js';

/** Karpenter and Auto Mode act on EC2's warnings themselves. */
export function isWatched(node: Node): boolean {
  return instanceIdOf(node) !== undefined && !otherOwner(node);
}

/**
 * Whether we have rebooted the node since this event's alert began. EC2 can take an hour to call the
 * event completed, and by then the ladder would have gone on to replace a cured node.
 */
export function isCured(event: ScheduledEvent, node: Node, report: Report | undefined): boolean {
  const alert = report?.spec.alerts.find(({ labels }) => labels?.event_id === event.id);
  if (event.code !== 'instance-reboot' || !alert) return false;
  return repairsOf(report?.status)
    .flatMap(({ steps }) => steps.flatMap(({ calls }) => calls.RebootInstances ?? []))
    .some(({ sentAt, subject: bootID }) => bootID !== node.bootId && sentAt > alert.startsAt);
}
