// What is asked of whatever launches and removes a node's machine. Each folder has its stages.
import { isOffOnPurpose } from '../../../policy/fleet/machines.js';
import { runningStep } from '../../../policy/state.js';
import { instanceId } from '../../observe/node.js';
import type { Pass } from '../../runtime/pass.js';
import type { Owner } from '../types.js';
import {
  groupOf,
  isOutdated,
  membershipObjection,
  suspendedHealthChecks,
} from './auto-scaling/objections.js';
import { chooseOrder, spareObjection } from './auto-scaling/order.js';
import { claimObjection, claimOf, nodePoolOf } from './karpenter/objections.js';
import { terminationObjection } from './losses.js';

const autoScalingGroup: Owner = {
  objection: (pass, step) => membershipObjection(pass.services.cloud, instanceId(pass), step),
  async lossObjection(pass, node, plan) {
    const [loss, order] = await Promise.all([
      terminationObjection(pass, node, plan, () => suspendedHealthChecks(pass, plan)),
      chooseOrder(pass, node),
    ]);
    return loss ?? (order.lacksSpare ? spareObjection(pass, plan.repairId) : undefined);
  },
  hasSuccessorFirst: async (pass, node) => !(await chooseOrder(pass, node)).terminatesFirst,
  async expectsRunning(pass) {
    if (pass.status.detached?.confirmed) return true;
    const membership = await pass.services.cloud.describeMembership(instanceId(pass));
    return membership !== undefined && !isOffOnPurpose({ membership });
  },
  async supply(pass) {
    const { cluster, cloud } = pass.services;
    if (runningStep(pass.status)?.progress.order?.lacksSpare ?? !(await cluster.hasAutoscaler()))
      return 'None';
    return (await groupOf(cloud, instanceId(pass)))?.isAtMost ? 'None' : 'Autoscaler';
  },
  needsCordon: (pass) => isOutdated(pass.services.cloud, instanceId(pass)),
};

const karpenter: Owner = {
  objection: claimObjection,
  lossObjection: terminationObjection,
  hasSuccessorFirst: () => Promise.resolve(false),
  supply: async (pass) => ((await nodePoolOf(pass))?.isStatic ? 'Static' : 'Autoscaler'),
  expectsRunning: async (pass) => (await claimOf(pass)) !== undefined,
  // While Karpenter is down, nothing else keeps pods off a node that it will remove.
  needsCordon: async (pass) => (await claimOf(pass))?.deleting === true,
};

/** A report that names no owner has an Auto Scaling group. */
export function ownerOf({ status }: Pass): Owner {
  return status.owner ? karpenter : autoScalingGroup;
}
