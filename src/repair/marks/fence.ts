// Releases the pods and volumes of a machine that is off. The fence goes up beside any repair, since
// someone else may be the one to remove the machine.
import type { Instance } from '../../cloud/port.js';
import type { Node, Pod } from '../../cluster/model.js';
import type { Facts } from '../../policy/facts.js';
import { machineOf } from '../../policy/fleet/machines.js';
import { approves } from '../../policy/guards/people.js';
import { askGuards } from '../../policy/guards/table.js';
import { waitingPlans, type Plan } from '../../policy/ladder.js';
import { isGoing, isOff, isOn } from '../../policy/liveness.js';
import { fenceEnd } from '../../policy/marks.js';
import { placePods } from '../../policy/preview/placement.js';
import { mustLeave, podName, podNames } from '../../policy/preview/pods.js';
import { runningStep, sentStep } from '../../policy/state.js';
import { endsNode } from '../../policy/steps/registry.js';
import { NOT_READY } from '../../reports/alerts.js';
import { distinct } from '../../support/collections.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { plural } from '../../support/text.js';
import { gatherAnswers } from '../lifecycle/answers.js';
import { noteLocalData } from '../observe/local-data.js';
import { noteMoving } from '../observe/moved.js';
import { describeInstance, instanceId } from '../observe/node.js';
import { actionTaken } from '../reporting/events.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { evictionRound, recordDisruption } from '../steps/drain/evictions.js';
import { lingeringVolumes, VOLUME_POLL } from '../steps/drain/volumes.js';
import { ownerOf } from '../steps/replace/owner.js';
import { troubleOf } from '../steps/waits.js';
import { hasOurTaint } from './changes.js';
import { placeMarks, releaseMarks } from './sync.js';

const RETRY = 15 * SECOND;

/** For a machine that is about to be off: the cloud controller deletes a dead Node within seconds. */
export async function guardNode(pass: Pass): Promise<void> {
  pass.status.fence ??= { stage: 'Guarding', since: pass.timestamp() };
  await placeMarks(pass, 'finalizer');
}

export async function boundPods({ services, spec }: Pass): Promise<Pod[]> {
  return (await services.cluster.listPods(spec.nodeName)).filter(mustLeave);
}

/**
 * Follows EC2's word that the machine is off. Any earlier, two copies of a pod could share a disk.
 * Returns the pods and volumes that Kubernetes has yet to let go of, until the wait runs out.
 */
export async function releaseWorkloads(pass: Pass, pods: Pod[]): Promise<string[]> {
  const { services, spec, status } = pass;
  if (status.fence?.stage === 'Released') return [];
  if (status.fence?.stage !== 'Releasing') {
    if (pass.liveNode) await noteLocalData(pass, pass.liveNode, pods);
    // Noted first, since afterwards nothing shows that they were there.
    status.fence = { stage: 'Releasing', since: pass.timestamp() };
    for (const pod of pods) recordDisruption(status.fence, pod, 'Released');
    noteMoving(pass, pods, true);
  }
  const { fence } = status;
  await pass.save();
  if (!hasOurTaint(pass.liveNode)) {
    // The taint empties the node, and Karpenter would then terminate it past every guard of ours.
    const isAtRisk = status.owner !== undefined && pass.liveNode?.deleting === false;
    await placeMarks(pass, 'finalizer', 'taint', ...(isAtRisk ? (['shield'] as const) : []));
    const news = 'The machine is off: marked out of service to release pods and volumes.';
    if (hasOurTaint(pass.liveNode)) pass.emit(actionTaken(news));
  }
  // Kubernetes would finish these deletions too, but looks only every 20 seconds.
  const { failed } = await evictionRound(pass, pods, async (pod) => {
    await services.cluster.evict(pod, { immediately: true });
  });
  const error = failed && describeError(failed.reason);
  if (error) services.log.warn({ node: spec.nodeName, error }, 'could not release a pod');
  const left = [
    ...(await boundPods(pass)).map(podName),
    ...(await lingeringVolumes(services, spec.nodeName)),
  ];
  if (left.length > 0 && pass.now < fenceEnd(fence, pass.config)) return left;
  fence.stage = 'Released';
  return [];
}

