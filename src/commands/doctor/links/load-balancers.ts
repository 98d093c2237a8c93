import { AwsLoadBalancers } from '../../../cloud/aws-load-balancers.js';
import { CloudError, tryReads } from '../../../cloud/port.js';
import { systemClock as clock } from '../../../support/clock.js';
import { warning, type Finding } from '../finding.js';

const ADD_ENDPOINT = 'A private cluster needs the VPC endpoint elasticloadbalancing.';

/** Makes the reads of a drain, on one load balancer of each kind. Undefined if all went well. */
export async function tryLoadBalancers(
  region: string | undefined,
  instanceId: string,
): Promise<Finding | undefined> {
  const loadBalancers = new AwsLoadBalancers({ clock, client: { region } });
  try {
    await tryReads(loadBalancers, instanceId);
    return undefined;
  } catch (error) {
    if (!(error instanceof CloudError) || error.failure === 'denied') throw error;
    return warning(
      `repairs wait for load balancers by the timer alone. ${error.message}`,
      ADD_ENDPOINT,
    );
  } finally {
    loadBalancers.close();
  }
}
