import { obligationOf } from '../../steps/replace/obligation.js';
import { lacksCondition } from '../verdict.js';
import type { Guard } from './types.js';

/** Only for a repair's beginning, since its own steps may clear the condition. */
export const conditionHolds: Guard = ({ plan: { cause, repairId }, node, status }) => {
  const hasBegun = status.repair?.id === repairId || obligationOf(status)?.confirmed;
  if (hasBegun || !lacksCondition(cause, node)) return undefined;
  const message = `${cause.alertname} fires, but the Node's condition ${cause.condition ?? ''} is not True.`;
  return { verdict: 'wait', reason: 'ConditionNotTrue', message };
};
