import { notReadySince } from '../../policy/liveness.js';
import { isOptedIn } from '../../policy/ownership.js';
import { readDelivery } from '../../reports/reading.js';
import { shortHash } from '../../reports/schema.js';
import { distinct, groupBy } from '../../support/collections.js';
import { listSome } from '../../support/text.js';
import { requireLeadership, type Services } from '../runtime/services.js';

/** Stands in for NodeNotReady on the nodes whose death has silenced it. The guards decide the rest. */
export async function reportMonitoringHosts(services: Services): Promise<void> {
  const { cluster, clock, config, monitoring } = services;
  if (!config.notReadyLabels.remediation || !monitoring?.isSilent()) return;
  for (const [name, pods] of groupBy(await cluster.listMonitoringPods(), (pod) => pod.nodeName)) {
    const seen = cluster.node(name);
    const node =
      seen && seen.ready !== 'True' && isOptedIn(seen, config)
        ? await cluster.readNode(name)
        : undefined;
    const startsAt = node && notReadySince(node);
    if (startsAt === undefined) continue;
    const parts = pods
      .map(({ labels }) => labels['app.kubernetes.io/name'] ?? labels.app ?? '')
      .sort();
    const summary = `The node is not Ready, and has taken ${listSome(distinct(parts))} with it.`;
    const labels = { ...config.notReadyLabels, node: name };
    const reading = readDelivery({ labels, annotations: { summary }, startsAt }, clock.now());
    if (reading.kind !== 'delivery') continue;
    const { demand } = reading.delivery;
    // Alertmanager sorts first, and only its loss excuses us from asking it.
    const own = { ...demand, key: shortHash(`unalerted ${demand.key}`), unalerted: parts[0] };
    requireLeadership(services);
    await services.store([{ ...reading.delivery, demand: own }]);
  }
}
