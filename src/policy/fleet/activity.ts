import type { Config } from '../../config/schema.js';
import type { Failure } from '../../reports/problem.js';
import type { Report } from '../../reports/schema.js';
import type { Repair, Status } from '../../reports/status.js';
import { toMillis, type Millis } from '../../support/clock.js';
import { DAY } from '../../support/duration.js';
import { traitsOf } from '../reasons/index.js';
import { entryOf } from '../steps/registry.js';

export interface SlotHolder {
  report: string;
  nodeName: string;
  pool: string | undefined;
  slot: NonNullable<Repair['slot']>;
}

export interface Halt extends Failure {
  report: string;
  nodeName: string;
  pool: string | undefined;
}

export interface Replacement {
  instanceId: string | undefined;
  problem: string;
  /** When the replaced node first raised it. */
  raisedAt: Millis;
  endedAt: Millis;
}

/** How much of the limits over time has been used. */
export interface Usage {
  lastSlotFreedAt: Millis;
  /** When each report's node was last cordoned, if within 24 hours. */
  recentCordons: Map<string, Millis>;
}

/** What the reports say that repairs are doing and have done. */
export interface Activity extends Usage {
  /** The same, had the dry runs been real. Only dry runs are judged by it. */
  withDryRuns: Usage;
  slots: SlotHolder[];
  halts: Halt[];
  /** By the successor's instance ID. */
  replacements: Map<string, Replacement>;
  /** The statuses that have a repair. */
  underWay: Status[];
  announced: Set<string>;
  waiting: number;
}

export function usageFor(activity: Activity, dryRun: boolean): Usage {
  return dryRun ? activity.withDryRuns : activity;
}

export function haltsPool(failure: Failure): boolean {
  return !failure.clearedAt && !traitsOf(failure.reason).endsLadder;
}

/** A restart that did not cure one problem says nothing about another, or about drains. */
export function haltsAllProblems({ step }: Failure): boolean {
  return entryOf(step).halts === true;
}

/** Where a status is not known to be stored, both versions count. */
export function surveyActivity(
  reports: Iterable<Report>,
  unsaved: (name: string) => Status | undefined,
  poolOf: (report: Report) => string | undefined,
  now: Millis,
): Activity {
  const activity: Activity = {
    slots: [],
    lastSlotFreedAt: -Infinity,
    recentCordons: new Map(),
    withDryRuns: { lastSlotFreedAt: -Infinity, recentCordons: new Map() },
    halts: [],
    replacements: new Map(),
    underWay: [],
    announced: new Set(),
    waiting: 0,
  };
  for (const report of reports) {
    for (const status of [report.status, unsaved(report.metadata.name)]) {
      if (status) addStatus(activity, report, status, poolOf(report), now);
    }
  }
  return activity;
}

function addStatus(
  activity: Activity,
  report: Report,
  status: Status,
  pool: string | undefined,
  now: Millis,
): void {
  const { name } = report.metadata;
  const { nodeName } = report.spec;
  const slot = status.repair?.slot;
  if (slot && !activity.slots.some((each) => each.report === name && each.slot === slot)) {
    activity.slots.push({ report: name, nodeName, pool, slot });
  }
  const use = (usage: Usage, freedAt: string | undefined, cordonAt: string | undefined): void => {
    if (freedAt) usage.lastSlotFreedAt = Math.max(usage.lastSlotFreedAt, toMillis(freedAt));
    if (!cordonAt || now - toMillis(cordonAt) >= DAY) return;
    usage.recentCordons.set(name, Math.max(usage.recentCordons.get(name) ?? 0, toMillis(cordonAt)));
  };
  use(activity, status.lastSlotFreedAt, status.lastCordonAt);
  use(activity.withDryRuns, status.lastSlotFreedAt, status.lastCordonAt);
  use(activity.withDryRuns, status.lastDryRunAt, status.lastDryCordonAt);
  if (status.failure && haltsPool(status.failure)) {
    activity.halts.push({ ...status.failure, report: name, nodeName, pool });
  }
  for (const [successorID, replacement] of replacementsOn({ spec: report.spec, status })) {
    activity.replacements.set(successorID, replacement);
  }
  if (status.repair) activity.underWay.push(status);
  for (const key of status.announced ?? []) activity.announced.add(key);
  if (status.phase === 'Waiting') activity.waiting++;
}

/** By the successor's instance ID. */
export function replacementsOn({
  spec,
  status,
}: Pick<Report, 'spec' | 'status'>): [string, Replacement][] {
  return (status?.history ?? []).flatMap(({ successorID, cause, startedAt, endedAt, ending }) => {
    if (!successorID || !endedAt || ending?.outcome !== 'Repaired') return [];
    const firstSeen = spec.alerts.find((alert) => alert.key === cause.key)?.firstSeen;
    const times = { raisedAt: toMillis(firstSeen ?? startedAt), endedAt: toMillis(endedAt) };
    return [[successorID, { instanceId: spec.instanceID, problem: cause.problem, ...times }]];
  });
}

export interface Fault {
  instanceId: string | undefined;
  problem: string;
  raisedAt: Millis;
}

/**
 * The instances in a row that raised this problem soon after replacing one that had it: the newest
 * first, and no more than the limit counts. It follows the reports, so names and restarts do not matter.
 */
export function heirsOf(
  fault: Fault,
  fleet: { replacedBy(instanceId: string): Replacement | undefined },
  { limits }: Config,
): string[] {
  const heirs: string[] = [];
  let { instanceId, raisedAt } = fault;
  while (instanceId && heirs.length < limits.maxInheritedFaults) {
    const earlier = fleet.replacedBy(instanceId);
    if (earlier?.problem !== fault.problem) break;
    if (raisedAt - earlier.endedAt >= limits.escalationWindow) break;
    heirs.push(instanceId);
    ({ instanceId, raisedAt } = earlier);
  }
  return heirs;
}
