import { Conflict, type ClusterChange } from '../../cluster/port.js';
import type { Machines } from '../../policy/fleet/machines.js';
import { markOwners } from '../../policy/marks.js';
import { isInService } from '../../policy/ownership.js';
import { askingSince } from '../../reports/alerts.js';
import { reportOn } from '../../reports/recorder.js';
import type { Report } from '../../reports/schema.js';
import { Alarm } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { releaseOrphans } from '../marks/sync.js';
import { reconcile, showTrouble } from '../reconcile.js';
import { Archivist, recall } from '../watches/archivist.js';
import { MachineWatch, UnreportedNodes } from '../watches/machine-watch.js';
import { reportMonitoringHosts } from '../watches/monitoring-hosts.js';
import { Fleet } from './fleet.js';
import { Pass } from './pass.js';
import { NotLeading, type Services } from './services.js';
import { StatusWriter } from './status-writer.js';
import { Subscriptions } from './subscriptions.js';
import { WorkQueue } from './work-queue.js';

const QUICK_RETRIES = 3;
const LONGEST_BACKOFF = 15 * SECOND;
/** With the back-off, about two minutes. */
const SILENT_FAILURES = 12;
/** Time alone changes the fleet: alerts expire, nodes come of age, cordons leave the day. */
const SURVEY_INTERVAL = 15 * SECOND;
const SURVEY_DELAY = 50;

/** Decides when each report gets a pass. One lives for as long as its replica leads. */
export class Controller {
  readonly fleet: Fleet;
  readonly archivist: Archivist;
  private readonly machineWatch: MachineWatch;
  private readonly writer: StatusWriter;
  private readonly queue: WorkQueue;
  private readonly subscriptions: Subscriptions;
  private readonly reportsByNode = new Map<string, Set<string>>();
  /** The version of each report that has been judged, so that our own writes bring no pass. */
  private readonly judged = new Map<string, string | undefined>();
  private readonly running = new Set<string>();
  private readonly failures = new Map<string, number>();
  private readonly surveys: Alarm;

  constructor(private readonly services: Services) {
    const { clock, cluster, reports, log } = services;
    const unreported = new UnreportedNodes(services);
    this.writer = new StatusWriter(services, () => this.fleetChanged());
    const unsaved = this.writer.unsavedStatus.bind(this.writer);
    this.machineWatch = new MachineWatch(services, (news) => {
      for (const { name } of news) this.clusterChanged({ kind: 'node', name });
      const looks = [unreported.look(this.machineWatch.machines), reportMonitoringHosts(services)];
      Promise.all(looks).catch((error: unknown) => {
        log.warn({ error: describeError(error) }, 'could not look at a NotReady node');
      });
    });
    this.surveys = new Alarm(clock, () => this.survey());
    const machines = (): Machines => this.machineWatch.machines;
    this.fleet = new Fleet(services, unsaved, machines, () => this.wakeInterested('fleet'));
    this.archivist = new Archivist(services, this.fleet);
    const isUnderRepair = (name: string): boolean =>
      (unsaved(name)?.repair ?? reports.cached(name)?.status?.repair) !== undefined;
    this.queue = new WorkQueue(clock, (name) => this.work(name), isUnderRepair);
    this.subscriptions = new Subscriptions(cluster, (name) => this.queue.add(name));
  }

  /** The report cache must be up to date. */
  start(): void {
    const { reports, cluster, boots } = this.services;
    this.fleet.recallBreakers();
    this.machineWatch.planNext();
    this.archivist.start();
    const queue = [...reports.all()]
      .map((report) => ({ name: report.metadata.name, since: askingSince(report) ?? '~' }))
      .sort((a, b) => (a.since < b.since ? -1 : Number(a.since > b.since)));
    for (const { name } of queue) this.reportChanged(name);
    for (const name of [...cluster.nodes()].flatMap(markOwners)) this.queue.add(name);
    for (const name of boots.reports()) this.queue.add(name);
  }

  async stop(): Promise<void> {
    for (const alarm of [this.surveys, this.machineWatch.alarm, this.archivist.alarm]) alarm.stop();
    await this.queue.stop();
    this.subscriptions.clear();
  }

  wake(name: string): void {
    this.queue.add(name);
  }

  intakeChanged(busy: boolean): void {
    this.queue.yieldToIntake(busy);
  }

  reportChanged(name: string): void {
    const report = this.services.reports.cached(name);
    this.fleetChanged();
    if (report) {
      const names = this.reportsByNode.get(report.spec.nodeName) ?? new Set<string>();
      this.reportsByNode.set(report.spec.nodeName, names.add(name));
    }
    const isJudged = report && this.judged.get(name) === report.metadata.resourceVersion;
    if (!isJudged && !this.running.has(name)) this.queue.add(name);
  }

