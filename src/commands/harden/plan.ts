import { less, withheldBy } from './allocatable.js';
import { withheldByDefault, type Machine, type Settings } from './formulas.js';
import { describeAmounts, type Amounts } from './quantities.js';
import { settingsFor, type Wishes } from './settings.js';

/** The settings for one kind of machine, and what they would change. */
export interface Plan {
  /** The node group's name. */
  name: string;
  /** Whether it is an EKS managed node group. */
  managed: boolean;
  /** One line on what the settings were computed for. */
  heading: string;
  settings: Settings;
  /** Allocatable. */
  before: Amounts;
  after: Amounts;
  notes: string[];
}

export function describeMachine(machine: Machine, { maxPods }: Wishes): string {
  return `${describeAmounts(machine)}, up to ${maxPods ?? machine.maxPods} pods`;
}

export function planMachine(machine: Machine, wishes: Wishes): Omit<Plan, 'name' | 'managed'> {
  const settings = settingsFor(machine, wishes);
  return {
    heading: `Machine with ${describeMachine(machine, wishes)}`,
    settings,
    before: less(machine, withheldByDefault(machine)),
    after: less(machine, withheldBy(settings, machine)),
    notes: ['"Before" assumes the defaults of the EKS AMI.'],
  };
}
