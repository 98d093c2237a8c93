import type { Config } from '../config/schema.js';
import { VICTIMS_SHOWN_FOR, type Archived, type VictimList } from '../reports/archive.js';
import type { Report, Status } from '../reports/schema.js';
import { toMillis, type Millis } from '../support/clock.js';
import { DAY } from '../support/duration.js';
import type { Facts } from './facts.js';
import { replacementsOn } from './fleet/activity.js';
import type { Survey } from './fleet/survey.js';

/** When its Node went, if the report has nothing left to do. */
export function doneSince(status: Status | undefined): Millis | undefined {
  if (!status?.nodeGoneAt) return undefined;
  const { detached, repair, failure, notices, announced, needs, room } = status;
  const leftover = room ?? status.isolation ?? status.actions?.find(({ open }) => open);
  const isBusy = detached ?? repair ?? failure ?? notices ?? announced ?? needs ?? leftover;
  return isBusy ? undefined : toMillis(status.nodeGoneAt);
}

/** When it replaced its node, if it knows the successor. */
export function succeededAt({ history }: Status): string | undefined {
  return history?.findLast(({ successorID }) => successorID)?.endedAt;
}

type Windows = Pick<Config['limits'], 'minInterval' | 'escalationWindow'>;

/** Limits are derived from the reports, so one stays whole until none of them counts it. */
function countsUntil(status: Status, limits: Windows): Millis {
  const uses: [at: string | undefined, countsFor: number][] = [
    [status.lastCordonAt, DAY],
    [status.lastDryCordonAt, DAY],
    [status.lastSlotFreedAt, limits.minInterval],
    [status.lastDryRunAt, limits.minInterval],
    [succeededAt(status), limits.escalationWindow],
  ];
  return Math.max(...uses.map(([at, countsFor]) => (at ? toMillis(at) + countsFor : 0)));
}

/** The furthest that a limit looks back, in whole days, so that most changes of setting keep it. */
function horizonOf({ limits }: Config): number {
  return Math.ceil(Math.max(DAY, limits.minInterval, limits.escalationWindow) / DAY) * DAY;
}

/** The label's value. A receiver with another horizon lists those reports, and judges them anew. */
export function labelFor(config: Config): string {
  return `${horizonOf(config) / DAY}d`;
}

export function archiveAt(status: Status, config: Config): Millis {
  const horizon = horizonOf(config);
  const counted = countsUntil(status, { minInterval: horizon, escalationWindow: horizon });
  return Math.max((doneSince(status) ?? Infinity) + DAY, counted);
}

/** The stores ask this of each version that arrives. */
export function toArchived(report: Report, config: Config, now: Millis): Archived | undefined {
  const { metadata, spec, status } = report;
  const goneAt = doneSince(status);
  if (!status || goneAt === undefined || now < archiveAt(status, config)) return undefined;
  const [successorID, replacement] = replacementsOn(spec, status).at(-1) ?? [];
  return {
    name: metadata.name,
    resourceVersion: metadata.resourceVersion,
    phase: status.phase,
    goneAt,
    successorID,
    replacement,
    heartbeatHeardAt: status.heartbeatHeardAt,
    recentVictims: recentVictimsOn(report, now),
  };
}

function recentVictimsOn({ spec, status }: Report, now: Millis): VictimList | undefined {
  const { nodeName, nodeUID } = spec;
  const victims = status?.victims
    ?.filter(({ workload, lastSeen }) => workload && now - toMillis(lastSeen) < VICTIMS_SHOWN_FOR)
    .map(({ workload, lastSeen }) => ({ workload, lastSeen }));
  return victims?.length ? { spec: { nodeName, nodeUID }, status: { victims } } : undefined;
}

/**
 * The archived reports that a decision may yet read: the last that heard the heartbeat, and the
 * predecessors of these instances, as far back as a fault was inherited. An alert can come days
 * after it began, so an instance need not have one yet.
 */
export function stillConsulted(
  archived: Archived[],
  instances: string[],
  fleet: Pick<Survey, 'replacedBy'>,
  config: Config,
): Set<Archived> {
  const heirs = new Set(instances);
  for (const heir of heirs) {
    const { instanceId = '', problem, raisedAt = 0 } = fleet.replacedBy(heir) ?? {};
    const earlier = fleet.replacedBy(instanceId);
    if (earlier && earlier.problem === problem && raisedAt - earlier.endedAt < horizonOf(config))
      heirs.add(instanceId);
  }
  const heardAt = (each?: Archived): string => each?.heartbeatHeardAt ?? '';
  const witness = archived.reduce<Archived | undefined>(
    (last, each) => (heardAt(each) > heardAt(last) ? each : last),
    undefined,
  );
  return new Set(archived.filter((each) => each === witness || heirs.has(each.successorID ?? '')));
}

/** For a retention that ends before the archive. The archivist decides on one that has a successor. */
export function expiresAt({ status, config }: Facts): Millis {
  const goneAt = doneSince(status);
  if (goneAt === undefined || succeededAt(status)) return Infinity;
  return Math.max(goneAt + config.history.retention, countsUntil(status, config.limits));
}
