import { z } from 'zod';
import { count, oneOf } from '../../../config/values.js';
import { type Entry, errorAt, givenTwice, type Tree } from '../../../files/tree.js';
import { DAY } from '../../../support/duration.js';
import { minutes, readEntry } from './entry.js';
import { type Policy, warn } from './policy.js';
import { readReason } from './reasons.js';

const toleranceSchema = z.object({
  times: count(1),
  action: oneOf('reboot', 'replace', 'paging'),
  timewindowinminutes: minutes(1).optional(),
});

/** Reads the value of `tolerancecollection`. */
export function readVersion1(collection: Tree, policy: Policy): void {
  if (collection.kind === 'empty') return;
  if (collection.kind !== 'map') {
    throw errorAt(collection, 'tolerancecollection: expected a tolerance for each reason');
  }
  const seen = new Map<string, Entry>();
  for (const entry of collection.entries) {
    const reason = readReason(entry.key, entry, policy);
    const earlier = seen.get(reason.toLowerCase());
    if (earlier) throw givenTwice(earlier, entry);
    seen.set(reason.toLowerCase(), entry);
    const { times, action, timewindowinminutes } = readEntry(entry.value, toleranceSchema, policy);
    if (!timewindowinminutes) {
      warn(policy, entry, `${reason} has no timewindowinminutes; its rule counts over one day`);
    }
    policy.tolerances.push({
      name: reason,
      problem: reason,
      scores: [{ reason, score: 1 }],
      threshold: times,
      window: timewindowinminutes ?? DAY,
      ladder: [action === 'paging' ? 'notify' : action],
    });
  }
}
