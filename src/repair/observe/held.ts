import type { AlertState } from '../../alertmanager/port.js';
import type { Node } from '../../cluster/model.js';
import { alertOf, openAlerts } from '../../policy/facts.js';
import { exclusionOf } from '../../policy/guards/scope.js';
import { isServed, problemOf } from '../../policy/problems.js';
import type { ReasonMessage } from '../../policy/reasons/index.js';
import { isDisproved } from '../../policy/verdict.js';
import { appliesTo, notesOn } from '../../reports/alerts.js';
import type { HeldAlert } from '../../reports/held.js';
import { covers, unended, type KeptSilence } from '../../reports/silences.js';
import { toMillis } from '../../support/clock.js';
import type { Labels } from '../../support/selector.js';
import { listSome, oneLine, showTime } from '../../support/text.js';
import { tell } from '../reporting/outbox.js';
import { noteRefusal } from '../reporting/refusals.js';
import type { Pass } from '../runtime/pass.js';
import type { Listed } from '../watches/alert-list.js';

// What Alertmanager's list says that the webhook did not.

const MAX_HELD = 8;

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
  const { key, alertname, problem, ladder, dryRun, quarantine } = demand;
  const why = suppressor
    ? `is suppressed by ${suppressor.by}`
    : `Alertmanager has not delivered it. It is routed to ${listSome(receivers) || 'no receiver'}, ` +
      `so either a time interval such as the maintenance window holds it, or no route leads here`;
  const message = `${alertname} asks for ${ladder.join(',')}, ${suppressor ? 'and' : 'but'} ${why}.`;
  const by = suppressor?.kind ?? 'routing';
  return {
    key,
    alertname,
    problem,
    ladder,
    dryRun,
    quarantine,
    startsAt,
    by,
    message: oneLine(message, 500),
  };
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
  const why: ReasonMessage = {
    reason: held.by === 'routing' ? 'NotDelivered' : 'Silenced',
    message: held.message,
  };
  if (status.reason !== why.reason) noteRefusal(pass, held, why);
  status.awaitingApproval = undefined;
  status.waiting = { for: 'Guards', since: status.waiting?.since ?? pass.timestamp() };
  pass.show(why);
  return true;
}

const MAX_KEPT = 8;

/** Brings the report's silences up to date, and adds those that cover these alerts. */
export function keepSilences(pass: Pass, alerts: Labels[]): void {
  const { silences: kept = [], lastRetryAt = '' } = pass.status;
  const news = (pass.services.alertList?.silences.remembered ?? []).flatMap(
    ({ seenAt, ...silence }): KeptSilence[] => {
      const before = kept.find(({ id }) => id === silence.id);
      const isOurs = before ?? (seenAt > lastRetryAt && covers(silence, alerts));
      return isOurs ? [{ ...before, ...silence }] : [];
    },
  );
  const silences = unended(kept, news, pass.now)
    .sort((a, b) => b.endsAt.localeCompare(a.endsAt))
    .slice(0, MAX_KEPT);
  pass.status.silences = silences.length > 0 ? silences : undefined;
}

/** The answer that Alertmanager would have given about these copies, had it lost no silence. */
export async function withLostSilences(
  pass: Pass,
  answer: AlertState,
  copies: Labels[],
  hasLostAll = false,
): Promise<AlertState> {
  const holding = (): KeptSilence[] => {
    keepSilences(pass, copies);
    const kept = pass.status.silences ?? [];
    return kept.filter((each) => each.startsAt <= pass.timestamp() && covers(each, copies));
  };
  const isSilenced = answer.state === 'suppressed' && answer.kind === 'silence';
  // The list's next reading brings any change to a silence that is kept already.
  if (isSilenced === holding().length > 0) return answer;
  const known = hasLostAll ? [] : ((await pass.services.alertList?.silences.read()) ?? []);
  const lost = holding().find(({ id }) => !known.some((each) => each.id === id));
  if (!lost || isSilenced) return answer;

  const { nodeName } = pass.spec;
  const by =
    `silence ${lost.id}, which Alertmanager has lost. ` +
    `It holds until ${showTime(lost.endsAt)}, or until \`node-remediator retry ${nodeName}\``;
  const suppressed = { state: 'suppressed', kind: 'silence', by } as const;
  if ('trusted' in answer) return { ...suppressed, firing: false, trusted: answer.trusted };
  if (!lost.lost) {
    const headline = `Alertmanager has lost a silence of ${nodeName}`;
    const detail = `Its repair waits for ${by}. Give Alertmanager storage to keep its silences.`;
    tell(pass, { headline, detail, outcome: 'Waiting' });
    lost.lost = true;
  }
  return { ...suppressed, firing: true };
}
