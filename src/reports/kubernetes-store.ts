import { z } from 'zod';
import { check } from '../cluster/api/check.js';
import { hasCode, type ApiClient } from '../cluster/api/index.js';
import { Cache } from '../cluster/cache/cache.js';
import { Listeners } from '../cluster/cache/listeners.js';
import { Reflector, type Timing } from '../cluster/cache/reflector.js';
import { orConflict } from '../cluster/conflict.js';
import { Conflict } from '../cluster/port.js';
import { describeError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { ARCHIVED_LABEL, type Archived } from './archive.js';
import { eachReport, explainListFailure, identified, REPORTS, SelectedReports } from './listing.js';
import { migrate } from './migration/status.js';
import type { ReportStore } from './port.js';
import { ReportIndex } from './report-index.js';
import { REPORT_RESOURCE, reportSchema, type Report } from './schema.js';

const { kind } = REPORT_RESOURCE;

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
  /** The value of the label by which reports are left out. Without it, none is. */
  label?: string;
}

export class KubernetesReportStore implements ReportStore {
  readonly archive = new ReportIndex();
  private readonly api: ApiClient;
  private readonly label: string | undefined;
  private readonly listeners: Listeners<string>;
  private readonly cache: Cache<Stored | Archived>;
  private readonly lists: SelectedReports | undefined;
  private readonly reflector: Reflector;

  constructor({ api, log, timing, toArchived, label }: StoreOptions) {
    this.api = api;
    this.label = label;
    this.listeners = new Listeners(log);
    const onChange = (name: string): void => {
      const kept = this.cache.get(name);
      if (this.archive.set(name, kept && 'report' in kept ? kept.report : kept))
        this.listeners.tell(name);
    };
    const schema = storedSchema.transform((stored) =>
      label && stored.foreign?.labels?.[ARCHIVED_LABEL] === label
        ? undefined
        : (toArchived?.(stored.report) ?? stored),
    );
    this.cache = new Cache<Stored | Archived>({ kind, schema, log, onChange });
    const labelSelector = label && `${ARCHIVED_LABEL}!=${label}`;
    this.lists = labelSelector ? new SelectedReports(api, log, labelSelector) : undefined;
    this.reflector = new Reflector(this.cache, {
      api,
      log,
      timing,
      collection: REPORTS,
      selection: { labelSelector },
      pages: this.lists?.pages.bind(this.lists),
    });
  }

  /** Resolves when the reports are cached. Waits out an outage, but throws if it is refused. */
  async start(): Promise<void> {
    try {
      await this.reflector.start();
    } catch (error) {
      throw explainListFailure(error);
    }
    // A list that lagged would take the cache back from now on.
    this.lists?.keepCurrent();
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
    this.lists?.keepCurrent();
    return this.reflector.relist();
  }

  /** The watch has warned of an invalid one already. */
  each(): AsyncIterable<Report> {
    return eachReport(this.api, () => undefined);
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

  async setLabelled({ name, resourceVersion }: Report['metadata'], on: boolean): Promise<void> {
    const labels = { [ARCHIVED_LABEL]: on ? this.label : null };
    const patch = { metadata: { resourceVersion, labels } };
    const writing = this.api.mergePatch({ ...REPORTS, name }, patch, z.unknown());
    this.cache.record(await orConflict(writing));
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
    const { name, resourceVersion } = check(REPORTS, identified, object).metadata;
    this.cache.record(object);
    const cached = this.cached(name);
    const isCached = cached?.metadata.resourceVersion === resourceVersion;
    return isCached ? cached : check(REPORTS, storedSchema, object).report;
  }
}
