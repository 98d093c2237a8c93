import pLimit from 'p-limit';
import type { Budget, Pod } from '../../../cluster/model.js';
import type { Refuser } from '../../../cluster/port.js';
import { blameBudget } from '../../../policy/preview/budgets.js';
import { isDnsPod, lastDnsPods } from '../../../policy/preview/dns.js';
import { podName, protection } from '../../../policy/preview/pods.js';
import { podPolicyOf } from '../../../policy/preview/policy.js';
import { SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { listSome, oneLine } from '../../../support/text.js';
import { noteLocalData } from '../../observe/local-data.js';
import { recordDisruption } from '../../reporting/disruptions.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import type { NodeContext } from '../types.js';
import { rejoinLoadBalancers } from './load-balancers.js';
import { drainOf, noteEviction, shortUid } from './remaining.js';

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
  const policy = podPolicyOf(pass, node, repair.id);
  const guarded = new Map<Pod, string>();
  for (const pod of pods) {
    const obstacle = protection(pod, policy, now) ?? (isDnsPod(pod) ? lastDns : undefined);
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

/** Tries each pod once, and notes on the step what was accepted and what was refused. */
export async function evictAll(
  context: NodeContext,
  pods: Pod[],
  budgets: Budget[],
): Promise<void> {
  const { pass, services, node, repair, run } = context;
  if (await noteLocalData(pass, node, pods)) await pass.save();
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
  if (!failed) return;
  await pass.save();
  throw new Error('evicting pods', { cause: failed.reason });
}
