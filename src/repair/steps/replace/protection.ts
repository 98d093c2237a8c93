import { CloudError } from '../../../cloud/port.js';
import { waitFor, type Objection } from '../../../policy/guards/types.js';
import { isGoing } from '../../../policy/liveness.js';
import { describeInstance, instanceId } from '../../observe/node.js';
import type { Pass } from '../../runtime/pass.js';
import { deniedRead } from '../waits.js';

export async function protectionObjection(pass: Pass): Promise<Objection | undefined> {
  // Nobody but AWS can change such an instance, and the account may hide it.
  if (pass.status.owner === 'AutoMode') return undefined;
  const id = instanceId(pass);
  try {
    if (!(await pass.services.cloud.isProtected(id))) return undefined;
    const message = `${id} has termination or stop protection, so EC2 would refuse to terminate it.`;
    return waitFor('TerminationProtected', message);
  } catch (error) {
    // The permission goes by a tag, which an instance that is gone no longer has.
    if (error instanceof CloudError && error.isRefusal && isGoing(await describeInstance(pass)))
      return undefined;
    const denial = deniedRead(error, 'ec2:DescribeInstanceAttribute');
    if (!denial) throw error;
    return denial;
  }
}
