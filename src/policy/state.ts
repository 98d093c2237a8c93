import type { Condition, Phase, Status, StepRun } from '../reports/schema.js';
import type { Vacated } from '../reports/vacancy.js';
import { traitsOf } from './reasons/index.js';

/** Where a report stands. src/README.md has the diagram. */
export type State = 'Idle' | 'Running' | 'Waiting' | 'Finishing' | 'Failed';

export function stateOf(status: Status | undefined): State {
  const { repair, failure, waiting } = status ?? {};
  if (repair?.ending) return 'Finishing';
  if (failure && !repair) return 'Failed';
  if (waiting) return 'Waiting';
  return repair ? 'Running' : 'Idle';
}

export function runningStep(status: Status | undefined): StepRun | undefined {
  const run = status?.repair?.steps.at(-1);
  return run?.endedAt ? undefined : run;
}

/** The step under way, if it is past the call that is to cure, which nothing undoes. */
export function sentStep(status: Status | undefined): StepRun | undefined {
  const run = runningStep(status);
  return run?.committed && run.stage !== 'ConfirmingDetach' ? run : undefined;
}

/** A `notify`, `cordon` or `drain` has done its part, and waits for the problem to clear. */
export function isHolding(status: Status | undefined): boolean {
  return runningStep(status)?.stage === 'Holding';
}

/** Nobody else can finish removing an instance that has left its group. */
export function mustFinish(status: Status | undefined): boolean {
  return status?.detached?.confirmed === true;
}

/** `replacing` also while the repair waits, since it goes on by itself. */
export function standingOf(status: Status | undefined): 'replacing' | 'left' | 'kept' | undefined {
  if (!status?.detached) return undefined;
  if (status.detached.kept) return 'kept';
  return status.repair ? 'replacing' : 'left';
}

/** The state as people see it. */
export function phaseOf(status: Status, reason: string): Phase {
  if (!status.repair && reason === status.failure?.reason) return 'Failed';
  if (status.waiting) return 'Waiting';
  if (status.repair) return 'Repairing';
  return traitsOf(reason).cured ? 'Repaired' : 'Observed';
}

/** The same facts as conditions, which `kubectl wait` understands. */
export function conditionsOf(status: Status, now: string): Condition[] {
  const facts = {
    Repairing: status.repair !== undefined,
    Waiting: status.phase === 'Waiting',
    Repaired: status.phase === 'Repaired',
    Failed: status.failure !== undefined,
  };
  return Object.entries(facts).map(([type, holds]) => {
    const value = holds ? 'True' : 'False';
    const same = status.conditions?.find((each) => each.type === type && each.status === value);
    const { reason } = (type === 'Failed' ? status.failure : status) ?? {};
    const lastTransitionTime = same?.lastTransitionTime ?? now;
    return { type, status: value, lastTransitionTime, reason: holds ? reason : undefined };
  });
}

/** Its place in its Auto Scaling group, in either order of a replacement. */
export function vacatedBy(status: Status | undefined): Vacated | undefined {
  return status?.detached ?? status?.vacancy;
}
