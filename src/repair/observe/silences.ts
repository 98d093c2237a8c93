import type { AlertState } from '../../alertmanager/port.js';
import { covers, unended, type KeptSilence } from '../../reports/silences.js';
import type { Labels } from '../../support/selector.js';
import { showTime } from '../../support/text.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';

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
): Promise<AlertState> {
  const holding = (): KeptSilence[] => {
    keepSilences(pass, copies);
    const kept = pass.status.silences ?? [];
    return kept.filter((each) => each.startsAt <= pass.timestamp() && covers(each, copies));
  };
  const isSilenced = answer.state === 'suppressed' && answer.kind === 'silence';
  // The list's next reading brings any change to a silence that is kept already.
  if (isSilenced === holding().length > 0) return answer;
  const known = (await pass.services.alertList?.silences.read()) ?? [];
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
