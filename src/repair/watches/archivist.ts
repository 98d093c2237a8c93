import { instanceIdOf } from '../../cluster/machine.js';
import { increase } from '../../history/sums.js';
import { METRICS_PERIOD, Tally, type Summary } from '../../history/tally.js';
import { GROUPINGS } from '../../history/traits.js';
import { heirsOf } from '../../policy/fleet/activity.js';
import { stillConsulted, toArchived } from '../../policy/retention.js';
import type { Archived, VictimList } from '../../reports/archive.js';
import type { Report } from '../../reports/schema.js';
import type { Phase } from '../../reports/status.js';
import { Alarm, toMillis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Fleet } from '../runtime/fleet.js';
import { requireLeadership, type Services } from '../runtime/services.js';

/** A new leader's repairs come first. */
const FIRST_ROUND = 10 * SECOND;
const SHORTEST_INTERVAL = 10 * MINUTE;
/** A round reads every report, so 50,000 are read once an hour. */
const INTERVAL_PER_REPORT = 72;
/** A report that a policy protects must not hold up the rest, nor an outage cost a call for each. */
const MOST_FAILURES = 10;

type Removable = Pick<Archived, 'name' | 'phase' | 'goneAt'> & { successorID?: string };

/** Reads a report that the cache lacks. If someone has labelled it too early, it is brought back. */
export async function recall(services: Services, name: string): Promise<Report | undefined> {
  const { reports, config, clock } = services;
  const report = await reports.read(name);
  if (report && !reports.cached(name) && !toArchived(report, config, clock.now())) {
    requireLeadership(services);
    await reports.setLabelled(report.metadata, false);
  }
  return report;
}

/** In rounds, it sums up the reports, removes the oldest, and labels those that decide nothing more. */
export class Archivist {
  readonly alarm: Alarm;
  /** Of all reports, at the last round that found an archived one. */
  summary: Summary | undefined;
  /** Undefined until the first round. */
  private labelled: { phases: Map<Phase, number>; victims: VictimList[] } | undefined;
  /** Someone's finalizer may keep a report, which is no reason to ask again. */
  private asked = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly fleet: Pick<Fleet, 'current'>,
  ) {
    this.alarm = new Alarm(services.clock, async () => {
      if (!this.isEmpty()) await this.round().catch((error: unknown) => this.warn(error));
      const reports = this.summary?.reports ?? 0;
      this.alarm.within(Math.max(SHORTEST_INTERVAL, reports * INTERVAL_PER_REPORT));
    });
  }

  start(): void {
    this.alarm.within(FIRST_ROUND);
  }

  /** True if the cache is known to hold every report whole. */
  isEmpty(): boolean {
    return this.labelled?.phases.size === 0 && this.services.reports.archive.size === 0;
  }

  /** How many archived reports have each phase. */
  phases(): Map<Phase, number> {
    const counts = new Map(this.labelled?.phases);
    for (const { phase } of this.services.reports.archive.values()) increase(counts, phase);
    return counts;
  }

  recentVictims(): VictimList[] {
    const unlabelled = [...this.services.reports.archive.values()];
    return unlabelled
      .flatMap((each) => each.recentVictims ?? [])
      .concat(this.labelled?.victims ?? []);
  }

  private async round(): Promise<void> {
    const { reports, clock, config } = this.services;
    const tally = new Tally(clock.now() - METRICS_PERIOD, GROUPINGS);
    const [phases, victims] = [new Map<Phase, number>(), new Array<VictimList>()];
    const note = ({ phase, recentVictims }: Archived): void => {
      increase(phases, phase);
      if (recentVictims) victims.push(recentVictims);
    };
    const labelled: Removable[] = [];
    const strays: string[] = [];
    for await (const report of reports.each()) {
      if (this.alarm.stopped) return;
      tally.add(report);
      const { name } = report.metadata;
      if (reports.cached(name) ?? reports.archive.has(name)) continue;
      const archived = toArchived(report, config, clock.now());
      if (archived) {
        note(archived);
        labelled.push({ name, phase: archived.phase, goneAt: archived.goneAt });
      } else strays.push(name);
    }
    this.labelled = { phases, victims };
    this.summary = this.isEmpty() ? undefined : tally.finish();

    await this.forEach(strays, (name) => recall(this.services, name));
    await this.forEach(this.dueForRemoval(labelled), async ({ name, phase }) => {
      const isLabelled = !reports.archive.has(name);
      await reports.remove(name);
      this.asked.add(name);
      if (isLabelled) increase(phases, phase, -1);
    });
    await this.forEach(this.dueForLabel(), async (archived) => {
      await reports.setLabelled(archived, true);
      note(archived);
    });
  }

  /** One at a time, so that the API server has time for repairs. */
  private async forEach<T>(items: T[], write: (item: T) => Promise<unknown>): Promise<void> {
    let failures = 0;
    for (const item of items) {
      if (this.alarm.stopped || !this.services.leadership.held()) return;
      try {
        await write(item);
      } catch (error) {
        this.warn(error);
        if (++failures === MOST_FAILURES) return;
      }
    }
  }

  private warn(error: unknown): void {
    this.services.log.warn({ error: describeError(error) }, 'could not tidy the old reports');
  }

  private dueForLabel(): Archived[] {
    const { reports, cluster, config } = this.services;
    const unlabelled = [...reports.archive.values()].filter(({ name }) => !this.asked.has(name));
    if (unlabelled.length === 0) return [];
    const instances = distinct([
      ...[...cluster.nodes()].map(instanceIdOf),
      ...[...reports.all()].map(({ spec }) => spec.instanceID),
    ]);
    const kept = stillConsulted(unlabelled, instances, this.fleet.current(), config);
    return unlabelled.filter((each) => !kept.has(each));
  }

  /** Those that are too old or too many, the oldest first. */
  private dueForRemoval(labelled: Removable[]): Removable[] {
    const { reports, clock, config } = this.services;
    const { retention, maxReports } = config.history;
    const all = labelled.concat([...reports.archive.values()]);
    this.asked = new Set(all.map(({ name }) => name).filter((name) => this.asked.has(name)));
    const archived = all.filter(({ name }) => !this.asked.has(name));
    const surplus = archived.length + [...reports.all()].length - maxReports;
    const expiredBy = clock.now() - retention;
    if (!archived.some(({ goneAt }) => surplus > 0 || goneAt <= expiredBy)) return [];
    const heirs = this.heirs();
    return archived
      .filter(({ successorID = '' }) => !heirs.has(successorID))
      .sort((a, b) => a.goneAt - b.goneAt)
      .filter(({ goneAt }, index) => index < surplus || goneAt <= expiredBy);
  }

  /** The instances whose predecessors `limits.maxInheritedFaults` still counts. */
  private heirs(): Set<string> {
    const { reports, config } = this.services;
    const survey = this.fleet.current();
    const faults = [...reports.all()].flatMap(({ spec }) =>
      spec.alerts.map(({ problem, firstSeen }) => ({
        instanceId: spec.instanceID,
        problem,
        raisedAt: toMillis(firstSeen),
      })),
    );
    return new Set(faults.flatMap((fault) => heirsOf(fault, survey, config)));
  }
}
