import type { Config } from '../../config/schema.js';
import type { Millis } from '../../support/clock.js';
import type { Survey } from './survey.js';

export interface Fault {
  instanceId: string | undefined;
  problem: string;
  raisedAt: Millis;
}

/**
 * The instances in a row that raised this problem soon after replacing one that had it: the newest
 * first, and no more than the limit counts. It follows the reports, so names and restarts do not matter.
 */
export function heirsOf(
  fault: Fault,
  fleet: Pick<Survey, 'replacedBy'>,
  { limits }: Config,
): string[] {
  const heirs: string[] = [];
  let { instanceId, raisedAt } = fault;
  while (instanceId && heirs.length < limits.maxInheritedFaults) {
    const earlier = fleet.replacedBy(instanceId);
    if (earlier?.problem !== fault.problem) break;
    if (raisedAt - earlier.endedAt >= limits.escalationWindow) break;
    heirs.push(instanceId);
    ({ instanceId, raisedAt } = earlier);
  }
  return heirs;
}
