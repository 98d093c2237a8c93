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
