import type { Cluster } from '../../cluster/port.js';
import type { Interest } from './pass.js';

/** What each report's last pass asked to be woken for. */
export class Subscriptions {
  private readonly names = { fleet: new Set<string>(), newNodes: new Set<string>() };
  private readonly watches = new Map<string, () => void>();

  constructor(
    private readonly cluster: Pick<Cluster, 'watchWorkloads'>,
    private readonly wake: (name: string) => void,
  ) {}

  /** In the order in which they first asked, so that the longest wait ends first. */
  to(interest: 'fleet' | 'newNodes'): ReadonlySet<string> {
    return this.names[interest];
  }

  set(name: string, nodeName: string, interests: Set<Interest>): void {
    for (const interest of ['fleet', 'newNodes'] as const) {
      if (interests.has(interest)) this.names[interest].add(name);
      else this.names[interest].delete(name);
    }
    if (!interests.has('workloads')) {
      this.watches.get(name)?.();
      this.watches.delete(name);
    } else if (!this.watches.has(name)) {
      const stop = this.cluster.watchWorkloads(nodeName, () => this.wake(name));
      this.watches.set(name, stop);
    }
  }

  clear(): void {
    for (const stop of this.watches.values()) stop();
    this.watches.clear();
  }
}
