import { instanceId } from '../../../observe/instance.js';
import { isOffOnPurpose } from '../../../policy/fleet/machines.js';
import { cordon } from '../../cordon.js';
import { drainUnless } from '../../drain.js';
import { keepEvidence } from '../../evidence.js';
import { awaitJobs } from '../../jobs.js';
import { releaseByName } from '../../marks.js';
import { checkPermission } from '../../permission.js';
import { SCALE_DOWN_ANNOTATION } from '../../shield.js';
import { deleteNode, releasePods } from '../fence.js';
import { terminationObjection } from '../losses.js';
import type { Owner } from '../owner.js';
import { checkPlacement } from '../successor.js';
import { awaitTermination } from '../termination.js';
import { awaitVolumes } from '../volumes.js';
import { missingSuccessor } from './deadline.js';
import { awaitDeregistration } from './deregistration.js';
import { confirmDetach, sendDetach } from './detach.js';
import { suspendedHealthChecks } from './health-checks.js';
import { membershipObjection } from './objections.js';
import { reviewDetached } from './review.js';
import { awaitLateSuccessor, awaitSuccessor, lookAtSuccessor } from './successor.js';
import { sendTerminate } from './terminate.js';
import { isDueToGo } from './update.js';

/** The instance is detached, so that its group launches a successor, and terminated by us. */
export const autoScalingGroup: Owner = {
  stages: [
    checkPermission,
    cordon,
    awaitJobs,
    sendDetach,
    confirmDetach,
    awaitSuccessor,
    checkPlacement(({ detached }) => detached?.successor?.nodeName),
    drainUnless(lookAtSuccessor),
    awaitVolumes,
    awaitDeregistration,
    keepEvidence,
    sendTerminate,
    awaitTermination,
    releasePods,
    deleteNode,
    awaitLateSuccessor,
  ],
  shield: (step) => (step === 'cordon' ? [] : [SCALE_DOWN_ANNOTATION]),
  objection: (pass, step) => membershipObjection(pass.services.cloud, instanceId(pass), step),
  lossObjection: (pass, node, plan) =>
    terminationObjection(pass, node, plan, () => suspendedHealthChecks(pass, node, plan)),
  async expectsRunning(pass) {
    if (pass.status.detached?.confirmed) return true;
    const membership = await pass.services.cloud.describeMembership(instanceId(pass));
    return membership !== undefined && !isOffOnPurpose({ membership });
  },
  needsCordon: (pass) => isDueToGo(pass.services.cloud, instanceId(pass)),
  async finalize(pass, { steps }) {
    const successor = pass.status.detached?.successor?.nodeName;
    if (successor) await releaseByName(pass.services, successor, pass.name);
    const mayHaveBeenSent = steps.some((run) => run.step === 'replace' && run.sends);
    await reviewDetached(pass, mayHaveBeenSent);
  },
  missedDeadline: missingSuccessor,
  review: (pass) => reviewDetached(pass, true),
};
