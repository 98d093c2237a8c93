import type { Millis } from '../support/clock.js';
import { DAY } from '../support/duration.js';
import type { Victim } from './fault-context.js';
import type { Phase } from './status.js';

/** On a report that decides nothing more. The receiver neither lists nor watches those. */
export const ARCHIVED_LABEL = 'node-remediator.dev/archived';

/** A notice names the other nodes on which a workload was the victim within this time. */
export const VICTIMS_SHOWN_FOR = 7 * DAY;

/** The part of a report that says who was killed on its node. */
export interface VictimList {
  spec: { nodeName: string; nodeUID: string };
  status?: { victims?: Pick<Victim, 'workload' | 'lastSeen'>[] };
}

export interface Replacement {
  instanceId: string | undefined;
  problem: string;
  /** When the replaced node first raised it. */
  raisedAt: Millis;
  endedAt: Millis;
}

/** What memory keeps of a report that needs no more passes, until it has the label. */
export interface Archived {
  name: string;
  resourceVersion: string | undefined;
  phase: Phase;
  goneAt: Millis;
  successorID: string | undefined;
  replacement: Replacement | undefined;
  heartbeatHeardAt: string | undefined;
  recentVictims: VictimList | undefined;
}
