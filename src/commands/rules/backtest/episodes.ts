import { settleOf } from '../../../reports/alerts.js';
import type { Delivery } from '../../../reports/episodes.js';
import { toTimestamp } from '../../../support/clock.js';
import { distinct } from '../../../support/collections.js';
import { parseSelector, type Selector } from '../../../support/selector.js';
import { readAlert } from '../../../webhook/payload.js';
import type { Firing } from './firings.js';

/** One alert on one machine, from firing to resolved. */
export interface Episode extends Delivery {
  from: number;
  to: number;
}

/** Reads the alert as the receiver does, or says why it would skip it. */
export function toEpisode(alertname: string, firing: Firing, settle = ''): Episode | string {
  const { from, to } = firing;
  const labels = { ...firing.labels, alertname };
  const reading = readAlert(
    { status: 'firing', labels, annotations: { settle }, startsAt: toTimestamp(from) },
    from,
  );
  if (reading.kind === 'delivery') return { ...reading.delivery, from, to };
  return reading.kind === 'unusable' ? reading.detail : 'it is the heartbeat';
}

/** One fault has two alerts if its node is scraped twice, or if a scrape of it fails. */
export function joinEpisodes(episodes: Episode[], settle: number): Episode[] {
  const latest = new Map<string, Episode>();
  const merged: Episode[] = [];
  for (const episode of episodes.toSorted(
    (a, b) => a.from - b.from || a.nodeName.localeCompare(b.nodeName),
  )) {
    const key = `${episode.nodeName} ${episode.demand.key}`;
    const open = latest.get(key);
    if (open && episode.from <= open.to + settleOf([episode.demand], settle)) {
      open.to = Math.max(open.to, episode.to);
    } else {
      const copy = { ...episode };
      latest.set(key, copy);
      merged.push(copy);
    }
  }
  return merged;
}

export function selectorsOf(episodes: Episode[]): Selector {
  const texts = distinct(episodes.map(({ demand }) => demand.nodeSelector));
  return texts.flatMap((text) => parseSelector(text) ?? []);
}
