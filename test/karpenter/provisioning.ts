import type { Resources, Taint } from '../../src/cluster/model.js';
import { SECOND } from '../../src/support/duration.js';
import { matches } from '../../src/support/selector.js';
import { INITIALIZED, NODE_POOL, ZONE, type Claim, type Pod, type Pool } from './port.js';
import { isDaemon, isReschedulable, tolerates, type Round } from './round.js';

const BATCH = SECOND;
/** A node sheds these as it starts, so they keep no pod off one that is not initialized. */
const PASSING = /^(node\.kubernetes\.io\/(not-ready|unreachable)|karpenter\.sh\/unregistered)$/;

/** A node, or one that is on its way, with the pods that it has or is meant for. */
interface Bin {
  labels: Record<string, string>;
  taints: Taint[];
  size: Resources;
  pods: Pod[];
  claim?: Claim;
}

function holds(size: Resources, pods: Pod[]) {
  const names = new Set(pods.flatMap(({ requests }) => Object.keys(requests)));
  const sum = (name) => pods.reduce((total, { requests }) => total + (requests[name] ?? 0), 0);
  return [...names].every((name) => sum(name) <= (size[name] ?? 0));
}

const admits = ({ labels, taints }: Pick<Bin, 'labels' | 'taints'>, pod: Pod) =>
  taints.every((taint) => taint.effect === 'PreferNoSchedule' || tolerates(pod, taint)) &&
  (pod.nodeTerms?.some((term) => matches(term, labels)) ?? true) &&
  (pod.zone ?? labels[ZONE]) === labels[ZONE];

export const fits = (bin: Bin, pod: Pod) => admits(bin, pod) && holds(bin.size, [...bin.pods, pod]);

export const labelsOf = (pool: Pool, zone: string) => ({
  ...pool.labels,
  [NODE_POOL]: pool.name,
  [ZONE]: zone,
});

/** Whether the pool's limits allow one more of that size, beside those that are planned. */
export function isWithinLimits(round: Round, pool: Pool, planned: Resources[]) {
  const counted = round
    .claimsOf(pool.name)
    .filter((claim) => pool.replicas !== undefined || !round.isDeleting(claim));
  const sizes = [...counted.map(({ size }) => size), ...planned];
  const { cpu = Infinity, nodes = Infinity } = pool.limits ?? {};
  return sizes.length <= nodes && sizes.reduce((sum, size) => sum + size.cpu, 0) <= cpu;
}

/** Launches nodes for pending pods, and for those of deleting nodes, in parallel with the drain. */
export class Provisioner {
  private batchEndsAt?: number;

  /** Returns the claims that some pod is meant for, which are not consolidated. */
  provision(round: Round) {
    const nominated = new Set<Claim>();
    const pods = homeless(round).sort((a, b) => (b.requests.cpu ?? 0) - (a.requests.cpu ?? 0));
    const planned: (Bin & { pool: Pool })[] = [];
    const bins = pods.length > 0 ? existing(round) : [];
    for (const pod of pods) {
      const bin =
        [...bins, ...planned].find((each) => fits(each, pod)) ?? plan(round, pod, planned);
      bin?.pods.push(pod);
      if (bin?.claim) nominated.add(bin.claim);
    }
    if (planned.length > 0 && !round.reached((this.batchEndsAt ??= round.now + BATCH)))
      return nominated;
    this.batchEndsAt = undefined;
    for (const { pool, labels, pods } of planned)
      round.emit({ kind: 'launch', pool, labels, size: pool.sizes.find((s) => holds(s, pods)) });
    return nominated;
  }
}

function homeless(round: Round) {
  const leaving = round.snapshot.claims
    .filter((claim) => round.isDeleting(claim))
    .flatMap((claim) => round.podsOn(round.nodeOf(claim)))
    .filter((pod) => !pod.isWhollyBlocked && pod.doNotDisrupt !== 'true');
  const pending = round.podsOn({ name: '' }).filter((pod) => pod.unschedulable);
  return [...pending, ...leaving].filter((pod) => isReschedulable(pod) && !pod.deviceClaims);
}

/** Whether the pods of that claim's node all fit on nodes that are there. */
export function fitElsewhere(round: Round, claim: Claim, pods: Pod[]) {
  const bins = existing(round).filter(
    (bin) => bin.claim !== claim && (!bin.claim || bin.labels[INITIALIZED] === 'true'),
  );
  return pods.every(
    (pod) => !pod.deviceClaims && bins.find((bin) => fits(bin, pod))?.pods.push(pod),
  );
}

/** One pod of each DaemonSet that would run there. */
function daemonsFor(round: Round, bin: Pick<Bin, 'labels' | 'taints'>) {
  const daemons = round.snapshot.pods.filter(
    (pod) => isDaemon(pod) && pod.nodeName !== '' && admits(bin, { ...pod, nodeTerms: undefined }),
  );
  return [...new Map(daemons.map((pod) => [pod.controller.name, pod])).values()];
}

function existing(round: Round): Bin[] {
  const { nodes, claims } = round.snapshot;
  const registered = nodes.flatMap((node) => {
    const claim = claims.find(({ providerId }) => providerId === node.providerId);
    if (node.deleting || (claim && round.isDeleting(claim))) return [];
    const isStarting = claim && node.labels[INITIALIZED] !== 'true';
    const taints = [
      ...node.taints.filter(({ key }) => !isStarting || !PASSING.test(key)),
      ...(node.unschedulable
        ? [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }]
        : []),
    ];
    const labels = { ...node.labels, 'metadata.name': node.name };
    return [{ labels, taints, size: node.allocatable, pods: [...round.podsOn(node)], claim }];
  });
  const inFlight = claims
    .filter((claim) => !claim.registered && !round.isDeleting(claim) && !round.nodeOf(claim))
    .map((claim) => ({ ...claim, pods: daemonsFor(round, claim), claim }));
  return [...registered, ...inFlight];
}

function plan(round: Round, pod: Pod, planned: (Bin & { pool: Pool })[]): Bin | undefined {
  for (const pool of round.snapshot.pools) {
    const others = planned.filter((bin) => bin.pool === pool).map(({ size }) => size);
    const size = pool.sizes.findLast((each) => isWithinLimits(round, pool, [...others, each]));
    if (pool.replicas !== undefined || !size) continue;
    for (const zone of pool.zones) {
      const shape = { labels: labelsOf(pool, zone), taints: pool.taints };
      const bin = { ...shape, size, pods: daemonsFor(round, shape), pool };
      if (!fits(bin, pod)) continue;
      planned.push(bin);
      return bin;
    }
  }
  return undefined;
}
