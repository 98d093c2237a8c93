import { distinct, groupBy } from '../support/collections.js';
import { listSome, plural, showTime } from '../support/text.js';
import type { Report } from './schema.js';
import type { Alert } from './spec.js';
import type { Repair, Status } from './status.js';
import type { StepRun } from './step-run.js';

/** How many ended repairs a report keeps. */
export const MAX_HISTORY = 10;

/** Oldest first, ending with the one under way. */
export function repairsOf<T = Repair>(status: { history?: T[]; repair?: T } | undefined): T[] {
  return [...(status?.history ?? []), ...(status?.repair ? [status.repair] : [])];
}

/** Each problem with its counts, times and the detector's words, as indented lines. */
export function describeProblems({ spec, status }: Report): string[] {
  const messages = status?.detectorMessages ?? [];
  const problems = new Set([
    ...spec.alerts.map((alert) => alert.problem),
    ...messages.map((message) => message.reason),
  ]);
  const lines = [...problems].flatMap((problem) => [
    problem,
    ...spec.alerts.filter((alert) => alert.problem === problem).flatMap(describeAlert),
    ...messages
      .filter((each) => each.reason === problem)
      .map(
        ({ lastSeen, count, message }) =>
          `  ${showTime(lastSeen)}  detector, ${plural(count, 'time')}: ${message}`,
      ),
  ]);
  if (spec.droppedAlerts) lines.push(`(${plural(spec.droppedAlerts, 'alert')} left out)`);
  return lines;
}

function describeAlert(alert: Alert): string[] {
  const ends = alert.sources.map((source) => source.resolvedAt);
  const end = ends.includes(undefined) ? undefined : ends.sort().at(-1);
  const state = end ? `resolved ${showTime(end)}` : 'not resolved';
  const earlier = (alert.earlierStarts ?? []).toReversed().map(showTime);
  return [
    `  ${showTime(alert.startsAt)}  ${alert.alertname} (${alert.ladder.join(',')}), ` +
      `${plural(alert.count, 'time')}, ${state}`,
    ...(earlier.length > 0 ? [`    before that: ${listSome(earlier, 10)}`] : []),
  ];
}

export function describeBoots(status: Status | undefined): string[] {
  return (status?.unplannedBoots ?? []).flatMap(({ at, panic, console }) => [
    `${showTime(at)}  ${panic ? 'after a panic:' : console === undefined ? 'the console was not read' : 'no panic was found on the console'}`,
    ...(panic ?? []).map((line) => `  ${line}`),
  ]);
}

export function describeSteps(repair: Repair): string[] {
  return repair.steps.map((run) => `${showTime(run.startedAt)}  ${describeStep(run)}`);
}

/** One line for the evicted pods and one for the released, each with its workloads, and whose emptyDir went. */
export function describeDisruptions({ disrupted = [] }: Repair): string[] {
  const lines = [...groupBy(disrupted, ({ how }) => how)].map(([how, entries]) => {
    const total = entries.reduce((sum, { count }) => sum + count, 0);
    const workloads = entries.map(({ workload, count }) => `${workload} (${count})`);
    return `${how} ${plural(total, 'pod')}: ${workloads.join(', ')}`;
  });
  const emptied = distinct(disrupted.filter((each) => each.emptyDir).map((each) => each.workload));
  return emptied.length > 0 ? [...lines, `Lost their emptyDir: ${emptied.join(', ')}`] : lines;
}

function describeStep({ step, stage, endedAt, outcome, message }: StepRun): string {
  if (!endedAt || !outcome) return `${step}: under way (${stage})`;
  return `${step}: ${outcome.toLowerCase()} at ${showTime(endedAt)}. ${message ?? ''}`.trim();
}
