import { connect } from '../../cluster/api/index.js';
import { recordedSchema } from '../../history/recorded.js';
import { Tally } from '../../history/tally.js';
import type { Grouping } from '../../history/traits.js';
import { partOfEachReport } from '../../reports/listing.js';
import { parseDuration } from '../../support/duration.js';
import { UserError } from '../../support/errors.js';
import { painter } from '../../terminal/colour.js';
import { type Format, serialize } from '../../terminal/serialize.js';
import { warn } from '../../terminal/text.js';
import { type ClusterOptions, findInstallation, readConfigIfSound } from '../installation.js';
import { reviewOf } from './review.js';
import { historyText } from './text.js';

export interface HistoryOptions extends ClusterOptions {
  since: string;
  by: Grouping;
  output?: Format;
}

export async function runHistory(options: HistoryOptions): Promise<void> {
  const { by, output } = options;
  const period = parseDuration(options.since);
  if (!period) {
    throw new UserError(
      `--since: ${JSON.stringify(options.since)} is not a duration such as 30d or 12h`,
    );
  }
  const installation = await findInstallation(connect(options), options);
  const retention = (await readConfigIfSound(installation))?.history.retention;
  const now = Date.now();
  const since = Math.max(0, now - period);
  const tally = new Tally(since, [by]);
  for await (const report of partOfEachReport(installation.api, recordedSchema, warn))
    tally.add(report);

  const review = reviewOf(tally.finish(), { since, now, by, retention });
  const style = { paint: painter(), bars: process.stdout.isTTY };
  console.log(output ? serialize(review, output) : historyText(review, style));
}
