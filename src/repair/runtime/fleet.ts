import type { Node } from '../../cluster/model.js';
import type { Cluster } from '../../cluster/port.js';
import type { Config } from '../../config/schema.js';
import { breakerKey, parseBreakerKey, type Breaker } from '../../policy/fleet/breakers.js';
import { countQuiet, isQuiet, type Sizes } from '../../policy/fleet/census.js';
import type { Machines } from '../../policy/fleet/machines.js';
import { surveyFleet, type Survey } from '../../policy/fleet/survey.js';
import type { Report, Status } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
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
    const now = this.services.clock.now();
    const due = this.latest?.breakers.some(({ closesAt = Infinity }) => now >= closesAt);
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

/** Counts the quiet nodes as they change, so that a survey has to read only the others. */
export class Headcount {
  private readonly sizes: Sizes = { size: 0, poolSizes: new Map(), zoneSizes: new Map() };
  private readonly quiet = new Map<string, Node>();
  /** The names of all other nodes, and of those that have changed. */
  private readonly unsettled: Set<string>;

  constructor(
    private readonly cluster: Pick<Cluster, 'node' | 'nodes'>,
    private readonly config: Config,
  ) {
    this.unsettled = new Set([...cluster.nodes()].map(({ name }) => name));
  }

  nodeChanged(name: string): void {
    const counted = this.quiet.get(name);
    if (counted) countQuiet(this.sizes, counted, this.config, -1);
    this.quiet.delete(name);
    this.unsettled.add(name);
  }

  take(reports: Report[], now: Millis): { nodes: Node[]; quiet: Sizes } {
    const reported = new Set(reports.map(({ spec }) => spec.nodeUID));
    for (const { spec } of reports) {
      if (this.quiet.get(spec.nodeName)?.uid === spec.nodeUID) this.nodeChanged(spec.nodeName);
    }
    const nodes: Node[] = [];
    for (const name of this.unsettled) {
      const node = this.cluster.node(name);
      if (node && (reported.has(node.uid) || !isQuiet(node, this.config, now))) {
        nodes.push(node);
        continue;
      }
      this.unsettled.delete(name);
      if (!node) continue;
      this.quiet.set(name, node);
      countQuiet(this.sizes, node, this.config, 1);
    }
    return { nodes, quiet: this.sizes };
  }
}
