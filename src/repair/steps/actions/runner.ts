import type { Node } from '../../../cluster/model.js';
import type { Action } from '../../../config/actions.js';
import type { ActionRun, Call } from '../../../reports/schema.js';
import { hideCredentials } from '../../../support/secrets.js';
import { oneLine, tailOf } from '../../../support/text.js';
import type { Pass } from '../../runtime/pass.js';

/** One run of an action, with all that its start needs. */
export interface Task {
  pass: Pass;
  node: Node;
  entry: ActionRun;
  action: Action;
  problem: string;
}

export interface Result {
  result: NonNullable<ActionRun['result']>;
  /** Never the action's own output, which is not to leave the cluster. */
  why?: string;
}

/** One way to run an action. All but its start work from the report alone. */
export interface Runner {
  /** Why it cannot start, if that shows beforehand. Changes nothing but the entry. Throws a denial. */
  check(task: Task): Promise<string | undefined>;
  /** Throws a `CloudError`, as the call of any step does. A text is kept as the call's answer. */
  start(task: Task): Promise<unknown>;
  /** `absent`: the call never arrived, and may be made again. `isLate`: its time is up. */
  look(
    pass: Pass,
    entry: ActionRun,
    call: Call,
    isLate: boolean,
  ): Promise<Result | 'running' | 'absent'>;
  /** Ends it if it still runs, and removes what it has left. False if it is too early to tell. */
  clear(pass: Pass, entry: ActionRun): Promise<boolean>;
}

const OUTPUT_TAIL = 2000;

export function keepOutput(entry: ActionRun, text: string): void {
  const lines = text.trimEnd().split('\n').slice(-40);
  const shown = lines.map((line) =>
    oneLine(hideCredentials(line.slice(0, 4 * OUTPUT_TAIL)), OUTPUT_TAIL),
  );
  entry.output = tailOf(shown.join('\n'), OUTPUT_TAIL) || entry.output;
}
