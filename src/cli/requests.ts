import type { Command } from 'commander';
import type { RequestOptions } from '../commands/requests/command.js';
import type { RepairOptions } from '../commands/requests/repair.js';
import { withCluster } from './options.js';

const REQUESTS = [
  {
    name: 'approve',
    description: 'Let the repair that waits for approval go ahead',
    help: 'The approval is for that one repair and its later steps. Every limit still applies.\nWith --override it also passes the limits, halts, breakers and pod protections,\nbut never the scope, forbid, a pause, a silence or a disruption budget.',
  },
  {
    name: 'retry',
    description: "Lift a failure, and serve the node's open alerts again",
    help: 'It also resumes the replacement of an instance that was left detached.',
  },
  {
    name: 'cancel',
    description: "Stop the node's repair, and drop the alerts that wait",
    help: 'A reboot, restart or termination that has been sent cannot be called back.',
  },
] as const;

export function addRequests(program: Command): void {
  for (const { name, description, help } of REQUESTS) {
    const example = `node-remediator ${name} ip-10-0-1-23.eu-west-1.compute.internal`;
    const command = withCluster(program.command(name))
      .description(description)
      .argument('<node...>', "a Node's name, a report's name or an instance ID")
      .option('--reason <text>', 'why, for the timeline')
      .addHelpText('after', `\n${help}\n\nExample:\n  ${example}`)
      .action(async (nodes: string[], options: RequestOptions) => {
        const { runRequest } = await import('../commands/requests/command.js');
        await runRequest(name, nodes, options);
      });
    if (name === 'approve')
      command.option('--override', 'let this one repair pass the limit that holds it');
  }
  addRepair(program);
}

function addRepair(program: Command): void {
  const example = "node-remediator repair web-1 --steps replace --reason 'Its disk is slow'";
  withCluster(program.command('repair'))
    .description('Ask for a repair that no alert asks for')
    .argument('<node>', "a Node's name, a report's name or an instance ID")
    .requiredOption('--steps <ladder>', "the steps, as in a rule's remediation label")
    .option('--reason <text>', 'why, for the timeline and the notice; only --dry-run needs none')
    .option('--dry-run', 'say at once what would happen, and write nothing')
    .addHelpText('after', `\nThe guards apply as they do to an alert.\n\nExample:\n  ${example}`)
    .action(async (node: string, options: RepairOptions) => {
      const { runRepair } = await import('../commands/requests/repair.js');
      await runRepair(node, options);
    });
}
