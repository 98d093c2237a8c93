import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import type { DoctorOptions } from '../commands/doctor/inspection.js';
import { outputOption, withAccess, withCluster } from './options.js';

const EXAMPLES = `
It changes nothing, and exits with 1 if a link is broken. It finds the pods of Prometheus and
Alertmanager by itself. Only in the receiver's pod are the AWS credentials the receiver's.

Examples:
  node-remediator doctor
  node-remediator doctor --prometheus http://localhost:9090 --alertmanager http://localhost:9093
  kubectl -n node-remediator exec deploy/node-remediator -- node /app/dist/main.js doctor --send-notice`;

export function addDoctor(program: Command): void {
  const doctor = withCluster(program.command('doctor'))
    .description('Follow the chain from detector to AWS, and name the first broken link')
    .option('--prometheus <url>', 'ask this Prometheus')
    .option('--alertmanager <url>', 'ask this Alertmanager (bearer token: $ALERTMANAGER_TOKEN)');
  withAccess(doctor)
    .option('--receiver <url>', 'ask this receiver')
    .option('--config <file>', "the receiver's configuration (default: the one in the cluster)")
    .option('--own-credentials', "test this shell's AWS credentials as if they were the receiver's")
    .option('--send-notice', 'publish one test notice to the topic')
    .addOption(
      new Option('--no-aws', 'do not call AWS').conflicts([
        'ownCredentials',
        'sendNotice',
        'sigv4',
      ]),
    )
    .option('--strict', 'also exit 1 if a link could not be checked')
    .addOption(outputOption())
    .addHelpText('after', EXAMPLES)
    .action(async (options: DoctorOptions) => {
      // In the receiver's pod it shares the receiver's memory limit.
      setFlagsFromString('--optimize-for-size');
      const { runDoctor } = await import('../commands/doctor/command.js');
      process.exitCode = await runDoctor(options);
    });
}
