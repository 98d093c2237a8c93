import { describeError } from '../../../src/support/errors.js';
import { Violation, watchInvariants, type Check } from '../invariants/index.js';
import { startWorld, type World } from '../world.js';
import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import { addActionSettings, furnishGpus, randomForActions, unleashActions } from './actions.js';
import { Chaos } from './chaos.js';
import { addOrdinarySettings, beginOrdeals, ordinaryTurn } from './ordinary.js';
import { Random } from './random.js';
import { furnish, randomOptions } from './setup.js';

export interface SeedResult {
  seed: number;
  world: World;
  options: object;
  /** What went wrong on purpose, by name. */
  injected: Record<string, number>;
  judged: Record<string, number>;
  lag: number;
  error?: Error;
}

const isBusy = ({ status, state, booting }: Machine) =>
  status?.repair?.slot ||
  // It holds no slot, but has a deadline to keep.
  (status?.repair?.steps.at(-1)?.progress.drain && status.reason.startsWith('Eviction')) ||
  state === 'shutting-down' ||
  (booting && state === 'running');

/** Until no slot has been held, and nothing has happened, for longer than an alert takes to expire. */
async function awaitQuiet(world: World) {
  const limit = world.now + millis('12h');
  let busyAt = world.now;
  while (world.now < busyAt + millis('17m') && world.now < limit) {
    await world.run('1m');
    if (world.machines.some(isBusy)) busyAt = world.now;
    busyAt = Math.max(busyAt, world.timeline.entries.findLast(({ minor }) => !minor).at);
  }
}

/** With no Alertmanager to ask, only its resolution ends an alert, however long the receiver waits. */
async function settle(world: World) {
  await awaitQuiet(world);
  if (!world.config.alertmanager.url && world.alertmanager.resendLostResolutions())
    await awaitQuiet(world);
}

function heal(world: World) {
  world.timeline.note('world', 'every machine is healthy again');
  for (const machine of world.machines) {
    for (const fault of machine.faults) fault.clear();
    if (machine.state === 'stopped') machine.terminate();
    // What a person asked for does not pass with the faults, so they take back what still waits.
    const { repair, request } = machine.status ?? {};
    if (request || repair?.cause.requestedAt) machine.request('cancel');
  }
}

/** The receiver logs what it catches. A fault of its own must not pass for one of the network. */
function checkLogs(world: World) {
  const bug = /is not (a function|iterable|defined)|Cannot (read|assign|add)|Invalid time value/;
  for (const { message, fields } of world.logs) {
    const text = `${message}: ${Object.values(fields).map(describeError)}`;
    if (bug.test(text)) throw new Error(`The receiver logged a bug: ${text}`);
  }
}

export async function runSeed(
  seed: number,
  { verbose = false, only = undefined as Check } = {},
): Promise<SeedResult> {
  const random = new Random(seed);
  const options = randomOptions(random);
  const turn = ordinaryTurn(seed);
  if (turn !== undefined) addOrdinarySettings(options, random);
  const own = randomForActions(seed);
  if (own) addActionSettings(options, own);
  let invariants;
  const world = await startWorld({ ...options, verbose }, (empty) => {
    furnish(empty, random);
    if (own) furnishGpus(empty, own);
    invariants = watchInvariants(empty);
  });
  const chaos = new Chaos(world, random);
  const { witness } = invariants;
  const result = {
    seed,
    world,
    options,
    injected: chaos.counts,
    judged: witness.judged,
    lag: chaos.lag,
  };
  witness.lag = chaos.lag;
  if (only) witness.heeds = (check) => check === only;
  try {
    if (turn !== undefined) beginOrdeals(chaos, turn);
    if (own) unleashActions(chaos, own);
    chaos.unleash('30m');
    chaos.open(seed);
    await world.run('35m');
    await world.run(chaos.overtime);
    world.timeline.note('world', 'the faults stop');
    chaos.calm();
    // Replicas that run as pods may have no node left to run on.
    if (Array.isArray(options.replicas)) world.fleet.start();
    await settle(world);
    await invariants.checkRepairsEnded();
    heal(world);
    await settle(world);
    await invariants.checkNothingLeft();
    checkLogs(world);
    return result;
  } catch (error) {
    return { ...result, error };
  }
}

export function describeFailure({ seed, world, error }: SeedResult) {
  const violation = error instanceof Violation ? error : undefined;
  const others = world.machines.filter(({ name }) => !error.message.includes(name));
  const hidden = others.flatMap(({ name, instanceId }) => [name, instanceId]).join('|');
  const about = violation?.machine && hidden ? new RegExp(`^(?!.*(${hidden})\\b)`) : undefined;
  return [
    `Seed ${seed}: ${violation ? error.message : error.stack}`,
    world.timeline.format({ last: 30, about, minor: false }),
    `All of it: npm run sim -- --seed ${seed} [--verbose]`,
  ].join('\n');
}
