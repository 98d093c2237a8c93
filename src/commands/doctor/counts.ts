import { z } from 'zod';
import type { Millis } from '../../support/clock.js';
import { formatDuration, MINUTE } from '../../support/duration.js';
import type { Labels } from '../../support/selector.js';
import type { Endpoint } from './endpoint.js';
import type { History, Prometheus } from './prometheus.js';

// The receiver's counters are the evidence for what cannot be tried from here: Alertmanager's
// token, and the receiver's AWS credentials.

export interface Rise {
  labels: Labels;
  amount: number;
  /** Absent if only the total is known. */
  at?: Millis;
}

export interface Counts {
  /** Such as "in the last 15m". */
  period: string;
  /** Oldest first. */
  rises(counter: Counter, label: string, value: string): Rise[];
}

const PREFIX = 'node_remediator_';
const COUNTERS = ['alerts', 'webhook_requests', 'aws_requests', 'notices'] as const;
const NAMES = `${PREFIX}(${COUNTERS.join('|')})_total`;

type Counter = (typeof COUNTERS)[number];

/** Longer than any scrape interval: a series that is older than the window shows before it. */
const LEAD_IN = 5 * MINUTE;

export function total(rises: Rise[]): number {
  return rises.reduce((sum, { amount }) => sum + amount, 0);
}

/** The bad rises that no good one has followed. Without times, any good one may have. */
export function since(good: Rise[], bad: Rise[]): Rise[] {
  const last = good.at(-1);
  return last ? bad.filter(({ at = 0 }) => at > (last.at ?? Infinity)) : bad;
}

function toCounts(period: string, all: Rise[]): Counts {
  return {
    period,
    rises: (counter, label, value) =>
      all.filter(
        ({ labels }) => labels.__name__ === `${PREFIX}${counter}_total` && labels[label] === value,
      ),
  };
}

/** Undefined if Prometheus does not scrape the receiver. */
export async function countsInPrometheus(
  prometheus: Prometheus,
  window: number,
): Promise<Counts | undefined> {
  const [now, histories] = await Promise.all([
    prometheus.now(),
    prometheus.history(`{__name__=~"${NAMES}"}`, window + LEAD_IN),
  ]);
  const isRecent = ({ at = 0 }: { at?: Millis }): boolean => at > now - window;
  if (!histories.some(({ samples }) => samples.some(isRecent))) return undefined;
  const rises = histories.flatMap(risesOf).filter(isRecent);
  rises.sort((a, b) => (a.at ?? 0) - (b.at ?? 0));
  return toCounts(`in the last ${formatDuration(window)}`, rises);
}

function risesOf({ labels, samples }: History): Rise[] {
  return samples.flatMap(({ at, value }, index) => {
    const before = samples[index - 1]?.value ?? 0;
    const amount = value < before ? value : value - before;
    return amount > 0 ? { labels, amount, at } : [];
  });
}

export async function countsOfReplicas(replicas: Endpoint[]): Promise<Counts> {
  const page = z.string().includes(`${PREFIX}build_info`);
  const pages = await Promise.all(replicas.map((replica) => replica.get('/metrics', page)));
  const lines = pages.join('\n').matchAll(new RegExp(`^(${NAMES})\\{(.*)\\} (\\S+)$`, 'gm'));
  const rises = [...lines].map(([, name = '', , pairs = '', amount]): Rise => {
    const labels: Record<string, string> = { __name__: name };
    for (const [, key = '', value = ''] of pairs.matchAll(/(\w+)="([^"]*)"/g)) labels[key] = value;
    return { labels, amount: Number(amount) };
  });
  return toCounts(
    'since the receiver started',
    rises.filter(({ amount }) => amount > 0),
  );
}
