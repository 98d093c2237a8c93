import { SURGE_MARK } from '../../cluster/model.js';
import { runningStep } from '../../policy/state.js';
import { tell } from '../reporting/outbox.js';
import { Pass } from '../runtime/pass.js';
import { requireLeadership, type Services } from '../runtime/services.js';
import { describeRefusal } from '../steps/waits.js';

/** Once the drain is over, however it ended, no pod stays without its ReplicaSet. */
export async function endSurge(pass: Pass): Promise<void> {
  const { status, services, spec } = pass;
  const stage = runningStep(status)?.stage;
  if (!status.surging || stage === 'Draining' || stage === 'AwaitingRoom') return;
  try {
    await returnSurged(services, spec.nodeName);
  } catch (error) {
    const detail = `${describeRefusal(error)} Delete the pods on the node that have the annotation ${SURGE_MARK}.`;
    tell(pass, { headline: `A pod on ${spec.nodeName} is left without its ReplicaSet`, detail });
  }
  status.surging = undefined;
}

export async function returnSurged(services: Services, nodeName: string): Promise<void> {
  const pods = await services.cluster.listPods(nodeName);
  for (const pod of pods.filter(({ surged, deleteBy }) => surged && !deleteBy)) {
    const isWanted = await services.cluster.isStillWanted(pod);
    requireLeadership(services);
    // Nothing would adopt it, and without our mark nothing would ever remove it.
    if (!isWanted && (await services.cluster.evict(pod)).result !== 'refused') continue;
    await services.cluster.setSurged(pod, false);
  }
}
