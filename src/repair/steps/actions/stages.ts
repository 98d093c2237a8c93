// An action as a step of a ladder.
import { drainsNode } from '../../../policy/steps/registry.js';
import { noteBaseline } from '../../observe/baseline.js';
import { isStillDrained } from '../drain/drain.js';
import { ADVANCE, suspend, unavailable, type Stage } from '../types.js';
import { endRun, findRun, noteRun, runnerOf, watchRun } from './runs.js';
import { prepareAction } from './task.js';

export const startAction: Stage = {
  async run(context) {
    const { pass, node, run } = context;
    const task = await prepareAction(context);
    if ('kind' in task) return task;
    const { entry } = task;
    // A step that starts over finds the run that was stopped with it, and that one never arrived.
    entry.result = entry.endedAt = undefined;
    if (drainsNode(run.step) && !run.progress.cordon)
      return suspend({ reason: 'Starting', message: `${run.step} has come to need a drain.` });
    if (drainsNode(run.step) && !(await isStillDrained(context)))
      return { kind: 'advance', to: 'AwaitingRoom' };
    await noteBaseline(pass, node);
    return {
      kind: 'send',
      name: 'StartAction',
      reason: 'RunningAction',
      description: `Running ${run.step} on ${node.name}.`,
      intend: () => noteRun(pass, Object.assign(entry, { open: true })),
      call: () => runnerOf(entry).start(task),
      onRefusal(why) {
        endRun(pass, entry, { result: 'Unavailable', why });
        return unavailable(entry.message ?? why);
      },
    };
  },
};

export const awaitAction: Stage = {
  committed: true,
  async run({ pass, run }) {
    const [entry, call] = [findRun(pass, run.step, 'step'), run.calls.StartAction];
    const found = entry && call ? await watchRun(pass, entry, call) : 'absent';
    if (found === 'absent') return { kind: 'advance', to: 'StartingAction' };
    if (found) return found;
    const { result, message = '' } = entry ?? {};
    if (result === 'Succeeded') return ADVANCE;
    if (result === 'Unavailable') return unavailable(message);
    return { kind: 'escalate', reason: 'ActionFailed', message };
  },
};
