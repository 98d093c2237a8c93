import { HEARTBEAT_ALERT } from '../../../alertmanager/port.js';
import { plural } from '../../../support/text.js';
import { NAME } from '../../installation.js';
import { since, total } from '../counts.js';
import { broken, type Finding, notChecked, ok, warning } from '../finding.js';
import type { Inspection } from '../inspection.js';

const MATCH_TOKEN =
  `Give Alertmanager's webhook the token of the Secret ${NAME}-token. A copy of that Secret ` +
  'goes stale when a render makes a new token; token.existingSecret prevents that.';

/** Alertmanager tries again at each group_interval, so one refusal is somebody else's. */
const STRAY_REFUSALS = 1;

/** Only a delivery proves the address, the network and the token, so the heartbeat is followed. */
export async function checkDelivery(inspection: Inspection): Promise<Finding> {
  const counts = await inspection.counts();
  const beats = counts.rises('alerts', 'result', 'heartbeat');
  const accepted = counts.rises('webhook_requests', 'code', '200');
  const refused = counts.rises('webhook_requests', 'code', '401');
  const refusals = `${plural(total(refused), 'call')} with a wrong token ${counts.period}`;
  if (total(since(accepted, refused)) > STRAY_REFUSALS) {
    return broken(`the receiver refused ${refusals}, and has accepted none since`, MATCH_TOKEN);
  }
  if (beats.length === 0) return explainSilence(inspection, counts.period);
  const { pull } = (await inspection.config()).alertmanager;
  const how = pull ? 'came by pull' : 'arrived with the right token';
  const arrivals = `${plural(total(beats), 'heartbeat')} ${how} ${counts.period}`;
  if (refused.length === 0) return ok(arrivals);
  return warning(
    `${arrivals}, but also ${refusals}`,
    `Unless you have just done so: ${MATCH_TOKEN}`,
  );
}

async function explainSilence(inspection: Inspection, period: string): Promise<Finding> {
  const detail = `no heartbeat has reached the receiver ${period}`;
  const { heartbeats } = await inspection.alertmanager();
  if (heartbeats.length === 0) return notChecked(`${detail}, and Alertmanager has none to send`);
  if (heartbeats.every(({ status }) => status.state === 'suppressed')) {
    return notChecked(
      `${detail}, because it is silenced`,
      `End the silence on ${HEARTBEAT_ALERT}.`,
    );
  }
  if ((await inspection.config()).alertmanager.pull) {
    return broken(
      detail,
      "Check config.alertmanager's url and credentials; the leader's log has the error.",
    );
  }
  return broken(
    detail,
    `Check that the webhook's URL is http://${NAME}.${inspection.namespace}.svc:8080/webhook, and ` +
      "that no NetworkPolicy or security group blocks it; Alertmanager's log has the error. " +
      'After a start, the first heartbeat can take one repeat_interval.',
  );
}
