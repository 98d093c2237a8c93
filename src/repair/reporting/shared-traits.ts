import { zoneOf } from '../../cluster/machine.js';
import { describeShared } from '../../history/sentences.js';
import { parseBreakerKey } from '../../policy/fleet/breakers.js';
import { poolName } from '../../policy/fleet/census.js';
import type { Pass } from '../runtime/pass.js';

/** What the nodes that opened this breaker have in common. Empty for the key of another limit. */
export function whatTheSickShare({ fleet, config, services }: Pass, key: string): string {
  const breaker = parseBreakerKey(key);
  if (!breaker) return '';
  const { signal, scope, name } = breaker;
  const sick = [...(fleet.recent().census.unhealthy.get(signal) ?? [])].filter(
    (node) =>
      scope === 'cluster' || name === (scope === 'pool' ? poolName(node, config) : zoneOf(node)),
  );
  if (sick.length < 2) return '';
  const { inventory } = services;
  return describeShared(
    sick.map((node) => inventory.traitsOf(node)),
    inventory.mix,
  );
}
