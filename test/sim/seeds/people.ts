import { JUDGES, judgeOverride, type RequestName } from '../../../src/commands/requests/judge.js';
import { rebootForPatches, shiftZone } from '../world/downtime.js';
import type { Machine } from '../world/machine.js';
import { askForRepair, override } from '../world/requests.js';
import type { Chaos } from './chaos.js';
import type { Incident } from './incidents.js';

const LADDERS = ['reboot', 'replace', 'restart-ntp', 'cordon', 'drain', 'restart-kubelet,reboot'];

/** As the command line does it, which refuses what would be pointless. True if it was written. */
function command({ world }: Chaos, machine: Machine, name: RequestName) {
  const judgement = machine.report && JUDGES[name](machine.report, world);
  if (!judgement || 'refusal' in judgement) return false;
  machine.request(name, judgement.value);
  return true;
}

export const COMMANDS: Record<string, Incident> = {
  repair({ world, random }, machine) {
    if (machine.node) askForRepair(world, machine, random.pick(LADDERS).split(','));
  },
  override(chaos) {
    const { world, random } = chaos;
    const machine = random.pick(
      world.machines.filter(({ report }) => report && 'value' in judgeOverride(report)),
    );
    if (!machine) return;
    command(chaos, machine, 'approve');
    override(world, machine);
  },
  // kubectl refuses nothing.
  cancel: (_, machine) => machine.report && machine.request('cancel'),
  cancelThenDeath(chaos, machine) {
    if (command(chaos, machine, 'cancel')) chaos.later('10s', '5m', () => machine.die());
  },
  retry(chaos) {
    for (const each of chaos.world.machines) command(chaos, each, 'retry');
  },
};

export const DOWNTIMES: Record<string, Incident> = {
  patchAndReboot({ world, random }, machine) {
    if (machine.reporting) rebootForPatches(world, machine, random.pick(['1m', '5m', '12m']));
  },
  stopForMaintenance(chaos, machine) {
    machine.cordon();
    chaos.later('1s', '1m', () => machine.state === 'running' && machine.stop());
    if (chaos.random.chance(0.5)) return;
    chaos.later('5m', '20m', () => {
      machine.start();
      machine.uncordon();
    });
  },
  zonalShift(chaos, machine) {
    chaos.forAWhile(shiftZone(chaos.world, machine.zone), '30m');
    chaos.forAWhile(machine.cutOff().clear, '30m');
  },
};

/** Each gives the part of the configuration that it changes, and the new values. */
const SETTINGS = [
  ({ config }) => [config, { dryRun: !config.dryRun }],
  ({ config }, random) => [config.forbid, { cluster: [random.pick(['reboot', 'replace'])] }],
  ({ config }, random) => [config.limits, { maxConcurrent: random.between(1, 3) }],
  ({ config }, random) => [config.limits, { maxPerDay: { count: random.between(1, 4) } }],
  ({ config }, random) => [config.drain, { onTimeout: random.pick(['fail', 'proceed']) }],
];

export const OPERATIONS: Record<string, Incident> = {
  reconfigure(chaos) {
    const { world, random } = chaos;
    const [part, values] = random.pick(SETTINGS)(world, random);
    const before = Object.fromEntries(Object.keys(values).map((key) => [key, part[key]]));
    world.fleet.reconfigure(part, values);
    if (random.chance(0.7)) chaos.forAWhile(() => world.fleet.reconfigure(part, before), '20m');
  },
  longOutage(chaos) {
    const end = chaos.world.fleet.scaleToZero();
    if (chaos.random.chance(0.6)) chaos.forAWhile(end, '30m');
    else chaos.beyondTheNight(end, chaos.random.pick(['20m', '2h', '2h', '25h']));
  },
};
