import type { LiveNode, NodeChange, Pod as ClusterPod } from '../../src/cluster/model.js';
import type { NodePool, Resources, Taint } from '../../src/cluster/model.js';

export const FINALIZER = 'karpenter.sh/termination';
export const NODE_POOL = 'karpenter.sh/nodepool';
export const REGISTERED = 'karpenter.sh/registered';
export const INITIALIZED = 'karpenter.sh/initialized';
export const DO_NOT_DISRUPT = 'karpenter.sh/do-not-disrupt';
export const DO_NOT_REPAIR = 'karpenter.sh/do-not-repair';
export const DISRUPTED = { key: 'karpenter.sh/disrupted', effect: 'NoSchedule' };
export const UNREGISTERED = { key: 'karpenter.sh/unregistered', effect: 'NoExecute' };
export const ZONE = 'topology.kubernetes.io/zone';

/** Times and durations are in milliseconds, and `cpu` in millicores. */
export interface Pool extends Pick<NodePool, 'name' | 'budgets'> {
  /** Of its nodes. The pool's own label and the zone are added. */
  labels: Record<string, string>;
  taints: Taint[];
  zones: string[];
  /** What each instance type can hold, smallest first. */
  sizes: Resources[];
  /** Deleting claims count only in a static pool. */
  limits?: { cpu?: number; nodes?: number };
  /** Makes it static. */
  replicas?: number;
  /** 0 if absent. Infinity is `Never`. */
  consolidateAfter?: number;
  /** As under `WhenEmptyOrUnderutilized`. */
  consolidatesUnderused?: boolean;
  expireAfter?: number;
}

export interface Claim {
  name: string;
  pool: string;
  createdAt: number;
  /** Those that its Node gets. */
  labels: Record<string, string>;
  taints: Taint[];
  size: Resources;
  /** Empty until it is launched. */
  providerId: string;
  registered: boolean;
  deletedAt?: number;
  terminationGracePeriod?: number;
  /** Set by a forced termination, in place of the grace period. */
  deadline?: number;
}

export type Node = LiveNode;

export interface Pod extends ClusterPod {
  /** The scheduler has tried it and found no node. */
  unschedulable?: boolean;
  /** Its terminationGracePeriodSeconds. 30 s if absent. */
  grace?: number;
  /** Its budget has `maxUnavailable: 0` or `minAvailable: 100%`. */
  isWhollyBlocked?: boolean;
  /** Its budget allows no disruption now. */
  isBlocked?: boolean;
  /** Of its volumes. */
  zone?: string;
}

export interface Instance {
  providerId: string;
  state: string;
  /** Since when an instance or system status check has failed. */
  failingSince?: number;
  hasScheduledEvent?: boolean;
}

export interface Snapshot {
  now: number;
  pools: Pool[];
  claims: Claim[];
  /** All of them, since pending pods may fit on any. */
  nodes: Node[];
  pods: Pod[];
  /** Those of the claims. One that is missing counts as terminated. */
  instances: Instance[];
  /** VolumeAttachments, each with the name of its PersistentVolumeClaim if that is known. */
  attachments: { nodeName: string; claim?: string }[];
  /** With an interruption queue, Karpenter hears at once that an instance stops or terminates. */
  hasQueue?: boolean;
}

export type Why =
  | 'Empty'
  | 'Underutilized'
  | 'Surplus'
  | 'Expired'
  | 'NodeGone'
  | 'NotRegistered'
  | 'NodeGone'
  | 'Interrupted'
  | 'StatusCheck';

export type Effect =
  /**
   * Create a claim that has `FINALIZER`, and launch its instance. The machine registers a Node
   * with the claim's labels and taints, and with `UNREGISTERED`.
   */
  | { kind: 'launch'; pool: Pool; labels: Record<string, string>; size: Resources }
  /** Apply the change, give the Node the claim as its owner and its annotations, and mark the claim. */
  | { kind: 'register'; claim: Claim; node: Node; change: NodeChange }
  /** May be dropped if the Node has changed since the snapshot. */
  | { kind: 'changeNode'; node: Node; change: NodeChange }
  /** A deadline is stored on the claim, even on one that is being deleted already. */
  | { kind: 'deleteClaim'; claim: Claim; why: Why; deadline?: number }
  /** Remove the claim's finalizer. */
  | { kind: 'releaseClaim'; claim: Claim }
  | { kind: 'deleteNode'; node: Node }
  /** Through the Eviction API. A refusal is no error. */
  | { kind: 'evict'; pod: Pod }
  /** A plain deletion, past any budget. */
  | { kind: 'deletePod'; pod: Pod; grace: number }
  | { kind: 'terminate'; claim: Claim };
