import { CloudError, type Cloud, type Group, type Membership } from '../../../../cloud/port.js';
import { isLeavingGroup } from '../../../../policy/fleet/machines.js';
import { ignore, waitFor, type Ruling } from '../../../../policy/guards/types.js';
import type { Plan } from '../../../../policy/ladder.js';
import type { ReasonMessage } from '../../../../policy/reasons/index.js';
import { cordonsNode, endsNode, type Step } from '../../../../policy/steps/registry.js';
import { instanceId } from '../../../observe/node.js';
import type { Pass } from '../../../runtime/pass.js';
import { deniedRead } from '../../waits.js';

export async function membershipObjection(cloud: Cloud, id: string, step: Step): Promise<Ruling> {
  const membership = await cloud.describeMembership(id);
  const objection = memberObjection(id, membership);
  if (objection || !membership || !cordonsNode(step)) return objection;
  return groupObjection(cloud, membership.group, step);
}

export function memberObjection(id: string, membership: Membership | undefined): Ruling {
  if (!membership) return ignore('UnsupportedNode', `${id} is in no Auto Scaling group.`);
  const { group, lifecycle } = membership;
  if (lifecycle === 'InService') return undefined;
  const message = `${id} is ${lifecycle} in the Auto Scaling group ${group}.`;
  return ignore(isLeavingGroup({ membership }) ? 'BeingRemoved' : 'NotInService', message);
}

export async function groupObjection(cloud: Cloud, name: string, step: Step): Promise<Ruling> {
  const [refreshing, group] = await Promise.all([
    cloud.isRefreshing(name),
    cloud.describeGroup(name),
  ]);
  if (refreshing)
    return waitFor('NodeGroupUpdate', `An instance refresh is replacing the members of ${name}.`);
  const ofUpdate = group && (await updateObjection(cloud, group));
  if (ofUpdate) return ofUpdate;
  if (!endsNode(step)) return undefined;
  const suspended = group?.suspendedProcesses.find((each) => /^(Launch|Terminate)$/.test(each));
  if (!suspended) return undefined;
  const message = `The Auto Scaling group ${name} has its ${suspended} process suspended.`;
  return waitFor('LaunchSuspended', message);
}

async function updateObjection(cloud: Cloud, group: Group): Promise<Ruling> {
  try {
    if (!group.nodeGroup || !(await isBeingUpdated(cloud, group))) return undefined;
    const message = `EKS is updating the node group ${group.nodeGroup.name}.`;
    return waitFor('NodeGroupUpdate', message);
  } catch (error) {
    const denial = deniedRead(error, 'eks:DescribeNodegroup');
    if (!denial) throw error;
    return denial;
  }
}

/** A private cluster may have no way to ask EKS, and then the launch templates tell. */
async function isBeingUpdated(cloud: Cloud, { nodeGroup, members }: Group): Promise<boolean> {
  try {
    return nodeGroup !== undefined && (await cloud.isUpdating(nodeGroup));
  } catch (error) {
    if (!(error instanceof CloudError) || error.failure === 'denied') throw error;
    return members.some((member) => member.outdated);
  }
}

/** EKS cordons every node that its update will replace. */
export async function isOutdated(cloud: Cloud, id: string): Promise<boolean> {
  const group = await groupOf(cloud, id);
  const member = group?.members.find(({ instanceId }) => instanceId === id);
  return group !== undefined && member?.outdated === true && isBeingUpdated(cloud, group);
}

type NamedGroup = Group & { name: string };

const HEALTH_PROCESSES = ['HealthCheck', 'ReplaceUnhealthy'];

/** People suspend these so that a member which they take down is not replaced. */
export async function suspendedHealthChecks(
  pass: Pass,
  plan: Plan,
): Promise<ReasonMessage | undefined> {
  if (pass.node?.ready === 'True' || plan.cause.requestedAt || pass.status.detached)
    return undefined;
  const group = await groupOf(pass.services.cloud, instanceId(pass));
  const suspended = HEALTH_PROCESSES.filter((each) => group?.suspendedProcesses.includes(each));
  if (!group || suspended.length === 0) return undefined;
  const message = `The Auto Scaling group ${group.name} has ${suspended.join(' and ')} suspended, so the machine may be down on purpose.`;
  return { reason: 'DownOnPurpose', message };
}

export async function groupOf(cloud: Cloud, id: string): Promise<NamedGroup | undefined> {
  const name = (await cloud.describeMembership(id))?.group;
  const group = name && (await cloud.describeGroup(name));
  return group ? { ...group, name } : undefined;
}
