import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { MINUTE, SECOND } from '../../support/duration.js';
import { check, checkOrSkip } from './check.js';
import { hasCode, toApiError } from './errors.js';
import { type Destination, type KubeconfigChoice, loadDestination } from './kubeconfig.js';
import { type Collection, type Item, NODES, pathOf, type Query } from './resources.js';
import { linesOf, withoutBulk } from './lines.js';
import { ListSplitter } from './list-stream.js';
import { type Call, type Observers, Transport } from './transport.js';

export interface ConnectOptions extends KubeconfigChoice, Observers {
  /** The deadline of each request, in milliseconds. */
  timeout?: number;
}

export interface CallOptions {
  timeout?: number;
  signal?: AbortSignal;
}

export interface WriteOptions extends CallOptions {
  /** The server checks everything and stores nothing. */
  dryRun?: boolean;
  /** A field that the server does not know is a 400, and is not dropped in silence. */
  strict?: boolean;
}

export interface Selection {
  labelSelector?: string | undefined;
  fieldSelector?: string | undefined;
}

export interface ListOptions extends Selection, CallOptions {
  pageSize?: number | undefined;
  /** From the API server's own cache, which may lag, is indexed, and answers in one page. */
  cached?: boolean | undefined;
  /** If given, an item that fails the schema is reported here and skipped. Otherwise it throws. */
  onInvalid?: (problem: string) => void;
}

export interface Page<T> {
  items: T[];
  /** In a stream, only the last page has it. */
  resourceVersion: string;
}

export interface WatchOptions extends Selection {
  /** Without it, the watch begins with an ADDED for everything that exists. */
  resourceVersion?: string | undefined;
  /** Milliseconds after which the server is to end the watch. If it does not, the watch throws. */
  lifetime: number;
  signal?: AbortSignal;
}

export type WatchEvent<T> =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED'; object: T }
  | { type: 'BOOKMARK'; resourceVersion: string };

const DEFAULT_TIMEOUT = 15 * SECOND;

/** A real Node is some 15 kB of JSON, and a page is in memory three times while it is parsed. */
const PAGE_SIZE = 100;

const listMetadata = z.object({
  resourceVersion: z.string().default(''),
  continue: z.string().nullish(),
  remainingItemCount: z.number().default(0),
});
const page = z.object({
  metadata: listMetadata.prefault({}),
  items: z.array(z.unknown()).nullable(),
});
const bookmark = z.object({ metadata: listMetadata });
const watchLine = z.object({
  type: z.enum(['ADDED', 'MODIFIED', 'DELETED', 'BOOKMARK', 'ERROR']),
  object: z.unknown(),
});

/** Reads the kubeconfig and sends nothing yet. Throws `UserError` if there is no usable one. */
export function connect(options: ConnectOptions = {}): ApiClient {
  return new ApiClient(loadDestination(options), options);
}

/** Any Kubernetes resource, checked against the caller's schema. No write is ever repeated. */
export class ApiClient {
  readonly server: string;
  readonly context: string;
  /** The context's namespace, if it names one. */
  readonly namespace: string | undefined;
  private readonly transport: Transport;
  private readonly timeout: number;

  constructor(destination: Destination, options: ConnectOptions) {
    this.server = destination.server.origin;
    this.context = destination.context;
    this.namespace = destination.namespace;
    this.transport = new Transport(destination, options);
    this.timeout = options.timeout ?? DEFAULT_TIMEOUT;
  }

  /** Undefined if it does not exist. */
  async get<T>(item: Item, schema: z.ZodType<T>, options?: CallOptions): Promise<T | undefined> {
    try {
      return check(item, schema, await this.read('get', pathOf(item), options));
    } catch (error) {
      if (hasCode(error, 404)) return undefined;
      throw error;
    }
  }

  /** For what is no resource, such as `/version`. The path must be escaped already. */
  async getPath<T>(path: string, schema: z.ZodType<T>, options?: CallOptions): Promise<T> {
    return check({ plural: path }, schema, await this.read('get', path, options));
  }

  /** For a pod's log. */
  async getText(item: Item, query: Query): Promise<string> {
    const call = { verb: 'get', method: 'GET', path: pathOf(item, query), timeout: this.timeout };
    return text(await this.transport.open(call));
  }

  /** One consistent snapshot, a page at a time. */
  async *pages<T>(
    collection: Collection,
    schema: z.ZodType<T>,
    options: ListOptions = {},
  ): AsyncGenerator<Page<T> & { remaining: number }> {
    const {
      labelSelector,
      fieldSelector,
      pageSize: limit = PAGE_SIZE,
      cached,
      onInvalid,
    } = options;
    let next: string | undefined;
    do {
      const from = next ? { continue: next } : { resourceVersion: cached ? '0' : undefined };
      const path = pathOf(collection, { labelSelector, fieldSelector, limit, ...from });
      const { metadata, items } = check(collection, page, await this.read('list', path, options));
      yield {
        items: (items ?? []).flatMap((item) => checkOrSkip(collection, schema, item, onInvalid)),
        resourceVersion: metadata.resourceVersion,
        remaining: metadata.remainingItemCount,
      };
      next = metadata.continue ?? undefined;
    } while (next);
  }

