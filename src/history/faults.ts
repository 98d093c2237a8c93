import { asksForRepair } from '../reports/alerts.js';
import { MAX_HISTORY, repairsOf } from '../reports/history.js';
import { toMillis, type Millis } from '../support/clock.js';
import { groupBy } from '../support/collections.js';
import { DAY } from '../support/duration.js';
import type { Recorded, RecordedAlert, RecordedRepair } from './recorded.js';

/** A panic starts no alert by itself, and is the usual end of an oops. */
const UNPLANNED_BOOT = 'UnplannedBoot';

/** The detector's reasons that a shipped rule reports under another name. */
const PROBLEM_OF_REASON = new Map([
  ['RuntimeHung', 'KernelDeadlock'],
  ['DockerHung', 'KernelDeadlock'],
  ['XfsHasShutdown', 'XfsShutdown'],
  ['FilesystemIsReadOnly', 'ReadonlyFilesystem'],
  ['NTPIsDown', 'NTPProblem'],
  ['VolumeShutDown', 'VolumeFailed'],
]);

/** An episode of a problem. `count` is above 1 for those whose own times the report has dropped. */
export interface Fault {
  problem: string;
  at: Millis;
  count: number;
}

export function startsOf(alert: RecordedAlert): Millis[] {
  return [...(alert.earlierStarts ?? []), alert.startsAt].map(toMillis);
}

/** Undefined for a report with no fault. */
export function latestFaultAt({ spec, status }: Recorded): string | undefined {
  const boots = (status?.unplannedBoots ?? []).map(({ at }) => at);
  return [...spec.alerts.map(({ startsAt }) => startsAt), ...boots].sort().at(-1);
}

/** Several rules may watch one problem, so the one that saw most episodes speaks for it. */
export function faultsSince({ spec, status }: Recorded, since: Millis): Fault[] {
  const total = (faults: Fault[]): number => faults.reduce((sum, { count }) => sum + count, 0);
  const problemOf = ({ problem }: RecordedAlert): string =>
    spec.alerts.find((each) => each.problem === PROBLEM_OF_REASON.get(problem))?.problem ?? problem;
  const episodes = [...groupBy(spec.alerts, problemOf)].flatMap(([problem, alerts]) =>
    alerts
      .map((alert) => episodesOf({ ...alert, problem }).filter(({ at }) => at >= since))
      .reduce((most, each) => (total(each) > total(most) ? each : most)),
  );
  const boots = (status?.unplannedBoots ?? [])
    .map(({ at }) => ({ problem: UNPLANNED_BOOT, at: toMillis(at), count: 1 }))
    .filter(({ at }) => at >= since);
  return [...episodes, ...boots];
}

/** Episodes whose times are dropped are dated with the first, so a period never gets too many. */
function episodesOf(alert: RecordedAlert): Fault[] {
  const { problem, firstSeen } = alert;
  const dated = startsOf(alert).map((at) => ({ problem, at, count: 1 }));
  const count = alert.count - dated.length;
  return count > 0 ? [{ problem, at: toMillis(firstSeen), count }, ...dated] : dated;
}

/** Whether the report has dropped faults or repairs that may belong to the period. */
export function hasDropped({ spec, status }: Recorded, since: Millis): boolean {
  const isInPeriod = (time: string | undefined): boolean => !!time && toMillis(time) >= since;
  const boots = status?.unplannedBoots ?? [];
  const repairs = repairsOf(status);
  const real = repairs.filter(({ ending }) => ending?.outcome !== 'DryRun');
  const dryRunsMayBeCut = real.length < repairs.length && repairs.length >= MAX_HISTORY;
  return (
    spec.droppedAlerts !== undefined ||
    spec.alerts.some(
      ({ count, firstSeen, earlierStarts = [] }) =>
        count > earlierStarts.length + 1 && !isInPeriod(firstSeen) && isInPeriod(earlierStarts[0]),
    ) ||
    ((status?.unplannedBootCount ?? 0) > boots.length && isInPeriod(boots[0]?.at)) ||
    (((status?.repairCount ?? 0) > real.length || dryRunsMayBeCut) &&
      isInPeriod(repairs[0]?.startedAt))
  );
}

export function isWithinADay(after: Millis, at: Millis): boolean {
  return at >= after && at - after <= DAY;
}

/** Whether the machine had the problem again, badly enough for a repair, within a day of the end. */
export function cameBack(
  { spec, status }: Recorded,
  repair: RecordedRepair,
  endedAt: Millis,
): boolean {
  const { problem } = repair.cause;
  const again = [
    ...(repair.returnedAt ? [toMillis(repair.returnedAt)] : []),
    ...spec.alerts
      .filter((alert) => alert.problem === problem && asksForRepair(alert))
      .flatMap(startsOf),
    ...repairsOf(status)
      .filter((each) => each !== repair && each.cause.problem === problem)
      .map(({ startedAt }) => toMillis(startedAt)),
  ];
  return again.some((at) => isWithinADay(endedAt, at));
}
