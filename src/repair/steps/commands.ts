// SSM commands, whether of our document or of an action's.
import { CloudError, type CommandResult } from '../../cloud/port.js';
import type { Call } from '../../reports/schema.js';
import { deadline } from '../../support/clock.js';
import { instanceId } from '../observe/node.js';
import type { Pass } from '../runtime/pass.js';
import { requireLeadership } from '../runtime/services.js';
import { CONSISTENT_AFTER } from './types.js';

/** SendCommand has no idempotency token, so a lost answer is looked up by the command's comment. */
export async function followCommand(
  pass: Pass,
  call: Call,
  comment: string,
): Promise<CommandResult | { state: 'unseen' } | { state: 'absent' }> {
  const { cloud } = pass.services;
  call.answer ??= await cloud.findCommand(instanceId(pass), comment);
  if (call.answer) return cloud.commandResult(instanceId(pass), call.answer);
  return { state: pass.now < deadline(call.sentAt, CONSISTENT_AFTER) ? 'unseen' : 'absent' };
}

/** Left alone, it could still run in the middle of the next step. */
export async function cancelCommand(pass: Pass, commandId: string): Promise<void> {
  const { services } = pass;
  requireLeadership(services);
  await services.cloud.cancelCommand(instanceId(pass), commandId).catch((error: unknown) => {
    if (!(error instanceof CloudError) || !error.isRefusal) throw error;
  });
}
