import type { DeviceInventory } from '../../cluster/model.js';
import type { Identity } from '../../cluster/workload.js';
import type { Config } from '../../config/schema.js';
import type { Millis } from '../../support/clock.js';
import type {
  AuditBudget,
  AuditNode,
  AuditPod,
  AuditVolume,
  Controller,
  Group,
  Image,
  LocalService,
  Namespace,
  Workload,
} from './model.js';
import type { Source } from './source.js';

export interface ClusterFacts {
  nodes: Source<AuditNode[]>;
  pods: Source<AuditPod[]>;
  controllers: Source<Controller[]>;
  budgets: Source<AuditBudget[]>;
  localServices: Source<LocalService[]>;
  /** By `namespace/claim`. */
  volumes: Source<Map<string, AuditVolume>>;
  devices: Source<DeviceInventory>;
  namespaces: Source<Namespace[]>;
  /** The namespaces that have one. */
  quotas: Source<Set<string>>;
  limitRanges: Source<Set<string>>;
  /** What the HorizontalPodAutoscalers of kube-system scale. */
  scaleTargets: Source<Identity[]>;
  corefile: Source<string>;
}

export interface CloudFacts {
  /** The AMI of each node's instance, by instance ID. */
  instances: Source<Map<string, string>>;
  images: Source<Map<string, Image>>;
  groups: Source<Group[]>;
}

export interface Facts extends ClusterFacts, CloudFacts {
  now: Millis;
  config: Config;
  /** Set if only this namespace was read. */
  namespace?: string | undefined;
}

export interface Indexed extends Facts {
  workloads: Source<Workload[]>;
  nodesByName: Source<Map<string, AuditNode>>;
  budgetsFor: (pod: AuditPod) => AuditBudget[];
}