  /** One answer of any size from the API server's cache, taken apart as it arrives. `0`: any version. */
  async *stream(
    collection: Collection,
    notOlderThan: string,
    { labelSelector, signal }: Pick<ListOptions, 'labelSelector' | 'signal'> = {},
  ): AsyncGenerator<Page<unknown>> {
    const from = { resourceVersion: notOlderThan, resourceVersionMatch: 'NotOlderThan' };
    const path = pathOf(collection, { labelSelector, ...from });
    const call = { verb: 'list', method: 'GET', path, timeout: MINUTE, signal };
    const chunks: AsyncIterable<Buffer> = await this.transport.open(call);
    const splitter = new ListSplitter();
    for await (const chunk of chunks) yield { items: splitter.push(chunk), resourceVersion: '' };
    const { resourceVersion } = check(collection, page, splitter.end()).metadata;
    yield { items: [], resourceVersion };
  }

  async *list<T>(from: Collection, schema: z.ZodType<T>, options?: ListOptions): AsyncGenerator<T> {
    for await (const { items } of this.pages(from, schema, options)) yield* items;
  }

  async listAll<T>(from: Collection, schema: z.ZodType<T>, options?: ListOptions): Promise<T[]> {
    const all: T[] = [];
    for await (const { items } of this.pages(from, schema, options)) all.push(...items);
    return all;
  }

  /** The target is a collection, or an item's subresource such as `eviction`. */
  create<T>(
    target: Collection | Item,
    body: object,
    schema: z.ZodType<T>,
    options?: WriteOptions,
  ): Promise<T> {
    return this.write(target, { verb: 'create', method: 'POST', body }, schema, options);
  }

  replace<T>(item: Item, body: object, schema: z.ZodType<T>, options?: WriteOptions): Promise<T> {
    return this.write(item, { verb: 'update', method: 'PUT', body }, schema, options);
  }

  /** Null removes a key and arrays are replaced. `metadata.resourceVersion` is a precondition. */
  mergePatch<T>(
    item: Item,
    body: object,
    schema: z.ZodType<T>,
    options?: WriteOptions,
  ): Promise<T> {
    const contentType = 'application/merge-patch+json';
    return this.write(item, { verb: 'patch', method: 'PATCH', body, contentType }, schema, options);
  }

  /** False if it was gone already. A precondition that fails is a 409. */
  async delete(
    item: Item,
    preconditions: { uid?: string; resourceVersion?: string | undefined } = {},
    { dryRun, propagationPolicy }: { dryRun?: boolean; propagationPolicy?: 'Background' } = {},
  ): Promise<boolean> {
    // Where a deletion has a body, the server reads no option from the query.
    const options = { preconditions, propagationPolicy, dryRun: dryRun ? ['All'] : undefined };
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', ...options };
    try {
      await this.write(item, { verb: 'delete', method: 'DELETE', body }, z.unknown());
      return true;
    } catch (error) {
      if (hasCode(error, 404)) return false;
      throw error;
    }
  }

  /** Resolves once the watch is open. A resourceVersion that is too old throws a 410. */
  async watch<T>(
    collection: Collection,
    schema: z.ZodType<T>,
    { lifetime, signal, ...selection }: WatchOptions,
  ): Promise<AsyncIterable<WatchEvent<T>>> {
    const timeoutSeconds = Math.ceil(lifetime / SECOND);
    const query = { watch: true, allowWatchBookmarks: true, timeoutSeconds, ...selection };
    const path = pathOf(collection, query);
    const timeout = Math.round(lifetime * 1.2);
    const call = { verb: 'watch', method: 'GET', path, timeout, signal };
    return events(collection, schema, await this.transport.open(call));
  }

  /** Drops every connection. Idle ones never keep the process alive, so commands need not. */
  close(): void {
    this.transport.close();
  }

  private read(verb: string, path: string, options: CallOptions = {}): Promise<unknown> {
    const { timeout = this.timeout, signal } = options;
    return this.transport.send({ verb, method: 'GET', path, timeout, signal });
  }

  private async write<T>(
    target: Collection | Item,
    call: Omit<Call, 'path' | 'timeout'>,
    schema: z.ZodType<T>,
    { timeout = this.timeout, signal, dryRun, strict }: WriteOptions = {},
  ): Promise<T> {
    const path = pathOf(target, {
      dryRun: dryRun ? 'All' : undefined,
      fieldValidation: strict ? 'Strict' : undefined,
    });
    return check(target, schema, await this.transport.send({ ...call, path, timeout, signal }));
  }
}

async function* events<T>(
  collection: Collection,
  schema: z.ZodType<T>,
  response: IncomingMessage,
): AsyncGenerator<WatchEvent<T>> {
  for await (const line of linesOf(response)) {
    const text = collection.plural === NODES.plural ? withoutBulk(line) : line.toString();
    if (!text.trim()) continue;
    const { type, object } = check(collection, watchLine, JSON.parse(text));
    if (type === 'ERROR') throw toApiError(object);
    yield type === 'BOOKMARK'
      ? { type, resourceVersion: check(collection, bookmark, object).metadata.resourceVersion }
      : { type, object: check(collection, schema, object) };
  }
}
