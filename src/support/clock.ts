/** Milliseconds since the epoch. */
export type Millis = number;

export interface Clock {
  now(): Millis;
  /** Runs the task once after the delay. Returns a function that calls it off. */
  after(delay: number, task: () => void): () => void;
}

const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delay, task) {
    const timer = setTimeout(task, Math.min(delay, LONGEST_TIMER));
    return () => clearTimeout(timer);
  },
};

export function toTimestamp(time: Millis): string {
  return new Date(time).toISOString();
}

export function toMillis(timestamp: string): Millis {
  return Date.parse(timestamp);
}

export function deadline(since: string, timeout: number): Millis {
  return toMillis(since) + timeout;
}

/** One appointment at a time for one task. Once stopped, it takes no more. */
export class Alarm {
  private next: { at: Millis; cancel: () => void } | undefined;
  stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly task: () => unknown,
  ) {}

  /** An earlier appointment stands. */
  within(delay: number): void {
    const at = this.clock.now() + delay;
    if (this.stopped || (this.next && this.next.at <= at)) return;
    this.next?.cancel();
    const ring = (): void => {
      this.next = undefined;
      this.task();
    };
    this.next = { at, cancel: this.clock.after(Math.max(0, delay), ring) };
  }

  stop(): void {
    this.stopped = true;
    this.next?.cancel();
  }
}
