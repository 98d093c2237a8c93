import type { Cloud, Group, Membership } from '../../../../cloud/port.js';
import { cordonsNode, type Step } from '../../../../support/steps.js';
import { deniedRead } from '../../../policy/guards/denied.js';
import type { Objection } from '../../../policy/guards/types.js';
import { isBeingUpdated } from './update.js';

export async function membershipObjection(
  cloud: Cloud,
  id: string,
  step: Step,
): Promise<Objection | undefined> {
  const membership = await cloud.describeMembership(id);
  const objection = memberObjection(id, membership);
  if (objection || !membership || !cordonsNode(step)) return objection;
  return groupObjection(cloud, membership.group, step);
}

export function memberObjection(
  id: string,
  membership: Membership | undefined,
): Objection | undefined {
  if (!membership) {
    const message = `${id} is in no Auto Scaling group.`;
    return { verdict: 'ignore', reason: 'NotInAutoScalingGroup', message };
  }
  const { group, lifecycle } = membership;
  if (lifecycle === 'InService') return undefined;
  const message = `${id} is ${lifecycle} in the Auto Scaling group ${group}.`;
  const isLeaving = /^(Terminat|Detach)/.test(lifecycle);
  return { verdict: 'ignore', reason: isLeaving ? 'BeingRemoved' : 'NotInService', message };
}

export async function groupObjection(
  cloud: Cloud,
  name: string,
  step: Step,
): Promise<Objection | undefined> {
  const [refreshing, group] = await Promise.all([
    cloud.isRefreshing(name),
    cloud.describeGroup(name),
  ]);
  if (refreshing) {
    const message = `An instance refresh is replacing the members of ${name}.`;
    return { verdict: 'wait', reason: 'InstanceRefresh', message };
  }
  const ofUpdate = group && (await updateObjection(cloud, group));
  if (ofUpdate) return ofUpdate;
  if (step !== 'replace') return undefined;
  const suspended = group?.suspendedProcesses.find(
    (each) => each === 'Launch' || each === 'Terminate',
  );
  if (!suspended) return undefined;
  const message = `The Auto Scaling group ${name} has its ${suspended} process suspended.`;
  return { verdict: 'wait', reason: 'LaunchSuspended', message };
}

async function updateObjection(cloud: Cloud, group: Group): Promise<Objection | undefined> {
  try {
    if (!group.nodeGroup || !(await isBeingUpdated(cloud, group))) return undefined;
    const message = `EKS is updating the node group ${group.nodeGroup.name}.`;
    return { verdict: 'wait', reason: 'NodeGroupUpdate', message };
  } catch (error) {
    const denial = deniedRead(error, 'eks:DescribeNodegroup');
    if (!denial) throw error;
    return denial;
  }
}
