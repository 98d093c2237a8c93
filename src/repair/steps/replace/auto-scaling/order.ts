import type { Instance, Reservation } from '../../../../cloud/port.js';
import type { Node } from '../../../../cluster/model.js';
import { isOverridden } from '../../../../policy/facts.js';
import { approvalFor, approves } from '../../../../policy/guards/people.js';
import { waitFor, type Ruling } from '../../../../policy/guards/types.js';
import { isSound, isUnreachable } from '../../../../policy/liveness.js';
import type { Order } from '../../../../reports/step-run.js';
import { MINUTE } from '../../../../support/duration.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { Pass } from '../../../runtime/pass.js';
import { unlessTrouble } from '../../waits.js';

// Does the successor come before the termination, or after it?

/** A managed node group's own hook only drains the node, as we have done. */
const EKS_HOOK = 'Terminate-LC-Hook';

export async function chooseOrder(pass: Pass, node: Node): Promise<Order> {
  const {
    config,
    status,
    services: { cloud },
  } = pass;
  const { order, oldInstance } = config.replace;
  if (status.detached ?? oldInstance === 'keep') return { terminatesFirst: false, hooks: [] };
  const [instance, membership] = await Promise.all([
    describeInstance(pass),
    cloud.describeMembership(instanceId(pass)),
  ]);
  const reading = cloud.listTerminationHooks(membership?.group ?? '');
  // A hook would hold a dead machine, and its pods, until it timed out.
  const isSettled = order === 'successor-first' || (isUnreachable(node) && !isSound(instance));
  const hooks = ((await (isSettled ? reading.catch(unlessTrouble) : reading)) ?? []).filter(
    (name) => name !== EKS_HOOK,
  );
  if (isSettled) return { terminatesFirst: false, hooks };
  const reservation = await reservationOf(pass, instance);
  const lacksSpare = (reservation?.isFull && reservation.isTargeted) || undefined;
  const runsHooks = hooks.length > 0 && !isUnreachable(node);
  return {
    terminatesFirst: order === 'terminate-first' || (lacksSpare ?? runsHooks),
    lacksSpare,
    hooks,
  };
}

export async function reservationOf(
  { services }: Pass,
  instance: Instance | undefined,
): Promise<Reservation | undefined> {
  return instance?.reservationId
    ? services.cloud.describeReservation(instance.reservationId)
    : undefined;
}

/** Another launch may take the place that the termination frees, so a person decides. */
export function spareObjection(pass: Pass, repairId: string): Ruling {
  const isAllowed =
    pass.config.replace.order === 'terminate-first' ||
    approves(pass.spec.requests?.approve, repairId, 'drain') ||
    isOverridden(pass, repairId);
  if (isAllowed) return undefined;
  const message =
    `The capacity reservation of ${instanceId(pass)} is full, so no successor can launch until it is terminated. ` +
    `To drain and terminate it first, run \`node-remediator approve ${pass.spec.nodeName}\`.`;
  return {
    ...waitFor('NoRoom', message, pass.now + MINUTE),
    approval: approvalFor(repairId, 'drain'),
  };
}
