import type { Budget, LiveNode, Node, Pod } from '../../cluster/model.js';
import { PLACEHOLDER } from '../../cluster/workload.js';
import type { Config } from '../../config/schema.js';
import { toTimestamp, type Millis } from '../../support/clock.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../support/duration.js';
import { matches } from '../../support/selector.js';
import { listSome } from '../../support/text.js';
import { isOverridden, type Facts } from '../facts.js';
import { isLost } from '../liveness.js';
import { DO_NOT_DISRUPT, SAFE_TO_EVICT } from '../ownership.js';
import { DRAINS } from '../reasons/drains.js';

/** Their pods are somebody's workload, however they are pinned. */
const WORKLOAD_KINDS = ['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job'];
const NAMES_SHOWN = 5;
const UNITS: Record<string, number> = { ms: 1, s: SECOND, m: MINUTE, h: HOUR, d: DAY };
const DURATION_PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;
const LONGEST_PROTECTION = 100 * 365 * DAY;

export function podName(pod: Pick<Pod, 'namespace' | 'name'>): string {
  return `${pod.namespace}/${pod.name}`;
}

/** Sorted, so that a message does not change with the order of a list. */
export function podNames(pods: Pod[]): string {
  return listSome(pods.map(podName).sort(), NAMES_SHOWN);
}

/** Whether a drain waits for this pod to go. */
export function mustLeave(pod: Pod): boolean {
  return !pod.finished && !belongsToNode(pod);
}

/** A per-node controller's pod, or a helper such as a CSI driver's mount pod. */
export function belongsToNode(pod: Pod): boolean {
  const kind = pod.controller?.kind ?? '';
  if (pod.mirror || pod.servesNode || kind === 'DaemonSet' || kind === 'Node') return true;
  return !WORKLOAD_KINDS.includes(kind) && pod.claims.length === 0 && isTied(pod);
}

/** Controllers select a node by its name. A hostname is how people pin, so it needs a second sign. */
function isTied(pod: Pod): boolean {
  const selects = (field: string): boolean =>
    pod.nodeTerms?.every((term) =>
      term.some(
        ({ key, operator, values }) => key === field && operator === 'In' && values.length === 1,
      ),
    ) ?? false;
  return selects('metadata.name') || (selects('kubernetes.io/hostname') && toleratesCordon(pod));
}

export function toleratesCordon(pod: Pod): boolean {
  return pod.tolerations.some(
    ({ key, operator, effect }) =>
      (key ? key === 'node.kubernetes.io/unschedulable' : operator === 'Exists') &&
      (!effect || effect === 'NoSchedule'),
  );
}

/** A protected pod that ends by itself: that of a Job, or of a kind such as PyTorchJob. */
export function isProtectedJob(pod: Pod, policy: PodPolicy, now: Millis): boolean {
  const isJob = pod.controller?.kind.endsWith('Job') === true;
  return isJob && protection(pod, policy, now) !== undefined;
}

export function budgetsOf<T extends Budget>(pod: Pod, budgets: T[]): T[] {
  return budgets.filter(
    ({ namespace, selector }) =>
      namespace === pod.namespace && selector !== undefined && matches(selector, pod.labels),
  );
}

/** Why this pod may not be stopped now, budgets aside. */
export function protection(pod: Pod, policy: PodPolicy, now: Millis): Obstacle | undefined {
  if (pod.finished || pod.deleteBy !== undefined) return undefined;
  // DaemonSet and mirror pods are not evicted, but they stop with the machine, so they may ask too.
  const annotated = policy.ignores?.includes(DO_NOT_DISRUPT) ? undefined : doNotDisrupt(pod, now);
  if (annotated || !mustLeave(pod)) return annotated;
  if (pod.safeToEvict === 'false' && !pod.pending && !policy.ignores?.includes(SAFE_TO_EVICT)) {
    const message = `Pod ${podName(pod)} is annotated ${SAFE_TO_EVICT}=false; let it finish, or remove that`;
    return { reason: 'DoNotDisrupt', message };
  }
  const isOurs = pod.labels['app.kubernetes.io/name'] === PLACEHOLDER;
  if (!pod.controller && !isOurs && policy.unmanagedPods === 'wait') {
    const message = `No controller would recreate pod ${podName(pod)}; delete it, or set drain.unmanagedPods to evict`;
    return { reason: 'UnsafeEviction', message };
  }
  if (pod.usesEmptyDir && policy.emptyDirPods === 'wait') {
    const message = `Pod ${podName(pod)} would lose its emptyDir; delete it, or set drain.emptyDirPods to evict`;
    return { reason: 'UnsafeEviction', message };
  }
  return undefined;
}

function doNotDisrupt(pod: Pod, now: Millis): Obstacle | undefined {
  const subject = `Pod ${podName(pod)} is annotated ${DO_NOT_DISRUPT}`;
  if (pod.doNotDisrupt === 'true') {
    return { reason: 'DoNotDisrupt', message: `${subject}; let it finish, or remove that` };
  }
  const length = protectedFor(pod.doNotDisrupt ?? '');
  if (length === 0 || now >= pod.createdAt + length) return undefined;
  const until = toTimestamp(pod.createdAt + length);
  return { reason: 'DoNotDisrupt', message: `${subject} until ${until}; wait, or remove that` };
}

/** Karpenter takes Go's durations, which allow `1.5h`, and ignores a value it cannot read. */
function protectedFor(text: string): number {
  if (text.replace(DURATION_PART, '') !== '') return 0;
  let length = 0;
  for (const [, amount, unit = ''] of text.matchAll(DURATION_PART))
    length += Number(amount) * (UNITS[unit] ?? 0);
  return Math.min(length, LONGEST_PROTECTION);
}

/** `safe-to-evict` speaks to an autoscaler about a sound node, so it does not hold a broken one. */
export function podPolicyOn(node: Node, { drain }: Pick<Config, 'drain'>): PodPolicy {
  return { ...drain, ignores: node.ready === 'True' ? [] : [SAFE_TO_EVICT] };
}

/** What protects the node's pods from this repair. */
export function podPolicyOf(
  facts: Facts & { liveNode: LiveNode | undefined },
  node: Node,
  repairId: string,
): PodPolicy {
  if (!isOverridden(facts, repairId)) {
    // Seconds of NotReady must not cost a Job its hours.
    const { liveNode, config } = facts;
    return liveNode && isLost(facts, liveNode) ? podPolicyOn(node, config) : config.drain;
  }
  return {
    unmanagedPods: 'evict',
    emptyDirPods: 'evict',
    unplaceablePods: 'evict',
    ignores: [DO_NOT_DISRUPT, SAFE_TO_EVICT],
  };
}

export interface Obstacle {
  reason: keyof typeof DRAINS;
  /** Names the pods and what would clear the way. Stable while nothing changes. */
  message: string;
}

export interface PodPolicy extends Pick<
  Config['drain'],
  'unmanagedPods' | 'emptyDirPods' | 'unplaceablePods'
> {
  /** The annotations that do not protect a pod in this drain. */
  ignores?: string[];
}

export interface PreviewOptions {
  policy: PodPolicy;
  now: Millis;
  /** A new node will take the pods, so only those that are pinned to this one are judged. */
  successorComing: boolean;
}

/** A StatefulSet makes the next pod when the last is gone, and others do so as it starts to go. */
export function isYetToBeMadeAgain(pod: Pod): boolean {
  const { controller, deleteBy, surged } = pod;
  if (!mustLeave(pod) || !controller || surged) return false;
  return !deleteBy || controller.kind === 'StatefulSet';
}
