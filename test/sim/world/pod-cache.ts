import type { Pod } from '../../../src/cluster/model.js';
import type { World } from '../world.js';
import type { StoredPod } from './workloads.js';

export function podView(stored: StoredPod): Pod {
  const pod = { ...stored };
  // Only a kubelet changes this condition, so it outlasts the node's failure.
  const isBroken = stored.workload.crashes || stored.machine?.lacks('agent');
  if (stored.critical && stored.started && !isBroken) pod.containersReady = true;
  pod.workload = pod.ordinal = pod.machine = pod.started = undefined;
  return pod;
}

/** The API server's watch cache, which answers a list that gives a resourceVersion, and lags. */
export class PodCache {
  /** Each node's pods after every change, with the Nodes' resourceVersion at that moment. */
  private history = new Map<string, { at: number; version: number; pods: Pod[] }[]>();

  constructor(private world: World) {
    world.workloads.onChange.push(({ nodeName }) => {
      if (!this.history.has(nodeName)) this.history.set(nodeName, []);
      const entry = { at: world.now, version: world.nodes.version, pods: this.list(nodeName) };
      this.history.get(nodeName).push(entry);
    });
  }

  list(nodeName: string, notOlderThan?: string) {
    const live = () => this.world.workloads.on(nodeName).map(podView);
    if (notOlderThan === undefined) return live();
    const seenUpTo = this.world.now - this.world.watchLag();
    const changes = this.history.get(nodeName) ?? [];
    const last = changes.findLast(
      ({ at, version }) => at <= seenUpTo || version < Number(notOlderThan),
    );
    return last === changes.at(-1) ? live() : (last?.pods ?? []);
  }
}
