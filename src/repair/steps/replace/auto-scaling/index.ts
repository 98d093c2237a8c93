import type { Instance } from '../../../../cloud/port.js';
import { isLeavingGroup } from '../../../../policy/fleet/machines.js';
import { isGoing } from '../../../../policy/liveness.js';
import { vacatedBy } from '../../../../policy/state.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { drainUnless, isStillDrained } from '../../drain/drain.js';
import { awaitLoadBalancers } from '../../drain/load-balancers.js';
import { drainOf } from '../../drain/remaining.js';
import {
  ADVANCE,
  cancel,
  INSTANCE_GONE,
  type NodeContext,
  type Outcome,
  type Stage,
  type Stages,
} from '../../types.js';
import { terminate, watchTermination } from '../termination.js';
import { confirmDetach, earlierMembers, sendDetach } from './detach.js';
import { groupOf, membershipObjection } from './objections.js';
import {
  awaitLateSuccessor,
  awaitSuccessor,
  claimSuccessor,
  lookAtSuccessor,
} from './successor.js';

const sendTerminate: Stage = {
  async run(context) {
    const { pass, config } = context;
    const { detached } = pass.status;
    const instance = await describeInstance(pass);
    if (isGoing(instance)) return vacatedBy(pass.status) ? ADVANCE : INSTANCE_GONE;
    const withoutSuccessor = await lookAtSuccessor(context);
    if (withoutSuccessor) return withoutSuccessor;
    if (!(await isStillDrained(context))) return { kind: 'advance', to: 'AwaitingRoom' };
    if (!detached) return terminateInGroup(context, instance);
    if (config.replace.oldInstance !== 'keep') return terminate(context, instance);

    detached.kept = true;
    detached.members = undefined;
    const isBound = drainOf(context.run).result === 'Skipped' && !pass.status.fence;
    const pods = isBound ? ', with its pods still bound to it' : '';
    const message = `Replaced by ${detached.successor?.nodeName ?? ''}; ${instanceId(pass)} is kept (replace.oldInstance)${pods}.`;
    return { kind: 'succeed', reason: 'OldInstanceKept', message };
  },
};

async function terminateInGroup(context: NodeContext, instance?: Instance): Promise<Outcome> {
  const {
    pass,
    services: { cloud },
    run,
  } = context;
  const id = instanceId(pass);
  const [objection, group] = await Promise.all([
    membershipObjection(cloud, id, run.step),
    groupOf(cloud, id),
  ]);
  if (objection ?? !group) return objection ? cancel(objection) : INSTANCE_GONE;
  const outcome = await terminate(context, instance);
  if (outcome.kind !== 'send') return outcome;
  const members = earlierMembers(context, group.name, group);
  pass.status.vacancy ??= { group: group.name, at: pass.timestamp(), members };
  return {
    ...outcome,
    name: 'TerminateInstanceInAutoScalingGroup',
    description: `Terminating ${id} through ${group.name}, which then launches a successor.`,
    call: () => cloud.terminateInGroup(id),
  };
}

/** While its hooks run, only the group shows that a call without an answer has arrived. */
const awaitTermination: Stage = {
  committed: true,
  outlivesNode: true,
  async run(context) {
    const call = context.run.calls.TerminateInstanceInAutoScalingGroup;
    if (call && !call.accepted) {
      const membership = await context.services.cloud.describeMembership(instanceId(context.pass));
      call.accepted = !membership || isLeavingGroup({ membership }) || undefined;
    }
    const outcome = await watchTermination(context, call);
    if (!call || outcome.kind !== 'wait' || !outcome.aside || (await claimSuccessor(context.pass)))
      return outcome;
    // Until the group is seen to launch a sound node, it must lose no other.
    return { ...outcome, aside: undefined };
  },
};

/** The instance is detached, so that its group launches a successor, and terminated by us. Or its group terminates it. */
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
