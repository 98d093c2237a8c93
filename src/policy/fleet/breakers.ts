import { z } from 'zod';
import { instanceIdOf, zoneOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { ALWAYS_WITHIN_LIMIT, unhealthyLimit } from '../../config/shares.js';
import { NOT_READY } from '../../reports/alerts.js';
import type { Millis } from '../../support/clock.js';
import { groupBy } from '../../support/collections.js';
import { listSome, showTime } from '../../support/text.js';
import { poolName, type Census } from './census.js';
import type { NodeFacts } from './successors.js';

export interface Breaker {
  signal: string;
  scope: 'cluster' | 'pool' | 'zone';
  /** The pool or zone. */
  name: string;
  /** The arithmetic that opened it. */
  message: string;
  nodes: string;
  /** Its figures. Absent for one that a new leader has recalled. */
  count?: { unhealthy: number; size: number; limit: number };
  /** Set once the count is back within the limit. */
  closesAt?: Millis;
  /** It is open only if nodes that AWS is being asked about are sick. It needs no cooldown. */
  provisional?: boolean;
}

const identity = z.tuple([z.enum(['cluster', 'pool', 'zone']), z.string(), z.string()]);

/** `scope/name/signal`. Label values hold no slash, so it reads back unambiguously. */
export function breakerKey({ scope, name, signal }: Breaker): string {
  return `${scope}/${name}/${signal}`;
}

export function parseBreakerKey(key: string): Breaker | undefined {
  const parts = identity.safeParse(/^(\w+)\/([^/]*)\/(.+)$/s.exec(key)?.slice(1));
  if (!parts.success) return undefined;
  const [scope, name, signal] = parts.data;
  return { scope, name, signal, message: '', nodes: '' };
}

/** The breakers that are over their limit now, and those from before that are cooling down. */
export function updateBreakers(before: Breaker[], census: Census, facts: NodeFacts): Breaker[] {
  const { config, now } = facts;
  const breakers = new Map(tripped(census, config).map((each) => [breakerKey(each), each]));
  const settled = before.filter((breaker) => !breaker.provisional);
  if (census.unasked.size > 0) {
    const certain = new Set([...settled, ...tripped(ofAsked(census), config)].map(breakerKey));
    for (const [key, breaker] of breakers) breaker.provisional = !certain.has(key);
  }
  for (const breaker of settled) {
    const closesAt = breaker.closesAt ?? now + config.limits.breakerCooldown;
    if (breakers.has(breakerKey(breaker)) || now >= closesAt) continue;
    const message =
      `${breaker.signal} is back within the limit in ${place(breaker)}; ` +
      `repairs resume at ${showTime(closesAt)} (limits.breakerCooldown).`;
    breakers.set(breakerKey(breaker), { ...breaker, closesAt, message });
  }
  return [...breakers.values()];
}

function ofAsked(census: Census): Census {
  const asked = (nodes: Set<Node>): Set<Node> =>
    new Set([...nodes].filter((node) => !census.unasked.has(node)));
  const unhealthy = [...census.unhealthy].map(([signal, nodes]) => [signal, asked(nodes)] as const);
  return { ...census, unhealthy: new Map(unhealthy) };
}

/** Too many NotReady nodes stop every repair within their scope; other signals, only their own. */
export function breakerFor(breakers: Breaker[], signal: string, pool: string): Breaker | undefined {
  const blocking = breakers.filter(
    (breaker) =>
      (breaker.signal === signal || breaker.signal === NOT_READY) &&
      (breaker.scope !== 'pool' || breaker.name === pool),
  );
  const settled = blocking.filter((breaker) => !breaker.provisional);
  return settled.find((breaker) => breaker.closesAt === undefined) ?? settled[0] ?? blocking[0];
}

function tripped(census: Census, config: Config): Breaker[] {
  const share = config.limits.maxUnhealthy;
  const setting = 'count' in share ? `${share.count}` : `${share.percent}%`;
  return [...census.unhealthy].flatMap(([signal, unhealthy]) => {
    const judge = (scope: Breaker['scope'], name: string, nodes: Node[]): Breaker[] => {
      const size = scope === 'pool' ? (census.poolSizes.get(name) ?? 0) : census.size;
      const limit = unhealthyLimit(config, size);
      if (nodes.length <= limit) return [];
      const message =
        `${nodes.length} of ${size} nodes in ${place({ scope, name })} have ${signal}, and the ` +
        `limit is ${limit} (limits.maxUnhealthy: ${setting}, at least ${ALWAYS_WITHIN_LIMIT}).`;
      const count = { unhealthy: nodes.length, size, limit };
      return [{ signal, scope, name, message, count, nodes: namesOf(nodes) }];
    };
    const pools = groupBy(unhealthy, (node) => poolName(node, config));
    const inPools = [...pools].flatMap(([pool, nodes]) => judge('pool', pool, nodes));
    const inZones = signal === NOT_READY ? darkZones([...unhealthy], census) : [];
    return [...judge('cluster', '', [...unhealthy]), ...inPools, ...inZones];
  });
}

function darkZones(unhealthy: Node[], census: Census): Breaker[] {
  if (census.zoneSizes.size < 2) return [];
  const dark = unhealthy.filter((node) => node.ready !== 'True' && instanceIdOf(node));
  return [...groupBy(dark, (node) => zoneOf(node) ?? '')]
    .filter(([zone, { length }]) => zone && length > 1 && length === census.zoneSizes.get(zone))
    .map(([name, nodes]) => ({
      signal: NOT_READY,
      scope: 'zone',
      name,
      message: `All ${nodes.length} nodes in zone ${name} are NotReady.`,
      count: { unhealthy: nodes.length, size: nodes.length, limit: nodes.length - 1 },
      nodes: namesOf(nodes),
    }));
}

function place({ scope, name }: Pick<Breaker, 'scope' | 'name'>): string {
  return scope === 'cluster' ? 'the cluster' : `${scope} ${name}`;
}

function namesOf(nodes: Node[]): string {
  const names = nodes.map((node) => node.name);
  return listSome(names, 20);
}
