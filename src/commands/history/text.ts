import { sumOf, type Figures } from '../../history/sums.js';
import type { Row } from '../../history/tally.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { listSome, plural, showTime } from '../../support/text.js';
import type { Paint } from '../../terminal/colour.js';
import { safe, table } from '../../terminal/text.js';
import type { Review } from './review.js';

export interface Style {
  paint: Paint;
  bars: boolean;
}

const MOST_ROWS = 20;
const BAR_WIDTH = 10;
const HEADINGS = ['FAULTS', 'MACHINES', 'REPAIRED', 'FAILED', 'OTHER', 'CAME BACK', 'TIME', 'PODS'];

export function historyText(review: Review, style: Style): string {
  const { total, since } = review;
  const isEmpty = total.faults + sumOf(total.repairs) + sumOf(total.dryRuns) === 0;
  const parts = isEmpty
    ? [[`No fault or repair is on record since ${showTime(since)}.`]]
    : [
        [`Faults and repairs since ${showTime(since)}`],
        figuresTable(review, style),
        disruptions(review),
        dryRuns(review),
        standouts(review, style),
      ];
  return [...parts, reach(review)]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function figuresTable({ by, groups, total }: Review, { bars }: Style): string[] {
  const most = Math.max(1, groups[0]?.faults ?? 0);
  const bar = ({ faults }: Row): string => '█'.repeat(Math.ceil((BAR_WIDTH * faults) / most));
  const lines = table([
    [by.toUpperCase(), ...HEADINGS, ''],
    ...groups.slice(0, MOST_ROWS).map((row) => [row.group, ...cellsOf(row), bars ? bar(row) : '']),
    ['All', ...cellsOf(total), ''],
  ]);
  const note = by === 'workload' ? ['A workload has the OOMs in which it was a victim.'] : [];
  return [...lines, ...leftOut(groups), ...note];
}

function cellsOf(figures: Figures): string[] {
  const { faults, machines, repairs, cameBack, secondsToRepair, podsDisrupted } = figures;
  const other = sumOf(repairs) - repairs.Repaired - repairs.Failed;
  const time = secondsToRepair === undefined ? '-' : formatDuration(secondsToRepair * SECOND);
  return [
    faults,
    machines,
    repairs.Repaired,
    repairs.Failed,
    other,
    cameBack,
    time,
    podsDisrupted,
  ].map(String);
}

function leftOut(rows: unknown[]): string[] {
  return rows.length > MOST_ROWS
    ? [`-o json has ${plural(rows.length - MOST_ROWS, 'more row')}.`]
    : [];
}

function disruptions({ disrupted }: Review): string[] {
  const names = disrupted.map(({ workload, pods }) => `${workload} (${pods})`);
  return names.length === 0 ? [] : [safe(`Pods disrupted: ${listSome(names)}`)];
}

function dryRuns({ by, groups, total }: Review): string[] {
  if (sumOf(total.dryRuns) === 0) return [];
  const rows = groups
    .filter((row) => sumOf(row.dryRuns) > 0)
    .sort((a, b) => sumOf(b.dryRuns) - sumOf(a.dryRuns));
  const mostFirst = (counts: Record<string, number>): string =>
    Object.entries(counts)
      .sort((a, b) => b[1] - a[1])
      .map(([name, count]) => `${name} (${count})`)
      .join(', ');
  const cells = (name: string, figures: Figures): string[] => [
    name,
    String(sumOf(figures.dryRuns)),
    mostFirst(figures.dryRuns),
    mostFirst(figures.blockedDryRuns) || '-',
  ];
  return [
    'Dry runs, which touched nothing:',
    ...table([
      [by.toUpperCase(), 'DRY RUNS', 'WOULD', 'BLOCKED BY'],
      ...rows.slice(0, MOST_ROWS).map((row) => cells(row.group, row)),
      cells('All', total),
    ]),
    ...leftOut(rows),
  ];
}

function standouts({ standouts: found }: Review, { paint }: Style): string[] {
  if (found.length === 0) return ['Nothing stands out by more than chance could explain.'];
  const lines = found
    .slice(0, MOST_ROWS)
    .map(({ message }) => `  ${paint(safe(message), 'yellow')}`);
  return ['What stands out:', ...lines, ...leftOut(found)];
}

function reach({ since, reach: data }: Review): string[] {
  const { reports, oldest, deletedNodesSince, shortenedReports } = data;
  const lines = oldest
    ? [`The data reaches back to ${showTime(oldest)}, in ${plural(reports, 'report')}.`]
    : [];
  if (!deletedNodesSince) {
    lines.push('The reports of deleted nodes are kept only for history.retention.');
  } else if (deletedNodesSince > since) {
    lines.push(
      `Nodes that were deleted before ${showTime(deletedNodesSince)} are missing (history.retention).`,
    );
  }
  if (shortenedReports > 0) {
    lines.push(
      `The counts may be too low: older entries were dropped from ${plural(shortenedReports, 'report')}.`,
    );
  }
  return lines;
}
