import type { Command } from 'commander';
import type { BacktestOptions } from '../commands/rules/backtest/command.js';
import type { CheckOptions } from '../commands/rules/check/command.js';
import type { ImportOptions } from '../commands/rules/import/command.js';
import { outputOption, withAccess } from './options.js';

const CHECK_HELP = `
Exits with 1 if it finds a mistake. Warnings count only with --strict.

Examples:
  node-remediator rules check my-rules.yaml
  helm template deploy/chart --values my-values.yaml | node-remediator rules check -
  kubectl get prometheusrules -A -o yaml | node-remediator rules check -`;

const BACKTEST_HELP = `
It only reads from Prometheus, and needs no access to the cluster or AWS.

Examples:
  node-remediator rules backtest rules/*.yaml --prometheus http://localhost:9090 --since 30d
  node-remediator rules backtest my-rules.yaml --prometheus http://localhost:9090 \\
    --since 2026-03-01 --until 2026-03-02 --config config.yaml -o json`;

const IMPORT_HELP = `
The rule goes to standard output, and warnings to standard error.

Examples:
  node-remediator rules import tolerance.json > imported.yaml
  helm get values npd-node-replace --all -o yaml | node-remediator rules import -`;

export function addRules(program: Command): void {
  const rules = program.command('rules').description('Check, backtest and import alerting rules');
  addCheck(rules);
  addBacktest(rules);
  addImport(rules);
}

function addCheck(rules: Command): void {
  rules
    .command('check')
    .description('Find mistakes that would make a rule repair too much, or nothing')
    .argument('<file...>', 'PrometheusRules or Prometheus rule files; - for standard input')
    .option('--config <file>', "the receiver's configuration, for its actions and verify timeouts")
    .option('--strict', 'exit with 1 on a warning too')
    .addOption(outputOption())
    .addHelpText('after', CHECK_HELP)
    .action(async (files: string[], options: CheckOptions) => {
      const { runCheck } = await import('../commands/rules/check/command.js');
      process.exitCode = runCheck(files, options);
    });
}

function addBacktest(rules: Command): void {
  const backtest = rules
    .command('backtest')
    .description('Show which nodes these rules would have repaired in the past')
    .argument('<file...>', 'PrometheusRules or Prometheus rule files; - for standard input')
    .requiredOption('--prometheus <url>', 'the Prometheus that holds the history')
    .option('--since <time>', 'how long ago to start, or a date or RFC 3339 time', '30d')
    .option('--until <time>', 'the same for the end (default: now)')
    .option('--step <duration>', 'time between evaluations (default: 1s to 1m, by the range)')
    .option(
      '--config <file>',
      "the receiver's configuration, for its actions, limits and alerts.match",
    );
  withAccess(backtest)
    .addOption(outputOption())
    .addHelpText('after', BACKTEST_HELP)
    .action(async (files: string[], options: BacktestOptions) => {
      const { runBacktest } = await import('../commands/rules/backtest/command.js');
      await runBacktest(files, options);
    });
}

function addImport(rules: Command): void {
  rules
    .command('import')
    .description('Print the PrometheusRule for an npd-node-replace configuration')
    .argument('<file>', 'its JSON, Helm values, ConfigMap or ToleranceConfig; - for standard input')
    .option('--name <name>', "the PrometheusRule's name", 'node-remediator-imported')
    .option('-n, --namespace <namespace>', 'where node-remediator runs', 'node-remediator')
    .option('-l, --labels <labels>', 'what Prometheus selects rules by, such as release=monitoring')
    .option('--detector-job <job>', "the chart's monitoring.detector.job, if you have set it")
    .option(
      '--state-metrics-job <job>',
      "the chart's monitoring.stateMetricsJob, if you have set it",
    )
    .addHelpText('after', IMPORT_HELP)
    .action(async (file: string, options: ImportOptions) => {
      const { runImport } = await import('../commands/rules/import/command.js');
      runImport(file, options);
    });
}
