import { NODE_POOL_LABEL } from '../../../cluster/machine.js';
import type { Node, Placeholder, Pod } from '../../../cluster/model.js';
import { placeholderName } from '../../../cluster/workload.js';
import { isUnreachable } from '../../../policy/liveness.js';
import { claimOwnerOf, isInService, remover } from '../../../policy/ownership.js';
import { referenceTo } from '../../../reports/schema.js';
import { distinct } from '../../../support/collections.js';
import { Pass } from '../../runtime/pass.js';
import { requireLeadership, type Services } from '../../runtime/services.js';
import type { Search } from './search.js';

// Autoscalers launch nodes for pending pods alone, so pods of ours are the first to be pending.

const MOST = 20;
const ZONE = 'topology.kubernetes.io/zone';
const ALWAYS_SELECTED = [NODE_POOL_LABEL, 'kubernetes.io/arch', 'kubernetes.io/os'];
/** These tell of one node's state, and no new node will have them. */
const PASSING_TAINT = /^(node\.kubernetes\.io|karpenter\.sh)\//;

/** One that binds may have taken the room of a pod that did fit, so that pod gets one next. */
export async function askForRoom(
  pass: Pass,
  node: Node,
  { pods, stranded }: Search,
): Promise<undefined> {
  const { services, status, name } = pass;
  // Stored first, so that no crash forgets a pod.
  status.room = { since: pass.timestamp(), hosts: [], ...status.room, asking: true };
  await pass.save();
  const made = await services.placeholders.list(name);
  const hostOf = (pod: Pod): Node | undefined => services.cluster.node(pod.nodeName);
  const lost = made.filter(
    (pod) => pod.finished || pod.ownedByNode === true || isLeaving(hostOf(pod)),
  );
  await deleteAll(services, lost);
  const kept = made.filter((pod) => !lost.includes(pod));
  const lack = (pod: Pod): boolean =>
    !kept.some((each) => each.name === placeholderName(name, pod));
  const areBound = kept.every((pod) => hostOf(pod)?.ready === 'True');
  const wanted = (stranded.some(lack) || !areBound ? stranded : pods).filter(lack);
  const free = MOST - kept.length;
  for (const [index, pod] of wanted.slice(0, free).entries()) {
    requireLeadership(services);
    const standsFor = index === free - 1 ? wanted.slice(index) : [pod];
    await services.placeholders.create({
      ...shapeOf(node, standsFor),
      name: placeholderName(name, pod),
      owner: referenceTo(pass.report),
    });
  }
}

function isLeaving(host: Node | undefined): boolean {
  return (
    host !== undefined && (host.unschedulable || isUnreachable(host) || remover(host) !== undefined)
  );
}

/** Room for the pods, on a node like this one in every label that they select by. */
export function shapeOf(node: Node, pods: Pod[]): Omit<Placeholder, 'name' | 'owner'> {
  const selected = pods.flatMap((pod) => pod.nodeTerms?.flat().map(({ key }) => key) ?? []);
  const keys = new Set([...ALWAYS_SELECTED, ...selected]);
  keys.delete('kubernetes.io/hostname');
  // A group that spans zones cannot be asked for one of them, so only a volume does that.
  if (claimOwnerOf(node) ?? pods.some((pod) => pod.claims.length > 0)) keys.add(ZONE);
  // A placeholder claims no device, so only the same type of machine is sure to have them.
  if (pods.some((pod) => pod.deviceClaims)) keys.add('node.kubernetes.io/instance-type');
  const requests: Record<string, number> = {};
  for (const [name, amount] of pods.flatMap((pod) => Object.entries(pod.requests)))
    requests[name] = (requests[name] ?? 0) + amount;
  const taints = node.taints.filter(({ key }) => !PASSING_TAINT.test(key));
  return {
    nodeSelector: Object.fromEntries(Object.entries(node.labels).filter(([key]) => keys.has(key))),
    tolerations: taints.map(({ key, effect }) => ({ key, operator: 'Exists', effect })),
    requests,
  };
}

export async function removePlaceholders(services: Services, report: string): Promise<void> {
  await deleteAll(services, await services.placeholders.list(report));
}

async function deleteAll(services: Services, pods: Pod[]): Promise<void> {
  requireLeadership(services);
  await Promise.all(pods.map((pod) => services.placeholders.delete(pod)));
}

/** The nodes that have taken one. After an outage the cache can lack such a node, and a read enters it. */
export async function placeholderHosts({
  services: { cluster, placeholders },
  status,
  name,
}: Pass): Promise<Node[]> {
  const pods = status.room?.asking ? await placeholders.list(name) : [];
  const hosts: (Node | undefined)[] = [];
  for (const nodeName of distinct(pods.map((pod) => pod.nodeName)).filter(Boolean)) {
    const seen = cluster.node(nodeName);
    hosts.push(seen?.ready === 'True' ? seen : await cluster.readNode(nodeName));
  }
  return distinct(hosts).filter(isInService);
}
