import type { Message, Publisher } from '../cloud/port.js';
import type { Leadership } from '../cluster/port.js';
import type { VictimList } from '../reports/archive.js';
import type { ReportStore } from '../reports/port.js';
import type { Clock, Millis } from '../support/clock.js';
import { MINUTE, SECOND } from '../support/duration.js';
import { describeError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { wordDigest, type Letter } from './digest.js';
import { entryOf } from './formats/entry.js';
import type { Worded } from './formats/schema.js';
import { wordNotice } from './wording.js';

export interface NoticeObserver {
  noticeTried(result: 'sent' | 'failed'): void;
}

export interface CourierServices {
  clusterName: string;
  digestInterval: number;
  clock: Clock;
  log: Log;
  reports: ReportStore;
  publisher: Publisher;
  leadership: Leadership;
  observer: NoticeObserver;
  archivedVictims: () => VictimList[];
  onDelivered: (reportName: string) => void;
}

const MOST_PER_INTERVAL = 10;
/** The share of an interval that a digest waits for the rest of its crowd. */
const GATHERING = 1 / 6;

/**
 * Sends the notices that wait on reports, apart from the repairs so that SNS never holds one up.
 * The reconciler then takes them off; a crash in between sends a notice twice, and never loses it.
 * Past ten in an interval, one digest in each interval names the rest.
 */
export class Courier {
  private readonly queue = new Set<string>();
  private readonly delivered = new Map<string, Set<string>>();
  private sending: Promise<void> | undefined;
  private cancelWait: (() => void) | undefined;
  /** The last interval's single notices by ID. One whose answer was lost may have gone out too. */
  private readonly triedAt = new Map<string, Millis>();
  private lastDigestAt: Millis = -Infinity;
  private owesDigest = false;
  private failures = 0;
  private stopped = false;

  constructor(private readonly services: CourierServices) {}

  hasDelivered(reportName: string, noticeId: string): boolean {
    return this.delivered.get(reportName)?.has(noticeId) ?? false;
  }

  look(reportName: string): void {
    if (!this.services.reports.cached(reportName)?.status?.notices?.length) {
      this.delivered.delete(reportName);
      return;
    }
    this.queue.add(reportName);
    this.run();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.cancelWait?.();
    await this.sending;
  }

  private run(): void {
    if (this.sending || this.cancelWait || this.stopped || this.queue.size === 0) return;
    this.sending = this.sendQueued().finally(() => {
      this.sending = undefined;
      this.run();
    });
  }

  private resumeIn(delay: number): void {
    if (this.stopped) return;
    this.cancelWait = this.services.clock.after(delay, () => {
      this.cancelWait = undefined;
      this.run();
    });
  }

  private async sendQueued(): Promise<void> {
    const { log, observer, leadership } = this.services;
    try {
      if (leadership.held()) {
        await (this.owesDigest ? this.sendDigest() : this.sendNext());
      } else {
        this.queue.clear();
        this.owesDigest = false;
      }
    } catch (error) {
      observer.noticeTried('failed');
      log.error({ error: describeError(error) }, 'could not send a notice');
      this.resumeIn(Math.min(SECOND * 2 ** this.failures++, MINUTE));
    }
  }

  private lettersOf(name: string): Letter[] {
    const report = this.services.reports.cached(name);
    const unsent = report?.status?.notices?.filter(({ id }) => !this.hasDelivered(name, id));
    return report && unsent ? unsent.map((notice) => ({ notice, report })) : [];
  }

  private async sendNext(): Promise<void> {
    const { clock, clusterName, digestInterval, reports } = this.services;
    const [name = ''] = this.queue;
    const [letter] = this.lettersOf(name);
    // To the back of the queue, so that one which SNS refuses holds up no other.
    this.queue.delete(name);
    if (!letter) return;
    this.queue.add(name);

    for (const [id, at] of this.triedAt)
      if (clock.now() - at >= digestInterval) this.triedAt.delete(id);
    const { id, inDigest } = letter.notice;
    const isCrowd = this.triedAt.size >= MOST_PER_INTERVAL && !this.triedAt.has(id);
    if (inDigest === true || isCrowd) {
      this.planDigest();
      return;
    }
    const fleet = [...reports.all(), ...this.services.archivedVictims()];
    const message = wordNotice(letter.notice, letter.report, clusterName, fleet);
    await this.publish(message, [letter]).finally(() => this.triedAt.set(id, clock.now()));
  }

  private planDigest(): void {
    this.owesDigest = true;
    const { clock, digestInterval } = this.services;
    const untilNext = this.lastDigestAt + digestInterval - clock.now();
    this.resumeIn(Math.max(Math.round(digestInterval * GATHERING), untilNext));
  }

  private async sendDigest(): Promise<void> {
    const { clock, clusterName } = this.services;
    const waiting = [...this.queue].flatMap((name) => this.lettersOf(name));
    const { message, letters } = wordDigest(waiting, clusterName);
    if (letters.length > 0) await this.publish(message, letters);
    this.lastDigestAt = clock.now();
    this.owesDigest = false;
  }

  private async publish(message: Message, letters: Letter[]): Promise<void> {
    const { publisher, observer, onDelivered } = this.services;
    const entries = letters.map(({ notice, report }) => entryOf(notice, report));
    const worded: Worded = { ...message, entries };
    await publisher.publish(worded);
    this.failures = 0;
    observer.noticeTried('sent');
    for (const { notice, report } of letters) {
      const { name } = report.metadata;
      this.delivered.set(name, (this.delivered.get(name) ?? new Set<string>()).add(notice.id));
      onDelivered(name);
    }
  }
}
