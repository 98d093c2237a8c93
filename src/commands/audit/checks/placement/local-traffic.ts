import { distinct, groupBy } from '../../../../support/collections.js';
import { matches } from '../../../../support/selector.js';
import { plural } from '../../../../support/text.js';
import type { Check } from '../../check.js';

export const localTraffic: Check = {
  id: 'local-traffic',
  severity: 'warning',
  scope: 'namespace',
  title: 'Services that get their traffic through one node',
  why: 'With `externalTrafficPolicy: Local`, a drain of that node leaves the load balancer without a target until a new pod passes its health checks.',
  fix: 'Run at least two replicas on different nodes, with a disruption budget.',
  run(cluster) {
    const services = cluster.localServices();
    if (services.length === 0) return [];
    const serving = cluster.pods().filter((pod) => pod.ready && pod.deleteBy === undefined);
    const byNamespace = groupBy(serving, (pod) => pod.namespace);
    return services.flatMap(({ namespace, name, selector, accepts }) => {
      const pods = (byNamespace.get(namespace) ?? []).filter((pod) =>
        matches(selector, pod.labels),
      );
      const [host, another] = distinct(pods.map((pod) => pod.nodeName));
      if (host === undefined || another !== undefined) return [];
      const detail = `only ${host} serves it, with ${plural(pods.length, 'Ready pod')}`;
      return { object: `Service ${namespace}/${name}`, namespace, detail, accepts };
    });
  },
};
