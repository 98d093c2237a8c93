import { CloudError } from '../../../cloud/port.js';
import { isForbidden } from '../../../cluster/port.js';
import { SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { pauseObjection } from '../../policy/guards/pause.js';
import type { Objection, Question } from '../../policy/guards/types.js';
import type { Pass } from '../../runtime/pass.js';
import { cloudTrouble } from '../stage-errors.js';
import { alertStands, heartbeatHeard, oneCluster } from './alertmanager.js';
import { drainable } from './drainable.js';
import {
  hadTimeToReturn,
  instanceFit,
  mayBeTerminated,
  reallyLost,
  restartHadItsTurn,
} from './instance.js';
import { loadBalancersReadable } from './load-balancers.js';
import type { Check } from './types.js';

const CLOUD_RETRY = 15 * SECOND;

const notPausedLive: Check = async ({ services }, { now }) =>
  pauseObjection(await services.cluster.readPause(), now);

const CHECKS: Check[] = [
  alertStands,
  oneCluster,
  heartbeatHeard,
  notPausedLive,
  instanceFit,
  hadTimeToReturn,
  restartHadItsTurn,
  reallyLost,
  drainable,
  mayBeTerminated,
  loadBalancersReadable,
];

export async function runChecks(pass: Pass, question: Question): Promise<Objection | undefined> {
  try {
    for (const check of question.plan.exhausted ? [alertStands, oneCluster] : CHECKS) {
      const objection = await check(pass, question);
      if (objection) return objection;
    }
    return undefined;
  } catch (error) {
    const wait = { verdict: 'wait', until: pass.now + CLOUD_RETRY } as const;
    if (error instanceof CloudError) return { ...wait, ...cloudTrouble(error) };
    if (isForbidden(error))
      return { ...wait, reason: 'AccessDenied', message: describeError(error) };
    throw error;
  }
}
