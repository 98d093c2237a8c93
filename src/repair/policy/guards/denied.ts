import { CloudError } from '../../../cloud/port.js';
import type { Objection } from './types.js';

/** A step does not go ahead blind when AWS denies a read that protects it. */
export function deniedRead(error: unknown, permissions: string): Objection | undefined {
  if (!(error instanceof CloudError) || error.failure !== 'denied') return undefined;
  const message = `The receiver's role needs ${permissions}. ${error.message}`;
  return { verdict: 'wait', reason: 'AccessDenied', message };
}
