import { CloudError, type Cloud, type Group } from '../../../../cloud/port.js';

// The update of a managed node group, which EKS makes without an instance refresh.

/** A private cluster may have no way to ask EKS, and then the launch templates tell. */
export async function isBeingUpdated(
  cloud: Cloud,
  { nodeGroup, members }: Group,
): Promise<boolean> {
  try {
    return nodeGroup !== undefined && (await cloud.isUpdating(nodeGroup));
  } catch (error) {
    if (!(error instanceof CloudError) || error.failure === 'denied') throw error;
    return members.some((member) => member.outdated);
  }
}

/** EKS cordons every node that its update will replace. */
export async function isDueToGo(cloud: Cloud, id: string): Promise<boolean> {
  const membership = await cloud.describeMembership(id);
  const group = membership && (await cloud.describeGroup(membership.group));
  const member = group?.members.find(({ instanceId }) => instanceId === id);
  return group !== undefined && member?.outdated === true && isBeingUpdated(cloud, group);
}
