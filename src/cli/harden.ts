import { Option, type Command } from 'commander';
import type { HardenOptions } from '../commands/harden/command.js';
import { UserError } from '../support/errors.js';
import { withKubeconfig } from './options.js';

const EXAMPLES = `
Examples:
  node-remediator harden --cpu 16 --memory 64Gi --max-pods 110 > node-config.yaml
  node-remediator harden --instance-type m7i.xlarge --format eksctl --managed
  node-remediator harden --pool general --set kubeReserved.memory=2Gi

With neither --cpu nor --instance-type it reads the cluster. Nothing is changed: the configuration
goes to standard output, and its effect to standard error. The formulas are those that Azure
Kubernetes Service publishes for its hardened nodes.`;

export function addHarden(program: Command): void {
  withKubeconfig(program.command('harden'))
    .description('Compute kubelet reservations and eviction thresholds')
    .option('--cpu <cores>', "the machine's cores")
    .option('--memory <size>', "the machine's memory, such as 64Gi")
    .option('--max-pods <count>', "the kubelet's maxPods")
    .addOption(
      new Option('--instance-type <type>', 'ask EC2 for the size').conflicts(['cpu', 'memory']),
    )
    .option('--region <region>', 'where to look the instance type up')
    .option('--pool <name>', "only this pool; for a described machine, the node group's name")
    .option('--managed', 'the described machine is in a managed node group')
    .addOption(
      new Option('--format <format>', 'what to print')
        .choices(['nodeadm', 'eksctl', 'kubelet', 'karpenter'])
        .default('nodeadm'),
    )
    .option(
      '--set <name=value>',
      'override a value, or remove it with name= (repeatable)',
      (value, earlier: string[] | undefined) => [...(earlier ?? []), value],
    )
    .option('--enforce', "cap the kubelet's and the system's cgroups at their reservations")
    .option('--config <file>', "the receiver's configuration, for its pool labels")
    .addHelpText('after', EXAMPLES)
    .action(async (options: HardenOptions) => {
      const { harden } = await import('../commands/harden/command.js');
      const { configuration, explanation, errors } = await harden(options);
      process.stdout.write(configuration);
      console.error(explanation);
      if (errors.length > 0) throw new UserError(errors.join('\n'));
    });
}
