import { median } from './usage.js';

export const showNumber = (value: number) =>
  value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 1 : 0 });
export const showMillis = (millis: number) =>
  millis < 1000 ? `${Math.round(millis)} ms` : `${(millis / 1000).toFixed(1)} s`;
const showMemory = (mebibytes: number) => `${Math.round(mebibytes)} MiB`;

export function markdown(header: string[], rows: string[][]) {
  return [header, header.map(() => '---'), ...rows]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

interface Figure {
  size: number;
  value: number;
  floor: number;
}

interface Row {
  work: string;
  show: (value: number) => string;
  target?: string;
  /** `smallest` is the figure at the smallest size. Undefined: there is no target at this size. */
  meets?: (figure: Figure, smallest: Figure) => boolean | undefined;
  /** A ratio to the floor takes the median of the rounds. All else takes the worst. */
  isRatio?: boolean;
}

const overFloor = (ratio: number, show: Row['show'], work: string): Row => ({
  work,
  show,
  target: `≤ ${ratio} × floor`,
  meets: ({ value, floor }) => value <= ratio * floor,
  isRatio: true,
});
const atScale = (ratio: number, show: Row['show'], work: string): Row => ({
  ...overFloor(ratio, show, work),
  target: `≤ ${ratio} × floor at 5,000`,
  meets: ({ value, floor, size }) => (size < 5000 ? undefined : value <= ratio * floor),
});
const below = (limit: number, show: Row['show'], work: string): Row => ({
  work,
  show,
  target: `< ${show(limit)}`,
  meets: ({ value }) => value < limit,
});
const none = (work: string): Row => ({
  work,
  show: showNumber,
  target: '0',
  meets: ({ value }) => value === 0,
});

/** Renewals of the Lease and the watches fall just inside or outside the minute. */
const REQUEST_JITTER = 2;
const MAX_GROWTH = 10;

const ROWS = {
  oneStored: overFloor(3, showMillis, 'Storm in one webhook → all stored'),
  eachStored: {
    ...overFloor(3, showMillis, 'Storm in a webhook each → all stored'),
    target: '≤ 3 × floor, ≤ 2 × at 5,000',
    meets: ({ value, floor, size }) => value <= (size < 5000 ? 3 : 2) * floor,
  },
  judged: { work: 'Storm in one webhook → all have a status', show: showMillis },
  repeat: { work: 'That webhook again → answered', show: showMillis },
  repeatWrites: none('Writes for the same alerts again'),
  toReboot: atScale(4, showMillis, 'Webhook → RebootInstances'),
  afterPod: below(250, showMillis, 'Pod gone → TerminateInstances'),
  afterBoot: below(250, showMillis, 'New boot → uncordon'),
  afterSuccessor: below(250, showMillis, 'Successor Ready → eviction'),
  idleMemory: {
    work: 'Memory, idle',
    show: showMemory,
    target: '< 100 MiB at 10, < 135 MiB',
    meets: ({ value, size }) => value < (size <= 10 ? 100 : 135),
  },
  repairMemory: { work: 'Memory, after the first repairs', show: showMemory },
  oneMemory: below(200, showMemory, 'Memory, peak with one webhook'),
  eachMemory: below(200, showMemory, 'Memory, peak with a webhook each'),
  idleCpu: atScale(2, showNumber, 'Millicores, idle'),
  idleAwsCalls: none('AWS calls in an idle minute'),
  idleRequests: {
    work: 'API requests in an idle minute',
    show: showNumber,
    target: 'no growth',
    meets: (figure, smallest) =>
      figure === smallest ? undefined : figure.value <= smallest.value + REQUEST_JITTER,
  },
  start: {
    work: 'Start → ready',
    show: showMillis,
    target: '< 1 s at 10',
    meets: ({ value, size }) => (size <= 10 ? value < 1000 : undefined),
  },
  historyStart: atScale(1.5, showMillis, 'Start → ready, with a month of history'),
  historyTakeOver: atScale(1.5, showMillis, 'New leader → RebootInstances, with that history'),
  historyMemory: below(150, showMemory, 'Memory, peak with that history'),
  historyCommand: atScale(1.5, showMillis, '`history` over it'),
  historyCommandMemory: below(200, showMemory, 'Memory of `history`'),
  upgradeStart: { work: 'Start → ready, before that history has labels', show: showMillis },
  upgradeMemory: { work: 'Memory, peak before it has labels', show: showMemory },
  idleSeries: { work: 'Series exported, idle', show: showNumber },
  stormSeries: { work: 'Series exported, in the storm', show: showNumber },
} satisfies Record<string, Row>;

export type Note = (row: keyof typeof ROWS, value: number, floor?: number) => void;

function cell({ show, isRatio }: Row, { value, floor }: Figure) {
  if (Number.isNaN(floor)) return show(value);
  return `${show(value)} (${show(floor)}${isRatio ? `, ${(value / floor).toFixed(1)} ×` : ''})`;
}

/** Collects the rounds' figures, and judges them against the targets. */
export class Table {
  private readonly notes: (Figure & { key: string })[] = [];

  noteFor(size: number): Note {
    return (key, value, floor = NaN) => {
      this.notes.push({ key, size, value, floor });
      console.error(`  ${ROWS[key].work}: ${cell(ROWS[key], { size, value, floor })}`);
    };
  }

  render() {
    const sizes = [...new Set(this.notes.map(({ size }) => size))];
    const rows = Object.entries(ROWS)
      .filter(([key]) => this.notes.some((note) => note.key === key))
      .map(([key, row]) =>
        judge(
          row,
          sizes.map((size) => this.figure(key, row, size)),
        ),
      );
    const columns = sizes.map((size) => `${showNumber(size)} nodes (floor)`);
    const header = ['Work', 'Target', ...columns, '500 → 5,000', 'Verdict'];
    const showsGrowth = sizes.includes(500) && sizes.includes(5000);
    const shown = (cells: string[]) => (showsGrowth ? cells : cells.toSpliced(-2, 1));
    return markdown(shown(header), rows.map(shown));
  }

  private figure(key: string, { isRatio }: Row, size: number): Figure {
    const rounds = this.notes.filter((note) => note.key === key && note.size === size);
    const values = rounds.map(({ value }) => value);
    const floor = median(rounds.map((round) => round.floor));
    return { size, value: isRatio ? median(values) : Math.max(...values), floor };
  }
}

function judge(row: Row, figures: Figure[]) {
  const valueAt = (size: number) => figures.find((each) => each.size === size)?.value ?? NaN;
  const growth = row.show === showNumber ? NaN : valueAt(5000) / valueAt(500);
  const verdicts = figures.map((figure) => row.meets?.(figure, figures[0]));
  const misses = [
    ...figures
      .filter((_, index) => verdicts[index] === false)
      .map(({ size }) => `at ${showNumber(size)}`),
    ...(growth > MAX_GROWTH ? ['in growth'] : []),
  ];
  const met = verdicts.includes(true) || growth <= MAX_GROWTH ? 'met' : '';
  return [
    row.work,
    row.target ?? '',
    ...figures.map((figure) => cell(row, figure)),
    Number.isNaN(growth) ? '' : `${growth.toFixed(1)} ×`,
    misses.length > 0 ? `**missed** ${misses.join(', ')}` : met,
  ];
}
