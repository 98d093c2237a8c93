import type {
  Budget,
  DetectorEvent,
  DeviceInventory,
  LiveNode,
  Node,
  NodeChange,
  NodeClaim,
  NodeEvent,
  NodePool,
  OwnerReference,
  Pause,
  Placeholder,
  Pod,
  Volume,
} from './model.js';
import type { Identity } from './workload.js';

/** The object has changed since it was read, or already exists. Nothing was written. */
export class Conflict extends Error {}

/** Whether RBAC or an admission policy is behind this error. */
export function isForbidden(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && error.code === 403) || isForbidden(error.cause);
}

/** `budget` covers overlapping ones, and `webhook` an admission policy. `namespace`: it is being deleted. */
export type Refuser = 'budget' | 'webhook' | 'throttling' | 'namespace';

export type Eviction =
  | { result: 'accepted' }
  /** Not found, or another pod has its name. */
  | { result: 'gone' }
  /** The message has the server's own words. */
  | { result: 'refused'; by: Refuser; message: string };

export type ClusterChange =
  /** A field of `Node` changed, or it came or went. Heartbeats are no change. */
  { kind: 'node'; name: string } | { kind: 'detectorEvent'; name: string } | { kind: 'pause' };

/** The resourceVersion that no answer is older than. */
export const ANY_VERSION = '0';

/** What `spec.nodeName` is until a pod is scheduled. */
export const NO_NODE = '';

/** What the drain preview reads. */
export interface Workloads {
  /** From the cache. */
  nodes(): Iterable<Node>;
  /** Asked before one of those is counted as room. Without it, the cache is believed. */
  hasLeftService?(node: Node): Promise<boolean>;
  /** Given a resourceVersion, the answer may lag as far as that, and costs the API server less. */
  listPods(nodeName: string, notOlderThan?: string): Promise<Pod[]>;
  /** The pods in kube-system labelled `k8s-app=kube-dns`. The answer may lag. */
  listDnsPods(): Promise<Pod[]>;
  /** The answer may lag. */
  listLabelledPods(namespace: string, label: { key: string; value: string }): Promise<Pod[]>;
  listBudgets(namespace: string): Promise<Budget[]>;
  /** The volume bound to a claim, if any. */
  readVolume(namespace: string, claim: string): Promise<Volume | undefined>;
  /** What Dynamic Resource Allocation offers and has given out. Empty if that may not be read. */
  readDevices(): Promise<DeviceInventory>;
}

/**
 * Kubernetes as a repair sees it. Synchronous methods answer from caches, which may lag. The
 * others ask the API server once, within a deadline; a write that throws anything but `Conflict`
 * may have been applied.
 */
export interface Cluster extends Workloads {
  node(name: string): Node | undefined;
  /** The newest few, whichever Node had that name. */
  detectorEvents(nodeName: string): DetectorEvent[];
  pause(): Pause | undefined;
  onChange(listener: (change: ClusterChange) => void): void;

  readNode(name: string): Promise<LiveNode | undefined>;
  readPause(): Promise<Pause | undefined>;
  /** Throws `Conflict` unless the Node is still there at that resourceVersion. */
  changeNode(node: LiveNode, change: NodeChange): Promise<LiveNode>;
  /** Does nothing if the Node is gone or has another UID. It stays until its finalizers are off. */
  deleteNode(node: Pick<Node, 'name' | 'uid'>): Promise<void>;
  /** Evicts that UID only. `immediately` sets a grace period of 0, and `dryRun` only asks. */
  evict(pod: Pod, options?: { immediately?: boolean; dryRun?: boolean }): Promise<Eviction>;
  /** Whether a pod of Cluster Autoscaler is Ready. The answer may lag. */
  hasAutoscaler(): Promise<boolean>;
  /** Those of Prometheus, Alertmanager and kube-state-metrics. The answer may lag. */
  listMonitoringPods(): Promise<Pod[]>;
  /** Whether the Deployment rolls, may have a pod more than it asks for, and is not rolling out. */
  allowsSurge(deployment: Identity): Promise<boolean>;
  /** Takes that UID from its ReplicaSet, which then starts a twin, or gives it back. */
  setSurged(pod: Pod, surged: boolean): Promise<undefined>;
  /** False once a surged pod's ReplicaSet is gone or asks for no pod, as after a rollout. */
  isStillWanted(pod: Pod): Promise<boolean>;

  /** The PersistentVolumes that have, or have had, a claim. The answer may lag. */
  listClaimedVolumes(): Promise<Volume[]>;
  /** The PersistentVolumes that have a VolumeAttachment to the node. */
  listAttachedVolumes(nodeName: string): Promise<string[]>;
  /**
   * Calls the listener once the watch is open, then whenever one of the node's pods or
   * VolumeAttachments changes, until the returned function is called.
   */
  watchWorkloads(nodeName: string, listener: () => void): () => void;
  createEvent(node: Pick<Node, 'name' | 'uid'>, event: NodeEvent): Promise<void>;
}

/** Karpenter's objects. Each method asks the API server once. */
export interface Karpenter {
  readClaim(name: string): Promise<NodeClaim | undefined>;
  readPool(name: string): Promise<NodePool | undefined>;
  /** Cannot be undone. Does nothing if the claim is gone or has another UID. */
  deleteClaim(claim: Pick<NodeClaim, 'name' | 'uid'>, how?: { dryRun: true }): Promise<void>;
}

/** The pods by which a report asks an autoscaler for room. */
export interface Placeholders {
  list(report: string): Promise<Pod[]>;
  /** Does nothing if it is there already. */
  create(placeholder: Placeholder): Promise<void>;
  delete(pod: Pod): Promise<void>;
}

export interface NodeJob {
  name: string;
  action: string;
  /** In the receiver's namespace. Absent for the canary. */
  podTemplate: string | undefined;
  nodeName: string;
  environment: Record<string, string>;
  timeout: number;
  /** Kubernetes deletes the Job with this report. */
  owner: OwnerReference;
}

export interface JobOutput {
  /** False if the Job has no pod, as when none was admitted. */
  hasPod: boolean;
  /** The container that tells of the action has been started. */
  hasRun: boolean;
  /** Kubernetes's own words on the pod, such as an exit code. */
  detail: string;
  text: string;
}

/** The Jobs of actions. Each has one pod, which is never started again. */
export interface Jobs {
  /** Does nothing if it is there already. */
  create(job: NodeJob, how?: { dryRun: true }): Promise<void>;
  state(name: string): Promise<'absent' | 'running' | 'succeeded' | 'failed'>;
  output(name: string): Promise<JobOutput>;
  /** Its pod goes after it. */
  delete(name: string): Promise<void>;
}

/** Each rule keeps new pods off one device, named as in `Device.id`. */
export interface DeviceTaints {
  /** False if the cluster serves no DeviceTaintRule. Does nothing if it is there already. */
  create(device: string, owner: OwnerReference): Promise<boolean>;
  delete(device: string, owner: OwnerReference): Promise<void>;
}

export interface Leadership {
  /** Judged by the clock on every call: false well before another replica may take the Lease. */
  held(): boolean;
  onChange(listener: (held: boolean) => void): void;
}

/** Whether the API server, or a webhook of its, has said no to a write. It had no effect. */
export function isRefusal(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const isDefinite = 'code' in error && [400, 403, 422].some((code) => code === error.code);
  return isDefinite || error.message.includes('failed calling webhook') || isRefusal(error.cause);
}
