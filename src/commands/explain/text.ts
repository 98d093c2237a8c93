import { showTime } from '../../support/text.js';
import type { Paint } from '../../terminal/colour.js';
import { safe, table } from '../../terminal/text.js';
import { OWNER_NAMES, PHASE_COLOURS } from '../status/text.js';
import type { Explanation } from './explanation.js';

export function explanationText(explanation: Explanation, paint: Paint): string {
  const { node, nodeState, phase, reason = '', since, timeline, next, notes } = explanation;
  const fields: [label: string, value: string | undefined][] = [
    ['Node', `${node} (${nodeState})`],
    ['Instance', explanation.instanceID],
    ['Pool', explanation.pool],
    ['Owner', describeOwner(explanation)],
    ['Report', explanation.report],
    ['Problems', explanation.openProblems.join(', ')],
    ['Phase', phase && since && `${phase} (${reason}) since ${showTime(since)}`],
    ['Message', explanation.message],
    ['Waits for', explanation.waitsFor],
    ...notes.map((note): [string, string] => ['Note', note]),
  ];
  const head = fields.flatMap(([label, value]) => {
    const colour = label === 'Phase' ? PHASE_COLOURS.get(phase ?? '') : undefined;
    return value ? `${label}:`.padEnd(11) + paint(safe(value), colour) : [];
  });
  const happenings = table(timeline.map(({ at, source, text }) => [showTime(at), source, text]));
  const moves = next.flatMap(({ why, command }) =>
    command ? [`${safe(why)}:`, `  ${paint(safe(command), 'cyan')}`] : `${safe(why)}.`,
  );
  const outputs = (explanation.actions ?? []).map(({ name, endedAt, output }) =>
    section(
      `Output of ${safe(name)}${endedAt ? `, ended ${showTime(endedAt)}` : ''}`,
      output?.split('\n').map(safe) ?? [],
    ),
  );
  return [
    head,
    section('Timeline', happenings),
    ...outputs,
    section('Next', moves.length > 0 ? moves : ['Nothing to do.']),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

function describeOwner({ owner, nodePool }: Explanation): string | undefined {
  return owner && OWNER_NAMES[owner] + (nodePool ? `, NodePool ${nodePool}` : '');
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? [`${title}:`, ...lines.map((line) => `  ${line}`)] : [];
}
