import type { Cluster, Workloads } from '../../cluster/port.js';
import { isInService } from '../ownership.js';

/**
 * To confirm room that the caches show. Others may just have taken it, and a node that has gone
 * looks empty for as long as it is cached.
 */
export function withoutLag(cluster: Cluster): Workloads {
  return {
    nodes: () => cluster.nodes(),
    async hasLeftService({ name, uid }) {
      const live = await cluster.readNode(name);
      return live?.uid !== uid || !isInService(live);
    },
    listPods: (nodeName) => cluster.listPods(nodeName),
    listDnsPods: () => cluster.listDnsPods(),
    listBudgets: (namespace) => cluster.listBudgets(namespace),
    readVolume: (namespace, claim) => cluster.readVolume(namespace, claim),
    readDevices: () => cluster.readDevices(),
  };
}
