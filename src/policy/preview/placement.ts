import type { Node, Pod, Volume } from '../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../cluster/port.js';
import { distinct } from '../../support/collections.js';
import { isInService } from '../ownership.js';
import { DevicePlan } from './devices.js';
import { podName, podNames } from './pods.js';
import {
  fits,
  freeRoom,
  meetsTerms,
  namesNode,
  occupy,
  toleratesNode,
  type Room,
} from './scheduling.js';

/** One preview lists the pods of at most this many other nodes, however large the cluster. */
export const MAX_NODES_LISTED = 50;

/** Beyond this many nodes to choose from, a pod counts as easy to place. */
const AMPLE_CHOICE = 10;

interface Needs {
  pod: Pod;
  volumes: Volume[];
  /** Shared by all the movers, if any of them has a ResourceClaim. */
  devices: DevicePlan | undefined;
}

interface Mover extends Needs {
  /** How many nodes would take it if they were empty, up to `AMPLE_CHOICE`. */
  choices: number;
}

export interface Placement {
  /** The pods that no other node can take. */
  stranded: Pod[];
  /** The same in words, if there are any. */
  why?: string;
  /** The nodes that take the rest. */
  hosts: Node[];
}

/**
 * Packs the pods into the free room of the other nodes, hardest first. Pod affinity, topology
 * spread, host ports and preemption are not modelled.
 */
export async function placePods(from: string, pods: Pod[], cluster: Workloads): Promise<Placement> {
  if (pods.length === 0) return { stranded: [], hosts: [] };
  // New nodes tend to be the emptiest.
  const others = [...cluster.nodes()].filter((node) => node.name !== from && isInService(node));
  others.sort(newestFirst);
  const needsDevices = pods.some((pod) => pod.deviceClaims);
  const devices = needsDevices ? new DevicePlan(await cluster.readDevices()) : undefined;
  const movers: Mover[] = [];
  for (const pod of pods) {
    const needs = { pod, volumes: await volumesOf(pod, cluster), devices };
    movers.push({ ...needs, choices: countChoices(needs, others) });
  }

  const [rooms, hosts, left] = [new Map<Node, Room>(), new Set<Node>(), new Array<Mover>()];
  for (const mover of movers.sort(hardestFirst)) {
    const [node, room] =
      (mover.choices > 0 && (await findRoom(mover, others, rooms, cluster))) || [];
    if (node && room) {
      occupy(room, mover.pod);
      devices?.place(mover.pod, node);
      hosts.add(node);
    } else left.push(mover);
  }
  const [first] = left;
  const stranded = left.map(({ pod }) => pod);
  if (!first) return { stranded, hosts: [...hosts] };
  const cause = first.choices > 0 ? whyNoRoom(first, others, rooms) : whyNoneSuits(first, others);
  const subject = left.length > 1 ? `for ${podName(first.pod)}, ` : '';
  const why = `No other node can take ${podNames(stranded)}: ${subject}${cause}`;
  return { stranded, why, hosts: [...hosts] };
}

/** Those that not even a twin of this node could take: they, or their volumes, name the node itself. */
export async function pinnedPods(node: Node, pods: Pod[], workloads: Workloads): Promise<Pod[]> {
  const pinned: Pod[] = [];
  for (const pod of pods) {
    const parts = [pod, ...(await volumesOf(pod, workloads))];
    if (parts.some(({ nodeTerms }) => namesNode(nodeTerms, node))) pinned.push(pod);
  }
  return pinned;
}

export function newestFirst(a: Node, b: Node): number {
  return b.createdAt - a.createdAt || (a.name < b.name ? -1 : 1);
}

export async function volumesOf(pod: Pod, workloads: Workloads): Promise<Volume[]> {
  const reads = pod.claims.map((claim) => workloads.readVolume(pod.namespace, claim));
  return distinct(await Promise.all(reads));
}

function accepts(node: Node, { pod, volumes, devices }: Needs): boolean {
  return (
    meetsTerms(node, pod.nodeTerms) &&
    toleratesNode(pod, node) &&
    volumes.every((volume) => meetsTerms(node, volume.nodeTerms)) &&
    fits(pod, node.allocatable) &&
    (devices?.canPlace(pod, node) ?? true)
  );
}

function countChoices(needs: Needs, others: Node[]): number {
  let choices = 0;
  for (const other of others) {
    if (accepts(other, needs)) choices += 1;
    if (choices === AMPLE_CHOICE) break;
  }
  return choices;
}

/** A pod that could go anywhere must not take the only room that another can use. */
function hardestFirst(a: Mover, b: Mover): number {
  const larger = (resource: string): number =>
    (b.pod.requests[resource] ?? 0) - (a.pod.requests[resource] ?? 0);
  return (
    a.choices - b.choices ||
    larger('memory') ||
    larger('cpu') ||
    (podName(a.pod) < podName(b.pod) ? -1 : 1)
  );
}

/** Tries the nodes already listed before it lists another. */
async function findRoom(
  mover: Mover,
  others: Node[],
  rooms: Map<Node, Room>,
  workloads: Workloads,
): Promise<[Node, Room] | undefined> {
  const { pod } = mover;
  for (const [node, room] of rooms) {
    if (fits(pod, room) && accepts(node, mover)) return [node, room];
  }
  for (const node of others) {
    if (rooms.size >= MAX_NODES_LISTED) break;
    if (!accepts(node, mover) || rooms.has(node)) continue;
    const room = await roomOn(node, workloads);
    rooms.set(node, room);
    if (fits(pod, room)) return [node, room];
  }
  return undefined;
}

async function roomOn(node: Node, workloads: Workloads): Promise<Room> {
  if (await workloads.hasLeftService?.(node)) return { pods: 0 };
  return freeRoom(node.allocatable, await workloads.listPods(node.name, ANY_VERSION));
}

function whyNoRoom(mover: Mover, others: Node[], rooms: Map<Node, Room>): string {
  return others.every((node) => !accepts(node, mover) || rooms.has(node))
    ? 'none that suits it has room'
    : `there is no room for it on the ${MAX_NODES_LISTED} likeliest nodes, and no more are examined`;
}

function whyNoneSuits({ pod, volumes, devices }: Mover, others: Node[]): string {
  if (others.length === 0) return 'none is Ready and schedulable';
  const selected = others.filter((node) => meetsTerms(node, pod.nodeTerms));
  if (selected.length === 0) return 'none matches its node selector or affinity';
  const tolerated = selected.filter((node) => toleratesNode(pod, node));
  if (tolerated.length === 0) return 'all that match have a taint that it does not tolerate';
  const reachable = tolerated.some((node) =>
    volumes.every((volume) => meetsTerms(node, volume.nodeTerms)),
  );
  if (!reachable) {
    const pinned = volumes.filter((volume) => volume.nodeTerms).map((volume) => volume.name);
    return `none that suits it can attach volume ${pinned.join(' and ')}`;
  }
  if (devices && !tolerated.some((node) => devices.canPlace(pod, node)))
    return 'none that suits it shows free devices like those of its ResourceClaims';
  return 'none is large enough for its requests';
}
