import type { Millis } from '../support/clock.js';
import type { Labels, Selector } from '../support/selector.js';

/** Amounts by resource name: millicores for `cpu`, otherwise bytes or units. */
export type Resources = Readonly<Record<string, number>>;

export type ConditionStatus = 'True' | 'False' | 'Unknown';

export interface NodeCondition {
  type: string;
  status: ConditionStatus;
  reason: string;
  message: string;
  since: Millis;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
}

/** What the cache keeps of a Node. */
export interface Node {
  name: string;
  uid: string;
  createdAt: Millis;
  deleting: boolean;
  labels: Labels;
  /** Only those that `keepsAnnotation` accepts. */
  annotations: Labels;
  providerId: string;
  unschedulable: boolean;
  taints: Taint[];
  /** `False` for a Node that has no Ready condition yet. */
  ready: ConditionStatus;
  /** The types of the other conditions that are True. */
  trueConditions: string[];
  bootId: string;
  osImage: string;
  kernel?: string;
  /** Only a managed node group says it. */
  ami?: string;
  internalIp: string;
  allocatable: Resources;
  /** The NodeClaim that owns it, on Karpenter and Auto Mode. */
  claim?: { name: string; uid: string };
}

/** A Node just read from the API server. Only these can be changed. */
export interface LiveNode extends Node {
  resourceVersion: string;
  conditions: NodeCondition[];
  finalizers: string[];
}

export function keepsAnnotation(key: string): boolean {
  return /^(node-remediator\.dev|cluster-autoscaler\.kubernetes\.io|karpenter\.sh)\//.test(key);
}

/** In labels and annotations, null removes the key. Taints and finalizers replace the whole list. */
export interface NodeChange {
  unschedulable?: boolean;
  labels?: Record<string, string | null>;
  annotations?: Record<string, string | null>;
  taints?: Taint[];
  finalizers?: string[];
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

/** A node must match one of the terms. Fields appear as the key `metadata.name`. */
export type NodeTerms = Selector[];

export interface Pod {
  namespace: string;
  name: string;
  uid: string;
  nodeName: string;
  createdAt: Millis;
  /** The deletionTimestamp, which already includes the grace period. */
  deleteBy?: Millis;
  labels: Labels;
  controller?: { kind: string; name: string };
  mirror: boolean;
  /** A Node is among its owners, so Karpenter launches nothing for it. */
  ownedByNode?: boolean;
  /** Succeeded or Failed. */
  finished: boolean;
  /** Its containers have not started yet. */
  pending?: boolean;
  ready: boolean;
  /** As its kubelet last said. Unlike `ready`, it stays when the node falls silent. */
  containersReady?: boolean;
  /** It was created with its node's name, so no cordon keeps it out. */
  skipsScheduler?: boolean;
  /** Its annotation or priority class says that it serves the node that it runs on. */
  servesNode?: boolean;
  /** Its priority class is one of the system's two. */
  critical?: boolean;
  /** We have taken it from its ReplicaSet. `controller` and `labels` are as they were before. */
  surged?: boolean;
  /** The value of `cluster-autoscaler.kubernetes.io/safe-to-evict`. */
  safeToEvict?: string;
  /** The value of `karpenter.sh/do-not-disrupt`. */
  doNotDisrupt?: string;
  usesEmptyDir: boolean;
  /** The `hostPath` volumes that it can write data to, by path. */
  hostPaths?: string[];
  /** The names of its PersistentVolumeClaims. */
  claims: string[];
  /** How many ResourceClaims it has. */
  deviceClaims?: number;
  /** As the scheduler counts them, with init containers and overhead. */
  requests: Resources;
  tolerations: Toleration[];
  /** nodeSelector and required node affinity together. Absent if it has neither. */
  nodeTerms?: NodeTerms;
}

export const TEMPLATE_HASH = 'pod-template-hash';
/** The annotation on a surged pod. It names the ReplicaSet, whose name ends in the hash. */
export const SURGE_MARK = 'node-remediator.dev/surged-from';

export interface Budget {
  namespace: string;
  name: string;
  /** Absent for a budget that selects nothing. */
  selector?: Selector;
  disruptionsAllowed: number;
  expectedPods: number;
  desiredHealthy: number;
}

export interface Volume {
  /** The PersistentVolume's name. */
  name: string;
  /** It is a `local` or `hostPath` volume. */
  onMachine?: boolean;
  /** Several nodes can use it at once. */
  sharable?: boolean;
  /** Where it can be attached. Absent if anywhere. */
  nodeTerms?: NodeTerms;
}

/** One device of a ResourceSlice. */
export interface Device {
  /** `driver/pool/name`. */
  id: string;
  driver: string;
  /** Empty for one that is not tied to a single node. */
  nodeName: string;
  /** Its attributes and capacities as JSON, by name. */
  traits: Labels;
  /** Its ID, and the counter sets that it shares with other partitions of the same card. */
  occupies: string[];
  tainted: boolean;
}

/** A ResourceClaim that has been allocated. */
export interface DeviceClaim {
  /** The UIDs of the pods that use it. */
  users: string[];
  deviceIds: string[];
  /** Where its devices can be used. Absent if anywhere. */
  nodeTerms?: NodeTerms;
  /** The text of its selectors and constraints, and of its classes' selectors. */
  criteria: string;
  /** It takes every device that matches, and cannot if one is in use. */
  takesAll: boolean;
}

export interface DeviceInventory {
  devices: Device[];
  claims: DeviceClaim[];
}

/** A Node Event written by a detector: not by the kubelet, a controller or us. */
export interface DetectorEvent {
  reason: string;
  message: string;
  count: number;
  firstSeen: Millis;
  lastSeen: Millis;
}

export interface NodeEvent {
  reason:
    | 'NodeRepairStart'
    | 'NodeRepairAction'
    | 'NodeRepairSucceed'
    | 'NodeRepairFailed'
    | 'NodeRepairIgnore';
  type: 'Normal' | 'Warning';
  message: string;
}

/** `node-remediator pause` keeps this in the ConfigMap `node-remediator-pause`. */
export interface Pause {
  reason: string;
  /** Absent until someone resumes. */
  until?: Millis;
}

export interface NodeClaim {
  name: string;
  uid: string;
  providerId: string;
  deleting: boolean;
  /** This long after its deletion, Karpenter deletes pods past their budgets. As written, such as `24h`. */
  terminationGracePeriod?: string;
}

export interface NodePool {
  name: string;
  /** It has `spec.replicas`, and launches nothing for pending pods. */
  isStatic: boolean;
  budgets: PoolBudget[];
}

export interface PoolBudget {
  /** A count or a percentage. */
  nodes: string;
  /** Empty if it covers every reason. */
  reasons: string[];
  /** Whether it is in force. One whose schedule cannot be read always is, as in Karpenter. */
  isActiveAt(now: Millis): boolean;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

/** A pod that does nothing, and for which an autoscaler launches a node. */
export interface Placeholder {
  name: string;
  /** Kubernetes deletes the pod with this report. */
  owner: OwnerReference;
  nodeSelector: Labels;
  tolerations: Toleration[];
  requests: Resources;
}
