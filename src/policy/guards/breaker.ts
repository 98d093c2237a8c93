import { NOT_READY, signalOf } from '../../reports/alerts.js';
import { breakerFor, breakerKey } from '../fleet/breakers.js';
import { poolName } from '../fleet/census.js';
import type { Guard } from './types.js';

export const breakerClosed: Guard = ({ plan, node, fleet, config }) => {
  const breaker = breakerFor(fleet.breakers, signalOf(plan.cause), poolName(node, config));
  if (!breaker) return undefined;
  if (breaker.provisional) {
    const message = `${breaker.message} AWS is being asked whether some are off on purpose.`;
    return { verdict: 'wait', reason: 'CountingNodes', message, effect: 'delay' };
  }
  const stopped = breaker.signal === NOT_READY ? 'All repairs' : `Repairs for ${breaker.signal}`;
  return {
    verdict: 'wait',
    reason: 'BreakerOpen',
    message: breaker.message,
    breaker: breakerKey(breaker),
    summary: {
      key: breakerKey(breaker),
      headline: `Breaker open: too many nodes have ${breaker.signal}`,
      detail:
        `${breaker.message} A fault on so many nodes is rarely the nodes' own. ${stopped} ` +
        `${breaker.scope === 'pool' ? 'in that pool ' : ''}are stopped until the count has been ` +
        `within the limit for limits.breakerCooldown. Affected: ${breaker.nodes}. ` +
        `One of them is shown below.`,
    },
  };
};
