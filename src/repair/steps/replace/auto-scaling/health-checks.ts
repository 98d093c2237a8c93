import type { Node } from '../../../../cluster/model.js';
import { instanceId } from '../../../observe/instance.js';
import type { Plan } from '../../../policy/ladder.js';
import type { Cause } from '../../../reasons.js';
import type { Pass } from '../../../runtime/pass.js';
import { obligationOf } from '../obligation.js';

const HEALTH_PROCESSES = ['HealthCheck', 'ReplaceUnhealthy'];

/** People suspend these so that a member which they take down is not replaced. */
export async function suspendedHealthChecks(
  pass: Pass,
  node: Node,
  { cause }: Plan,
): Promise<Cause | undefined> {
  if (node.ready === 'True' || cause.requestedAt || obligationOf(pass.status)) return undefined;
  const { cloud } = pass.services;
  const membership = await cloud.describeMembership(instanceId(pass));
  const group = membership && (await cloud.describeGroup(membership.group));
  const suspended = HEALTH_PROCESSES.filter((each) => group?.suspendedProcesses.includes(each));
  if (!membership || suspended.length === 0) return undefined;
  const message = `The Auto Scaling group ${membership.group} has ${suspended.join(' and ')} suspended, so the machine may be down on purpose.`;
  return { reason: 'DownOnPurpose', message };
}
