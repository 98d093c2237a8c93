import { NODE_POOL_LABEL } from '../../../../cluster/machine.js';
import type { Node, Placeholder, Pod } from '../../../../cluster/model.js';
import { ANY_VERSION, isForbidden } from '../../../../cluster/port.js';
import { pinnedPods, strandedPods } from '../../../../policy/preview/placement.js';
import { mustLeave } from '../../../../policy/preview/pods.js';
import { withoutLag } from '../../../../policy/preview/without-lag.js';
import { referenceTo, type Report } from '../../../../reports/schema.js';
import type { StepRun } from '../../../../reports/step-run.js';
import { describeError } from '../../../../support/errors.js';
import type { Pass } from '../../../runtime/pass.js';
import { requireLeadership, type Services } from '../../../runtime/services.js';

const ALWAYS_SELECTED = [
  NODE_POOL_LABEL,
  'topology.kubernetes.io/zone',
  'kubernetes.io/arch',
  'kubernetes.io/os',
];

/** These tell of one node's state, and no new node will have them. */
const PASSING_TAINT = /^(node\.kubernetes\.io|karpenter\.sh)\//;

/** The pods that a drain would send looking for another node. */
export async function movingPods({ services, liveNode }: Pass, node: Node): Promise<Pod[]> {
  const { cluster } = services;
  // No older than the cordon, so that none is missed that was bound just before it.
  const pods = (await cluster.listPods(node.name, liveNode?.resourceVersion ?? ANY_VERSION)).filter(
    (pod) => mustLeave(pod) && isYetToBeMadeAgain(pod),
  );
  const pinned = await pinnedPods(node, pods, cluster);
  return pods.filter((pod) => !pinned.includes(pod));
}

/** A StatefulSet makes the next pod when the last is gone, and others do so as it starts to go. */
function isYetToBeMadeAgain({ controller, deleteBy }: Pod): boolean {
  return controller !== undefined && (deleteBy === undefined || controller.kind === 'StatefulSet');
}

export async function podsWithoutRoom(pass: Pass, node: Node): Promise<Pod[]> {
  const { cluster } = pass.services;
  const pods = await movingPods(pass, node);
  const stranded = await strandedPods(node.name, pods, cluster);
  return stranded.length > 0 ? stranded : strandedPods(node.name, pods, withoutLag(cluster));
}

/** Asks for room for all the pods, on a node like this one in every label that they select by. */
export function placeholderFor(report: Report, node: Node, pods: Pod[]): Placeholder {
  const selected = pods.flatMap((pod) => pod.nodeTerms?.flat().map(({ key }) => key) ?? []);
  const keys = new Set([...ALWAYS_SELECTED, ...selected]);
  keys.delete('kubernetes.io/hostname');
  // A placeholder claims no device, so only the same type of machine is sure to have them.
  if (pods.some((pod) => pod.deviceClaims)) keys.add('node.kubernetes.io/instance-type');
  const requests: Record<string, number> = {};
  for (const [name, amount] of pods.flatMap((pod) => Object.entries(pod.requests))) {
    requests[name] = (requests[name] ?? 0) + amount;
  }
  return {
    owner: referenceTo(report),
    nodeSelector: Object.fromEntries(Object.entries(node.labels).filter(([key]) => keys.has(key))),
    tolerations: node.taints
      .filter(({ key }) => !PASSING_TAINT.test(key))
      .map(({ key, effect }) => ({ key, operator: 'Exists', effect })),
    requests,
  };
}

/** False if that is denied, as after `karpenter.enabled` was switched off. A repair must still end. */
export async function removePlaceholder(services: Services, report: string): Promise<boolean> {
  requireLeadership(services);
  try {
    await services.karpenter.deletePlaceholder(report);
    return true;
  } catch (error) {
    if (!isForbidden(error)) throw error;
    services.log.warn({ report, error: describeError(error) }, 'could not delete a placeholder');
    return false;
  }
}

export function placementOf(run: StepRun): NonNullable<StepRun['progress']['placement']> {
  return (run.progress.placement ??= {});
}
