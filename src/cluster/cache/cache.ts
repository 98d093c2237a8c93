import { z } from 'zod';
import { isSame } from '../../support/json.js';
import type { Log } from '../../support/log.js';
import { describeMismatch } from '../api/errors.js';
import type { Sink } from './reflector.js';
import { compact } from './compact.js';

const identity = z.object({
  metadata: z.object({
    name: z.string(),
    uid: z.string().default(''),
    // In a server backed by etcd, a resourceVersion is a counter that only grows.
    resourceVersion: z.string().regex(/^\d+$/).transform(Number),
  }),
});

type Identity = z.infer<typeof identity>['metadata'];

interface Entry<T> {
  value: T;
  uid: string;
  version: number;
  /** How many lists had begun when this version was last seen. */
  round: number;
}

export interface CacheOptions<T> {
  /** For the log. */
  kind: string;
  /** Checks an object, and trims it to what is kept. Undefined: the watch leaves it out. */
  schema: z.ZodType<T | undefined>;
  log: Log;
  /** Called when a kept value changes, comes or goes. */
  onChange(name: string): void;
}

/**
 * Objects by name, fed both by a watch and by the answers to our own requests. The two overtake
 * each other, yet an object never goes back to an older version, nor returns once deleted.
 */
export class Cache<T> implements Sink {
  private readonly entries = new Map<string, Entry<T>>();
  /** Objects found to be gone, whose deletion the watch has yet to deliver. */
  private readonly graves = new Map<string, { round: number; watches: number }>();
  /** Everything up to this version has been applied. */
  private complete = 0;
  private round = 0;

  constructor(private readonly options: CacheOptions<T>) {}

  get(name: string): T | undefined {
    return this.entries.get(name)?.value;
  }

  *values(): Iterable<T> {
    for (const entry of this.entries.values()) yield entry.value;
  }

  /** Takes in the answer to a read or write. */
  record(object: unknown): void {
    const id = this.identify(object);
    if (id && id.resourceVersion > this.complete) this.putIfNewer(id, object);
  }

  /** Runs a read of one object, and takes in its answer, which is undefined if there is none. */
  async readThrough(name: string, read: () => Promise<unknown>): Promise<unknown> {
    // An object that arrives during the read may be younger than the answer.
    const known = this.entries.get(name)?.uid;
    const object = await read();
    if (object !== undefined) {
      this.record(object);
    } else if (known !== undefined && this.entries.get(name)?.uid === known) {
      this.graves.set(graveOf({ name, uid: known }), { round: this.round, watches: 0 });
      this.remove(name);
    }
    return object;
  }

  changed(type: 'ADDED' | 'MODIFIED' | 'DELETED', object: unknown): void {
    const id = this.identify(object);
    if (!id) return;
    this.complete = Math.max(this.complete, id.resourceVersion);
    if (type === 'DELETED') this.confirmDeletion(id);
    else this.putIfNewer(id, object);
  }

  beginList(): { add(object: unknown): void; finish(resourceVersion: string): void } {
    const round = ++this.round;
    const listed = new Set<string>();
    return {
      add: (object) => {
        const id = this.identify(object);
        if (!id) return;
        listed.add(id.name);
        this.putListed(id, object);
      },
      finish: (resourceVersion) => {
        this.complete = Number(resourceVersion);
        for (const [key, grave] of this.graves) if (grave.round < round) this.graves.delete(key);
        for (const [name, entry] of this.entries) {
          const younger = entry.round === round && entry.version > this.complete;
          if (!listed.has(name) && !younger) this.remove(name);
        }
      },
    };
  }

  /** A deletion that a whole watch did not confirm may have been a stray 404. */
  inDoubt(): boolean {
    let doubt = false;
    for (const grave of this.graves.values()) if (++grave.watches > 1) doubt = true;
    return doubt;
  }

  /** A list overrules all that was known before it began, as it must after etcd is restored. */
  private putListed(id: Identity, object: unknown): void {
    const grave = this.graves.get(graveOf(id));
    if (grave && grave.round < this.round) this.graves.delete(graveOf(id));
    const entry = this.entries.get(id.name);
    if (entry && entry.round < this.round && entry.version > id.resourceVersion) entry.version = 0;
    this.putIfNewer(id, object);
  }

  private putIfNewer(id: Identity, object: unknown): void {
    const entry = this.entries.get(id.name);
    if (entry && entry.version >= id.resourceVersion) return;
    if (this.graves.has(graveOf(id))) return;

    const parsed = this.options.schema.safeParse(object);
    if (!parsed.success) {
      // The last good version stays: a report that vanished would give up its repair's slot.
      this.reportInvalid(id.name, parsed.error);
      return;
    }

    if (parsed.data === undefined) {
      if (entry) this.remove(id.name);
      return;
    }

    const same = entry && isSame(entry.value, parsed.data);
    const value = same ? entry.value : compact(parsed.data);
    const uid = same && entry.uid === id.uid ? entry.uid : id.uid;
    this.entries.set(id.name, { value, uid, version: id.resourceVersion, round: this.round });
    if (!same) this.options.onChange(id.name);
  }

  private confirmDeletion(id: Identity): void {
    this.graves.delete(graveOf(id));
    const entry = this.entries.get(id.name);
    if (entry && entry.version <= id.resourceVersion) this.remove(id.name);
  }

  private remove(name: string): void {
    this.entries.delete(name);
    this.options.onChange(name);
  }

  private identify(object: unknown): Identity | undefined {
    const parsed = identity.safeParse(object);
    if (!parsed.success) this.reportInvalid(undefined, parsed.error);
    return parsed.data?.metadata;
  }

  private reportInvalid(name: string | undefined, error: z.ZodError): void {
    const { kind, log } = this.options;
    log.warn({ kind, name, error: describeMismatch(error) }, `skipped a ${kind} that is not valid`);
  }
}

function graveOf({ name, uid }: Pick<Identity, 'name' | 'uid'>): string {
  return `${name}/${uid}`;
}
