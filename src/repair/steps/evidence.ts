import { hideCredentials } from '../../support/secrets.js';
import { oneLine, showTime, tailOf } from '../../support/text.js';
import { readConsole } from '../observe/console.js';
import { instanceId } from '../observe/instance.js';
import { ADVANCE, type Stage } from './types.js';

const CONSOLE_TAIL = 8000;
const MAX_CONDITIONS = 30;

/** The reboot or termination destroys what a post-mortem needs. */
export const keepEvidence: Stage = {
  name: 'KeepingEvidence',
  async run({ pass, node }) {
    const output = await readConsole(pass.services.cloud, instanceId(pass));
    pass.status.evidence = {
      at: pass.timestamp(),
      console: tailOf(output, CONSOLE_TAIL),
      conditions: node.conditions
        .slice(0, MAX_CONDITIONS)
        .map(({ type, status, reason, message, since }) =>
          oneLine(
            `${type}=${status} since ${showTime(since)} (${reason}) ${hideCredentials(message)}`,
            300,
          ),
        ),
    };
    return ADVANCE;
  },
};
