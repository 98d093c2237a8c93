import { CloudError } from '../../cloud/port.js';
import { instanceObjection } from '../../policy/guards/answers.js';
import { whyCannotRun } from '../../policy/ladder.js';
import { verifyTimeout } from '../../policy/verdict.js';
import { shortHash } from '../../reports/schema.js';
import { deadline, toMillis } from '../../support/clock.js';
import { formatDuration, SECOND } from '../../support/duration.js';
import { noteBaseline } from '../observe/baseline.js';
import { describeInstance, instanceId } from '../observe/node.js';
import { cancelCommand, followCommand } from './commands.js';
import {
  ADVANCE,
  cancel,
  INSTANCE_GONE,
  unavailable,
  type Context,
  type Outcome,
  type Stage,
} from './types.js';

const COMMAND_POLL = 2 * SECOND;
/** SSM's least time-out. */
const LEAST_TIMEOUT = 30 * SECOND;
/** What our document and SSM say of a failure. Other output is the node's, and can hold secrets. */
const OWN_WORDS =
  /^(could not (restart [\w-]+|list sandboxes)|[\w-]+ is not (running after its restart|installed)|no time service is enabled|sandboxes that could not be removed: \d+|(Delivery|Execution) ?Timed ?Out|Undeliverable|Terminated|Cancelled)$/m;

function commandToken({ pass, repair, run }: Context): string {
  return `node-remediator ${run.step} ${shortHash(pass.name + repair.id + run.startedAt)}`;
}

export const sendCommand: Stage = {
  async run(context) {
    const { pass, services, config, node } = context;
    const action = context.run.step;
    const unable = whyCannotRun(action, node);
    if (unable) return { kind: 'skip', ...unable };
    const id = instanceId(pass);
    const instance = await describeInstance(pass);
    if (!instance) return INSTANCE_GONE;
    const objection = instanceObjection(id, instance, action);
    if (objection) return cancel(objection);

    await noteBaseline(pass, node);
    const timeout = Math.max(LEAST_TIMEOUT, verifyTimeout(action, config));
    const request = { instanceId: id, action, token: commandToken(context), timeout };
    return {
      kind: 'send',
      name: 'SendCommand',
      reason: 'AwaitingCommand',
      description: `Sending ${action} to ${id} through SSM.`,
      call: () => services.cloud.sendCommand(request),
      onRefusal: unavailable,
    };
  },
};

export const awaitCommand: Stage = {
  committed: true,
  async run(context) {
    try {
      return await watchCommand(context);
    } catch (error) {
      // Whether the command worked then shows in the alert alone.
      if (error instanceof CloudError && error.isRefusal) return ADVANCE;
      throw error;
    }
  },
};

async function watchCommand(context: Context): Promise<Outcome> {
  const { pass, config, run, now } = context;
  const id = instanceId(pass);
  const call = run.calls.SendCommand;
  if (!call) return { kind: 'advance', to: 'SendingCommand' };
  const { sentAt } = call;
  const running: Outcome = {
    kind: 'wait',
    reason: 'AwaitingCommand',
    message: `Waiting for SSM to run ${run.step}.`,
    until: now + Math.min(COMMAND_POLL, SECOND / 4 + now - toMillis(sentAt)),
  };
  const result = await followCommand(pass, call, commandToken(context));
  if (result.state === 'unseen') return running;
  if (!call.answer) return call.sends === 1 ? { kind: 'advance', to: 'SendingCommand' } : ADVANCE;
  if (result.state === 'succeeded') return ADVANCE;
  if (result.state === 'failed') {
    const why = OWN_WORDS.exec(result.output)?.[0];
    const message =
      `The command ${run.step} failed${why ? `: ${why}` : ''}. For its output, run ` +
      `\`aws ssm get-command-invocation --command-id ${call.answer} --instance-id ${id}\`.`;
    return { kind: 'escalate', reason: 'CommandFailed', message };
  }
  if (now < deadline(sentAt, verifyTimeout(run.step, config))) return running;
  await cancelCommand(pass, call.answer);
  const message = `SSM did not run ${run.step} within ${formatDuration(verifyTimeout(run.step, config))}.`;
  return { kind: 'escalate', reason: 'CommandTimeout', message };
}
