import { actionNamed } from '../../../config/actions.js';
import { whyCannotRun } from '../../../policy/ladder.js';
import { unavailable, type NodeContext, type Outcome } from '../types.js';
import type { Task } from './runner.js';
import { checkRun, runFor } from './runs.js';

/** The step's task, or the outcome if it cannot be started. Asked before a drain too. */
export async function prepareAction({
  pass,
  config,
  node,
  repair,
  run,
}: NodeContext): Promise<Task | Outcome> {
  const action = actionNamed(config, run.step);
  const unable = whyCannotRun(run.step, node);
  if (unable ?? !action) return unavailable(unable?.message ?? `${run.step} is no action.`);
  const entry = runFor(pass, run.step, 'step', action);
  const task = { pass, node, entry, action, problem: repair.cause.problem };
  const why = await checkRun(task);
  return why ? unavailable(`${run.step} cannot be run: ${why}.`) : task;
}
