import { FINALIZER, NODE_POOL, type Pool } from '../../karpenter/port.js';
import type { KubeObject } from '../kube.js';

export const NODE_CLAIMS = '/apis/karpenter.sh/v1/nodeclaims';
export const NODE_POOLS = '/apis/karpenter.sh/v1/nodepools';

const apiVersion = 'karpenter.sh/v1';
export const NODE_CLASS = { group: 'karpenter.kwok.sh', kind: 'KWOKNodeClass', name: 'default' };
export const OPT_IN = 'npd-node-replace-enabled';
export const INSTANCE_TYPE = 'm5.xlarge';

export interface NodePoolOptions {
  /** false: its nodes are not opted in, and have nothing to scrape. */
  optIn?: boolean;
  /** Beside the opt-in label. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  limits?: { cpu?: string; nodes?: string };
  /** By default, any number of empty nodes may go at once. */
  budgets?: object[];
  /** By default only empty nodes are consolidated, which is not Karpenter's default. */
  consolidationPolicy?: 'WhenEmpty' | 'WhenEmptyOrUnderutilized';
  /** These two are as a user would write them, and pass at the lab's speed. */
  terminationGracePeriod?: string;
  expireAfter?: string;
  replicas?: number;
}

/** Only the names and the status subresource. They check no field. */
export const CRDS = ['NodeClaim', 'NodePool'].map((kind) => {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const version = { name: 'v1', served: true, storage: true, subresources: { status: {} } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.karpenter.sh` },
    spec: {
      group: 'karpenter.sh',
      scope: 'Cluster',
      names: { kind, plural },
      versions: [{ ...version, schema: { openAPIV3Schema } }],
    },
  };
});

export function nodePoolObject(name: string, options: NodePoolOptions) {
  const {
    optIn = true,
    labels,
    annotations,
    consolidationPolicy = 'WhenEmpty',
    expireAfter,
    limits,
    budgets = [{ nodes: '100%' }],
    terminationGracePeriod,
    replicas,
  } = options;
  const requirements = [
    { key: 'kubernetes.io/os', operator: 'In', values: ['linux'] },
    { key: 'node.kubernetes.io/instance-type', operator: 'In', values: [INSTANCE_TYPE] },
  ];
  return {
    apiVersion,
    kind: 'NodePool',
    metadata: { name },
    spec: {
      template: {
        metadata: { labels: { [OPT_IN]: `${optIn}`, ...labels }, annotations },
        spec: { nodeClassRef: NODE_CLASS, requirements, terminationGracePeriod, expireAfter },
      },
      disruption: { consolidateAfter: '0s', consolidationPolicy, budgets },
      limits,
      replicas,
    },
  };
}

export const ownedBy = (kind: string, { metadata: { name, uid } }: KubeObject) => [
  { apiVersion, kind, name, uid, blockOwnerDeletion: true },
];

export function nodeClaimObject(pool: KubeObject, labels: Pool['labels']) {
  return {
    apiVersion,
    kind: 'NodeClaim',
    metadata: {
      generateName: `${labels[NODE_POOL]}-`,
      labels,
      annotations: pool.spec.template.metadata.annotations,
      finalizers: [FINALIZER],
      ownerReferences: ownedBy('NodePool', pool),
    },
    spec: pool.spec.template.spec,
  };
}
