import { hasCode } from '../cluster/api/index.js';
import { KubernetesLease } from '../cluster/kubernetes-lease.js';
import type { Millis } from '../support/clock.js';
import { SECOND } from '../support/duration.js';
import { describeError } from '../support/errors.js';
import { showAge } from './age.js';
import type { Installation } from './installation.js';

export interface Leader {
  /** Absent: nobody leads, or that cannot be seen. */
  name?: string;
  state: 'leading' | 'none' | 'unknown';
  message: string;
  /** Absent if no leader says. */
  dryRun?: boolean | undefined;
}

/** The Lease holds the leader's time, and we compare it with ours. */
const CLOCK_SKEW = 15 * SECOND;

export async function readLeader(installation: Installation, now: Millis): Promise<Leader> {
  const none = (why: string): Leader => ({ state: 'none', message: `none: ${why}` });
  try {
    const lease = await new KubernetesLease(installation).read();
    if (!lease) return none(`no receiver has run in the namespace ${installation.namespace}`);
    if (!lease.holder) return none('the last one has stopped');
    const silence = now - lease.renewedAt;
    if (silence > lease.duration + CLOCK_SKEW) {
      return none(`${lease.holder} last renewed the Lease ${showAge(silence)} ago`);
    }
    return { state: 'leading', name: lease.holder, message: lease.holder, dryRun: lease.dryRun };
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return { state: 'unknown', message: `unknown: ${describeError(error)}` };
  }
}
