// Lists reports from the API server's cache where there are many, since etcd takes far longer.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { checkOrSkip } from '../cluster/api/check.js';
import type { Page } from '../cluster/api/client.js';
import { hasCode, type ApiClient, type Resource } from '../cluster/api/index.js';
import { SECOND } from '../support/duration.js';
import { describeError, UserError } from '../support/errors.js';
import type { Log } from '../support/log.js';
import { REPORT_RESOURCE, storedReport, type Report } from './schema.js';

const { group, version, kind, plural } = REPORT_RESOURCE;

export const REPORTS: Resource = { apiVersion: `${group}/${version}`, plural };

const MANY = 200;
const LIST_MARK = `${group}/last-list`;
/** The API server ends any answer after a minute. */
const TOO_SLOW = 30 * SECOND;

const named = z.object({ metadata: z.object({ name: z.string() }) });
export const identified = z.object({
  metadata: z.object({ name: z.string(), resourceVersion: z.string() }),
});

/** The name of some report, if there are many. */
async function oneOfMany(api: ApiClient): Promise<string | undefined> {
  for await (const { items, remaining } of api.pages(REPORTS, identified, { pageSize: 1 }))
    return remaining >= MANY ? items[0]?.metadata.name : undefined;
  return undefined;
}

/** Every report once, without holding them. Where there are many, they may lag a little. */
export function eachReport(
  api: ApiClient,
  onInvalid?: (problem: string) => void,
): AsyncGenerator<Report> {
  return partOfEachReport(api, storedReport, onInvalid);
}

export async function* partOfEachReport<T>(
  api: ApiClient,
  schema: z.ZodType<T>,
  onInvalid?: (problem: string) => void,
): AsyncGenerator<T> {
  try {
    for await (const objects of batches(api))
      yield* objects.flatMap((object) => checkOrSkip(REPORTS, schema, object, onInvalid));
  } catch (error) {
    throw explainListFailure(error);
  }
}

async function* batches(api: ApiClient): AsyncGenerator<unknown[]> {
  const given = new Set<string>();
  const isNew = (object: unknown): boolean => {
    const name = named.safeParse(object).data?.metadata.name ?? '';
    const known = given.size;
    return given.add(name).size > known;
  };
  let isFirst = true;
  for await (const { items, remaining } of api.pages(REPORTS, z.unknown())) {
    yield items.filter(isNew);
    const isLong = isFirst && remaining >= MANY;
    isFirst = false;
    if (!isLong) continue;
    try {
      for await (const page of api.stream(REPORTS, '0')) yield page.items.filter(isNew);
      return;
    } catch {
      // A slow link cannot carry one long answer. Pages get through, or say what is wrong.
    }
  }
}

export function explainListFailure(cause: unknown): Error {
  if (!hasCode(cause, 404)) return new Error(`cannot list ${kind}s`, { cause });
  return new UserError(
    `the cluster has no CustomResourceDefinition ${plural}.${group}; ` +
      'install the chart, or run: kubectl apply -f deploy/chart/crds/',
  );
}

/** The receiver's lists. They may also hold reports that the selector leaves out. */
export class SelectedReports {
  private mustBeCurrent = false;
  private needsPages = false;

  constructor(
    private readonly api: ApiClient,
    private readonly log: Log,
    private readonly labelSelector: string,
  ) {}

  /** From now on, a list has every write that came before it. */
  keepCurrent(): void {
    this.mustBeCurrent = true;
  }

  async *pages(signal: AbortSignal): AsyncGenerator<Page<unknown>> {
    const { api, labelSelector } = this;
    const notOlderThan = this.needsPages ? undefined : await this.leastVersion();
    if (notOlderThan === undefined) {
      // With the selector, etcd would have to read them all within the deadline of one page.
      yield* api.pages(REPORTS, z.unknown(), { signal });
      this.needsPages = false;
      return;
    }
    const began = performance.now();
    try {
      yield* api.stream(REPORTS, notOlderThan, { labelSelector, signal });
    } catch (error) {
      this.needsPages = performance.now() - began >= TOO_SLOW;
      throw error;
    }
  }

  /** An API server's cache may advance only with a write of its kind, so this makes one to wait for. */
  private async leastVersion(): Promise<string | undefined> {
    if (!this.mustBeCurrent) return '0';
    const name = await oneOfMany(this.api);
    if (name === undefined) return undefined;
    const mark = { metadata: { annotations: { [LIST_MARK]: randomUUID() } } };
    try {
      const { metadata } = await this.api.mergePatch({ ...REPORTS, name }, mark, identified);
      return metadata.resourceVersion;
    } catch (error) {
      if (!hasCode(error, 400, 403, 422)) throw error;
      this.log.warn({ error: describeError(error) }, 'cannot annotate a report, so all are read');
      return undefined;
    }
  }
}