  clusterChanged(change: ClusterChange): void {
    if (change.kind === 'pause') return this.wakeInterested('fleet');
    for (const name of this.reportsByNode.get(change.name) ?? []) this.queue.add(name);
    if (change.kind !== 'node') return;
    this.fleet.headcount.nodeChanged(change.name);
    this.fleetChanged();
    const node = this.services.cluster.node(change.name);
    if (node) this.machineWatch.nodeChanged(node);
    if (node && isInService(node)) this.wakeInterested('newNodes');
    for (const owner of node ? markOwners(node) : []) {
      if (!this.services.reports.cached(owner)) this.queue.add(owner);
    }
  }

  /** A pass that is running may have looked just before the change. */
  private wakeInterested(interest: 'fleet' | 'newNodes'): void {
    for (const name of [...this.subscriptions.to(interest), ...this.running]) this.queue.add(name);
  }

  private fleetChanged(): void {
    this.fleet.invalidate();
    this.surveys.within(SURVEY_DELAY + this.reportsByNode.size / 10);
  }

  private survey(): void {
    const { breakers } = this.fleet.current();
    if (breakers.length === 0 && this.subscriptions.to('fleet').size === 0) return;
    const now = this.services.clock.now();
    const waits = breakers.map(({ closesAt = Infinity }) => Math.max(1, closesAt - now));
    this.surveys.within(Math.min(SURVEY_INTERVAL, ...waits));
  }

  private async work(name: string): Promise<void> {
    this.running.add(name);
    try {
      await this.runPass(name);
      this.failures.delete(name);
    } catch (error) {
      await this.reportTrouble(name, error);
      this.retry(name, error);
    } finally {
      this.running.delete(name);
    }
  }

  private async runPass(name: string): Promise<void> {
    const { reports } = this.services;
    const cached = reports.cached(name) ?? (await this.createForBoot(name));
    if (!cached) return this.cleanUpAfter(name);
    const report = await this.writer.flush(cached);
    const pass = new Pass(report, this.services, this.fleet, this.writer);
    await reconcile(pass);

    const { resourceVersion } = pass.report.metadata;
    this.judged.set(name, resourceVersion);
    this.subscriptions.set(name, pass.spec.nodeName, pass.interests);
    if (pass.interests.has('fleet')) this.surveys.within(SURVEY_INTERVAL);
    this.queue.addAt(name, pass.wakeAt);
    const isOvertaken = reports.cached(name)?.metadata.resourceVersion !== resourceVersion;
    if (pass.missedSpec || isOvertaken) this.queue.add(name);
  }

  /** An unplanned boot may be the first thing to happen to a node. */
  private async createForBoot(name: string): Promise<Report | undefined> {
    const { boots, reports, config } = this.services;
    const node = boots.of(name)?.node;
    return node && ((await reports.read(name)) ?? reports.create(reportOn(node, config)));
  }

  /** Someone may have deleted or labelled a report in the middle of its repair. */
  private async cleanUpAfter(name: string): Promise<void> {
    const { cluster, reports } = this.services;
    const hasMarks = [...cluster.nodes()].some((node) => markOwners(node).includes(name));
    const isMissed = [...this.reportsByNode.values()].some((names) => names.has(name));
    const mayExist = hasMarks || (isMissed && !reports.archive.has(name));
    const stored = mayExist ? await recall(this.services, name) : undefined;
    if (reports.cached(name)) {
      this.queue.add(name);
      return;
    }
    this.writer.forget(name);
    this.judged.delete(name);
    this.subscriptions.set(name, '', new Set());
    this.queue.addAt(name, Infinity);
    if (hasMarks && !stored) await releaseOrphans(this.services, name);
    if (reports.cached(name)) {
      this.queue.add(name);
      return;
    }
    for (const [nodeName, names] of this.reportsByNode) {
      if (names.delete(name) && names.size === 0) this.reportsByNode.delete(nodeName);
    }
  }

  /** The failed pass's draft may be half made, so this starts from what is stored. */
  private async reportTrouble(name: string, error: unknown): Promise<void> {
    const { reports, log } = this.services;
    const cached = reports.cached(name);
    if (!cached || (this.failures.get(name) ?? 0) < SILENT_FAILURES) return;
    try {
      const report = await this.writer.flush(cached);
      await showTrouble(new Pass(report, this.services, this.fleet, this.writer), error);
    } catch (cause) {
      log.warn({ report: name, error: describeError(cause) }, 'could not note the error');
    }
  }

  private retry(name: string, error: unknown): void {
    const { clock, log, observer } = this.services;
    const failures = (this.failures.get(name) ?? 0) + 1;
    this.failures.set(name, failures);
    if (error instanceof Conflict && failures <= QUICK_RETRIES) return this.queue.add(name);
    if (!(error instanceof NotLeading)) {
      observer.reconcileFailed();
      log.error({ report: name, error: describeError(error) }, 'could not reconcile; will retry');
    }
    this.queue.addAt(name, clock.now() + Math.min((SECOND / 4) * 2 ** failures, LONGEST_BACKOFF));
  }
}
