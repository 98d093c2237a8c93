import type { Config } from '../../config/schema.js';
import { repairsOf } from '../../reports/history.js';
import type { Replacement } from '../../reports/archive.js';
import type { Failure, Repair, Status } from '../../reports/schema.js';
import type { Spec } from '../../reports/spec.js';
import { toMillis, type Millis } from '../../support/clock.js';
import { DAY } from '../../support/duration.js';
import type { Facts } from '../facts.js';
import { traitsOf } from '../reasons/index.js';
import { entryOf } from '../steps/registry.js';

interface OfReport {
  report: string;
  nodeName: string;
  pool: string | undefined;
}

export type SlotHolder = OfReport & { slot: NonNullable<Repair['slot']> };
export type Halt = OfReport & Failure;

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
  const { endsLadder, sparesPool } = traitsOf(failure.reason);
  return !failure.clearedAt && !endsLadder && !sparesPool;
}

/** A restart that did not cure one problem says nothing about another, or about drains. */
export function haltsAllProblems({ step }: Failure): boolean {
  return entryOf(step).halts === true;
}

type Reported = Pick<Facts, 'name' | 'spec' | 'status'> & { pool: string | undefined };
export function surveyActivity(reports: Reported[], now: Millis): Activity {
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
  for (const report of reports) addStatus(activity, report, now);
  return activity;
}

function addStatus(activity: Activity, { name, spec, status, pool }: Reported, now: Millis): void {
  const { nodeName } = spec;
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
  // A group that has launched nothing for one detach gets no other while a person decides.
  if (
    status.repair &&
    status.reason === 'NoRoom' &&
    status.detached &&
    !status.detached.successor
  ) {
    const { problem } = status.repair.cause;
    const failure = {
      at: status.since,
      problem,
      step: 'replace',
      reason: 'NoSuccessor',
      message: status.message,
    };
    activity.halts.push({ ...failure, report: name, nodeName, pool });
  }
  for (const entry of replacementsOn(spec, status)) activity.replacements.set(...entry);
  if (status.repair) activity.underWay.push(status);
  for (const key of status.announced ?? []) activity.announced.add(key);
  if (status.phase === 'Waiting') activity.waiting++;
}

/** By the successor's instance ID. */
export function replacementsOn(spec: Spec, status?: Status): [string, Replacement][] {
  // One that still waits for its pods has used up its successor too.
  return repairsOf(status).flatMap((repair) => {
    const { successorID, cause, startedAt, ending } = repair;
    const endedAt = repair.endedAt ?? repair.steps.at(-1)?.endedAt;
    if (!successorID || !endedAt || ending?.outcome !== 'Repaired') return [];
    const firstSeen = spec.alerts.find((alert) => alert.key === cause.key)?.firstSeen;
    const times = { raisedAt: toMillis(firstSeen ?? startedAt), endedAt: toMillis(endedAt) };
    return [[successorID, { instanceId: spec.instanceID, problem: cause.problem, ...times }]];
  });
}

type Fault = Omit<Replacement, 'endedAt'>;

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
