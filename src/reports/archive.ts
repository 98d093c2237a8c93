import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { toMillis, type Millis } from '../support/clock.js';
import { DAY } from '../support/duration.js';
import type { Victim } from './fault-context.js';
import { reportSchema, type Report } from './schema.js';
import type { Phase } from './status.js';

/** A notice names the other nodes on which a workload was the victim within this time. */
export const VICTIMS_SHOWN_FOR = 7 * DAY;

/** The part of a report that says who was killed on its node. */
export interface VictimList {
  spec: { nodeName: string; nodeUID: string };
  status?: { victims?: Pick<Victim, 'workload' | 'lastSeen'>[] };
}

/** What memory keeps of a report that needs no more passes. The API server has all of it. */
export interface Archived {
  name: string;
  phase: Phase;
  goneAt: Millis;
  successorID: string | undefined;
  heartbeatHeardAt: string | undefined;
  recentVictims: VictimList | undefined;
  /** Its faults and repairs, compressed. One byte to a character, which costs less than a Buffer. */
  packed: string;
}

/** Reports resemble each other, so the first one is the dictionary for all. */
let dictionary: Buffer | undefined;
const ZLIB = { windowBits: 12, memLevel: 4, chunkSize: 2048 };

export function archive(report: Report, now: Millis): Archived {
  const { metadata, spec, status } = report;
  const text = JSON.stringify(withoutDetail(report));
  dictionary ??= Buffer.from(text);
  const victims = status?.victims
    ?.filter(({ workload, lastSeen }) => workload && now - toMillis(lastSeen) < VICTIMS_SHOWN_FOR)
    .map(({ workload, lastSeen }) => ({ workload, lastSeen }));
  const { nodeName, nodeUID } = spec;
  return {
    name: metadata.name,
    phase: status?.phase ?? 'Observed',
    goneAt: status?.nodeGoneAt ? toMillis(status.nodeGoneAt) : now,
    successorID: status?.history?.findLast(({ successorID }) => successorID)?.successorID,
    heartbeatHeardAt: status?.heartbeatHeardAt,
    recentVictims: victims?.length
      ? { spec: { nodeName, nodeUID }, status: { victims } }
      : undefined,
    packed: deflateRawSync(text, { ...ZLIB, dictionary }).toString('latin1'),
  };
}

/** Enough for the figures of `history`. It has no resourceVersion, so no store takes it back. */
export function outlineOf({ packed }: Archived): Report {
  const text = inflateRawSync(Buffer.from(packed, 'latin1'), { ...ZLIB, dictionary }).toString();
  return reportSchema.parse(JSON.parse(text));
}

function withoutDetail({ spec, status }: Report): Report {
  const wordless = { summary: '', labels: undefined };
  const alerts = spec.alerts.map((alert) => ({ ...alert, ...wordless, sources: [] }));
  return {
    metadata: { name: '' },
    spec: { ...spec, nodeName: '', alerts, requests: undefined },
    status: status && {
      phase: status.phase,
      reason: status.reason,
      message: '',
      since: status.since,
      format: status.format,
      revision: 0,
      repairCount: status.repairCount,
      history: status.history?.map(({ ending, ...repair }) => ({
        ...repair,
        cause: { ...repair.cause, ...wordless },
        fingerprints: [],
        steps: [],
        disrupted: repair.disrupted?.map((each) => ({ ...each, pods: [] })),
        // Only a dry run's message says what it would have done.
        ending: ending && { ...ending, message: ending.outcome === 'DryRun' ? ending.message : '' },
      })),
      machine: status.machine,
      victims: status.victims?.map((victim) => ({ ...victim, podUID: '' })),
      unplannedBoots: status.unplannedBoots?.map(({ at }) => ({ id: '', at })),
      unplannedBootCount: status.unplannedBootCount,
    },
  };
}
