import { notesOn } from '../../reports/alerts.js';
import { repairsOf } from '../../reports/history.js';
import type { Report } from '../../reports/schema.js';
import type { Alert } from '../../reports/spec.js';
import type { Repair } from '../../reports/status.js';
import type { StepRun } from '../../reports/step-run.js';
import { wordOfOverride, wordOfRepair, wordsIn, type Word } from '../../reports/words.js';
import { toMillis } from '../../support/clock.js';
import { groupBy } from '../../support/collections.js';
import { plural } from '../../support/text.js';

export interface Happening {
  at: string;
  source: 'detector' | 'alert' | 'repair' | 'person' | 'node';
  text: string;
}

/** Nothing, if it has not happened. */
function when(at: string | undefined, source: Happening['source'], text: string): Happening[] {
  return at === undefined || Number.isNaN(toMillis(at)) ? [] : [{ at, source, text }];
}

/** Oldest first. */
export function timelineOf(report: Report): Happening[] {
  const { spec, status } = report;
  return [
    ...(status?.detectorMessages ?? []).flatMap(({ lastSeen, reason, count, message }) =>
      when(lastSeen, 'detector', `${reason}, ${plural(count, 'time')}: ${message}`),
    ),
    ...spec.alerts.flatMap((alert) => ofAlert(alert, notesOn(status, alert.key)?.goneAt)),
    ...ofPeople(report),
    ...repairsOf(status).flatMap(ofRepair),
    ...(status?.actions ?? []).flatMap(({ as, endedAt, message = '' }) =>
      when(endedAt, 'repair', as === 'step' ? message : `hooks.${as}: ${message}`),
    ),
    ...when(status?.failure?.clearedAt, 'node', 'The problem of the failed repair cleared'),
    ...when(status?.nodeGoneAt, 'node', 'The Node is gone'),
  ].sort((a, b) => toMillis(a.at) - toMillis(b.at));
}

const SAYINGS: Record<Word['request'], (value: string) => string> = {
  repair: (steps) => `Asked for ${steps}`,
  approve: (id) => `Approved repair ${id}`,
  override: (id) => `Let repair ${id} pass the limits`,
  cancel: () => 'Asked to cancel',
  retry: () => 'Asked for a retry',
};

/** The spec has what no leader has seen yet, and a repair may be older than the log. */
function ofPeople({ spec, status }: Report): Happening[] {
  const ofRepairs = repairsOf(status).flatMap(({ cause, override }) => [
    ...(cause.requestedAt
      ? [wordOfRepair({ at: cause.requestedAt, steps: cause.ladder, reason: cause.summary })]
      : []),
    ...(override ? [wordOfOverride(override)] : []),
  ]);
  const words = [...(status?.requestLog ?? []), ...wordsIn(spec), ...ofRepairs];
  return [...groupBy(words, ({ request, at = '' }) => request + at).values()].flatMap(
    ([{ request, value, at, reason }]) =>
      when(at, 'person', SAYINGS[request](value) + (reason ? `: ${reason}` : '')),
  );
}

function ofAlert(alert: Alert, goneAt: string | undefined): Happening[] {
  const { alertname, problem, ladder, summary, count } = alert;
  const title = `${alertname} (${problem})`;
  const ends = alert.sources.map(({ resolvedAt }) => resolvedAt);
  const end = ends.includes(undefined) ? undefined : ends.sort().at(-1);
  const episode = count > 1 ? `, episode ${count},` : '';
  const fired = `${title} fired${episode} and asks for ${ladder.join(',')}. ${summary}`;
  return [
    ...(alert.earlierStarts ?? []).flatMap((at) => when(at, 'alert', `${title} fired`)),
    ...when(alert.startsAt, 'alert', fired),
    ...(end
      ? when(end, 'alert', `${title} resolved`)
      : when(goneAt, 'alert', `${title} was no longer in Alertmanager`)),
  ];
}

function ofRepair({ id, cause, startedAt, steps, ending, endedAt }: Repair): Happening[] {
  const end = ending && `Repair ${id}: ${ending.outcome} (${ending.reason}). ${ending.message}`;
  return [
    ...when(startedAt, 'repair', `Repair ${id} began for ${cause.problem}`),
    ...steps.flatMap((run) => ofStep(run, ending?.reason)),
    ...when(endedAt, 'repair', end ?? `Repair ${id} ended`),
  ];
}

function ofStep(run: StepRun, endingReason: string | undefined): Happening[] {
  const { step, outcome = 'Ended', reason, message = '' } = run;
  const why = reason && reason !== endingReason ? ` (${reason}). ${message}` : '';
  const happenings: [string | undefined, string][] = [
    [run.startedAt, 'began'],
    [run.progress.cordon?.at, 'the node is cordoned'],
    [run.progress.drain?.startedAt, 'the drain began'],
    ...Object.entries(run.calls).map(([name, { sentAt, accepted }]): [string, string] => [
      sentAt,
      `called ${name}${accepted ? '' : ', with no answer on record'}`,
    ]),
    [run.progress.verdict?.healthySince, 'the node is Ready and clear'],
    [run.endedAt, `${outcome.toLowerCase()}${why}`],
  ];
  return happenings.flatMap(([at, text]) => when(at, 'repair', `${step}: ${text}`));
}
