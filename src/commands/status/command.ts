import { setTimeout as delay } from 'node:timers/promises';
import { connect } from '../../cluster/api/index.js';
import { loadConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { toArchived } from '../../policy/retention.js';
import { KubernetesReportStore } from '../../reports/kubernetes-store.js';
import type { ReportIndex } from '../../reports/report-index.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { showTime } from '../../support/text.js';
import { painter } from '../../terminal/colour.js';
import { serialize, type Format } from '../../terminal/serialize.js';
import { warn } from '../../terminal/text.js';
import {
  findInstallation,
  readConfigIfSound,
  type ClusterOptions,
  type Installation,
} from '../installation.js';
import { readLeader } from '../leader.js';
import { readPause } from '../pause-state.js';
import { readReports } from '../reports.js';
import { summarize, type Overview } from './overview.js';
import { statusText } from './text.js';

export interface StatusOptions extends ClusterOptions {
  watch?: boolean;
  all?: boolean;
  output?: Format;
}

interface View {
  installation: Installation;
  config: Config;
  /** The ConfigMap's. Absent if that cannot be read. */
  dryRun: boolean | undefined;
  all: boolean;
}

const REFRESH = SECOND;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

export async function runStatus(options: StatusOptions): Promise<void> {
  const installation = await findInstallation(connect(options), options);
  const known = await readConfigIfSound(installation);
  const config = known ?? loadConfig(undefined);
  const view = { installation, config, dryRun: known?.dryRun, all: options.all === true };
  if (options.watch) return watch(view, options.output);
  const reports = await readReports(installation.api, config, () => view.all);
  console.log(render(await look(view, reports), options.output));
}

async function look(view: View, reports: ReportIndex): Promise<Overview> {
  const { installation, config, all } = view;
  const now = Date.now();
  const [leader, pause] = await Promise.all([
    readLeader(installation, now),
    readPause(installation, now),
  ]);
  const dryRun = leader.dryRun ?? view.dryRun;
  const summary = summarize([...reports.whole.values()], { now, config }, all);
  const quietReports = summary.quietReports + reports.size;
  return { namespace: installation.namespace, leader, pause, dryRun, ...summary, quietReports };
}

function render(overview: Overview, format: Format | undefined): string {
  return format ? serialize(overview, format) : statusText(overview, Date.now(), painter());
}

/** Until interrupted. A terminal is redrawn; a pipe gets the whole again after each change. */
async function watch(view: View, format: Format | undefined): Promise<void> {
  const ignore = (): void => undefined;
  const tell = (_fields: object, message: string): void => warn(message);
  const log = { debug: ignore, info: ignore, warn: tell, error: tell };
  const store = new KubernetesReportStore({
    api: view.installation.api,
    log,
    toArchived: (report) => (view.all ? undefined : toArchived(report, view.config, Date.now())),
  });
  await store.start();

  const redraws = process.stdout.isTTY && !format;
  let shown: string | undefined;
  for (let pause = 0; ; pause = REFRESH) {
    await delay(pause);
    const seen = await look(view, store.archive).catch(describeError);
    const state = redraws && typeof seen !== 'string' ? render(seen, format) : JSON.stringify(seen);
    if (state === shown) continue;
    shown = state;
    if (typeof seen === 'string') warn(`what is shown may be out of date: ${seen}`);
    else if (redraws) console.log(CLEAR_SCREEN + state);
    else console.log(separator(format) + render(seen, format));
  }
}

function separator(format: Format | undefined): string {
  if (format === 'json') return '';
  return format === 'yaml' ? '---\n' : `--- ${showTime(Date.now())}\n`;
}
