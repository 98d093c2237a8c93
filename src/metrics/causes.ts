import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { sumOf } from '../history/sums.js';
import { METRICS_PERIOD, Tally, type Row, type Summary } from '../history/tally.js';
import { GROUPINGS } from '../history/traits.js';
import type { Report } from '../reports/schema.js';
import type { Millis } from '../support/clock.js';
import { SECOND } from '../support/duration.js';
import { addReadGauge, type Sample } from '../support/gauge.js';
import { PREFIX } from './counters.js';

/** What is known of the reports that memory does not hold whole. */
export interface ArchiveFigures {
  isEmpty(): boolean;
  /** Of all reports, archived or not. */
  summary: Summary | undefined;
}

type State = { now: Millis; reports: Report[]; archive?: ArchiveFigures } | undefined;

/** Groups are named from outside, so only this many of each kind get a series. */
const MOST = 10;
/** The sums read every report, so the more there are, the longer the sums are kept. */
const KEPT_PER_REPORT = 20;
const SLICE = 200;

function perGroup({ rows }: Summary, read: (row: Row) => number): Sample[] {
  return [...rows].flatMap(([by, all]) =>
    all.slice(0, MOST).map((row): Sample => [{ by, group: row.group }, read(row)]),
  );
}

function perStandout(
  { standouts }: Summary,
  read: (each: Summary['standouts'][number]) => number,
): Sample[] {
  return standouts
    .slice(0, MOST)
    .map((each) => [{ problem: each.problem, by: each.by, group: each.group }, read(each)]);
}

function only(value: number | undefined): Sample[] {
  return value === undefined ? [] : [[{}, value]];
}

const GROUP = ['by', 'group'];
const STANDOUT = ['problem', ...GROUP];

const DEFINITIONS: [
  name: string,
  help: string,
  labels: string[],
  read: (summary: Summary) => Sample[],
][] = [
  [
    'faults',
    `Faults in 30 days, for the ${MOST} groups of each kind with most.`,
    GROUP,
    (summary) => perGroup(summary, ({ faults }) => faults),
  ],
  [
    'machines',
    'The machines that had those faults.',
    GROUP,
    (summary) => perGroup(summary, ({ machines }) => machines),
  ],
  [
    'repairs',
    'Repairs that began in 30 days, without dry runs.',
    ['outcome'],
    ({ total }) => Object.entries(total.repairs).map(([outcome, count]) => [{ outcome }, count]),
  ],
  ['dry_runs', 'Dry runs in 30 days.', [], ({ total }) => only(sumOf(total.dryRuns))],
  [
    'returned_repairs',
    'Repairs in 30 days whose problem was back within a day.',
    [],
    ({ total }) => only(total.cameBack),
  ],
  [
    'repair_median_seconds',
    'The median time of the repairs that worked in 30 days.',
    [],
    ({ total }) => only(total.secondsToRepair),
  ],
  [
    'disrupted_pods',
    'Pods that repairs evicted or released in 30 days.',
    [],
    ({ total }) => only(total.podsDisrupted),
  ],
  [
    'oldest_timestamp_seconds',
    'The earliest fault on any report.',
    [],
    ({ oldest }) => only(oldest && oldest / SECOND),
  ],
  [
    'standout_sick_ratio',
    `The share of a problem's machines, for up to ${MOST} groups that stand out.`,
    STANDOUT,
    (summary) => perStandout(summary, ({ machines, of }) => machines / of),
  ],
  [
    'standout_fleet_ratio',
    "Those groups' share of the fleet.",
    STANDOUT,
    (summary) => perStandout(summary, ({ share }) => share),
  ],
];

/** Sums up in slices, so that many reports hold up neither a scrape nor the Lease's renewal. */
class LatestSummary {
  private summary: Summary | undefined;
  private renewAt: Millis = -Infinity;

  read(state: State): Summary | undefined {
    if (!state) return undefined;
    if (state.archive?.isEmpty() === false) this.summary = state.archive.summary ?? this.summary;
    else if (state.now >= this.renewAt) void this.renew(state);
    return this.summary;
  }

  private async renew({ now, reports }: NonNullable<State>): Promise<void> {
    this.renewAt = Infinity;
    const tally = new Tally(now - METRICS_PERIOD, GROUPINGS);
    for (const [index, report] of reports.entries()) {
      if (index > 0 && index % SLICE === 0) await nextTurn();
      tally.add(report);
    }
    this.summary = tally.finish();
    this.renewAt = now + KEPT_PER_REPORT * reports.length;
  }
}

/** The figures of `node-remediator history`. */
export function addCauseMetrics(registry: Registry, state: () => State): void {
  const latest = new LatestSummary();
  for (const [name, help, labelNames, read] of DEFINITIONS) {
    const definition = {
      name: `${PREFIX}history_${name}`,
      help: `${help} Leader only.`,
      labelNames,
    };
    addReadGauge(registry, definition, () => {
      const summary = latest.read(state());
      return summary ? read(summary) : [];
    });
  }
}
