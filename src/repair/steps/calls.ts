import { CloudError } from '../../cloud/port.js';
import type { Call, Status } from '../../reports/schema.js';
import { actionTaken } from '../reporting/events.js';
import type { Pass } from '../runtime/pass.js';
import { requireLeadership } from '../runtime/services.js';
import type { Send } from './types.js';

/**
 * Stores the intent that the draft holds, and calls once. Returns the error of a call that is known
 * to have had no effect. `withdrawn` is the status without the intent.
 */
export async function makeCall(
  pass: Pass,
  withdrawn: Status,
  record: Call,
  request: Pick<Send, 'call' | 'description'>,
): Promise<CloudError | undefined> {
  await pass.commit(withdrawn);
  requireLeadership(pass.services);
  try {
    const answer = await request.call();
    if (typeof answer === 'string') record.answer = answer;
    record.accepted = true;
    pass.emit(actionTaken(request.description));
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    if (error.failure !== 'unknown') return error;
    pass.emit(actionTaken(`${request.description} No answer came: ${error.message}`));
  }
  return undefined;
}
