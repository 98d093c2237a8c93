import type { Clock, Millis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';

const WORKERS = 8;
/** How long new reports wait for the rest of their batch, so that a storm is seen whole. */
const LONGEST_DEFERRAL = 5 * SECOND;

/** Runs `work` for each name, never twice at once. Repairs under way wait for no worker. */
export class WorkQueue {
  private readonly ready = new Set<string>();
  private readonly running = new Map<string, { done: Promise<void>; again: boolean }>();
  private readonly timers = new Map<string, () => void>();
  private workers = WORKERS;
  private busyWorkers = 0;
  private cancelDeferral: (() => void) | undefined;
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly work: (name: string) => Promise<void>,
    private readonly isUrgent: (name: string) => boolean,
  ) {}

  add(name: string): void {
    if (this.stopped) return;
    const running = this.running.get(name);
    if (running) running.again = true;
    else if (this.isUrgent(name)) this.start(name, 0);
    else this.ready.add(name);
    this.fill();
  }

  /** Replaces the name's earlier appointment. */
  addAt(name: string, time: Millis): void {
    this.timers.get(name)?.();
    this.timers.delete(name);
    if (this.stopped || time === Infinity) return;
    const delay = time - this.clock.now();
    if (delay <= 0) return this.add(name);
    const cancel = this.clock.after(delay, () => this.add(name));
    this.timers.set(name, cancel);
  }

  /** While alerts are being stored, the API server's time goes to them. */
  yieldToIntake(yields: boolean): void {
    this.cancelDeferral?.();
    this.workers = yields ? 0 : WORKERS;
    if (!yields || this.stopped) return this.fill();
    this.cancelDeferral = this.clock.after(LONGEST_DEFERRAL, () => {
      this.workers = 1;
      this.fill();
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.ready.clear();
    this.cancelDeferral?.();
    for (const cancel of this.timers.values()) cancel();
    await Promise.all([...this.running.values()].map((each) => each.done));
  }

  private fill(): void {
    for (const name of this.ready) {
      if (this.busyWorkers >= this.workers) return;
      this.start(name, 1);
    }
  }

  private start(name: string, workers: 0 | 1): void {
    this.ready.delete(name);
    this.busyWorkers += workers;
    // Deferred, so that work never starts inside the listener that asked for it.
    const done = Promise.resolve(name)
      .then(this.work)
      .finally(() => {
        this.busyWorkers -= workers;
        this.running.delete(name);
        if (entry.again) this.add(name);
        this.fill();
      });
    const entry = { done, again: false };
    this.running.set(name, entry);
  }
}
