import { isOffOnPurpose } from '../../../../policy/fleet/machines.js';
import { isGoing } from '../../../../policy/liveness.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { drainUnless, isStillDrained } from '../../drain/drain.js';
import { awaitLoadBalancers } from '../../drain/load-balancers.js';
import { drainOf } from '../../drain/remaining.js';
import { ADVANCE, type Owner, type Stage } from '../../types.js';
import { terminationObjection } from '../losses.js';
import { checkPlacement } from '../successor.js';
import { awaitTermination, terminate } from '../termination.js';
import { confirmDetach, sendDetach } from './detach.js';
import { isOutdated, membershipObjection, suspendedHealthChecks } from './objections.js';
import { awaitLateSuccessor, awaitSuccessor, lookAtSuccessor } from './successor.js';

const sendTerminate: Stage = {
  async run(context) {
    const { pass, config } = context;
    const { detached } = pass.status;
    const instance = await describeInstance(pass);
    if (isGoing(instance)) return ADVANCE;
    const withoutSuccessor = await lookAtSuccessor(context);
    if (withoutSuccessor) return withoutSuccessor;
    if (!(await isStillDrained(context))) return { kind: 'advance', to: 'CheckingPlacement' };
    if (!detached || config.replace.oldInstance !== 'keep') return terminate(context, instance);

    detached.kept = true;
    detached.members = undefined;
    const isBound = drainOf(context.run).result === 'Skipped' && !pass.status.fence;
    const pods = isBound ? ', with its pods still bound to it' : '';
    const message = `Replaced by ${detached.successor?.nodeName ?? ''}; ${instanceId(pass)} is kept (replace.oldInstance)${pods}.`;
    return { kind: 'succeed', reason: 'OldInstanceKept', message };
  },
};

/** The instance is detached, so that its group launches a successor, and terminated by us. */
export const autoScalingGroup: Owner = {
  stages: {
    Detaching: sendDetach,
    ConfirmingDetach: confirmDetach,
    AwaitingSuccessor: awaitSuccessor,
    CheckingPlacement: checkPlacement(({ detached }) => detached?.successor?.nodeName),
    Draining: drainUnless(lookAtSuccessor),
    // An instance stays `Detaching` while its group's own load balancers drain its connections.
    AwaitingLoadBalancers: awaitLoadBalancers(async ({ pass, services }) => {
      const membership = await services.cloud.describeMembership(instanceId(pass));
      return membership?.lifecycle === 'Detaching'
        ? `the load balancers of ${membership.group}`
        : undefined;
    }),
    Terminating: sendTerminate,
    AwaitingTermination: awaitTermination,
    AwaitingLateSuccessor: awaitLateSuccessor,
  },
  objection: (pass, step) => membershipObjection(pass.services.cloud, instanceId(pass), step),
  lossObjection: (pass, node, plan) =>
    terminationObjection(pass, node, plan, () => suspendedHealthChecks(pass, node, plan)),
  async expectsRunning(pass) {
    if (pass.status.detached?.confirmed) return true;
    const membership = await pass.services.cloud.describeMembership(instanceId(pass));
    return membership !== undefined && !isOffOnPurpose({ membership });
  },
  needsCordon: (pass) => isOutdated(pass.services.cloud, instanceId(pass)),
};
