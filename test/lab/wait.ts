import { setTimeout as sleep } from 'node:timers/promises';
import { describeError } from '../../src/support/errors.js';

export { sleep };

export interface WaitOptions {
  /** It only ends a hang. The default is twice what a whole ladder takes. */
  timeout?: number;
  interval?: number;
  /** Added to the error on a time-out: what was seen instead. */
  explain?: () => unknown;
}

/** Ends a `waitFor` at once, because waiting longer cannot help. */
export class Hopeless extends Error {}

/** Polls until `check` returns something truthy, and returns that. An error counts as "not yet". */
export async function waitFor<T>(
  what: string,
  check: () => T | Promise<T>,
  { timeout = 120_000, interval = 100, explain }: WaitOptions = {},
) {
  const deadline = Date.now() + timeout;
  for (;;) {
    let cause;
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      if (error instanceof Hopeless) throw error;
      cause = `Last error: ${describeError(error)}`;
    }
    if (Date.now() > deadline) {
      const lines = [`Waited ${timeout / 1000}s for ${what}.`, cause, await explain?.()];
      throw new Error(lines.filter(Boolean).join('\n'));
    }
    await sleep(interval);
  }
}

/** Waits for all, even after one has failed, so that nothing is still starting at the clean-up. */
export async function allOf<T extends unknown[] | []>(promises: T) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

export async function inBatches<T>(items: T[], size: number, work: (item: T) => Promise<unknown>) {
  for (let at = 0; at < items.length; at += size) await allOf(items.slice(at, at + size).map(work));
}
