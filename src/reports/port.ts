import type { Archive } from './report-index.js';
import type { Report } from './schema.js';

/**
 * Where NodeIssueReports are kept. Every answer from the API server also enters the cache, which
 * never goes back to an older resourceVersion. A write that throws anything but `Conflict` may
 * have been applied. Callers never change the objects that they are given.
 */
export interface ReportStore {
  /** These two leave out what is in the archive. */
  cached(name: string): Report | undefined;
  all(): Iterable<Report>;
  /** What is kept of the archived reports that have no label yet. */
  readonly archive: Archive;
  /** Called once for each new version of a whole report, and when it stops being one. */
  onChange(listener: (name: string) => void): void;
  /** Brings the cache up to date with a consistent list. */
  refresh(): Promise<void>;

  /** These two find the labelled reports too. `each` may lag, and none of it enters the cache. */
  each(): AsyncIterable<Report>;
  read(name: string): Promise<Report | undefined>;
  /** Throws `Conflict` if it exists. */
  create(report: Report): Promise<Report>;
  /** These three throw `Conflict` unless the report is still there at that resourceVersion. */
  replaceSpec(report: Report): Promise<Report>;
  replaceStatus(report: Report): Promise<Report>;
  /** A report with the label leaves the cache, as if it were deleted. */
  setLabelled(report: Report['metadata'], on: boolean): Promise<void>;
  /** Does nothing if it is gone. */
  remove(name: string): Promise<void>;
}
