import type { Budget } from '../../../src/cluster/model.js';
import * as wire from '../../../src/cluster/wire/index.js';
import { budgetsOf } from '../../../src/policy/preview/pods.js';
import { parseDuration, SECOND } from '../../../src/support/duration.js';
import { NODE_POOL, type Claim, type Pod, type Pool, type Snapshot } from '../../karpenter/port.js';
import type { LabCloud } from '../cloud/index.js';
import type { Kube, KubeObject } from '../kube.js';
import { conditionOf, RESOURCES } from '../machines/kubelet.js';
import { NODE_CLAIMS, NODE_POOLS } from './objects.js';

export const DEADLINE = 'karpenter.sh/nodeclaim-termination-timestamp';

const SIZE = wire.resourcesSchema.parse(RESOURCES);

/** Reads the cluster for the stand-in. Every time is multiplied by `speed`, to hurry it alike. */
export class Observer {
  private readonly failingSince = new Map<string, number>();

  constructor(
    private readonly kube: Kube,
    private readonly cloud: LabCloud,
    private readonly speed: number,
  ) {}

  async read(): Promise<Snapshot> {
    const { kube } = this;
    // Pods before Nodes, so that a node is never seen empty and without the shield that came first.
    const pods = await kube.list('/api/v1/pods');
    const [nodes, claims, pools, budgets] = await Promise.all(
      ['/api/v1/nodes', NODE_CLAIMS, NODE_POOLS, '/apis/policy/v1/poddisruptionbudgets'].map(
        kube.list,
      ),
    );
    const now = Date.now() * this.speed;
    const parsed = budgets.map((budget) => ({
      ...wire.budgetSchema.parse(budget),
      isClosed:
        [0, '0%'].includes(budget.spec.maxUnavailable) || budget.spec.minAvailable === '100%',
    }));
    return {
      now,
      pools: pools.map((pool) => this.toPool(pool)),
      claims: claims.map((claim) => this.toClaim(claim)),
      nodes: nodes.map((node) => wire.liveNodeSchema.parse(node)),
      pods: pods.map((pod) => this.toPod(pod, parsed)),
      instances: [...this.cloud.instances.values()].map(({ id, zone, state, impaired }) => {
        if (!impaired) this.failingSince.delete(id);
        else if (!this.failingSince.has(id)) this.failingSince.set(id, now);
        return {
          providerId: `aws:///${zone}/${id}`,
          state,
          failingSince: this.failingSince.get(id),
        };
      }),
      attachments: [],
    };
  }

  private time(text?: string) {
    return text ? Date.parse(text) * this.speed : undefined;
  }

  private toPool(object: KubeObject): Pool {
    const { name, budgets } = wire.nodePoolSchema.parse(object);
    const { template, limits, replicas, disruption } = object.spec;
    const required = template.spec.requirements.map(({ key, values }) => [key, values[0]]);
    return {
      name,
      budgets: budgets.map((each) => ({
        ...each,
        isActiveAt: (now) => each.isActiveAt(now / this.speed),
      })),
      labels: { ...template.metadata.labels, ...Object.fromEntries(required) },
      taints: [],
      zones: [`${this.cloud.region}a`, `${this.cloud.region}b`],
      sizes: [SIZE],
      limits: wire.resourcesSchema.parse(limits),
      replicas,
      consolidatesUnderused: disruption.consolidationPolicy === 'WhenEmptyOrUnderutilized',
      expireAfter: parseDuration(template.spec.expireAfter ?? ''),
    };
  }

  private toClaim(object: KubeObject): Claim {
    const { metadata, spec, status } = object;
    return {
      name: metadata.name,
      pool: metadata.labels[NODE_POOL],
      createdAt: this.time(metadata.creationTimestamp)!,
      labels: metadata.labels,
      taints: [],
      size: SIZE,
      providerId: status?.providerID ?? '',
      registered: conditionOf(object, 'Registered')?.status === 'True',
      deletedAt: this.time(metadata.deletionTimestamp),
      terminationGracePeriod: parseDuration(spec.terminationGracePeriod ?? ''),
      deadline: this.time(metadata.annotations?.[DEADLINE]),
    };
  }

  private toPod(object: KubeObject, budgets: (Budget & { isClosed: boolean })[]): Pod {
    const pod = wire.podSchema.parse(object);
    const grace = object.spec.terminationGracePeriodSeconds * SECOND;
    const deletedAt =
      pod.deleteBy && pod.deleteBy - object.metadata.deletionGracePeriodSeconds * SECOND;
    return {
      ...pod,
      // Karpenter does not ask whether the DaemonSet is its controller.
      controller:
        object.metadata.ownerReferences?.find(({ kind }) => kind === 'DaemonSet') ?? pod.controller,
      deleteBy: deletedAt && deletedAt * this.speed + grace,
      unschedulable: conditionOf(object, 'PodScheduled')?.reason === 'Unschedulable',
      grace,
      isWhollyBlocked: budgetsOf(pod, budgets).some(({ isClosed }) => isClosed),
      isBlocked: budgetsOf(pod, budgets).some(({ disruptionsAllowed }) => disruptionsAllowed === 0),
    };
  }
}
