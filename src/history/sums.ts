import type { Ending } from '../reports/status.js';
import { toMillis } from '../support/clock.js';
import { SECOND } from '../support/duration.js';
import type { RecordedRepair } from './recorded.js';

type Outcome = Exclude<Ending['outcome'], 'DryRun'> | 'UnderWay';

/** What happened to one group in the period. */
export interface Figures {
  faults: number;
  /** The machines that had those faults. */
  machines: number;
  repairs: Record<Outcome, number>;
  /** Those of the Repaired whose problem was back within a day. */
  cameBack: number;
  /** The median of the Repaired, from start to end, to two significant digits. */
  secondsToRepair?: number;
  podsDisrupted: number;
  /** By the step that would have run, or `give-up`. They count in no other figure of repairs. */
  dryRuns: Record<string, number>;
  /** Those of them that something would have blocked, by its reason. */
  blockedDryRuns: Record<string, number>;
}

export function increase<K>(counts: Map<K, number>, key: K, by = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + by);
}

export function sumOf(counts: Record<string, number>): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

/** Figures in the making. Their size does not grow with the number of reports. */
export class Sums {
  private readonly counts: Figures = {
    faults: 0,
    machines: 0,
    repairs: { Repaired: 0, Failed: 0, Cancelled: 0, Superseded: 0, UnderWay: 0 },
    cameBack: 0,
    podsDisrupted: 0,
    dryRuns: {},
    blockedDryRuns: {},
  };
  private readonly durations = new Map<number, number>();
  private lastMachine: string | undefined;

  /** One machine's faults must come together. */
  addFaults(machine: string, count: number): void {
    this.counts.faults += count;
    if (machine !== this.lastMachine) this.counts.machines++;
    this.lastMachine = machine;
  }

  addRepair({ cause, rung, ending, startedAt, endedAt, disrupted = [] }: RecordedRepair): void {
    const { counts } = this;
    const outcome = ending?.outcome ?? 'UnderWay';
    if (outcome === 'DryRun') {
      // Stored dry runs say this only in their message.
      const givesUp = ending?.message.startsWith('Dry run: would give up');
      const step = givesUp ? 'give-up' : (cause.ladder[rung] ?? 'record');
      counts.dryRuns[step] = (counts.dryRuns[step] ?? 0) + 1;
      const reason = ending?.reason ?? 'DryRun';
      if (reason !== 'DryRun')
        counts.blockedDryRuns[reason] = (counts.blockedDryRuns[reason] ?? 0) + 1;
      return;
    }
    counts.repairs[outcome]++;
    for (const { count } of disrupted) counts.podsDisrupted += count;
    if (outcome !== 'Repaired' || !endedAt) return;
    const seconds = Math.round((toMillis(endedAt) - toMillis(startedAt)) / SECOND);
    increase(this.durations, Number(seconds.toPrecision(2)));
  }

  addReturn(): void {
    this.counts.cameBack++;
  }

  figures(): Figures {
    const durations = [...this.durations].sort((a, b) => a[0] - b[0]);
    let ahead = durations.reduce((sum, [, count]) => sum + count, 0) / 2;
    const median = durations.find(([, count]) => (ahead -= count) <= 0);
    return { ...this.counts, secondsToRepair: median?.[0] };
  }
}
