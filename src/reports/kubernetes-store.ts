import { z } from 'zod';
import { check } from '../cluster/api/check.js';
import { hasCode, type ApiClient, type Resource } from '../cluster/api/index.js';
import { Cache } from '../cluster/cache/cache.js';
import { Listeners } from '../cluster/cache/listeners.js';
import { Reflector, type Timing } from '../cluster/cache/reflector.js';
import { orConflict } from '../cluster/conflict.js';
import { Conflict } from '../cluster/port.js';
import { describeError, UserError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import type { Archived } from './archive.js';
import { migrate } from './migration/status.js';
import type { ReportStore } from './port.js';
import { ReportIndex } from './report-index.js';
import { REPORT_RESOURCE, reportSchema, storedReport, type Report } from './schema.js';

const { group, version, kind, plural } = REPORT_RESOURCE;

export const REPORTS: Resource = { apiVersion: `${group}/${version}`, plural };

/** What people and their tools put on a report. An update that left it out would remove it. */
const foreignMetadata = z
  .object({
    labels: z.record(z.string(), z.string()),
    annotations: z.record(z.string(), z.string()),
    finalizers: z.array(z.string()),
    ownerReferences: z.array(z.unknown()),
  })
  .partial();

interface Stored {
  report: Report;
  foreign: z.infer<typeof foreignMetadata> | undefined;
}

const metadataSchema = reportSchema.shape.metadata.extend(foreignMetadata.shape);

const storedSchema: z.ZodType<Stored> = z
  .preprocess(migrate, reportSchema.extend({ metadata: metadataSchema }))
  .transform(({ metadata: { name, uid, resourceVersion, ...foreign }, spec, status }) => {
    const metadata = { name, uid, resourceVersion };
    return {
      report: status ? { metadata, spec, status } : { metadata, spec },
      foreign: Object.keys(foreign).length > 0 ? foreign : undefined,
    };
  });

/** Every report, once and a page at a time, for a command that needs no watch. */
export async function* eachReport(
  api: ApiClient,
  onInvalid?: (problem: string) => void,
): AsyncGenerator<Report> {
  try {
    yield* api.list(REPORTS, storedReport, { onInvalid });
  } catch (error) {
    throw explainListFailure(error);
  }
}

function explainListFailure(cause: unknown): Error {
  if (!hasCode(cause, 404)) return new Error(`cannot list ${kind}s`, { cause });
  return new UserError(
    `the cluster has no CustomResourceDefinition ${plural}.${group}; ` +
      'install the chart, or run: kubectl apply -f deploy/chart/crds/',
  );
}

function explainOldDefinition(cause: unknown): never {
  if (!hasCode(cause, 400) || !describeError(cause).includes('unknown field')) throw cause;
  throw new Error(
    "the cluster's CRD is older than this receiver; run: kubectl apply --server-side --force-conflicts -f deploy/chart/crds/",
  );
}

export interface StoreOptions {
  api: ApiClient;
  log: Log;
  timing?: Timing;
  /** Without it, every report is kept whole. */
  toArchived?: (report: Report) => Archived | undefined;
}

export class KubernetesReportStore implements ReportStore {
  readonly archive = new ReportIndex();
  private readonly api: ApiClient;
  private readonly listeners: Listeners<string>;
  private readonly cache: Cache<Stored | Archived>;
  private readonly reflector: Reflector;

  constructor({ api, log, timing, toArchived }: StoreOptions) {
    this.api = api;
    this.listeners = new Listeners(log);
    const onChange = (name: string): void => {
      const kept = this.cache.get(name);
      this.archive.set(name, kept && 'report' in kept ? kept.report : kept);
      this.listeners.tell(name);
    };
    const schema = storedSchema.transform((stored) => toArchived?.(stored.report) ?? stored);
    this.cache = new Cache({ kind, schema, log, onChange });
    this.reflector = new Reflector(this.cache, { api, log, timing, collection: REPORTS });
  }

  /** Resolves when the reports are cached. Waits out an outage, but throws if it is refused. */
  async start(): Promise<void> {
    try {
      await this.reflector.start();
    } catch (error) {
      throw explainListFailure(error);
    }
  }

  stop(): void {
    this.reflector.stop();
  }

  healthy(): boolean {
    return this.reflector.healthy();
  }

  cached(name: string): Report | undefined {
    return this.archive.whole.get(name);
  }

  all(): Iterable<Report> {
    return this.archive.whole.values();
  }

  onChange(listener: (name: string) => void): void {
    this.listeners.add(listener);
  }

  refresh(): Promise<void> {
    return this.reflector.relist();
  }

  async read(name: string): Promise<Report | undefined> {
    return (await this.readStored(name))?.report;
  }

  async create({ metadata, spec }: Report): Promise<Report> {
    const body = { apiVersion: REPORTS.apiVersion, kind, metadata: { name: metadata.name }, spec };
    return this.take(await orConflict(this.api.create(REPORTS, body, z.unknown()), [409]));
  }

  async replaceSpec(report: Report): Promise<Report> {
    const { name, resourceVersion } = report.metadata;
    const isSame = (stored?: Stored): boolean =>
      stored?.report.metadata.resourceVersion === resourceVersion;
    const kept = this.cache.get(name);
    let stored = kept && 'report' in kept ? kept : undefined;
    if (!isSame(stored)) stored = await this.readStored(name);
    if (!isSame(stored)) throw new Conflict(`${kind} ${name} has changed or gone`);
    return this.replace(report, undefined, stored?.foreign);
  }

  /** The status subresource ignores everything else in the body, labels included. */
  replaceStatus(report: Report): Promise<Report> {
    return this.replace(report, 'status');
  }

  async remove(name: string): Promise<void> {
    await this.api.delete({ ...REPORTS, name });
    // Someone's finalizer may keep it, so the cache takes the server's word.
    await this.readStored(name);
  }

  private async replace(
    { metadata: { name, resourceVersion }, spec, status }: Report,
    subresource: 'status' | undefined,
    foreign?: Stored['foreign'],
  ): Promise<Report> {
    if (!resourceVersion) throw new Conflict(`${kind} ${name} was never read`);
    const metadata = { ...foreign, name, resourceVersion };
    const body = { apiVersion: REPORTS.apiVersion, kind, metadata, spec, status };
    const item = { ...REPORTS, name, subresource };
    // An older CRD would drop the record of a call, which could then be made twice.
    const writing = this.api.replace(item, body, z.unknown(), { strict: subresource === 'status' });
    return this.take(await orConflict(writing.catch(explainOldDefinition)));
  }

  private async readStored(name: string): Promise<Stored | undefined> {
    const read = (): Promise<unknown> => this.api.get({ ...REPORTS, name }, z.unknown());
    const object = await this.cache.readThrough(name, read);
    return object === undefined ? undefined : check(REPORTS, storedSchema, object);
  }

  private take(object: unknown): Report {
    this.cache.record(object);
    return check(REPORTS, storedSchema, object).report;
  }
}
