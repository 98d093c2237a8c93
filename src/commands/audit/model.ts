import type { Budget, Node, Pod, Resources, Volume } from '../../cluster/model.js';
import type { Identity } from '../../cluster/workload.js';
import type { ClaimOwner } from '../../reports/status.js';
import type { Selector } from '../../support/selector.js';

/** Lists, by their ids, the checks whose findings about an object are accepted. */
export const ACCEPT_ANNOTATION = 'node-remediator.dev/accept';

export interface Accepting {
  accepts: string[];
}

export interface AuditNode extends Node, Accepting {
  capacity: Resources;
}

export interface Container {
  name: string;
  image: string;
  /** The words of its command and arguments that are options. */
  flags: string[];
  /** An init container that ends before the others start. */
  transient: boolean;
  requests: Resources;
  limits: Resources;
}

/** A topology spread constraint or a pod anti-affinity term. */
export type SpreadRule = { topologyKey: string; selector?: Selector; hard: boolean } & (
  | { kind: 'antiAffinity' }
  | { kind: 'spread'; maxSkew: number; minDomains: number; honoursTaints: boolean }
);

/** What replicas have in common. Equal ones are kept once. */
export interface Traits extends Accepting {
  containers: Container[];
  /** Set for the pod as a whole. */
  shared: { requests: Resources; limits: Resources };
  priority: number;
  rules: SpreadRule[];
}

export interface AuditPod extends Pod {
  traits: Traits;
}

/** A Deployment, StatefulSet or DaemonSet. */
export interface Controller extends Identity, Accepting {
  /** Absent for a DaemonSet. */
  replicas?: number;
  /** Its strategy never has a pod more than it asks for. */
  forbidsSurge?: boolean;
  template: AuditPod;
}

export interface Workload extends Identity, Accepting {
  /** How many pods it should have. Absent where it is not a set of replicas. */
  replicas?: number;
  forbidsSurge?: boolean | undefined;
  pods: AuditPod[];
  /** Its newest pod, which shows what admission added. The template if it has none. */
  sample: AuditPod;
}

export interface AuditBudget extends Budget, Accepting {
  currentHealthy: number;
}

export interface AuditVolume extends Volume {
  ebs: boolean;
}

/** A Service with `externalTrafficPolicy: Local` that selects pods. */
export interface LocalService extends Accepting {
  namespace: string;
  name: string;
  selector: Selector;
}

export interface Namespace extends Accepting {
  name: string;
}

export interface Group {
  name: string;
  zones: string[];
  maxSize: number;
  instanceIds: string[];
}

export interface Image {
  /** False if EC2 no longer lists it. */
  available: boolean;
  deprecatedAt?: number;
}

export interface DrainVerdict {
  node: string;
  owner?: ClaimOwner;
  nodePool?: string;
  drainable: boolean;
  reason?: string;
  message?: string;
}
