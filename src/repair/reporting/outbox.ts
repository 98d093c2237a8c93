import type { Node } from '../../cluster/model.js';
import { isMarked, markAlert } from '../../policy/facts.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { appliesTo, asksForRepair } from '../../reports/alerts.js';
import { shortHash } from '../../reports/schema.js';
import type { Ending, Notice } from '../../reports/schema.js';
import { oneLine } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';

/** The SNS attribute `outcome`. */
export type News = Ending['outcome'] | 'Waiting' | 'Ignored' | 'Overdue' | 'Notified';

export interface Wording extends Omit<Notice, 'id' | 'at'> {
  outcome?: News;
  /** The problem that it brings to a person, which then needs no notice when it is overdue. */
  about?: string;
  dryRun?: boolean;
}

const MAX_NOTICES = 40;

/** Puts a notice on the report, where it stays until SNS has taken it. */
export function tell(pass: Pass, wording: Wording): void {
  const {
    detail,
    repairID,
    summary,
    inDigest,
    about,
    dryRun = pass.config.dryRun && !repairID,
  } = wording;
  const isSaid = !dryRun || /dry run/i.test(wording.headline);
  const headline = isSaid ? wording.headline : `Dry run: ${wording.headline}`;
  const { outcome = 'Notified', needsAttention = true } = wording;
  const at = pass.timestamp();
  const notices = (pass.status.notices ??= []);
  const id = shortHash([pass.name, pass.status.revision, notices.length, at, headline].join());
  const words = { headline: oneLine(headline, 400), detail: oneLine(detail, 2000) };
  notices.push({ id, at, ...words, outcome, needsAttention, inDigest, repairID, summary });
  // Every notice carries the problem history, so those about no repair matter least.
  const least = notices.findIndex((notice) => !notice.repairID && !notice.summary);
  if (notices.length > MAX_NOTICES) notices.splice(Math.max(0, least), 1);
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
