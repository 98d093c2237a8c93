import type { Node } from '../../cluster/model.js';
import { alertOf, openAlerts } from '../../policy/facts.js';
import { exclusionOf } from '../../policy/guards/scope.js';
import { isServed, problemOf } from '../../policy/problems.js';
import type { Cause } from '../../policy/reasons/index.js';
import { isDisproved } from '../../policy/verdict.js';
import { appliesTo, asksForRepair, lastSeenFiring, notesOn } from '../../reports/alerts.js';
import type { HeldAlert } from '../../reports/held.js';
import { toMillis } from '../../support/clock.js';
import { listSome, oneLine } from '../../support/text.js';
import { noteRefusal } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import type { Listed } from '../watches/alert-list.js';
import { askAlertmanager } from './alerts.js';
import { keepSilences } from './silences.js';

// What Alertmanager's list says that the webhook did not.

const MAX_HELD = 8;

/** An open alert that the list lacks would count toward a breaker until it expired. */
export async function dropUnlistedAlerts(pass: Pass): Promise<void> {
  const listing = pass.services.alertList?.of(pass.spec.nodeName);
  if (!listing) return;
  for (const alert of openAlerts(pass).filter(asksForRepair)) {
    const isNewer = (lastSeenFiring(alert, pass.status) ?? 0) >= listing.askedAt;
    const isListed = listing.alerts.some(({ demand }) => demand.key === alert.key);
    if (!isNewer && !isListed) await askAlertmanager(pass, alert);
  }
}

/** Until a new leader has read the list, the report keeps what the last one saw. */
export function recordHeldAlerts(pass: Pass, node: Node | undefined): void {
  const { status, services } = pass;
  if (!node || !services.alertList) {
    status.held = status.silences = undefined;
    return;
  }
  const labels = services.alertList.of(node.name)?.alerts.map(({ demand }) => demand.labels ?? {});
  keepSilences(pass, labels ?? []);
  const open = openAlerts(pass).map(({ key }) => key);
  const before = status.held ?? [];
  const listed = services.alertList
    .of(node.name)
    ?.alerts.filter(({ demand }) => appliesTo(demand, node.labels))
    .filter(
      ({ suppressor, isDue, demand }) =>
        suppressor ?? (isDue || before.some(({ key }) => key === demand.key)),
    )
    .filter((each) => !hasEndedSince(pass, each))
    .map(toHeld);
  const byKey = new Map((listed ?? before).map((held) => [held.key, held]));
  const held = [...byKey.values()]
    .filter(({ key }) => !open.includes(key))
    .sort((a, b) => a.key.localeCompare(b.key));
  status.held = held.length > 0 ? held.slice(0, MAX_HELD) : undefined;
}

/** The list can be half a minute behind a resolution. */
function hasEndedSince(pass: Pass, { demand }: Listed): boolean {
  const askedAt = pass.services.alertList?.of(pass.spec.nodeName)?.askedAt ?? Infinity;
  const news = [
    notesOn(pass.status, demand.key)?.goneAt,
    ...(alertOf(pass, demand.key)?.sources.map(({ lastSeen }) => lastSeen) ?? []),
  ];
  return news.some((at) => at !== undefined && toMillis(at) >= askedAt);
}

function toHeld({ demand, startsAt, suppressor, receivers }: Listed): HeldAlert {
  const { key, alertname, problem, ladder } = demand;
  const why = suppressor
    ? `is suppressed by ${suppressor.by}`
    : `Alertmanager has not delivered it. It is routed to ${listSome(receivers) || 'no receiver'}, ` +
      `so either a time interval such as the maintenance window holds it, or no route leads here`;
  const message = `${alertname} asks for ${ladder.join(',')}, ${suppressor ? 'and' : 'but'} ${why}.`;
  const by = suppressor?.kind ?? 'routing';
  return { key, alertname, problem, ladder, startsAt, by, message: oneLine(message, 500) };
}

/** For a report that has nothing else to say. False if no repair is held back. */
export function showHeldAlert(pass: Pass, node: Node): boolean {
  const { status, config } = pass;
  if (status.failure || exclusionOf(node, config)) return false;
  const held = status.held?.find(
    (each) =>
      !isDisproved(each, node) &&
      (problemOf(status, each.problem).state === 'Cured' || !isServed(pass, each)) &&
      each.startsAt > (notesOn(status, each.key)?.rehearsed ?? ''),
  );
  if (!held) return false;
  const cause: Cause = {
    reason: held.by === 'routing' ? 'NotDelivered' : 'Silenced',
    message: held.message,
  };
  if (status.reason !== cause.reason) noteRefusal(pass, held, cause);
  status.awaitingApproval = undefined;
  status.waiting = { for: 'Guards', since: status.waiting?.since ?? pass.timestamp() };
  pass.show(cause);
  return true;
}
