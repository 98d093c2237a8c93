import type { Config } from '../../../src/config/schema.js';
import { labelFor, toArchived } from '../../../src/policy/retention.js';
import type { ReportStore } from '../../../src/reports/port.js';
import { ReportIndex } from '../../../src/reports/report-index.js';
import type { Report } from '../../../src/reports/schema.js';
import type { Replica } from '../world/replica.js';
import type { Reports } from '../world/reports.js';

/** One replica's view of the reports. */
export class SimReportStore implements ReportStore {
  archive = new ReportIndex();
  private server: Reports;
  private cache = new Map<string, Report>();
  /** Kept after a removal too, so that a late watch event revives nothing. */
  private versions = new Map<string, number>();
  private listeners = [];
  /** A process keeps the settings that it began with. */
  private config: Config;

  constructor(private replica: Replica) {
    this.server = replica.world.reports;
    this.config = replica.world.config;
    for (const [name, report] of this.selection()) this.enter(name, this.server.version, report);
  }

  cached = (name) => this.archive.whole.get(name);
  all = () => this.archive.whole.values();
  onChange = (listener) => void this.listeners.push(listener);

  refresh = async () => {
    const { reports, version } = await this.replica.call(
      { service: 'kubernetes', name: 'refresh', writes: false },
      () => ({ reports: this.selection(), version: this.server.version }),
    );
    for (const name of new Set([...this.cache.keys(), ...reports.keys()])) {
      this.enter(name, version, reports.get(name));
    }
  };

  async *each() {
    yield* await this.replica.call({ service: 'kubernetes', name: 'each', writes: false }, () => [
      ...this.server.byName.values(),
    ]);
  }

  read = (name) => this.ask('read', name, () => this.server.byName.get(name));
  create = (report) => this.ask('create', report.metadata.name, () => this.server.create(report));
  replaceSpec = (report) =>
    this.ask('replaceSpec', report.metadata.name, () => this.server.replaceSpec(report));
  replaceStatus = (report) =>
    this.ask('replaceStatus', report.metadata.name, () => this.server.replaceStatus(report));
  setLabelled = async (metadata, on) => {
    const value = on ? labelFor(this.config) : undefined;
    await this.ask('setLabelled', metadata.name, () => this.server.label(metadata, value));
  };
  remove = async (name) => {
    await this.ask('remove', name, () => {
      this.server.remove(name);
      return this.server.byName.get(name);
    });
  };

  changed(name: string, version: number, report?: Report) {
    const seen = this.selected(report);
    this.replica.watch('reports', () => this.enter(name, version, seen));
  }

  /** To a list or a watch, a report with the label looks deleted. */
  private selected(report?: Report) {
    const isLeftOut = this.server.labels.get(report?.metadata.name) === labelFor(this.config);
    return isLeftOut ? undefined : report;
  }

  private selection() {
    return new Map([...this.server.byName].filter(([, report]) => this.selected(report)));
  }

  private async ask(name: string, subject: string, effect: () => Report | undefined) {
    const { report, seen, version } = await this.replica.call(
      { service: 'kubernetes', name, subject, writes: name !== 'read' },
      () => {
        const report = effect();
        return { report, seen: this.selected(report), version: this.server.version };
      },
    );
    this.enter(subject, version, seen);
    return report;
  }

  private enter(name: string, version: number, report?: Report) {
    if (version <= (this.versions.get(name) ?? -1)) return;
    this.versions.set(name, version);
    if (report === this.cache.get(name)) return;
    if (report) this.cache.set(name, report);
    else this.cache.delete(name);
    const kept = report && (toArchived(report, this.config, this.replica.world.now) ?? report);
    if (!this.archive.set(name, kept)) return;
    for (const listener of this.listeners) listener(name);
  }
}
