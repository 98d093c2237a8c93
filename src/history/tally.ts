import { NO_POOL } from '../cluster/machine.js';
import { asksForRepair } from '../reports/alerts.js';
import type { Victim } from '../reports/fault-context.js';
import { repairsOf } from '../reports/history.js';
import { toMillis, type Millis } from '../support/clock.js';
import { distinct } from '../support/collections.js';
import { DAY, HOUR } from '../support/duration.js';
import { cameBack, faultsSince, hasDropped, isWithinADay, startsOf } from './faults.js';
import type { Recorded, RecordedRepair } from './recorded.js';
import { Standouts, type Standout } from './standouts.js';
import { increase, sumOf, Sums, type Figures } from './sums.js';
import { GROUPING_OF, TRAITS, type Grouping, type Traits } from './traits.js';

export const UNKNOWN = '(unknown)';
export const METRICS_PERIOD = 30 * DAY;

/** An alert follows its kills by up to its rule's window, and lasts while more come. */
const VICTIM_SPAN = HOUR;

export interface Row extends Figures {
  group: string;
}

export interface Summary {
  total: Figures;
  /** The most faults first. */
  rows: Map<Grouping, Row[]>;
  standouts: Standout[];
  /** The workloads that lost pods to repairs, the most first. */
  disrupted: { workload: string; pods: number }[];
  reports: number;
  /** The earliest fault on any report, in the period or before it. */
  oldest: Millis | undefined;
  /** Reports that have dropped entries which may belong to the period. */
  shortened: number;
}

/** Sums up reports one at a time, and keeps none of them. */
export class Tally {
  private readonly total = new Sums();
  private readonly groups: Map<Grouping, Map<string, Sums>>;
  private readonly standouts = new Standouts();
  private readonly disrupted = new Map<string, number>();
  /** A replacement's problem comes back on another report, which may be read before or after. */
  private readonly replacements: {
    key: string;
    startedAt: Millis;
    endedAt: Millis;
    sums: Sums[];
  }[] = [];
  private readonly firstFaults = new Map<string, Millis>();
  private reports = 0;
  private shortened = 0;
  private oldest = Infinity;

  constructor(
    private readonly since: Millis,
    groupings: readonly Grouping[],
  ) {
    this.groups = new Map(groupings.map((by) => [by, new Map<string, Sums>()]));
  }

  add(report: Recorded): void {
    const { spec, status } = report;
    this.reports++;
    if (hasDropped(report, this.since)) this.shortened++;
    for (const { at } of status?.unplannedBoots ?? [])
      this.oldest = Math.min(this.oldest, toMillis(at));
    for (const alert of spec.alerts) {
      const at = toMillis(alert.firstSeen);
      this.oldest = Math.min(this.oldest, at);
      if (at < this.since || !spec.instanceID || !asksForRepair(alert)) continue;
      const key = faultKey(spec.instanceID, alert.problem);
      this.firstFaults.set(key, Math.min(at, this.firstFaults.get(key) ?? at));
    }

    const faults = faultsSince(report, this.since);
    for (const { problem, at, count } of faults) {
      for (const sums of this.sumsFor(report, problem, at)) sums.addFaults(spec.nodeUID, count);
    }
    for (const problem of distinct(faults.map((fault) => fault.problem)))
      this.compare(report, problem);
    for (const repair of repairsOf(status)) {
      if (toMillis(repair.startedAt) >= this.since) this.addRepair(report, repair);
    }
  }

  /** Call it after the last report. */
  finish(): Summary {
    for (const { key, startedAt, endedAt, sums } of this.replacements.splice(0)) {
      const at = this.firstFaults.get(key) ?? -Infinity;
      // A successor can fall sick before the repair that launched it has ended.
      if (at < startedAt || !isWithinADay(endedAt, Math.max(at, endedAt))) continue;
      for (const each of sums) each.addReturn();
    }
    return {
      total: this.total.figures(),
      rows: new Map([...this.groups].map(([by, groups]) => [by, rowsOf(groups)])),
      standouts: this.standouts.find(),
      disrupted: [...this.disrupted]
        .map(([workload, pods]) => ({ workload, pods }))
        .sort((a, b) => b.pods - a.pods),
      reports: this.reports,
      oldest: Number.isFinite(this.oldest) ? this.oldest : undefined,
      shortened: this.shortened,
    };
  }

