import type { Config } from '../../config/schema.js';
import type { Step } from '../../policy/steps/registry.js';
import type { Inspection } from './inspection.js';

export function stepsNamedIn(config: Config, ladders: string[] = []): Step[] {
  const hooks = [config, ...Object.values(config.pools)].flatMap(({ hooks }) => [
    ...(hooks?.beforeUncordon ?? []),
    ...(hooks?.beforeTermination ?? []),
  ]);
  const text = [...hooks, config.notReadyLabels.remediation, ...ladders].join();
  // By word, since a ladder may be a template.
  return text.toLowerCase().match(/[a-z0-9-]+/g) ?? [];
}

/** By a hook or a loaded rule. The link `rules` says so if Prometheus cannot be asked. */
export async function namedSteps(inspection: Inspection): Promise<Step[]> {
  const prometheus = await inspection.prometheus().catch(() => undefined);
  const ladders = prometheus?.remediating.flatMap(({ labels }) => labels.remediation ?? []);
  return stepsNamedIn(await inspection.config(), ladders);
}
