import type { Node, Pod, Volume } from '../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../cluster/port.js';
import { isInService } from '../ownership.js';
import { DevicePlan } from './devices.js';
import { podName, podNames } from './pods.js';
import type { Obstacle } from './policy.js';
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

/**
 * Packs the pods into the free room of the other nodes, hardest first. Pod affinity, topology
 * spread, host ports and preemption are not modelled.
 */
export async function nowhereToGo(
  node: Node,
  pods: Pod[],
  workloads: Workloads,
  preferredNode?: string,
): Promise<Obstacle | undefined> {
  if (pods.length === 0) return undefined;
  const others = likeliestFirst(node.name, workloads, preferredNode);
  const { stranded, rooms } = await pack(pods, others, workloads);
  const [first] = stranded;
  if (!first) return undefined;
  const names = podNames(stranded.map(({ pod }) => pod));
  const why = first.choices > 0 ? whyNoRoom(first, others, rooms) : whyNoneSuits(first, others);
  const subject = stranded.length > 1 ? `for ${podName(first.pod)}, ` : '';
  const message = `No other node can take ${names}: ${subject}${why}; add a node that can, or set drain.unplaceablePods to evict`;
  return { reason: 'NowhereToGo', message };
}

/** The pods that no other node than this one can take. */
export async function strandedPods(
  nodeName: string,
  pods: Pod[],
  workloads: Workloads,
): Promise<Pod[]> {
  const { stranded } = await pack(pods, likeliestFirst(nodeName, workloads), workloads);
  return stranded.map(({ pod }) => pod);
}

async function pack(
  pods: Pod[],
  others: Node[],
  workloads: Workloads,
): Promise<{ stranded: Mover[]; rooms: Map<Node, Room> }> {
  const needsDevices = pods.some((pod) => pod.deviceClaims);
  const devices = needsDevices ? new DevicePlan(await workloads.readDevices()) : undefined;
  const movers: Mover[] = [];
  for (const pod of pods) {
    const needs = { pod, volumes: await volumesOf(pod, workloads), devices };
    movers.push({ ...needs, choices: countChoices(needs, others) });
  }

  const rooms = new Map<Node, Room>();
  const stranded: Mover[] = [];
  for (const mover of movers.sort(hardestFirst)) {
    const [node, room] =
      (mover.choices > 0 && (await findRoom(mover, others, rooms, workloads))) || [];
    if (node && room) {
      occupy(room, mover.pod);
      devices?.place(mover.pod, node);
    } else stranded.push(mover);
  }
  return { stranded, rooms };
}

/** Those that not even a twin of this node could take: they, or their volumes, name the node itself. */
export async function pinnedPods(node: Node, pods: Pod[], workloads: Workloads): Promise<Pod[]> {
  const pinned: Pod[] = [];
  for (const pod of pods) {
    const terms = [
      pod.nodeTerms,
      ...(await volumesOf(pod, workloads)).map((each) => each.nodeTerms),
    ];
    if (terms.some((each) => namesNode(each, node))) pinned.push(pod);
  }
  return pinned;
}

/** New nodes tend to be the emptiest. */
function likeliestFirst(nodeName: string, workloads: Workloads, preferredNode?: string): Node[] {
  const others: Node[] = [];
  const preferred: Node[] = [];
  for (const other of workloads.nodes()) {
    if (other.name === nodeName || !isInService(other)) continue;
    (other.name === preferredNode ? preferred : others).push(other);
  }
  return preferred.concat(others.sort(newestFirst));
}

export function newestFirst(a: Node, b: Node): number {
  return b.createdAt - a.createdAt || (a.name < b.name ? -1 : 1);
}

async function volumesOf(pod: Pod, workloads: Workloads): Promise<Volume[]> {
  const volumes = await Promise.all(
    pod.claims.map((claim) => workloads.readVolume(pod.namespace, claim)),
  );
  return volumes.filter((volume) => volume !== undefined);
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
