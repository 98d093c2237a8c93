import { Option, type Command } from 'commander';
import type { AuditOptions } from '../commands/audit/command.js';
import { SEVERITIES } from '../commands/audit/severity.js';
import { withKubeconfig } from './options.js';

const EXAMPLES = `
Examples:
  node-remediator audit
  node-remediator audit --namespace shop --fail-on warning
  node-remediator audit -o markdown > audit.md

To accept a finding, annotate its object or namespace with the check's id:
  kubectl -n shop annotate deployment cart node-remediator.dev/accept=single-replica`;

export function addAudit(program: Command): void {
  withKubeconfig(program.command('audit'))
    .description('Find what would hurt if the cluster lost a node; changes nothing')
    .option('-n, --namespace <name>', 'only the workloads of this namespace')
    .addOption(
      new Option('-o, --output <format>', 'what to print')
        .choices(['text', 'json', 'yaml', 'markdown'])
        .default('text'),
    )
    .addOption(
      new Option('--fail-on <severity>', 'exit 1 for a finding this grave or graver').choices(
        SEVERITIES,
      ),
    )
    .option('--strict', 'exit 1 if anything could not be checked')
    .option('--no-aws', 'do not call AWS')
    .option('--config <file>', "the receiver's configuration, for its pool labels and drain policy")
    .addHelpText('after', EXAMPLES)
    .action(async (options: AuditOptions) => {
      const { runAudit } = await import('../commands/audit/command.js');
      process.exitCode = await runAudit(options);
    });
}
