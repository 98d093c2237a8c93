import type { World } from '../world.js';
import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import { isQuarantine, type Witness } from './witness.js';

const LEAST_DAILY_CAP = 5;

/** A percentage is rounded down: "at most 10%" of 19 nodes is one. */
export function shareOf(share: object, size: number, leastOfPercentage: number) {
  const { count, percent } = share as Record<string, number>;
  return count ?? Math.max(leastOfPercentage, Math.floor((size * percent) / 100));
}

export const dailyCap = ({ config }: World, size: number) =>
  shareOf(config.limits.maxPerDay, size, LEAST_DAILY_CAP);

/** The cordons of a day, as the world saw them, in the cluster and on each node. */
export function watchCaps(witness: Witness) {
  const { world, words } = witness;
  const { limits } = world.config;
  const beyondCap = new Set<Machine>();
  /** The cluster may shrink between the guard and the cordon. */
  const sizeAtStart = new Map<Machine, number>();
  witness.onStatus((machine, { repair, lastCordonAt }, before) => {
    // Under a person's own cordon, the world sees none of ours.
    if (lastCordonAt !== before?.lastCordonAt && words.overrides(machine)) beyondCap.add(machine);
    if (repair?.slot && !before?.repair?.slot) sizeAtStart.set(machine, witness.sizeOf());
    if (!repair) sizeAtStart.delete(machine);
  });

  function checkCluster(machine: Machine, cordoned: Machine[], isEarly: boolean) {
    if (words.overrides(machine)) return void beyondCap.add(machine);
    if (cordoned.includes(machine) || beyondCap.has(machine)) return;
    const count = new Set(cordoned.filter((each) => !beyondCap.has(each))).size + 1;
    const cap = dailyCap(world, Math.max(witness.sizeOf(), sizeAtStart.get(machine) ?? 0));
    const isByShare = 'percent' in limits.maxPerDay && cap > LEAST_DAILY_CAP;
    const check = isByShare && count > LEAST_DAILY_CAP ? 'limits/daily-share' : 'limits/daily-cap';
    witness.require(
      count <= cap,
      isEarly ? 'quarantine/cap' : check,
      machine,
      `${count} nodes cordoned in a day, of ${cap}`,
    );
  }

  world.timeline.onAction.push((action) => {
    const { kind, machine } = action;
    if (kind !== 'cordon') return;
    const since = world.now - millis('24h') + witness.grace;
    const today = world.timeline.actions.filter((each) => each.kind === kind && each.at > since);
    // A drain under a person's cordon, or a withdrawn card, has taken its place in the day's count.
    const wasCounted = machine.actions.some(
      ({ kind, at, immediately }) => /^(evict|withdraw)$/.test(kind) && !immediately && at > since,
    );
    const cordoned = [...today.map((each) => each.machine), ...(wasCounted ? [machine] : [])];
    checkCluster(machine, cordoned, isQuarantine(action));

    const fresh = words.of(machine, 'retry', 'repair').at(-1);
    const own = today.filter((each) => each.machine === machine);
    const count = own.filter(({ at }) => !fresh || at > fresh.heardAt).length + 1;
    const why = `gets ${count} cordons in a day, of ${limits.maxPerNodePerDay} allowed`;
    witness.require(count <= limits.maxPerNodePerDay, 'bounds/node-cordons', machine, why);
  });
}
