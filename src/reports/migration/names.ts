import { z } from 'zod';

/** The annotation that describes our shield. Earlier releases kept Cluster Autoscaler's value apart. */
export const shieldNote = z
  .object({
    reports: z.array(z.string()),
    /** The values that the annotations had. */
    earlier: z.record(z.string(), z.string().nullable()).default({}),
    previous: z.string().nullable().optional(),
  })
  .transform(({ reports, earlier, previous }) => {
    const key = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
    return { reports, earlier: previous === undefined ? earlier : { ...earlier, [key]: previous } };
  });

export type ShieldNote = z.infer<typeof shieldNote>;

/** Stored reasons stay as they were written. These have been merged into another since. */
export const MERGED_REASONS: Record<string, string[]> = {
  EvictionBlocked: ['BudgetNeverOpens'],
  NoRoom: ['StaticPoolFull'],
  AwaitingPods: ['PodsNotPlaced'],
  Draining: ['AwaitingLoadBalancers', 'AwaitingVolumes'],
  AwaitingCommand: ['SendingCommand'],
  Detaching: ['ConfirmingDetach'],
  Terminating: ['DeletingNodeClaim', 'ReleasingPods'],
  SlowTermination: ['SlowNodeClaim'],
  EvictionFailed: ['EvictionDenied', 'EvictionThrottled'],
  UnsafeEviction: ['UnmanagedPod', 'LocalData'],
  ConcurrencyLimit: ['PoolConcurrencyLimit', 'MinInterval'],
  AwaitingReturn: ['NodeSilent'],
  AlertmanagerUnreachable: ['AlertUnconfirmed'],
  NodeGroupUpdate: ['InstanceRefresh'],
  UnsupportedNode: ['NoInstanceID', 'NoNodeClaim', 'NotInAutoScalingGroup'],
  NotInService: ['InstanceNotRunning'],
  StepUnavailable: ['SsmUnavailable', 'NotOnAutoMode'],
  NodeGone: ['InstanceGone', 'NodeDeleted'],
  CancelledByRequest: ['UncordonedByHand'],
  Cordoned: ['Drained'],
};
