import type { NodeEvent } from '../../cluster/model.js';
import type { ReasonMessage } from '../../policy/reasons/index.js';
import type { Step } from '../../policy/steps/registry.js';
import type { Demand, Ending } from '../../reports/schema.js';
import { oneLine } from '../../support/text.js';
import { MAX_MESSAGE_LENGTH } from '../runtime/pass.js';

function event(reason: NodeEvent['reason'], message: string): NodeEvent {
  const type = reason === 'NodeRepairFailed' ? 'Warning' : 'Normal';
  return { reason, type, message: oneLine(message, MAX_MESSAGE_LENGTH) };
}

export function repairStarted({ problem, alertname }: Demand, step: Step): NodeEvent {
  return event('NodeRepairStart', `Repairing ${problem} by ${step}, as ${alertname} asks.`);
}

export function actionTaken(description: string): NodeEvent {
  return event('NodeRepairAction', description);
}

export function alertRefused(problem: string, { reason, message }: ReasonMessage): NodeEvent {
  return event('NodeRepairIgnore', `${problem} is not being repaired (${reason}): ${message}`);
}

const ENDINGS = {
  Repaired: 'NodeRepairSucceed',
  Failed: 'NodeRepairFailed',
  Cancelled: 'NodeRepairIgnore',
  Superseded: 'NodeRepairIgnore',
  DryRun: 'NodeRepairIgnore',
} as const;

export function repairEnded({ problem }: Demand, { outcome, reason, message }: Ending): NodeEvent {
  const state = outcome === reason ? reason : `${outcome}, ${reason}`;
  return event(ENDINGS[outcome], `${problem} (${state}): ${message}`);
}
