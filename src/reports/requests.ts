import { repairsOf } from './history.js';
import type { Report } from './schema.js';
import type { Status } from './status.js';
import { isAmong, wordOfRepair } from './words.js';

type Stored = Pick<Report, 'spec' | 'status'>;

/** Whether a person's request has not been carried out yet. */
export function isPending({ spec, status }: Stored, request: 'cancel' | 'retry'): boolean {
  const value = spec.requests?.[request];
  return value !== undefined && value !== status?.seenRequests?.[request];
}

/** The request for a repair that no leader has taken yet. */
export function untakenRepair({ spec, status }: Stored): Status['request'] {
  const request = spec.requests?.repair;
  if (!request || isAmong(status?.requestLog ?? [], wordOfRepair(request))) return undefined;
  const seen = status?.seenRequests?.repair;
  // A rollback drops both records of what was taken, and leaves the repair in the history.
  const wasTaken = seen
    ? seen === request.at
    : repairsOf(status).some(
        ({ cause, startedAt }) => cause.key === 'request' && startedAt >= request.at,
      );
  return wasTaken ? undefined : request;
}
