// What is asked of whatever launches and removes a node's machine. Each folder has its stages.
import { isOffOnPurpose } from '../../../policy/fleet/machines.js';
import { instanceId } from '../../observe/node.js';
import type { Pass } from '../../runtime/pass.js';
import type { Owner } from '../types.js';
import {
  groupOf,
  isOutdated,
  membershipObjection,
  suspendedHealthChecks,
} from './auto-scaling/objections.js';
import { claimObjection, claimOf, nodePoolOf } from './karpenter/objections.js';
import { terminationObjection } from './losses.js';

const autoScalingGroup: Owner = {
  objection: (pass, step) => membershipObjection(pass.services.cloud, instanceId(pass), step),
  lossObjection: (pass, node, plan) =>
    terminationObjection(pass, node, plan, () => suspendedHealthChecks(pass, plan)),
  async expectsRunning(pass) {
    if (pass.status.detached?.confirmed) return true;
    const membership = await pass.services.cloud.describeMembership(instanceId(pass));
    return membership !== undefined && !isOffOnPurpose({ membership });
  },
  async supply(pass) {
    const { cluster, cloud } = pass.services;
    if (!(await cluster.hasAutoscaler())) return 'None';
    return (await groupOf(cloud, instanceId(pass)))?.isAtMost ? 'None' : 'Autoscaler';
  },
  needsCordon: (pass) => isOutdated(pass.services.cloud, instanceId(pass)),
};

const karpenter: Owner = {
  objection: claimObjection,
  lossObjection: terminationObjection,
  supply: async (pass) => ((await nodePoolOf(pass))?.isStatic ? 'Static' : 'Autoscaler'),
  expectsRunning: async (pass) => (await claimOf(pass)) !== undefined,
  // While Karpenter is down, nothing else keeps pods off a node that it will remove.
  needsCordon: async (pass) => (await claimOf(pass))?.deleting === true,
};

/** A report that names no owner has an Auto Scaling group. */
export function ownerOf({ status }: Pass): Owner {
  return status.owner ? karpenter : autoScalingGroup;
}
