import { breakerKey, parseBreakerKey, type Breaker } from '../../policy/fleet/breakers.js';
import type { Machines } from '../../policy/fleet/machines.js';
import { surveyFleet, type Survey } from '../../policy/fleet/survey.js';
import type { Status } from '../../reports/status.js';
import { SECOND } from '../../support/duration.js';
import { Headcount } from './headcount.js';
import type { Services } from './services.js';
import { SlotClaims } from './slot-claims.js';

const MAX_AGE = SECOND;

/** Keeps the survey of the fleet fresh, and says when it has changed. */
export class Fleet {
  readonly claims: SlotClaims;
  readonly headcount: Headcount;
  private latest: Survey | undefined;
  private breakers: Breaker[] = [];
  private outdated = true;
  private digest = '';

  constructor(
    private readonly services: Pick<Services, 'config' | 'clock' | 'cluster' | 'reports'>,
    private readonly unsaved: (name: string) => Status | undefined,
    private readonly machines: () => Machines,
    private readonly onDifference: () => void,
  ) {
    this.claims = new SlotClaims(services.clock);
    this.headcount = new Headcount(services.cluster, services.config);
  }

  invalidate(): void {
    this.outdated = true;
  }

  /** A new leader cannot know how long a breaker has been cooling, so it starts that afresh. */
  recallBreakers(): void {
    this.breakers = [...this.services.reports.all()]
      .flatMap(({ status }) => [status?.waiting?.breaker ?? '', ...(status?.announced ?? [])])
      .flatMap((key) => parseBreakerKey(key) ?? []);
    this.latest = undefined;
  }

  /** May lag by a second, so that a storm costs few surveys. Enough for a no, never for a yes. */
  recent(): Survey {
    const { latest } = this;
    return latest && this.services.clock.now() - latest.at < MAX_AGE ? latest : this.survey();
  }

  current(): Survey {
    const due = this.latest?.breakers.some(
      ({ closesAt = Infinity }) => this.services.clock.now() >= closesAt,
    );
    return this.outdated || due ? this.survey() : this.recent();
  }

  private survey(): Survey {
    const { config, clock, reports } = this.services;
    const [all, now] = [[...reports.all()], clock.now()];
    const survey = surveyFleet({
      ...this.headcount.take(all, now),
      reports: all,
      archive: reports.archive,
      config,
      now,
      breakers: this.breakers,
      unsaved: this.unsaved,
      machines: this.machines(),
    });
    this.breakers = survey.breakers;
    this.latest = survey;
    this.outdated = false;

    const digest = digestOf(survey);
    if (digest !== this.digest) {
      this.digest = digest;
      this.onDifference();
    }
    return survey;
  }
}

/** What a waiting report could be waiting for. */
function digestOf(survey: Survey): string {
  return JSON.stringify([
    survey.slots,
    survey.lastSlotFreedAt,
    survey.recentCordons.size,
    survey.withDryRuns.recentCordons.size,
    survey.dailyLimit,
    [...new Set(survey.halts.map((halt) => halt.nodeName))],
    survey.breakers.map((breaker) => [breakerKey(breaker), breaker.closesAt, breaker.provisional]),
    [...survey.successors].map(([uid, { underWay }]) => [uid, underWay]),
  ]);
}
