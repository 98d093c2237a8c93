import { connect } from '../../cluster/api/index.js';
import { loadConfig } from '../../config/load.js';
import { painter } from '../../terminal/colour.js';
import { clearProgress, showProgress } from '../../terminal/progress.js';
import { type Format, serialize } from '../../terminal/serialize.js';
import { toMarkdown } from './output/markdown.js';
import { toText } from './output/text.js';
import { readCloud, withoutCloud } from './read/cloud.js';
import { readCluster } from './read/cluster.js';
import { audit, type AuditReport } from './report.js';
import { isAtLeast, type Severity } from './severity.js';
import { snapshotOf } from './snapshot.js';

export interface AuditOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  config?: string;
  output: 'text' | 'markdown' | Format;
  failOn?: Severity;
  strict?: boolean;
  aws: boolean;
}

/** Prints the report and returns the exit code. */
export async function runAudit(options: AuditOptions): Promise<number> {
  const report = await auditCluster(options).finally(clearProgress);
  const render = {
    text: () => toText(report, painter()),
    markdown: () => toMarkdown(report),
    json: () => `${serialize(report, 'json')}\n`,
    yaml: () => `${serialize(report, 'yaml')}\n`,
  }[options.output];
  process.stdout.write(render());
  return fails(report, options) ? 1 : 0;
}

async function auditCluster(options: AuditOptions): Promise<AuditReport> {
  const { namespace } = options;
  const config = loadConfig(options.config);
  const cluster = await readCluster(connect(options), namespace);
  showProgress('Asking AWS');
  const cloud = options.aws ? await readCloud(cluster.nodes) : withoutCloud('--no-aws was given');
  showProgress('Checking');
  return audit(await snapshotOf({ ...cluster, ...cloud, config, namespace, now: Date.now() }));
}

export function fails(
  { findings, accepted, passed, notChecked }: AuditReport,
  { failOn, strict }: Pick<AuditOptions, 'failOn' | 'strict'>,
): boolean {
  const nothingChecked = findings.length + accepted.length + passed.length === 0;
  if (nothingChecked || (strict && notChecked.length > 0)) return true;
  return failOn !== undefined && findings.some(({ severity }) => isAtLeast(severity, failOn));
}
