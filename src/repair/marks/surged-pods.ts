import { SURGE_MARK } from '../../cluster/model.js';
import { isForbidden } from '../../cluster/port.js';
import { runningStep } from '../../policy/state.js';
import { describeError } from '../../support/errors.js';
import { tell } from '../reporting/outbox.js';
import { Pass } from '../runtime/pass.js';
import { requireLeadership, type Services } from '../runtime/services.js';

/** Once the drain is over, however it ended, no pod stays without its ReplicaSet. */
export async function endSurge(pass: Pass): Promise<void> {
  const { status, services, spec } = pass;
  const stage = runningStep(status)?.stage;
  if (!status.surging || stage === 'Draining' || stage === 'AwaitingRoom') return;
  try {
    await returnSurged(services, spec.nodeName);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    const detail = `${describeError(error)} Delete the pods on the node that have the annotation ${SURGE_MARK}.`;
    tell(pass, { headline: `A pod on ${spec.nodeName} is left without its ReplicaSet`, detail });
  }
  status.surging = undefined;
}

export async function returnSurged(services: Services, nodeName: string): Promise<void> {
  const pods = await services.cluster.listPods(nodeName);
  for (const pod of pods.filter(({ surged, deleteBy }) => surged && !deleteBy)) {
    requireLeadership(services);
    await services.cluster.setSurged(pod, false);
  }
}
