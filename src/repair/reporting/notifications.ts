import type { Node } from '../../cluster/model.js';
import { isMarked, markAlert } from '../../policy/facts.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { appliesTo, asksForRepair } from '../../reports/alerts.js';
import type { Pass } from '../runtime/pass.js';
import { tell } from './outbox.js';

/** Alerts that ask only for `notify` get one notice for each episode, on any node. */
export function passOnNotifications(pass: Pass, node: Node): void {
  for (const alert of pass.spec.alerts) {
    if (asksForRepair(alert) || !alert.ladder.includes('notify')) continue;
    if (isMarked(pass, alert, 'told') || !appliesTo(alert, node.labels)) continue;
    markAlert(pass, alert.key, { told: alert.startsAt });
    const detail = `${alert.summary} The rule ${alert.alertname} asks only for this notice.`;
    tell(pass, { headline: `${alert.problem} on ${node.name}`, detail });
    if (traitsOf(pass.status.reason).uneventful && !pass.status.repair) {
      pass.show({ reason: 'Notified', message: `${alert.problem}: ${detail}` });
    }
  }
}
