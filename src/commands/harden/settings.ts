import { UserError } from '../../support/errors.js';
import { less, withheldBy } from './allocatable.js';
import { ENFORCEMENT, recommend, type Machine, type Settings } from './formulas.js';
import type { Override } from './overrides.js';
import { describeAmounts, formatMemory, readThreshold, resolve } from './quantities.js';

export interface Wishes {
  overrides: Override[];
  enforce: boolean;
  /** Replaces the machine's own, and is then written out. */
  maxPods?: number | undefined;
}

/** Throws `UserError` for settings that the kubelet would refuse or that could not work. */
export function settingsFor(machine: Machine, { overrides, enforce, maxPods }: Wishes): Settings {
  const base: Settings = {
    ...(maxPods === undefined ? {} : { maxPods }),
    ...recommend({ ...machine, maxPods: maxPods ?? machine.maxPods }),
    ...(enforce ? ENFORCEMENT : {}),
  };
  const settings = overrides.reduce((result, override) => override(result), base);
  for (const signal of Object.keys(settings.evictionSoft)) checkSoft(signal, settings, machine);
  checkRoom(settings, machine);

  const graces = Object.entries(settings.evictionSoftGracePeriod);
  const needed = graces.filter(([signal]) => signal in settings.evictionSoft);
  return { ...settings, evictionSoftGracePeriod: Object.fromEntries(needed) };
}

function checkSoft(signal: string, settings: Settings, machine: Machine): void {
  const [softName, hardName] = [`evictionSoft.${signal}`, `evictionHard.${signal}`];
  if (!settings.evictionSoftGracePeriod[signal]) {
    throw new UserError(`${softName} needs a grace period: set evictionSoftGracePeriod.${signal}`);
  }
  const [softText, hardText] = [settings.evictionSoft[signal], settings.evictionHard[signal]];
  if (softText === undefined || hardText === undefined) return;

  const [soft, hard] = [readThreshold(softName, softText), readThreshold(hardName, hardText)];
  const [softIs, hardIs] = [`${softName} (${softText})`, `${hardName} (${hardText})`];
  if (signal !== 'memory.available' && 'amount' in soft !== 'amount' in hard) {
    throw new UserError(`${softIs} and ${hardIs} cannot be compared: use one kind of unit`);
  }
  // Two percentages compare alike whatever the whole is, so memory can stand in for a disk.
  if (resolve(soft, machine.memory) <= resolve(hard, machine.memory)) {
    throw new UserError(`${softIs} must be above ${hardIs}, or it would never act first`);
  }
}

function checkRoom(settings: Settings, machine: Machine): void {
  const withheld = withheldBy(settings, machine);
  const left = less(machine, withheld);
  const tooSmall = `a machine with ${describeAmounts(machine)} is too small`;
  if (left.cpu <= 0) throw new UserError(`${tooSmall}: the reservations take ${withheld.cpu}m CPU`);

  // A node that is past its soft threshold while empty would evict every pod it gets.
  const { evictionSoft, evictionHard } = settings;
  const idle = withheldBy(
    { ...settings, evictionHard: { ...evictionHard, ...evictionSoft } },
    machine,
  );
  if (idle.memory >= machine.memory) {
    throw new UserError(
      `${tooSmall}: the reservations and the eviction threshold take ${formatMemory(idle.memory)} of memory`,
    );
  }
}
