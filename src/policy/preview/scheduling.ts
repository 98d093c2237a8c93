import type { Node, NodeTerms, Pod, Resources, Taint, Toleration } from '../../cluster/model.js';
import { matches } from '../../support/selector.js';

/** What a node has left, by resource name. `pods` counts too. */
export type Room = Record<string, number>;

/** These outlast a node's recovery by a moment. */
const PASSING_TAINTS = ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable'];

export function meetsTerms(node: Node, terms: NodeTerms | undefined): boolean {
  if (!terms) return true;
  return terms.some((term) => {
    const byName = term.some(({ key }) => key === 'metadata.name');
    return matches(term, byName ? { ...node.labels, 'metadata.name': node.name } : node.labels);
  });
}

/** Whether not even a twin of the node would do. Storage drivers name it by labels of their own. */
export function namesNode(terms: NodeTerms | undefined, node: Node): boolean {
  const names = [node.name, node.labels['kubernetes.io/hostname']];
  const labels = Object.fromEntries(
    Object.entries(node.labels).map(([key, value]) => [key, names.includes(value) ? '' : value]),
  );
  return meetsTerms(node, terms) && !meetsTerms({ ...node, name: '', labels }, terms);
}

export function toleratesNode(pod: Pick<Pod, 'tolerations'>, node: Node): boolean {
  return node.taints.every(
    (taint) =>
      taint.effect === 'PreferNoSchedule' ||
      (node.ready === 'True' && PASSING_TAINTS.includes(taint.key)) ||
      pod.tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if (effect && effect !== taint.effect) return false;
  if (key && key !== taint.key) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

export function fits(pod: Pick<Pod, 'requests'>, room: Resources): boolean {
  if ((room.pods ?? Infinity) < 1) return false;
  // A node that reports no allocatable at all cannot be judged.
  if (Object.keys(room).length === 0) return true;
  return Object.entries(pod.requests).every(
    ([resource, amount]) => amount === 0 || amount <= (room[resource] ?? 0),
  );
}

export function occupy(room: Room, pod: Pick<Pod, 'requests'>): void {
  if (Object.keys(room).length === 0) return;
  if (room.pods !== undefined) room.pods -= 1;
  for (const [resource, amount] of Object.entries(pod.requests)) {
    room[resource] = (room[resource] ?? 0) - amount;
  }
}

export function freeRoom(allocatable: Resources, pods: Pod[]): Room {
  const room = { ...allocatable };
  for (const pod of pods) if (!pod.finished) occupy(room, pod);
  return room;
}