  private addRepair(report: Recorded, repair: RecordedRepair): void {
    const { cause, ending, successorID } = repair;
    const startedAt = toMillis(repair.startedAt);
    // It may have waited long for its turn, and its victims are those of its alert.
    const starts = report.spec.alerts.filter(({ key }) => key === cause.key).flatMap(startsOf);
    const askedAt = starts.findLast((at) => at <= startedAt) ?? startedAt;
    const sums = this.sumsFor(report, cause.problem, askedAt);
    for (const each of sums) each.addRepair(repair);
    for (const { workload, count } of repair.disrupted ?? [])
      increase(this.disrupted, workload, count);

    if (ending?.outcome !== 'Repaired' || !repair.endedAt) return;
    const endedAt = toMillis(repair.endedAt);
    if (cameBack(report, repair, endedAt)) {
      for (const each of sums) each.addReturn();
    } else if (successorID) {
      this.replacements.push({
        key: faultKey(successorID, cause.problem),
        startedAt,
        endedAt,
        // A copy has no spare capacity, and there may be 50,000 of these.
        sums: sums.slice(),
      });
    }
  }

  private compare(report: Recorded, problem: string): void {
    const traits = traitsOfReport(report);
    for (const trait of TRAITS) {
      const [group, share] = [traits[trait], report.status?.machine?.shares[trait]];
      if (group && share) this.standouts.add(problem, GROUPING_OF[trait], group, share);
    }
    // Victims are kept newest first, and a machine has one vote.
    const { workload, share } =
      victimsOf(report, problem).find(({ lastSeen }) => toMillis(lastSeen) >= this.since) ?? {};
    if (workload && share) this.standouts.add(problem, 'workload', workload, share);
  }

  private sumsFor(report: Recorded, problem: string, at: Millis): Sums[] {
    const all = [this.total];
    for (const [by, groups] of this.groups) {
      for (const group of groupsOf(by, report, problem, at)) {
        const sums = groups.get(group) ?? new Sums();
        groups.set(group, sums);
        all.push(sums);
      }
    }
    return all;
  }
}

function faultKey(instanceID: string, problem: string): string {
  return [instanceID, problem].join(' ');
}

function traitsOfReport({ spec, status }: Recorded): Traits {
  return { ...status?.machine, pool: spec.pool ?? NO_POOL };
}

function victimsOf({ status }: Recorded, problem: string): Victim[] {
  return status?.victims?.filter(({ reason, workload }) => reason === problem && workload) ?? [];
}

/** A fault has one group, except that it has as many workloads as it had victims. */
function groupsOf(by: Grouping, report: Recorded, problem: string, at: Millis): string[] {
  if (by === 'problem') return [problem];
  const trait = TRAITS.find((each) => GROUPING_OF[each] === by);
  if (trait) return [traitsOfReport(report)[trait] ?? UNKNOWN];
  const near = victimsOf(report, problem).filter(
    ({ firstSeen, lastSeen }) =>
      at >= toMillis(firstSeen) - VICTIM_SPAN && at <= toMillis(lastSeen) + VICTIM_SPAN,
  );
  return distinct(near.map(({ workload }) => workload));
}

function rowsOf(groups: Map<string, Sums>): Row[] {
  return [...groups]
    .map(([group, sums]) => ({ group, ...sums.figures() }))
    .sort(
      (a, b) =>
        b.faults - a.faults || sumOf(b.repairs) - sumOf(a.repairs) || (a.group < b.group ? -1 : 1),
    );
}
