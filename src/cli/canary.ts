import type { Command } from 'commander';

export function addCanary(program: Command): void {
  program
    .command('canary', { hidden: true })
    .description("Check from a pod that a name resolves and the API's Service answers")
    .action(async () => {
      const { runCanary } = await import('../commands/canary.js');
      const port = Number(process.env.KUBERNETES_SERVICE_PORT ?? 443);
      console.log(await runCanary({ host: 'kubernetes.default.svc', port }));
    });
}
