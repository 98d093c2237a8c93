import { deadline } from '../../../support/clock.js';
import { describeInstance, instanceId } from '../../observe/node.js';
import { cancelCommand, followCommand } from '../commands.js';
import { CONSISTENT_AFTER } from '../types.js';
import { keepOutput, type Runner } from './runner.js';

/** A shell may read a document's parameters, so nothing from an alert is among them. */
export const documentRunner: Runner = {
  async check({ pass }) {
    const { state = 'gone' } = (await describeInstance(pass)) ?? {};
    return state === 'running' ? undefined : `the instance is ${state}`;
  },

  start({ pass, entry, action: { ssm, timeout } }) {
    return pass.services.cloud.sendCommand({
      instanceId: instanceId(pass),
      action: entry.name,
      document: { name: ssm?.document ?? '', parameters: ssm?.parameters ?? {} },
      token: entry.id,
      timeout,
    });
  },

  async look(pass, entry, call, isLate) {
    const found = await followCommand(pass, call, entry.id);
    if (found.state === 'unseen') return 'running';
    if (found.state === 'absent')
      return call.sends === 1 ? 'absent' : { result: 'Unavailable', why: 'SSM did not get it' };
    if (found.state === 'running' && !isLate) return 'running';
    if (found.unheard)
      return { result: 'Unavailable', why: 'it did not reach the machine, or was cancelled' };
    if (found.state === 'running') return { result: 'TimedOut' };
    keepOutput(entry, found.output);
    return { result: found.state === 'succeeded' ? 'Succeeded' : 'Failed' };
  },

  async clear(pass, { id, result, call, endedAt = '' }) {
    if (result === 'Succeeded' || result === 'Failed') return true;
    const commandId = call?.answer ?? (await pass.services.cloud.findCommand(instanceId(pass), id));
    if (commandId) await cancelCommand(pass, commandId);
    // SSM lists a command some time after it has taken it.
    return commandId !== undefined || pass.now >= deadline(endedAt, CONSISTENT_AFTER);
  },
};
