import { expect } from 'vitest';
import { watchInvariants } from '../sim/invariants/index.js';
import { startWorld, type World, type WorldOptions } from '../sim/world.js';
import type { FaultOptions, Machine } from '../sim/world/machine.js';
import type { Mishap } from '../sim/world/replica.js';

export { millis } from '../sim/world/clock.js';
export { EXCLUDED } from '../sim/world/load-balancers.js';
export { SHIELD } from '../sim/seeds/incidents.js';

/** For alerts that are posted straight to a replica. */
export const NO_ALERTMANAGER = { alertmanager: { url: '' } };

export const WAITS_FOR_ROOM = { config: { drain: { unplaceablePods: 'wait' } } };

/** A running world, under the invariants, with its first three machines at hand. */
export async function story(options: WorldOptions = {}) {
  let invariants;
  const world = await startWorld(options, (empty) => (invariants = watchInvariants(empty)));
  const [node, second, third] = world.machines;
  return { world, node, second, third, invariants };
}

export const oom = (node: Machine, options?: FaultOptions) =>
  node.fault('OOMKilling', 'reboot', options);
export const oops = (node: Machine, options?: FaultOptions) =>
  node.fault('KernelOops', 'replace', options);

/** The budget shop/cart forbids evicting a pod of this node. Returns a function that lifts it. */
export function blockDrain(world: World, node: Machine) {
  world.workloads.add({ name: 'cart', on: [node.name], minAvailable: 1, unready: 1 });
  return () => (world.workloads.budgets.length = 0);
}

/** A pod of this node takes 25 minutes to stop, so its repair keeps the slot. Returns a function that ends it. */
export function slowDrain(world: World, node: Machine) {
  const [pod] = world.workloads.add({ name: 'slow', on: [node.name], stopsIn: '25m' });
  return () => world.workloads.remove(pod);
}

export const outcomes = (node: Machine) =>
  (node.status?.history ?? []).map(({ ending }) => ending.outcome);

/** Every step of every repair, as `reboot Succeeded`. */
export const steps = ({ status }: Machine) =>
  [...(status.history ?? []), status.repair ?? { steps: [] }]
    .flatMap((repair) => repair.steps)
    .map(({ step, outcome }) => `${step} ${outcome}`);

/** Runs until one more repair has ended and its notices are out, and returns how it ended. */
export async function ending(world: World, node: Machine, within = '2h') {
  const before = outcomes(node).length;
  await world.until(() => outcomes(node).length > before, within);
  const { ending } = node.status.history[before];
  await world.run('1s');
  return ending;
}

export async function expectRepaired(world: World, node: Machine) {
  expect(await ending(world, node)).toMatchObject({ outcome: 'Repaired' });
}

/** The subjects and bodies that match. */
export const told = (world: World, pattern: RegExp) =>
  world.notices
    .map(({ subject, body }) => `${subject}\n${body}`)
    .filter((text) => pattern.test(text));

/** Every "no" has its reason on the report, in a Node Event and in a metric. */
export async function expectRefusal(world: World, node: Machine, reason: string, words = /./) {
  await world.until(() => node.reason === reason, '10m');
  await world.run('1s');
  expect(node.status.message).toMatch(words);
  expect(node.events).toContainEqual(
    expect.objectContaining({
      reason: 'NodeRepairIgnore',
      message: expect.stringContaining(node.status.message),
    }),
  );
  expect(await world.metric('refusals_total', { reason })).toBeGreaterThan(0);
}

export function expectNoMarks(node: Machine) {
  expect(node.node).toMatchObject({ unschedulable: false });
  expect(node.node.annotations).toEqual({});
  expect(Object.keys(node.node.labels)).toHaveLength(3);
  expect(node.detachedTag).toBeUndefined();
}

export const subjects = (world: World) => world.notices.map(({ subject }) => subject.slice(6));

/** Plays the story once for each of the receiver's writes, with the mishap at that write. */
export async function atEachWrite(
  mishap: Mishap,
  play: (strike: (world: World) => void) => Promise<void>,
) {
  let write = 0;
  for (let struck = true; struck; write++) {
    let left = write;
    await play((world) =>
      world.interceptors.push(({ writes }) => (writes && left-- === 0 ? mishap : undefined)),
    );
    struck = left < 0;
  }
  expect(write).toBeGreaterThan(8);
}

/** Returns a function that gives the seconds for which the workload has had no Ready pod. */
export function watchGap(world: World, workload: string) {
  let [gap, since] = [0, undefined];
  world.workloads.onChange.push(() => {
    const serves = world.workloads.of(workload).some(({ ready, deleteBy }) => ready && !deleteBy);
    if (serves && since) [gap, since] = [gap + world.now - since, undefined];
    else if (!serves) since ??= world.now;
  });
  return () => (gap + (since ? world.now - since : 0)) / 1000;
}
