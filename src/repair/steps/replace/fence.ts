import type { Pod } from '../../../cluster/model.js';
import type { Fence } from '../../../reports/status.js';
import type { Millis } from '../../../support/clock.js';
import { describeError } from '../../../support/errors.js';
import { listSome, showTime } from '../../../support/text.js';
import { noteLocalData } from '../../observe/local-data.js';
import { mustLeave, podName } from '../../preview/pods.js';
import { recordDisruption } from '../../reporting/disruptions.js';
import { actionTaken } from '../../reporting/events.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import { evictionRound } from '../evictions.js';
import { apply } from '../marks.js';
import { KARPENTER_SHIELD, shield } from '../shield.js';
import { ADVANCE, deadline, type Stage } from '../types.js';
import { fenceMarksOf, fenceTo, type FenceMarks } from './fence-marks.js';
import { lingeringVolumes, VOLUME_POLL, volumeTimeout } from './volumes.js';

// Releasing the pods and volumes of a machine that is off, whoever owns it.

/** Does nothing once the Node is gone. The Node must have been read in this pass. */
export async function markFence(pass: Pass, wanted: Partial<FenceMarks>): Promise<void> {
  const node = pass.liveNode;
  if (!node) return;
  const change = fenceTo(node, pass.name, wanted);
  // The taint empties the node, and Karpenter would then terminate it past every guard of ours.
  if (wanted.taint && change.taints && pass.status.owner && !node.deleting) {
    const { annotations } = shield(node, pass.name, KARPENTER_SHIELD);
    change.annotations = { ...change.annotations, ...annotations };
  }
  pass.liveNode = await apply(pass.services, node, change);
  // Taking the last finalizer off completes a deletion.
  if (node.deleting && wanted.finalizer === false) await pass.readNode();
}

export async function boundPods({ services, spec }: Pass): Promise<Pod[]> {
  return (await services.cluster.listPods(spec.nodeName)).filter(mustLeave);
}

/** Notes what is about to be released, since afterwards nothing shows that it was there. */
export function openFence(pass: Pass, pods: Pod[]): Fence {
  const fence: Fence = { at: pass.timestamp() };
  for (const pod of pods) recordDisruption(fence, pod, 'Released');
  return (pass.status.fence = fence);
}

/**
 * Follows EC2's word that the machine is off. Any earlier, two copies of a pod could share a disk.
 * Returns the pods and volumes that Kubernetes has not let go of. The Node is kept until `ends`.
 */
export async function releaseWorkloads(pass: Pass, pods: Pod[], ends: Millis): Promise<string[]> {
  const { services, spec } = pass;
  const isMarked = (): boolean => pass.liveNode !== undefined && fenceMarksOf(pass.liveNode).taint;
  const wasMarked = isMarked();
  if (pass.liveNode && !wasMarked) await noteLocalData(pass, pass.liveNode, pods);
  await pass.save();
  await markFence(pass, { finalizer: pass.now < ends, taint: true });
  if (!wasMarked && isMarked()) {
    pass.emit(
      actionTaken('The machine is off: marked out of service to release pods and volumes.'),
    );
  }
  // Kubernetes would finish these deletions too, but looks only every 20 seconds.
  const round = await evictionRound(pass, pods, async (pod) => {
    await services.cluster.evict(pod, { immediately: true });
  });
  if (round.failed) {
    const error = describeError(round.failed.reason);
    services.log.warn({ node: spec.nodeName, error }, 'could not release a pod');
  }
  return [
    ...(await boundPods(pass)).map(podName),
    ...(await lingeringVolumes(services, spec.nodeName)),
  ];
}

export const releasePods: Stage = {
  name: 'ReleasingPods',
  outlivesNode: true,
  async run({ pass, config, repair, run, now }) {
    const { status } = pass;
    const pods = pass.liveNode ? await boundPods(pass) : [];
    if (pass.liveNode && (pods.length > 0 || run.drain !== 'Finished')) {
      if (!status.fence) openFence(pass, pods);
      const ends = deadline(run.stageSince, volumeTimeout(config));
      const left = await releaseWorkloads(pass, pods, ends);
      if (left.length > 0 && now < ends) {
        const message = `Waiting until ${showTime(ends)} for Kubernetes to release ${listSome(left)}.`;
        const until = Math.min(ends, now + VOLUME_POLL);
        return { kind: 'wait', reason: 'ReleasingPods', message, until, on: 'workloads' };
      }
    }
    // The pods count toward this repair's cost, even if they were released before it began.
    const released = status.fence?.disrupted;
    if (released) repair.disrupted = [...(repair.disrupted ?? []), ...released];
    status.fence &&= { at: status.fence.at, endedAt: pass.timestamp() };
    return ADVANCE;
  },
};

/** Left behind, the Node could be inherited, cordon and all, by the next machine with its IP. */
export const deleteNode: Stage = {
  name: 'DeletingNode',
  outlivesNode: true,
  async run({ pass, services }) {
    if (!pass.liveNode) return ADVANCE;
    requireLeadership(services);
    await services.cluster.deleteNode(pass.liveNode);
    if (fenceMarksOf(pass.liveNode).finalizer) {
      await pass.readNode();
      await markFence(pass, { finalizer: false });
    }
    pass.liveNode = undefined;
    return ADVANCE;
  },
};
