import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';
import type { ApiClient, Page, Selection, WatchEvent } from '../api/client.js';
import { hasCode } from '../api/errors.js';
import type { Collection } from '../api/resources.js';

/** Where a reflector puts what it learns. Objects arrive unchecked. */
export interface Sink {
  /** Without it, nothing is listed, and the watch begins at the present. */
  beginList?(): { add(object: unknown): void; finish(resourceVersion: string): void };
  /** The watch begins anew, so changes may have been missed. */
  restarted?(): void;
  changed(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown): void;
  /** Called before each watch. True asks for a list first. */
  inDoubt?(): boolean;
}

export interface Timing {
  /** A watch is renewed this often, which bounds how long a dead one goes unnoticed. */
  watchLifetime: number;
  firstRetry: number;
}

export interface ReflectorOptions {
  api: ApiClient;
  log: Log;
  collection: Collection;
  selection?: Selection;
  /** Lists come from the API server's cache. Only for a selection that is small. */
  cached?: boolean;
  /** Lists in place of the client. */
  pages?: ((signal: AbortSignal) => AsyncIterable<Page<unknown>>) | undefined;
  /** `start` then waits for one attempt, whatever comes of it. */
  optional?: boolean;
  /** How long to leave the watch unread once it has caught up. Changes cost far less in batches. */
  rest?: (() => number) | undefined;
  timing?: Timing | undefined;
}

const TIMING: Timing = { watchLifetime: 30 * SECOND, firstRetry: 200 };
/** An event that was waited for this long had no others queued before it. */
const CAUGHT_UP = 5;
const LONGEST_RETRY = 5 * SECOND;
const LONGEST_RETRY_WHEN_REFUSED = MINUTE;

const versioned = z.object({ metadata: z.object({ resourceVersion: z.string() }) });

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

/** Lists a collection, then follows it by watch until it is stopped, through any failure. */
export class Reflector {
  private readonly timing: Timing;
  private state: 'new' | 'running' | 'stopped' = 'new';
  /** Where the watch resumes. Undefined when a list is due. */
  private position: string | undefined;
  private waiters: Waiter[] = [];
  /** Ends the watch or the back-off that is under way. */
  private interruption = new AbortController();
  private listing = false;
  private failures = 0;
  private lastProblem: string | undefined;
  private lastContact: number | undefined;

  constructor(
    private readonly sink: Sink,
    private readonly options: ReflectorOptions,
  ) {
    this.timing = options.timing ?? TIMING;
  }

  /** Resolves after the first list. Outlasts an outage, but throws a refusal. */
  async start(): Promise<void> {
    this.state = 'running';
    let listed = this.nextList();
    void this.run();
    for (;;) {
      try {
        await listed;
        return;
      } catch (error) {
        if (this.options.optional || this.stopped()) return;
        if (isRefusal(error)) {
          this.stop();
          throw error;
        }
        listed = this.nextList();
      }
    }
  }

  stop(): void {
    this.state = 'stopped';
    this.interruption.abort();
    for (const waiter of this.waiters.splice(0)) waiter.reject(this.notRunning());
  }

  /** Resolves when a list that began after this call has been applied. */
  relist(): Promise<void> {
    if (this.state !== 'running') return Promise.reject(this.notRunning());
    const listed = this.nextList();
    if (!this.listing) this.interruption.abort();
    return listed;
  }

  /** False until the first list, and once the API server has been out of reach for long. */
  healthy(): boolean {
    if (this.state !== 'running' || this.lastContact === undefined) return false;
    return performance.now() - this.lastContact < 3 * this.timing.watchLifetime;
  }

  private stopped(): boolean {
    return this.state === 'stopped';
  }

  private notRunning(): Error {
    return new Error(`the watch of ${this.options.collection.plural} is not running`);
  }

  private nextList(): Promise<void> {
    return new Promise((resolve, reject) => this.waiters.push({ resolve, reject }));
  }

