import pLimit from 'p-limit';
import type { Pod } from '../../../cluster/model.js';
import type { Refuser } from '../../../cluster/port.js';
import { label, workloadOf } from '../../../cluster/workload.js';
import { blameBudget } from '../../../policy/preview/budgets.js';
import { isDnsPod, lastDnsPods } from '../../../policy/preview/dns.js';
import { podName, podPolicyOf, protection } from '../../../policy/preview/pods.js';
import { holdsNode } from '../../../policy/steps/registry.js';
import type { Disruption, Fence, Repair } from '../../../reports/status.js';
import { SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { listSome, oneLine } from '../../../support/text.js';
import { placeMarks } from '../../marks/sync.js';
import { noteLocalData } from '../../observe/local-data.js';
import { noteMoving } from '../../observe/moved.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import type { NodeContext } from '../types.js';
import { rejoinLoadBalancers } from './load-balancers.js';
import { drainOf, noteEviction, shortUid, type Remaining } from './remaining.js';

const CONCURRENT_EVICTIONS = 20;
/** No eviction starts later in a round: behind a slow webhook, a cancel must still be heard. */
const ROUND = 10 * SECOND;
const LONGEST_REFUSAL = 700;

/** The first that applies names a round's refusal: what a person is least likely to guess. */
const REFUSERS: Refuser[] = ['webhook', 'throttling', 'budget', 'namespace'];

/** The pods that may not be evicted now, budgets aside, each with the reason in words. */
export async function findGuarded(context: NodeContext, pods: Pod[]): Promise<Map<Pod, string>> {
  const { pass, services, node, repair, now } = context;
  // Two drains can each have counted on the other's replica when they were previewed.
  const draining = pods.some(isDnsPod)
    ? pass.fleet.current().slots.map((each) => each.nodeName)
    : undefined;
  const lastDns = draining && (await lastDnsPods(node, services.cluster, draining));
  // The others may go, and this one follows when one of theirs is Ready elsewhere.
  const keeper = pods.find((pod) => isDnsPod(pod) && pod.ready);
  const policy = podPolicyOf(pass, node, repair.id);
  const guarded = new Map<Pod, string>();
  for (const pod of pods) {
    const obstacle = protection(pod, policy, now) ?? (pod === keeper ? lastDns : undefined);
    if (obstacle) guarded.set(pod, obstacle.message);
  }
  return guarded;
}

/** `isWhole` is false if the time ran out before each pod had its turn. */
export async function evictionRound(
  pass: Pass,
  pods: Pod[],
  evict: (pod: Pod) => Promise<void>,
): Promise<{ isWhole: boolean; failed: PromiseRejectedResult | undefined }> {
  const ends = pass.now + ROUND;
  const limit = pLimit(CONCURRENT_EVICTIONS);
  let isWhole = true;
  const inTime = async (pod: Pod): Promise<void> => {
    isWhole &&= pass.now <= ends;
    if (!isWhole) return;
    requireLeadership(pass.services);
    await evict(pod);
  };
  const results = await Promise.allSettled(pods.map((pod) => limit(inTime, pod)));
  return { isWhole, failed: results.find((result) => result.status === 'rejected') };
}

/** Asks the API server, and evicts nothing. */
export async function mayEvictAny({ services }: Pass, pods: Pod[]): Promise<boolean> {
  for (const pod of pods)
    if ((await services.cluster.evict(pod, { dryRun: true })).result !== 'refused') return true;
  return false;
}

/** Tries each pod once, and notes on the step what was accepted and what was refused. True if any went. */
export async function evictAll(
  context: NodeContext,
  pods: Pod[],
  { standing, budgets }: Pick<Remaining, 'standing' | 'budgets'>,
): Promise<boolean> {
  const { pass, services, node, repair, run } = context;
  await noteLocalData(pass, node, pods);
  if (!holdsNode(run.step)) noteMoving(pass, standing);
  // Stored first with the deadline, for whichever replica goes on once our own pod is evicted.
  await pass.save();
  // Should someone have taken it off, Karpenter would delete the node with the last eviction.
  if (pass.status.owner) await placeMarks(pass, 'shield');
  const before = drainOf(run).evicted?.length;
  const refusals: { by: Refuser; text: string }[] = [];
  const { isWhole, failed } = await evictionRound(pass, pods, async (pod) => {
    const answer = await services.cluster.evict(pod);
    if (answer.result === 'refused') {
      const blamed = answer.by === 'budget' ? blameBudget(pod, budgets) : undefined;
      refusals.push({ by: answer.by, text: blamed ?? `${podName(pod)}: ${answer.message}` });
    } else {
      (drainOf(run).evicted ??= []).push(shortUid(pod));
      if (answer.result !== 'accepted') return;
      recordDisruption(repair, pod, 'Evicted');
      noteEviction(context, pod);
    }
  });
  refusals.sort(
    (a, b) => REFUSERS.indexOf(a.by) - REFUSERS.indexOf(b.by) || a.text.localeCompare(b.text),
  );
  const text =
    listSome(refusals.map((each) => each.text)) || (failed && describeError(failed.reason));
  const reason = refusals[0]?.by === 'budget' ? 'EvictionBlocked' : 'EvictionFailed';
  if (text) drainOf(run).refusal = { reason, message: oneLine(text, LONGEST_REFUSAL) };
  else if (isWhole) drainOf(run).refusal = undefined;

  if (drainOf(run).refusal) await rejoinLoadBalancers(context);
  if (!failed) return drainOf(run).evicted?.length !== before;
  await pass.save();
  throw new Error('evicting pods', { cause: failed.reason });
}

const MAX_WORKLOADS = 20;
const MAX_NAMES = 5;
const OTHERS = 'Others';

/** Enters a pod in what the repair has cost. A pod that is named there is not counted twice. */
export function recordDisruption(repair: Repair | Fence, pod: Pod, how: Disruption['how']): void {
  const entries = (repair.disrupted ??= []);
  const find = (workload: string): Disruption | undefined =>
    entries.find((each) => each.workload === workload && each.how === how);
  const own = label(workloadOf(pod));
  const workload = find(own) || entries.length < MAX_WORKLOADS ? own : OTHERS;
  const entry = find(workload) ?? { workload, how, count: 0, pods: [] };
  const name = podName(pod);
  if (entry.pods.includes(name)) return;
  if (pod.usesEmptyDir) entry.emptyDir = true;
  if (entry.count++ === 0) entries.push(entry);
  if (entry.pods.length < MAX_NAMES) entry.pods.push(name);
}
