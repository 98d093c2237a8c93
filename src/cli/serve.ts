import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description("Receive Alertmanager's webhooks and repair nodes")
    .option('--config <file>', 'configuration in YAML; only alertmanager.url is required')
    .option('--listen <host:port>', 'address of the webhook, probes and metrics', ':8080')
    .addHelpText(
      'after',
      `
Environment:
  WEBHOOK_TOKEN or WEBHOOK_TOKEN_FILE   the bearer token that Alertmanager sends (required)
  SNS_TOPIC_ARN                         where notices go; without it they are logged
  POD_NAME, POD_NAMESPACE               this replica, and the namespace of the Lease
  KUBECONFIG                            outside a cluster
  LOG_LEVEL                             debug, info, warn or error

Example:
  WEBHOOK_TOKEN_FILE=token node-remediator serve --config config.yaml --listen 127.0.0.1:8080`,
    )
    .action(async (options: { config?: string; listen: string }) => {
      // V8 would otherwise keep the heap that the first list of a large cluster grew.
      setFlagsFromString('--optimize-for-size');
      const { serve } = await import('../serve/serve.js');
      await serve(options);
      // Watches and pooled connections would keep the process alive.
      process.exit(0);
    });
}
