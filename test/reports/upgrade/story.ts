import type { World, WorldOptions } from '../../sim/world.js';
import type { Span } from '../../sim/world/clock.js';
import type { Machine } from '../../sim/world/machine.js';

/** What machines and people do while a version is recorded. A recorded story never changes. */
export interface Story {
  /** Its cluster and configuration. The node `web-1` must be in it. */
  world?: WorldOptions;
  begin(world: World, node: Machine): void;
  /** Calls that fail once while recording: some stages are stored only when they have to wait. */
  stumble?(world: World, node: Machine): void;
  /** The phase and reason at the end. */
  ending: string;
  /** Every call that changes the machine, whichever version makes it. */
  calls: string[];
  /** It differs from another by a step's name alone, so new versions do not record it. */
  isTwin?: boolean;
}

/** Runs the task once, that long after the condition first holds. */
export function after(world: World, condition: () => unknown, delay: Span, task: () => unknown) {
  let planned = false;
  world.reports.onChange.push(() => {
    if (planned || !condition()) return;
    planned = true;
    world.clock.after(delay, task);
  });
}

export const addVolume = (world: World, node: Machine, local = false) =>
  world.workloads.add({
    name: 'db',
    kind: 'StatefulSet',
    on: [node.name],
    volumeDetachesIn: '20s',
    local,
  });
