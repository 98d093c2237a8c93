import { heirsOf } from '../../policy/fleet/activity.js';
import type { Archived } from '../../reports/archive.js';
import { Alarm, toMillis } from '../../support/clock.js';
import { MINUTE } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Fleet } from '../runtime/fleet.js';
import type { Services } from '../runtime/services.js';

const INTERVAL = 10 * MINUTE;
/** A report that a policy protects must not hold up the rest, nor an outage cost a call for each. */
const MOST_FAILURES = 10;

/** Removes the archived reports that are too old or too many, one at a time and the oldest first. */
export class Pruner {
  /** Someone's finalizer may keep a report, which is no reason to ask again. */
  private readonly asked = new WeakSet<Archived>();
  readonly alarm: Alarm;

  constructor(
    private readonly services: Services,
    private readonly fleet: Pick<Fleet, 'current'>,
  ) {
    this.alarm = new Alarm(services.clock, async () => {
      await this.prune().catch((error: unknown) => this.warn(error));
      this.alarm.within(INTERVAL);
    });
  }

  private async prune(): Promise<void> {
    const { reports, leadership } = this.services;
    let failures = 0;
    for (const report of this.due()) {
      if (this.alarm.stopped || !leadership.held() || failures === MOST_FAILURES) break;
      try {
        await reports.remove(report.name);
        this.asked.add(report);
      } catch (error) {
        failures++;
        this.warn(error);
      }
    }
  }

  private warn(error: unknown): void {
    this.services.log.warn({ error: describeError(error) }, 'could not remove an old report');
  }

  private due(): Archived[] {
    const { reports, clock, config } = this.services;
    const { retention, maxReports } = config.history;
    const archived = [...reports.archive.values()].filter((each) => !this.asked.has(each));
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
