import { Conflict } from '../../cluster/port.js';
import type { Report, Status } from '../../reports/schema.js';
import { isSame } from '../../support/json.js';
import { requireLeadership, type Services } from './services.js';

export interface Write {
  status: Status;
  /** Events, metrics and logs, which follow once the status is stored. */
  effects: (() => void)[];
  /** A claim that this status withdraws. It may have been stored, so it counts until then. */
  claim?: Status;
}

type OnNewSpec = 'write' | 'refuse';

const MAX_ATTEMPTS = 8;

/**
 * Writes statuses. One that could not be written, or whose answer was lost, stays in memory: the
 * limits count it, and it is written before anything else happens to its report.
 */
export class StatusWriter {
  private readonly unsaved = new Map<string, Write>();

  constructor(
    private readonly services: Pick<Services, 'reports' | 'leadership'>,
    private readonly onChange: () => void,
  ) {}

  unsavedStatus(name: string): Status | undefined {
    const entry = this.unsaved.get(name);
    return entry?.claim ?? entry?.status;
  }

  /** Takes effect on the limits at once, before its first await. */
  async write(report: Report, entry: Write, onNewSpec: OnNewSpec): Promise<Report> {
    const { name } = report.metadata;
    this.remember(name, entry);
    const stored = await this.store(report, entry.status, onNewSpec);
    this.forget(name);
    for (const effect of entry.effects) effect();
    return stored;
  }

  remember(name: string, entry: Write): void {
    this.unsaved.set(name, entry);
    this.onChange();
  }

  flush(report: Report): Promise<Report> {
    const entry = this.unsaved.get(report.metadata.name);
    return entry ? this.write(report, entry, 'write') : Promise.resolve(report);
  }

  forget(name: string): void {
    if (this.unsaved.delete(name)) this.onChange();
  }

  private async store(base: Report, status: Status, onNewSpec: OnNewSpec): Promise<Report> {
    const { reports } = this.services;
    const { name } = base.metadata;
    let report: Report | undefined = base;
    for (let attempt = 1; report && (report.status?.revision ?? 0) < status.revision; attempt++) {
      requireLeadership(this.services);
      try {
        return await reports.replaceStatus({ ...report, status });
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        report = await reports.read(name);
        if (onNewSpec === 'refuse' || attempt === MAX_ATTEMPTS) throw error;
      }
    }
    if (report && isSame(report.status, status)) return report;
    this.forget(name);
    throw new Conflict(`${name} was deleted, or another leader wrote its status`);
  }
}
