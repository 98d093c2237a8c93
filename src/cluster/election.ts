import type { Clock, Millis } from '../support/clock.js';
import { describeError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { Listeners } from './cache/listeners.js';
import { Conflict, type Leadership } from './port.js';

export interface Lease {
  /** Empty once it is released. */
  holder: string;
  /** Milliseconds for which the others must see no change before they take it. */
  duration: number;
  acquiredAt: Millis;
  renewedAt: Millis;
  transitions: number;
  resourceVersion?: string | undefined;
  /** What its holder runs with, which the ConfigMap may no longer say. Absent: not known. */
  dryRun?: boolean | undefined;
}

export interface LeaseStore {
  read(): Promise<Lease | undefined>;
  /** Creates it if it has no resourceVersion. Throws `Conflict` if another write came first. */
  write(lease: Lease): Promise<Lease>;
}

export interface ElectionOptions {
  lease: LeaseStore;
  /** No two living processes may share it. A restarted one that keeps it leads again at once. */
  identity: string;
  leaseDuration: number;
  clock: Clock;
  log: Log;
}

/** As shares of the lease's duration. */
const HELD_FOR = 2 / 3;
const RENEW_EVERY = 1 / 5;
const RETRY_EVERY = 1 / 10;

/** Leader election by a Lease. It never compares one replica's clock with another's. */
export class Election implements Leadership {
  private readonly listeners: Listeners<boolean>;
  private running = false;
  private announced = false;
  /** Our last write, which the next one builds on. */
  private own: Lease | undefined;
  /** When the last successful renewal was sent. No one can have seen it earlier. */
  private renewedAt: Millis | undefined;
  /** Another holder's Lease, and when it last changed before our eyes. */
  private observed: { version: string | undefined; at: Millis; duration: number } | undefined;
  private attempt: Promise<void> = Promise.resolve();
  private cancelNext: (() => void) | undefined;
  private cancelExpiry: (() => void) | undefined;
  private lastProblem: string | undefined;

  constructor(private readonly options: ElectionOptions) {
    this.listeners = new Listeners(options.log);
  }

  start(): void {
    this.running = true;
    this.attempt = this.campaign();
  }

  /** Releases the Lease, so stop acting first. Never throws: a Lease that stays runs out. */
  async stop(): Promise<void> {
    this.running = false;
    this.cancelNext?.();
    this.cancelExpiry?.();
    this.announce();
    await this.attempt;
    const { lease, identity } = this.options;
    try {
      const current = await lease.read();
      if (current?.holder === identity) await lease.write({ ...current, holder: '' });
    } catch (error) {
      this.options.log.warn({ error: describeError(error) }, 'cannot release the Lease');
    }
  }

  held(): boolean {
    const age = this.options.clock.now() - (this.renewedAt ?? -Infinity);
    // A negative age means that the clock was set back, so the true age is unknown.
    const held = this.running && age >= 0 && age < this.options.leaseDuration * HELD_FOR;
    // Whoever is told no may stop work, so it stays no until a renewal has been announced.
    if (!held) this.renewedAt = undefined;
    return held;
  }

  onChange(listener: (held: boolean) => void): void {
    this.listeners.add(listener);
  }

  private async campaign(): Promise<void> {
    const { clock, leaseDuration } = this.options;
    try {
      if (!(await this.renew())) await this.acquire();
      this.lastProblem = undefined;
    } catch (error) {
      this.report(error);
    }
    if (!this.running) return;
    this.announce();
    const delay = Math.round(leaseDuration * (this.own ? RENEW_EVERY : RETRY_EVERY));
    this.cancelNext = clock.after(delay, () => {
      this.attempt = this.campaign();
    });
  }

  private async renew(): Promise<boolean> {
    const own = this.own;
    return own !== undefined && (await this.claim(own));
  }

  private async acquire(): Promise<void> {
    const current = await this.options.lease.read();
    if (current?.holder === this.options.identity) {
      await this.claim(current);
    } else {
      this.renewedAt = undefined;
      this.announce();
      if (this.isFree(current)) await this.claim(current);
    }
  }

  /** A Lease that someone deletes is not free: its holder still believes in it. */
  private isFree(current: Lease | undefined): boolean {
    if (current ? current.holder === '' : !this.observed) return true;
    const now = this.options.clock.now();
    if (!this.observed || this.observed.version !== current?.resourceVersion) {
      const duration = current?.duration ?? this.observed?.duration ?? 0;
      this.observed = { version: current?.resourceVersion, at: now, duration };
    }
    return now - this.observed.at >= (this.observed.duration || this.options.leaseDuration);
  }

  /** False if another write came first. */
  private async claim(current: Lease | undefined): Promise<boolean> {
    const { lease, identity, leaseDuration, clock } = this.options;
    if (!this.running) return false;
    const now = clock.now();
    const ours = current?.holder === identity;
    this.own = undefined;
    try {
      this.own = await lease.write({
        holder: identity,
        duration: leaseDuration,
        acquiredAt: ours ? current.acquiredAt : now,
        renewedAt: now,
        transitions: current ? current.transitions + (ours ? 0 : 1) : 0,
        resourceVersion: current?.resourceVersion,
      });
    } catch (error) {
      if (error instanceof Conflict) return false;
      throw error;
    }
    this.extend(now);
    return true;
  }

  private extend(sentAt: Millis): void {
    const { clock, leaseDuration } = this.options;
    // After a pause of the process, a lapse is told before the renewal hides it.
    this.announce();
    this.renewedAt = sentAt;
    this.observed = undefined;
    this.cancelExpiry?.();
    if (!this.running) return;
    const left = Math.ceil(sentAt + leaseDuration * HELD_FOR - clock.now());
    // A timer may fire a millisecond early.
    this.cancelExpiry = clock.after(Math.max(0, left) + 1, () => this.announce());
  }

  private announce(): void {
    const held = this.held();
    if (held === this.announced) return;
    this.announced = held;
    this.listeners.tell(held);
  }

  private report(error: unknown): void {
    const problem = describeError(error);
    const level = problem === this.lastProblem ? 'debug' : 'warn';
    this.lastProblem = problem;
    this.options.log[level]({ error: problem }, 'cannot take or renew the Lease');
  }
}
