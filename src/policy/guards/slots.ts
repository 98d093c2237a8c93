import { poolOf } from '../../cluster/machine.js';
import type { Repair } from '../../reports/status.js';
import { sentAtOf } from '../../reports/step-run.js';
import { listSome, showTime } from '../../support/text.js';
import { usageFor, type SlotHolder } from '../fleet/activity.js';
import { isUnreachable } from '../liveness.js';
import { hasOurCordon } from '../marks.js';
import type { Reason } from '../reasons/index.js';
import { touchesNode } from '../steps/registry.js';
import { waitFor, type Guard, type Objection, type Question } from './types.js';

/** The slot that the step must hold. One that is held is kept, unless the node has come back. */
export function slotFor({ plan, node, config, status }: Question): Repair['slot'] {
  if (!touchesNode(plan.step)) return undefined;
  const hasOwnSlots = isUnreachable(node) && config.limits.maxConcurrentUnreachable > 0;
  return hasOwnSlots && status.repair?.slot !== 'Ordinary' ? 'Unreachable' : 'Ordinary';
}

function full(
  reason: Reason,
  setting: string,
  limit: number,
  holders: SlotHolder[],
): Objection | undefined {
  if (holders.length < limit) return undefined;
  const names = listSome(holders.map((holder) => holder.nodeName)) || 'none';
  const message = `limits.${setting} is ${limit}, and under repair now: ${names}.`;
  return { verdict: 'wait', reason, message };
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

function noRoomFor(
  slot: SlotHolder['slot'],
  { node, fleet, config, name }: Question,
): Objection | undefined {
  const { maxConcurrent, maxConcurrentPerPool, maxConcurrentUnreachable } = config.limits;
  const holders = fleet.slots.filter((each) => each.slot === slot && each.report !== name);
  if (slot === 'Unreachable') {
    return full('ConcurrencyLimit', 'maxConcurrentUnreachable', maxConcurrentUnreachable, holders);
  }
  const pool = poolOf(node, config.nodes.poolLabels);
  const inPool = holders.filter((holder) => holder.pool === pool);
  return (
    full('ConcurrencyLimit', 'maxConcurrent', maxConcurrent, holders) ??
    full('PoolConcurrencyLimit', 'maxConcurrentPerPool', maxConcurrentPerPool, inPool)
  );
}

export const gapPassed: Guard = (question) => {
  const { lastSlotFreedAt } = usageFor(question.fleet, question.plan.dryRun);
  const until = lastSlotFreedAt + question.config.limits.minInterval;
  if (question.status.repair?.slot || !slotFor(question) || question.now >= until) return undefined;
  const message = `Another repair has just ended; the next may start at ${showTime(until)} (limits.minInterval).`;
  return waitFor('MinInterval', message, until);
};
