import { CONTROLLERS_TURN } from '../../src/repair/observe/moved.js';
import type { Report } from '../lab/reports.js';

const REPAIR_TIMEOUT = 6 * 60_000;

/**
 * Returns a function to call at each look, which says whether a repair is overdue. An ordered
 * StatefulSet remakes no pod while another is on a dead node, and the lab cannot hurry the wait for
 * that. So it does not count, once for each of the nodes that share the slots.
 */
export function patienceFrom(start: number, sickAtOnce: number) {
  let [lookedAt, excused] = [start, 0];
  return (now: number, reports: Pick<Report, 'status'>[]) => {
    if (reports.some(({ status }) => status?.message.endsWith('to be made again.')))
      excused += now - lookedAt;
    lookedAt = now;
    return now - start > REPAIR_TIMEOUT + Math.min(excused, sickAtOnce * CONTROLLERS_TURN);
  };
}
