import { systemClock, type Clock, type Millis } from '../support/clock.js';
import { formatDuration, SECOND } from '../support/duration.js';
import type { Log } from '../support/log.js';

const TOLERANCE = 30 * SECOND;

/**
 * The receiver runs on a node, whose clock may be the very thing that is broken. This one never
 * jumps with the machine's, and is set by the API server's answers when it is far from them.
 */
export class ClusterClock implements Clock {
  private origin = Date.now() - performance.now();

  constructor(private readonly log: Log) {}

  now(): Millis {
    return Math.round(this.origin + performance.now());
  }

  after(delay: number, task: () => void): () => void {
    return systemClock.after(delay, task);
  }

  /** The server read its clock at some moment of the time that we `waited` for its answer. */
  hear(date: Millis, waited: number): void {
    const behind = date - this.now();
    if (!(behind > TOLERANCE || behind < -TOLERANCE - waited)) return;
    this.origin += behind;
    const by = formatDuration(Math.abs(Math.round(behind / SECOND)) * SECOND);
    this.log.warn({ by }, "this machine's clock is off, so the API server's time is used");
  }
}
