import { MINUTE, SECOND } from '../../src/support/duration.js';
import { DISRUPTED, FINALIZER, type Claim, type Node, type Pod } from './port.js';
import { isDaemon, isStatic, tolerates, type Round } from './round.js';

const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';
const SHORTEST_DRAIN = 5 * SECOND;
const EVICTS_EVERY = 10 * SECOND;

const graceOf = (pod: Pod) => pod.grace ?? 30 * SECOND;
/** Ordinary pods, their DaemonSets, critical pods, then critical DaemonSets. */
const tierOf = (pod: Pod) => (pod.namespace === 'kube-system' ? 2 : 0) + (isDaemon(pod) ? 1 : 0);

/** Takes a deleted claim through the drain to its end. Nothing calls that off. */
export class Terminator {
  private lastAsked = new Map<string, number>();
  private drainsSince = new Map<string, number>();

  advance(round: Round, claim: Claim, node?: Node) {
    const instance = round.instanceOf(claim);
    const terminate = () => {
      if (instance.state !== 'shutting-down') round.emit({ kind: 'terminate', claim });
    };
    if (!node) return instance ? terminate() : round.emit({ kind: 'releaseClaim', claim });
    if (!node.deleting) return round.emit({ kind: 'deleteNode', node });
    // The claim outlasts a Node that another finalizer holds.
    if (!node.finalizers.includes(FINALIZER)) return;

    const change = (change) => round.emit({ kind: 'changeNode', node, change });
    const release = () => change({ finalizers: node.finalizers.filter((f) => f !== FINALIZER) });
    if (!instance && node.ready !== 'True') return release();
    const others = node.taints.filter(({ key }) => key !== DISRUPTED.key);
    if (others.length === node.taints.length || node.labels[EXCLUDED] !== 'karpenter')
      return change({ taints: [...others, DISRUPTED], labels: { [EXCLUDED]: 'karpenter' } });

    const deadline = claim.deadline ?? claim.deletedAt + (claim.terminationGracePeriod ?? Infinity);
    if (!this.drain(round, node, deadline)) return;
    if (this.holdsVolumes(round, node) && !round.reached(deadline)) return;
    return instance ? terminate() : release();
  }

  /** True once no pod is left that Karpenter waits for. */
  private drain(round: Round, node: Node, deadline: number) {
    if (!this.drainsSince.has(node.uid)) this.drainsSince.set(node.uid, round.now);
    const isStuck = (pod: Pod) =>
      pod.deleteBy !== undefined && round.reached(pod.deleteBy + MINUTE);
    const waited = round
      .podsOn(node)
      .filter((pod) => !isStatic(pod) && !tolerates(pod, DISRUPTED) && !isStuck(pod));
    const tier = Math.min(...waited.map(tierOf));
    for (const pod of waited) {
      if (pod.deleteBy !== undefined) continue;
      if (round.reached(deadline - graceOf(pod))) {
        round.emit({ kind: 'deletePod', pod, grace: Math.max(SECOND, deadline - round.now) });
      } else if (tierOf(pod) === tier && pod.doNotDisrupt !== 'true') {
        this.evict(round, pod);
      }
    }
    return waited.length === 0 && round.reached(this.drainsSince.get(node.uid) + SHORTEST_DRAIN);
  }

  private evict(round: Round, pod: Pod) {
    if (!round.reached((this.lastAsked.get(pod.uid) ?? -Infinity) + EVICTS_EVERY)) return;
    this.lastAsked.set(pod.uid, round.now);
    round.reached(round.now + EVICTS_EVERY);
    round.emit({ kind: 'evict', pod });
  }

  /** The volumes of pods that it skipped are not waited for. */
  private holdsVolumes(round: Round, node: Node) {
    const skipped = round.podsOn(node).flatMap((pod) => pod.claims);
    return round.snapshot.attachments.some(
      ({ nodeName, claim }) => nodeName === node.name && !skipped.includes(claim),
    );
  }
}
