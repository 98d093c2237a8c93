import type { ClaimOwner } from '../../reports/status.js';
import { toMillis, type Millis } from '../../support/clock.js';
import { listSome, plural } from '../../support/text.js';
import type { Colour, Paint } from '../../terminal/colour.js';
import { safe, table } from '../../terminal/text.js';
import { showAge } from '../age.js';
import type { OpenBreaker, Overview, Row } from './overview.js';

const HEADINGS = ['NODE', 'POOL', 'PHASE', 'REASON', 'PROBLEMS', 'STEP', 'AGE'];

export const OWNER_NAMES: Record<ClaimOwner, string> = {
  Karpenter: 'Karpenter',
  AutoMode: 'Auto Mode',
};

export const PHASE_COLOURS = new Map<string, Colour>([
  ['Failed', 'red'],
  ['Waiting', 'yellow'],
  ['Repairing', 'cyan'],
  ['Repaired', 'green'],
]);

export function statusText(overview: Overview, now: Millis, paint: Paint): string {
  const { leader, pause, dryRun, breakers, nodes, quietReports } = overview;
  const line = (label: string, text: string, colour: Colour | false): string =>
    `${label}:`.padEnd(10) + paint(safe(text), colour || undefined);
  const detached = nodes.filter((row) => row.detached === 'left' || row.detached === 'kept');
  const head = [
    line('Leader', leader.message, leader.state === 'none' && 'red'),
    line('Repairs', pause.message, pause.paused === true && 'yellow'),
    ...(dryRun ? [line('Dry run', 'on: no node is touched', 'yellow')] : []),
    ...(breakers.length === 0 ? [line('Breakers', 'none holds a repair back', false)] : []),
    ...breakers.map((breaker) => line('Breaker', describeBreaker(breaker), 'red')),
    ...detached.map((row) => line('Detached', describeDetached(row), 'yellow')),
  ];
  const body =
    nodes.length === 0
      ? ['No node needs attention.']
      : table([HEADINGS, ...nodes.map((row) => cellsOf(row, now))], (cell, column) =>
          HEADINGS[column] === 'PHASE' ? paint(cell, PHASE_COLOURS.get(cell)) : cell,
        );
  const foot = [
    ...(nodes.length > 0 ? ['`node-remediator explain NODE` says why.'] : []),
    ...(quietReports > 0 ? [`--all shows ${plural(quietReports, 'more report')}.`] : []),
  ];
  return [head.join('\n'), body.join('\n'), foot.join(' ')].filter(Boolean).join('\n\n');
}

function cellsOf(row: Row, now: Millis): string[] {
  return [
    // The Node's name may be another machine's by now, and the report's name never is.
    row.nodeGone ? `${row.report} (gone)` : row.node,
    (row.pool ?? '-') + (row.owner ? ` (${OWNER_NAMES[row.owner]})` : ''),
    row.phase,
    row.reason,
    listSome(row.problems) || '-',
    row.step ?? '-',
    row.since ? showAge(now - toMillis(row.since)) : '-',
  ];
}

function describeBreaker({ problem, scope, name, holding }: OpenBreaker): string {
  const place = scope === 'cluster' ? 'the cluster' : `${scope} ${name}`;
  return `open for ${problem} in ${place}, holding back ${plural(holding, 'node')}`;
}

function describeDetached({ instanceID, node, detached }: Row): string {
  const state = detached === 'kept' ? 'is kept for inspection' : 'was left';
  return `${instanceID ?? 'an instance'} (${node}) ${state} outside its group, and still runs`;
}