/** Puts the fence up for a dead node's alert, and takes it down if the machine is started again. */
export async function tendFence(pass: Pass, seen: Node): Promise<void> {
  const { status } = pass;
  const run = runningStep(status);
  // From its termination on, the replacement says when the machine is off.
  const isAboutToEnd = run?.stage === 'Terminating' && status.fence?.stage === 'Guarding';
  if (isAboutToEnd || endsNode(sentStep(status)?.step ?? '') || !isWorthALook(pass, seen)) return;
  try {
    if (await moveFence(pass)) return;
    const wasTainted = hasOurTaint(pass.liveNode);
    status.fence = undefined;
    if (!status.repair) status.moved = undefined;
    await releaseMarks(pass);
    if (wasTainted) pass.emit(actionTaken('The machine is on again: no longer out of service.'));
  } catch (error) {
    // The repair meets the same trouble and reports it. It must still be able to end.
    if (!troubleOf(error)) throw error;
    pass.services.log.warn({ node: seen.name, error: describeError(error) }, 'could not fence');
    pass.wakeBy(pass.now + RETRY);
  }
}

/** By the caches and the poll of NotReady nodes, whose news brings a pass. */
function isWorthALook(pass: Pass, seen: Node): boolean {
  const { fence } = pass.status;
  if (seen.ready === 'True' || (!fence && deathPlans(pass, seen).length === 0))
    return fence !== undefined;
  const state = machineOf(seen, pass.fleet.current().machines)?.state;
  if (fence) return fence.stage !== 'Released' || isOn(state);
  return isOff(state) || state === 'shutting-down';
}

/** False if there is to be no fence. */
async function moveFence(pass: Pass): Promise<boolean> {
  const { status } = pass;
  const node = await pass.readNode();
  if (!node) return true;
  const isOpen = status.fence !== undefined && status.fence.stage !== 'Guarding';

  // This waits for no answer of AWS's, or an outage there would keep the Node from being deleted.
  if (node.ready === 'True' || (!isOpen && deathPlans(pass, node).length === 0)) return false;
  const instance = await describeInstance(pass);
  if (isOn(instance?.state)) return false;
  if (!isOpen && (!instance || !(await mayFence(pass, node, instance)))) return false;
  if (instance?.state === 'shutting-down' && !isOpen) await guardNode(pass);
  if (status.fence?.stage === 'Released') return true;

  // One that was started and is stopping again may run its pods for a while yet.
  if (!instance || isOff(instance.state)) {
    const pods = await boundPods(pass);
    if (!isOpen) await announceFence(pass, pods, instance?.state ?? 'terminated');
    if ((await releaseWorkloads(pass, pods)).length === 0) return true;
  }
  if (status.fence?.stage === 'Releasing') {
    pass.interests.add('workloads');
    pass.wakeBy(pass.now + VOLUME_POLL);
  }
  return true;
}

/** The alerts that ask for this node to be replaced as dead, each as the plan for that step. */
function deathPlans(facts: Facts, node: Node): Plan[] {
  const { status } = facts;
  if (node.ready === 'True') return [];
  return waitingPlans(facts).flatMap(({ cause, dryRun, repairId: next }): Plan[] => {
    const step = cause.ladder.find(endsNode);
    const repairId = status.repair?.cause.key === cause.key ? status.repair.id : next;
    const isApproved = !cause.needsApproval || approves(facts.spec.requests?.approve, repairId);
    if (cause.problem !== NOT_READY || !step || dryRun || !isApproved) return [];
    return [{ repairId, cause, rung: cause.ladder.indexOf(step), step, dryRun }];
  });
}

async function mayFence(pass: Pass, node: Node, instance: Instance): Promise<boolean> {
  pass.interests.add('fleet');
  for (const plan of instance.managed ? [] : deathPlans(pass, node)) {
    const objection =
      askGuards('fence', pass.question(node, plan, {})) ??
      askGuards('fence', pass.question(node, plan, await gatherAnswers(pass, node, plan, 'fence')));
    // Nothing can undo a termination, and the owner may have forgotten the machine already.
    if (!objection && (isGoing(instance) || (await ownerOf(pass).expectsRunning(pass))))
      return true;
    pass.wakeBy(objection ? (objection.until ?? Infinity) : pass.now + 4 * RETRY);
  }
  return false;
}

async function announceFence(pass: Pass, pods: Pod[], state: Instance['state']): Promise<void> {
  if (pods.length === 0) return;
  const recreated = pods.filter((pod) => pod.controller);
  const { why } = await placePods(pass.spec.nodeName, recreated, pass.services.cluster);
  const unmanaged = podNames(pods.filter((pod) => !pod.controller));
  const stranded = distinct([
    why && `${why}.`,
    unmanaged && `No controller recreates ${unmanaged}.`,
  ]).filter(Boolean);
  const what = `EC2 reports ${instanceId(pass)} ${state}, so these are released to start elsewhere: ${podNames(pods)}.`;
  tell(pass, {
    headline: `${pass.spec.nodeName} is ${state}: releasing ${plural(pods.length, 'pod')}`,
    detail: [what, ...stranded].join(' '),
    needsAttention: stranded.length > 0,
  });
}
