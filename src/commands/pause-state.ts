import { CONFIG_MAPS, hasCode } from '../cluster/api/index.js';
import type { Pause } from '../cluster/model.js';
import { PAUSE_CONFIG_MAP, pauseSchema } from '../cluster/wire/index.js';
import { isPaused } from '../policy/guards/people.js';
import { toTimestamp, type Millis } from '../support/clock.js';
import { describeError } from '../support/errors.js';
import { showTime } from '../support/text.js';
import type { Installation } from './installation.js';

export interface PauseState {
  /** Absent if it cannot be seen. */
  paused?: boolean;
  until?: string;
  reason?: string;
  message: string;
}

export async function readPause(
  { api, namespace }: Installation,
  now: Millis,
): Promise<PauseState> {
  try {
    const item = { ...CONFIG_MAPS, namespace, name: PAUSE_CONFIG_MAP };
    return toPauseState(await api.get(item, pauseSchema), now);
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    return { message: `unknown: ${describeError(error)}` };
  }
}

export function toPauseState(pause: Pause | undefined, now: Millis): PauseState {
  if (!pause || !isPaused(pause, now)) return { paused: false, message: 'not paused' };
  const { reason, until } = pause;
  const end = until === undefined ? '`node-remediator resume`' : showTime(until);
  return {
    paused: true,
    until: until === undefined ? undefined : toTimestamp(until),
    reason,
    message: `paused until ${end}${reason && ` (${reason})`}`,
  };
}
