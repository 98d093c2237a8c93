import { CloudError, tryReads } from '../../../cloud/port.js';
import { MINUTE } from '../../../support/duration.js';
import { instanceId } from '../../observe/instance.js';
import { isUnreachable } from '../../policy/liveness.js';
import { deniedLoadBalancers } from '../../steps/load-balancers.js';
import type { Check } from './types.js';

/** Finds before the cordon what would hold the step after its drain. */
export const loadBalancersReadable: Check = async (pass, { plan: { step }, node, config, now }) => {
  const asksThem = (step === 'reboot' || step === 'replace') && !isUnreachable(node);
  if (!asksThem || config.drain.loadBalancerTimeout === 0) return undefined;
  try {
    await tryReads(pass.services.loadBalancers, instanceId(pass));
    return undefined;
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    const objection = deniedLoadBalancers(error);
    return objection && { ...objection, until: now + MINUTE };
  }
};