  private async run(): Promise<void> {
    while (!this.stopped()) {
      this.interruption = new AbortController();
      const { signal } = this.interruption;
      try {
        if (this.position === undefined || this.waiters.length > 0 || this.sink.inDoubt?.()) {
          await this.list(signal);
        }
        if (this.waiters.length === 0) await this.watch(signal);
      } catch (error) {
        if (!signal.aborted) await this.backOff(error, signal);
      }
    }
  }

  private async list(signal: AbortSignal): Promise<void> {
    const waiters = this.waiters.splice(0);
    this.position = undefined;
    this.listing = true;
    try {
      this.position = await this.readPages(signal);
      this.lastContact = performance.now();
      this.sink.restarted?.();
      for (const waiter of waiters) waiter.resolve();
    } catch (error) {
      for (const waiter of waiters) waiter.reject(error);
      throw error;
    } finally {
      this.listing = false;
    }
  }

  private async readPages(signal: AbortSignal): Promise<string> {
    const { api, collection, selection, cached, pages } = this.options;
    const list = this.sink.beginList?.();
    const options = { ...selection, signal, cached, pageSize: list ? undefined : 1 };
    let version = '';
    for await (const page of pages?.(signal) ?? api.pages(collection, z.unknown(), options)) {
      version = page.resourceVersion;
      if (!list) break;
      for (const object of page.items) list.add(object);
    }
    list?.finish(version);
    return version;
  }

  private async watch(signal: AbortSignal): Promise<void> {
    const { api, collection, selection, rest } = this.options;
    const { watchLifetime: lifetime, firstRetry } = this.timing;
    const options = { ...selection, resourceVersion: this.position, lifetime, signal };
    const events = await api.watch(collection, z.unknown(), options);
    const opened = performance.now();
    this.lastContact = opened;
    let waitingSince = opened;
    try {
      for await (const event of events) {
        if (signal.aborted) return;
        const pause = performance.now() - waitingSince >= CAUGHT_UP ? rest?.() : 0;
        this.apply(event);
        if (pause) await sleep(pause, undefined, { signal });
        waitingSince = performance.now();
      }
    } finally {
      if (performance.now() - opened >= 5 * firstRetry) this.failures = 0;
    }
    if (performance.now() - opened < firstRetry) throw new Error('the watch ended at once');
    this.lastProblem = undefined;
  }

  private apply(event: WatchEvent<unknown>): void {
    if (event.type === 'BOOKMARK') {
      this.position = event.resourceVersion;
      return;
    }
    this.sink.changed(event.type, event.object);
    const { data } = versioned.safeParse(event.object);
    this.position = data?.metadata.resourceVersion ?? this.position;
  }

  private async backOff(error: unknown, signal: AbortSignal): Promise<void> {
    // 410: our resourceVersion is older than the server's history. 504: it is newer.
    if (hasCode(error, 410, 504)) this.position = undefined;
    this.report(error);
    if (this.failures > 0 || !hasCode(error, 410)) {
      const longest = isRefusal(error) ? LONGEST_RETRY_WHEN_REFUSED : LONGEST_RETRY;
      const delay = Math.min(longest, this.timing.firstRetry * 2 ** this.failures);
      await sleep(delay * (1 - Math.random() / 2), undefined, { signal }).catch(() => undefined);
    }
    this.failures += 1;
  }

  /** A lasting fault is worth one warning, and an expired resourceVersion none. */
  private report(error: unknown): void {
    const problem = describeError(error);
    const level = hasCode(error, 410) || problem === this.lastProblem ? 'debug' : 'warn';
    this.lastProblem = problem;
    const resource = this.options.collection.plural;
    this.options.log[level]({ resource, error: problem }, `cannot watch ${resource}`);
  }
}

function isRefusal(error: unknown): boolean {
  return hasCode(error, 400, 401, 403, 404);
}
