import { poolOf } from '../../cluster/machine.js';
import { NOT_READY, signalOf } from '../../reports/alerts.js';
import type { Failure, Repair } from '../../reports/schema.js';
import { sentAtOf } from '../../reports/step-run.js';
import { toMillis } from '../../support/clock.js';
import { listSome, showTime } from '../../support/text.js';
import { haltsAllProblems, usageFor, type Halt, type SlotHolder } from '../fleet/activity.js';
import { breakerFor, breakerKey } from '../fleet/breakers.js';
import { poolName } from '../fleet/census.js';
import { startsWithRestart } from '../ladder.js';
import { isUnreachable } from '../liveness.js';
import { hasOurCordon } from '../marks.js';
import { endsNode, touchesNode } from '../steps/registry.js';
import { waitFor, type Guard, type Question, type Ruling } from './types.js';

/** The slot that the step must hold. One that is held is kept, unless the node has come back. */
export function slotFor({ plan, node, config, status }: Question): Repair['slot'] {
  if (!touchesNode(plan.step)) return undefined;
  const hasOwnSlots = isUnreachable(node) && config.limits.maxConcurrentUnreachable > 0;
  return hasOwnSlots && status.repair?.slot !== 'Ordinary' ? 'Unreachable' : 'Ordinary';
}

export const slotFree: Guard = (question) => {
  const slot = slotFor(question);
  return slot && slot !== question.status.repair?.slot ? noRoomFor(slot, question) : undefined;
};

/** A deposed leader's last write can land after the next leader has filled the same slot. */
export const slotStillOurs: Guard = (question) => {
  const { slot, steps = [] } = question.status.repair ?? {};
  const isUntouched =
    !hasOurCordon(question.node) && !steps.some((run) => sentAtOf(run) ?? run.progress.cordon);
  return slot && isUntouched ? noRoomFor(slot, question) : undefined;
};

function noRoomFor(slot: SlotHolder['slot'], question: Question): Ruling {
  const { node, fleet, config, name } = question;
  const holders = fleet.slots.filter((each) => each.slot === slot && each.report !== name);
  const full = (
    setting: `maxConcurrent${'' | 'PerPool' | 'Unreachable'}`,
    taken = holders,
  ): Ruling => {
    const names = listSome(taken.map((holder) => holder.nodeName)) || 'none';
    const message = `limits.${setting} is ${config.limits[setting]}, and under repair now: ${names}.`;
    return taken.length < config.limits[setting] ? undefined : waitFor('ConcurrencyLimit', message);
  };
  if (slot === 'Unreachable') return full('maxConcurrentUnreachable');
  const inPool = holders.filter(({ pool }) => pool === poolOf(node, config.nodes.poolLabels));
  return full('maxConcurrent') ?? full('maxConcurrentPerPool', inPool);
}

export const gapPassed: Guard = (question) => {
  const { lastSlotFreedAt } = usageFor(question.fleet, question.plan.dryRun);
  const until = lastSlotFreedAt + question.config.limits.minInterval;
  if (question.status.repair?.slot || !slotFor(question) || question.now >= until) return undefined;
  const message = `Another repair has just ended; the next may start at ${showTime(until)} (limits.minInterval).`;
  return waitFor('ConcurrencyLimit', message, until);
};

/** A dead node is replaced whatever failed before, and so the milder steps before that may run too. */
function mayPass(failure: Failure, { plan, node, status }: Question): boolean {
  if (!isUnreachable(node) || endsNode(failure.step)) return false;
  const { cause } = plan;
  return (
    cause.ladder.some(endsNode) ||
    (startsWithRestart(cause) && cause.problem !== status.failure?.problem)
  );
}

export const failedHold: Guard = (question) => {
  const { failure, repair } = question.status;
  if (!failure || repair?.slot || mayPass(failure, question)) return undefined;
  // Whoever asks for a repair of this node has seen its failure.
  if (question.plan.cause.requestedAt) return undefined;
  const holdEnds = showTime(toMillis(failure.at) + question.config.limits.failedHold);
  const message =
    `Its last repair failed (${failure.reason}). No other starts until ${failure.problem} has ` +
    `cleared and ${holdEnds} has passed, or \`node-remediator retry ${question.node.name}\`.`;
  return waitFor('FailedHold', message);
};

/** The failure that halts this node's pool for this plan. */
export function haltFor(question: Question): Halt | undefined {
  const pool = poolOf(question.node, question.config.nodes.poolLabels);
  const { problem, requestedAt } = question.plan.cause;
  return question.fleet.halts.find(
    (halt) =>
      halt.pool === pool &&
      (haltsAllProblems(halt) || halt.problem === problem) &&
      !(requestedAt && halt.report === question.name) &&
      !mayPass(halt, question),
  );
}

export const poolNotHalted: Guard = (question) => {
  const halt = question.status.repair?.slot ? undefined : haltFor(question);
  if (!halt) return undefined;
  const message =
    `The pool is halted${haltsAllProblems(halt) ? '' : ` for ${halt.problem}`}: ${halt.step} ` +
    `failed on ${halt.nodeName} (${halt.reason}). It resumes when that problem clears, when that ` +
    `node is opted out, or on \`node-remediator retry ${halt.nodeName}\`.`;
  return waitFor('PoolHalted', message);
};

export const breakerClosed: Guard = ({ plan, node, fleet, config }) => {
  const breaker = breakerFor(fleet.breakers, signalOf(plan.cause), poolName(node, config));
  if (!breaker) return undefined;
  if (breaker.provisional) {
    const message = `${breaker.message} AWS is being asked whether some are off on purpose.`;
    return { verdict: 'wait', reason: 'CountingNodes', message, effect: 'delay' };
  }
  const stopped = breaker.signal === NOT_READY ? 'All repairs' : `Repairs for ${breaker.signal}`;
  const key = breakerKey(breaker);
  const headline = `Breaker open: too many nodes have ${breaker.signal}`;
  const detail =
    `${breaker.message} A fault on so many nodes is rarely the nodes' own. ${stopped} ` +
    `${breaker.scope === 'pool' ? 'in that pool ' : ''}are stopped until the count has been within the ` +
    `limit for limits.breakerCooldown. Affected: ${breaker.nodes}. One of them is shown below.`;
  const summary = { key, headline, detail };
  return { ...waitFor('BreakerOpen', breaker.message), breaker: key, summary };
};
