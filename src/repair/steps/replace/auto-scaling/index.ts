import { isGoing } from '../../../../policy/liveness.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { drainUnless, isStillDrained } from '../../drain/drain.js';
import { awaitLoadBalancers } from '../../drain/load-balancers.js';
import { drainOf } from '../../drain/remaining.js';
import { ADVANCE, type Stage, type Stages } from '../../types.js';
import { awaitTermination, terminate } from '../termination.js';
import { confirmDetach, sendDetach } from './detach.js';
import { awaitLateSuccessor, awaitSuccessor, lookAtSuccessor } from './successor.js';

const sendTerminate: Stage = {
  async run(context) {
    const { pass, config } = context;
    const { detached } = pass.status;
    const instance = await describeInstance(pass);
    if (isGoing(instance)) return ADVANCE;
    const withoutSuccessor = await lookAtSuccessor(context);
    if (withoutSuccessor) return withoutSuccessor;
    if (!(await isStillDrained(context))) return { kind: 'advance', to: 'AwaitingRoom' };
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
export const autoScalingStages: Stages = {
  Detaching: sendDetach,
  ConfirmingDetach: confirmDetach,
  AwaitingSuccessor: awaitSuccessor,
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
};
