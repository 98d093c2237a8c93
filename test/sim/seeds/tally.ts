import { CHECKS } from '../invariants/index.js';
import { EPOCH } from '../world/clock.js';
import type { World } from '../world.js';

type Counts = Record<string, number>;

/** What seeds exercised, so that a quiet run cannot pass for a safe one. */
export type Tally = Record<keyof typeof TITLES, Counts>;

const TITLES = {
  simulated: 'Simulated',
  fleets: 'Fleets',
  karpenter: 'Claims deleted, by whom or why',
  injected: 'Injected',
  actions: 'Done by the receiver',
  steps: 'Steps',
  repairs: 'Repairs',
  reasons: 'Reasons to wait or fail',
  judged: 'Checks, by how often they judged',
};

const count = (counts: Counts, name: string, more = 1) =>
  (counts[name] = (counts[name] ?? 0) + more);

export const emptyTally = () =>
  Object.fromEntries(Object.keys(TITLES).map((key) => [key, {}])) as Tally;

export function tallyOf(world: World, injected: Counts, judged: Counts) {
  const tally = { ...emptyTally(), injected, judged };
  tally.simulated = {
    hours: (world.now - EPOCH) / 3_600_000,
    machines: world.machines.length,
    processes: world.fleet.started,
    calls: Object.values(world.calls).reduce((sum, times) => sum + times, 0),
  };
  const kinds = new Set([...world.karpenter.pools.values()].map(({ kind }) => kind));
  count(tally.fleets, kinds.size > 0 ? 'mixed' : 'groups-only');
  for (const kind of kinds) count(tally.fleets, `with-${kind}-NodePool`);
  for (const { claim } of world.machines)
    if (claim?.deletedBy) count(tally.karpenter, claim.deletedBy);
  for (const { kind } of world.timeline.actions) count(tally.actions, kind);
  for (const { actor, text } of world.timeline.entries) {
    const [, reason] = (actor === 'report' && / (?:Waiting|Failed)\/(\w+)/.exec(text)) || [];
    if (reason) count(tally.reasons, reason);
  }
  for (const { status } of world.reports.byName.values()) {
    for (const { ending, steps } of status?.history ?? []) {
      count(tally.repairs, ending.outcome);
      for (const { step } of steps) count(tally.steps, step);
    }
  }
  return tally;
}

export function addTally(total: Tally, more: Tally) {
  for (const [key, counts] of Object.entries(more)) {
    for (const [name, times] of Object.entries(counts)) count(total[key], name, times);
  }
}

/** A check that never had anything to judge, or was always excused, protects nothing. */
export const idleChecks = ({ judged }: Tally) => CHECKS.filter((check) => !judged[check]);

export function formatTally(tally: Tally) {
  const section = ([key, title]) => {
    const rows = Object.entries<number>(tally[key]).sort(([, a], [, b]) => b - a);
    const text = rows.map(([name, times]) => `${name}=${Math.round(times)}`).join(' ');
    return `${title}\n${text.replace(/(.{1,96})(?: |$)/g, '  $1\n')}`;
  };
  const idle = idleChecks(tally).join(' ') || 'none';
  return `${Object.entries(TITLES).map(section).join('')}Checks that never judged: ${idle}`;
}
