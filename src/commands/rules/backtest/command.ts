import { type AccessOptions, readAccessFlags } from '../../../config/access-flags.js';
import { FileError } from '../../../files/tree.js';
import { UserError } from '../../../support/errors.js';
import { clearProgress, showTask } from '../../../terminal/progress.js';
import { serialize } from '../../../terminal/serialize.js';
import { safe, warn } from '../../../terminal/text.js';
import { checkRules } from '../check/check.js';
import type { CheckOptions } from '../check/command.js';
import { describeFinding } from '../check/finding.js';
import { configFor, readSources } from '../sources.js';
import { backtest } from './backtest.js';
import { Prometheus } from './prometheus.js';
import { formatReport, toReport } from './report.js';
import { type PeriodOptions, readPeriod } from './time.js';

export interface BacktestOptions extends CheckOptions, PeriodOptions, AccessOptions {
  prometheus: string;
}

export async function runBacktest(files: string[], options: BacktestOptions): Promise<void> {
  const period = readPeriod(options, Date.now());
  const access = readAccessFlags(options)('PROMETHEUS_TOKEN');
  const prometheus = new Prometheus(options.prometheus, access);
  const sources = readSources(files);
  const config = configFor(sources, options.config);
  const { rules, findings, warnings } = checkRules(sources, config);
  const fatal = findings.filter(({ code }) => /^(bad-file|bad-promql|unknown-step)$/.test(code));
  if (fatal.length > 0) throw new FileError(fatal);
  for (const finding of [...findings, ...warnings]) warn(describeFinding(finding));
  const trial = { prometheus, config, period, progress: showTask };
  const result = await backtest(rules, trial).finally(clearProgress);
  if (result.missing) {
    const advice = 'nothing to backtest; check --prometheus, --since and alerts.match:';
    throw new UserError([advice, ...result.missing.map(safe)].join('\n  '));
  }
  const report = toReport(result);
  console.log(options.output ? serialize(report, options.output) : formatReport(report));
}
