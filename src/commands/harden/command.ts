import { UserError } from '../../support/errors.js';
import { clearProgress } from '../../terminal/progress.js';
import { DEFAULT_MAX_PODS } from './allocatable.js';
import { render, type Format } from './formats.js';
import { inManagedGroup, type Machine } from './formulas.js';
import type { LiveOptions } from './live.js';
import { parseOverride } from './overrides.js';
import { planMachine, type Plan } from './plan.js';
import { planPools, type PoolPlans } from './pools.js';
import { describeAmounts, readBytes, readCount, readCpu } from './quantities.js';
import type { Wishes } from './settings.js';

export interface HardenOptions extends LiveOptions {
  cpu?: string;
  memory?: string;
  maxPods?: string;
  instanceType?: string;
  region?: string;
  managed?: boolean;
  format: Format;
  set?: string[];
  enforce?: boolean;
}

export interface Hardening {
  /** For standard output. */
  configuration: string;
  /** For standard error. */
  explanation: string;
  /** The pools that got no configuration, and why. */
  errors: string[];
}

const ENFORCEMENT_WARNING =
  "Warning: --enforce caps the host's own agents. The kubelet and containerd together get no more " +
  'memory than kubeReserved, and SSM, sshd, journald and any security agent no more than ' +
  'systemReserved; past that the kernel kills them. Measure their use and try one node first.';

export async function harden(options: HardenOptions): Promise<Hardening> {
  const { maxPods, enforce = false, set = [] } = options;
  const wishes: Wishes = {
    overrides: set.map(parseOverride),
    enforce,
    maxPods: maxPods === undefined ? undefined : readCount('--max-pods', maxPods, 1),
  };
  const { plans, notes, errors } = await plan(options, wishes);
  if (plans.length === 0) {
    throw new UserError(errors.join('\n') || ['there is no node to harden.', ...notes].join(' '));
  }
  const paragraphs = [...plans.map(explain), ...notes, ...(enforce ? [ENFORCEMENT_WARNING] : [])];
  return {
    configuration: render(plans, options.format),
    explanation: paragraphs.join('\n\n'),
    errors,
  };
}

async function plan(options: HardenOptions, wishes: Wishes): Promise<PoolPlans> {
  const machine = await describedMachine(options);
  if (!machine) {
    const { readLiveCluster } = await import('./live.js');
    return planPools(await readLiveCluster(options).finally(clearProgress), wishes);
  }
  const { pool: name = 'workers', managed = false } = options;
  const planned = planMachine({ ...machine, maxPods: wishes.maxPods ?? machine.maxPods }, wishes);
  if (wishes.maxPods === undefined) {
    planned.notes.push(`If the nodes allow other than ${machine.maxPods} pods, pass --max-pods.`);
  }
  return { plans: [{ ...planned, name, managed }], notes: [], errors: [] };
}

async function describedMachine(options: HardenOptions): Promise<Machine | undefined> {
  const { cpu, memory, instanceType, region } = options;
  if (instanceType !== undefined) {
    const { describeInstanceType } = await import('./instance-type.js');
    const machine = await describeInstanceType(instanceType, region);
    return options.managed ? inManagedGroup(machine) : machine;
  }
  if (cpu === undefined && memory === undefined) return undefined;
  if (cpu === undefined || memory === undefined) {
    throw new UserError(cpu === undefined ? '--memory needs --cpu' : '--cpu needs --memory');
  }
  return {
    cpu: readCpu('--cpu', cpu),
    memory: readBytes('--memory', memory),
    maxPods: DEFAULT_MAX_PODS,
  };
}

function explain({ heading, before, after, notes }: Plan): string {
  const lines = [
    `Allocatable before: ${describeAmounts(before)}`,
    `Allocatable after:  ${describeAmounts(after)}`,
    ...notes,
  ];
  return [heading, ...lines.map((line) => `  ${line}`)].join('\n');
}
