import type { Pod } from '../../../cluster/model.js';
import { pinnedPods } from '../../../policy/preview/placement.js';
import { podName } from '../../../policy/preview/pods.js';
import { isServedElsewhere, needingTwins, surgeable } from '../../../policy/preview/surge.js';
import { holdsNode } from '../../../policy/steps/registry.js';
import { noteMoving } from '../../observe/moved.js';
import { actionTaken } from '../../reporting/events.js';
import { requireLeadership } from '../../runtime/services.js';
import { searchRoom } from '../room/search.js';
import type { Context, NodeContext } from '../types.js';
import { describeRefusal, unlessDenied } from '../waits.js';
import type { Remaining } from './remaining.js';

// Moves a Deployment's pod with no gap: its ReplicaSet lets go of it and starts a twin, and it serves on.

/** Starts the twins that are needed, and returns the pods that may be evicted now. */
export async function startTwins(
  context: NodeContext,
  due: Pod[],
  { standing, budgets }: Remaining,
): Promise<Pod[]> {
  const { pass, services, config, run } = context;
  if (!config.drain.surge) return due;
  const needy = (await needingTwins(standing, budgets, services.cluster)).filter((pod) =>
    due.includes(pod),
  );
  // A twin with nowhere to start would only hold the drain up.
  const homeless = run.progress.room?.without ? (await searchRoom(pass, needy)).stranded : [];
  const pinned = await pinnedPods(context.node, needy, services.cluster);
  const wanted = needy.filter((pod) => ![...homeless, ...pinned].includes(pod));
  const pods = (await surgeable(wanted, services.cluster).catch(unlessDenied)) ?? [];
  if (pods.length === 0) return due;
  pass.status.surging = true;
  if (!holdsNode(run.step)) noteMoving(pass, standing);
  await pass.save();
  const surged: Pod[] = [];
  for (const pod of pods) {
    requireLeadership(services);
    const refusal = await services.cluster.setSurged(pod, true).catch(describeRefusal);
    if (!refusal) surged.push(pod);
    const name = podName(pod);
    pass.emit(
      actionTaken(
        refusal
          ? `${name} gets no twin: ${refusal}`
          : `Starting a twin of ${name} before its eviction.`,
      ),
    );
  }
  return due.filter((pod) => !surged.includes(pod));
}

/** The surged pods that must serve on, each with the reason in words. */
export async function awaitingTwins({ services }: Context, pods: Pod[]): Promise<[Pod, string][]> {
  const waiting: [Pod, string][] = [];
  for (const pod of pods.filter(({ surged, ready }) => surged && ready)) {
    if (await isServedElsewhere(pod, services.cluster)) continue;
    if ((await services.cluster.isStillWanted(pod).catch(unlessDenied)) === false) continue;
    waiting.push([pod, `The twin of ${podName(pod)} is not Ready`]);
  }
  return waiting;
}
