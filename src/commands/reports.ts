import type { ApiClient } from '../cluster/api/index.js';
import type { Config } from '../config/schema.js';
import { toArchived } from '../policy/retention.js';
import { eachReport } from '../reports/listing.js';
import { ReportIndex } from '../reports/report-index.js';
import type { Report } from '../reports/schema.js';
import { warn } from '../terminal/text.js';

/** Archives what the receiver does, unless it is wanted: a month of whole reports can fill a gigabyte. */
export async function readReports(
  api: ApiClient,
  config: Config,
  isWanted: (report: Report) => boolean,
): Promise<ReportIndex> {
  const [index, now] = [new ReportIndex(), Date.now()];
  for await (const report of eachReport(api, warn)) {
    const archived = isWanted(report) ? undefined : toArchived(report, config, now);
    index.set(report.metadata.name, archived ?? report);
  }
  return index;
}
