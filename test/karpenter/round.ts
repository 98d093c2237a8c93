import type { Claim, Effect, Node, Pod, Snapshot, Why } from './port.js';

/** One look at a snapshot, which gathers the effects and the time of the next look. */
export class Round {
  effects: Effect[] = [];
  wakeAt = Infinity;
  readonly now: number;
  private doomed = new Set<Claim>();
  private podsByNode = new Map<string, Pod[]>();

  constructor(readonly snapshot: Snapshot) {
    this.now = snapshot.now;
    for (const pod of snapshot.pods) {
      if (pod.finished) continue;
      if (!this.podsByNode.has(pod.nodeName)) this.podsByNode.set(pod.nodeName, []);
      this.podsByNode.get(pod.nodeName).push(pod);
    }
  }

  /** Whether that time has come. If not, there is another look then. */
  reached(time: number) {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.now;
  }

  emit(effect: Effect) {
    this.effects.push(effect);
  }

  delete(claim: Claim, why: Why, deadline?: number) {
    if (this.isDeleting(claim) && deadline === undefined) return;
    this.doomed.add(claim);
    this.emit({ kind: 'deleteClaim', claim, why, deadline });
  }

  isDeleting(claim: Claim) {
    return claim.deletedAt !== undefined || this.doomed.has(claim);
  }

  claimsOf(pool: string) {
    return this.snapshot.claims.filter((claim) => claim.pool === pool);
  }

  nodeOf({ providerId }: Claim) {
    return providerId ? this.snapshot.nodes.find((n) => n.providerId === providerId) : undefined;
  }

  /** Nothing once it is terminated. */
  instanceOf({ providerId }: Claim) {
    return this.snapshot.instances.find(
      (each) => each.providerId === providerId && each.state !== 'terminated',
    );
  }

  /** Without those that have finished. Pending pods are on the node without a name. */
  podsOn(node?: Pick<Node, 'name'>) {
    return (node && this.podsByNode.get(node.name)) ?? [];
  }
}

export const isDaemon = (pod: Pod) => pod.controller?.kind === 'DaemonSet';

/** A Node's pod counts as static whether or not the Node is its controller. */
export const isStatic = (pod: Pod) => pod.mirror || pod.ownedByNode === true;

/** It would need another node. A StatefulSet makes its next pod only once this one is gone. */
export const isReschedulable = (pod: Pod) =>
  !isDaemon(pod) &&
  !isStatic(pod) &&
  (pod.deleteBy === undefined || pod.controller?.kind === 'StatefulSet');

export const tolerates = (pod: Pod, taint: { key: string; value?: string; effect: string }) =>
  pod.tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (!key || operator === 'Exists' || value === (taint.value ?? '')),
  );
