import { shortHash } from '../../reports/schema.js';
import type { Ending, Notice } from '../../reports/status.js';
import { oneLine } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';

/** The SNS attribute `outcome`. */
export type News = Ending['outcome'] | 'Waiting' | 'Ignored' | 'Overdue' | 'Notified';

export interface Wording extends Omit<Notice, 'id' | 'at'> {
  outcome?: News;
  /** The problem that it brings to a person, which then needs no notice when it is overdue. */
  about?: string;
}

const MAX_NOTICES = 40;

/** Puts a notice on the report, where it stays until SNS has taken it. */
export function tell(pass: Pass, wording: Wording): void {
  const { headline, detail, repairID, summary, inDigest, about } = wording;
  const { outcome = 'Notified', needsAttention = true } = wording;
  const at = pass.timestamp();
  const waiting = pass.status.notices ?? [];
  const id = shortHash([pass.name, pass.status.revision, waiting.length, at, headline].join());
  const notices = [
    ...waiting,
    {
      id,
      at,
      headline: oneLine(headline, 400),
      detail: oneLine(detail, 2000),
      outcome,
      needsAttention,
      inDigest,
      repairID,
      summary,
    },
  ];
  if (notices.length > MAX_NOTICES) {
    // Every notice carries the problem history, so those about no repair matter least.
    notices.splice(
      Math.max(
        0,
        notices.findIndex((notice) => !notice.repairID && !notice.summary),
      ),
      1,
    );
  }
  pass.status.notices = notices;
  if (about !== undefined) noteTold(pass, about);
}

function noteTold(pass: Pass, problem: string): void {
  const needs = (pass.status.needs ??= []);
  const need = needs.find((each) => each.problem === problem);
  if (need) need.told = true;
  else needs.push({ problem, reason: pass.status.reason, since: pass.timestamp(), told: true });
}

export function dropDelivered({ status, services, name }: Pass): void {
  const waiting = status.notices?.filter((notice) => !services.hasDelivered(name, notice.id));
  status.notices = waiting?.length ? waiting : undefined;
}
