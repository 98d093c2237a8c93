import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import { ladderOf, type Witness } from './witness.js';

interface Send {
  /** The earliest that its intent, from which deadlines count, can have been written. */
  at: number;
  machine: Machine;
  step: string;
  /** Names the step's run, as the report has it. */
  run: string;
  bootId?: string;
  /** Absent if the answer met a mishap. */
  answeredAt?: number;
  /** The report was written as soon as the answer had come. */
  isKnown?: boolean;
}

/** A reboot or command takes effect once for each run of its step, and once for each episode. */
export function watchOnce(witness: Witness) {
  const { world } = witness;
  const sends: Send[] = [];
  const unchangedBoot = witness.lately(
    (machine) =>
      machine.node?.bootId === sends.findLast((each) => each.machine === machine)?.bootId,
  );

  let upsetAt: number;
  world.onMishap.push(({ name }) => {
    if (name === 'reboot' || name === 'sendCommand') upsetAt = world.now;
  });
  witness.onStatus((machine) => {
    const last = sends.findLast((each) => each.machine === machine);
    if (world.now < last?.answeredAt + millis('1s')) last.isKnown = true;
  });

  /** Nobody knew the first call's fate, and the boot ID has stood still for reboot.timeout. */
  function maySendAgain([first, second]: Send[]) {
    const waited = world.now >= first.at + witness.configOf(first.machine).reboot.timeout;
    return first.step === 'reboot' && !second && waited && unchangedBoot(first.machine);
  }

  world.timeline.onAction.push(({ kind, machine, detail, at, pod }) => {
    // One action may evict several pods.
    if (!['reboot', 'command', 'action'].includes(kind) || pod) return;
    const step = detail ?? kind;
    const require = (holds, check, why: string) =>
      witness.require(holds, check, machine, `${step} ${why}`);
    const repair = machine.status?.repair;
    const run = `${repair?.id} ${repair?.steps.length}`;
    const earlier = sends.filter((each) => each.machine === machine && each.step === step);
    const inRun = earlier.filter((each) => each.run === run);
    const isDue = inRun.length === 0 || (maySendAgain(inRun) && !inRun[0].isKnown);
    require(isDue, 'once/step', 'takes effect again in the same step');
    // The one repeat may come in a later repair, if the first was called off while it waited.
    const repeats = earlier.length > 0 && maySendAgain(earlier);
    const answeredAt = upsetAt === at ? undefined : at;
    sends.push({
      at: at - witness.grace,
      machine,
      step,
      run,
      bootId: machine.node?.bootId,
      answeredAt,
    });

    const runs = new Set([run, ...earlier.map((each) => each.run)]).size;
    const copies = witness.episodes(machine).filter((alert) => ladderOf(alert).includes(step));
    const twins = copies.filter(({ labels }) => labels.prometheus_replica).length;
    // A silence can hide one Prometheus replica's copy of one episode, and the other's of the next.
    const starts = copies.map(({ startsAt }) => Date.parse(startsAt)).sort((a, b) => a - b);
    const apart = starts.filter(
      (start, index) => start - (starts[index - 1] ?? -Infinity) > 60_000,
    );
    const asked = Math.max(twins, copies.length - twins, apart.length);
    const requested = witness.words
      .of(machine, 'repair')
      .filter(({ value }) => value.steps.includes(step)).length;
    const allowed = asked * (1 + witness.words.of(machine, 'retry').length) + requested;
    if (!repeats)
      require(runs <= allowed, 'once/episode', `runs ${runs} times for ${asked} episodes`);
  });

  world.interceptors.push(({ name, subject }) => {
    const { machine } = (name === 'deleteClaim' && world.karpenter.claims.get(subject)) || {};
    if (!machine) return;
    const again = machine.timeOf('deleteClaim') < world.now - witness.grace;
    witness.require(!again, 'once/claim', machine, 'its claim is deleted a second time');
  });

  // AWS refuses a second detach, so here it is the attempt that counts.
  world.interceptors.push(({ name, subject }) => {
    if (name !== 'detach') return;
    const machine = world.aws.find(subject);
    const again = machine.timeOf('detach') < world.now - witness.grace;
    witness.require(!again, 'once/detach', machine, 'is detached a second time');
  });
}

const MOST_REPAIRS = 20;

/** Repairs that take no effect, as when SSM refuses them, must not go round either. */
export function watchRepairRate(witness: Witness) {
  const { world } = witness;
  const begun = new Map<Machine, number[]>();
  witness.onStatus((machine, { repair }, before) => {
    if (!repair || repair.id === before?.repair?.id) return;
    const since = world.now - millis('5m');
    const times = [...(begun.get(machine) ?? []).filter((at) => at > since), world.now];
    begun.set(machine, times);
    const why = `begins ${times.length} repairs in five minutes`;
    witness.require(times.length <= MOST_REPAIRS, 'bounds/repairs', machine, why);
  });
}
