// This folder is the one place that knows what earlier releases stored. It turns their status into today's, on read.
import { z } from 'zod';
import { distinct } from '../../support/collections.js';
import type { Status } from '../status.js';
import {
  callsOf,
  hasCordoned,
  oldReport,
  type OldRepair,
  type OldRun,
  type OldStatus,
} from './old-shape.js';
import { problemsOf } from './problems.js';

export const FORMAT = 2;

const unformatted = z.object({ status: z.object({ format: z.unknown().optional() }).nullish() });

const COMMITTED =
  /^(ConfirmingDetach|Awaiting(Boot|Termination|LateSuccessor|Pods|Command)|ReleasingPods|DeletingNode|Verifying)$/;

/** Today's schema checks the result, and drops the old fields. What fits no release is left to it too. */
export function migrate(stored: unknown): unknown {
  const marked = unformatted.safeParse(stored).data?.status;
  const old = marked && marked.format === undefined ? oldReport.safeParse(stored).data : undefined;
  if (!old) return stored;
  const { spec, status } = old;
  const { repair, history, retriedAt = '', detached } = status;
  const repairs = [...(history ?? []), ...(repair ? [repair] : [])];
  const lastEnded = history?.at(-1);
  const tookOver = lastEnded?.ending?.outcome === 'Superseded' && hasCordoned(lastEnded);
  const replacement = repairs.findLast(({ steps }) => steps.some(({ step }) => step === 'replace'));
  const migrated = {
    ...status,
    format: FORMAT,
    phase: repair && status.phase !== 'Waiting' ? 'Repairing' : status.phase,
    repair: repair && { ...repairOf(repair), inheritsCordon: tookOver || undefined },
    history: history?.map(repairOf),
    waiting: waitingOf(status),
    problems: problemsOf(spec, status, repairs),
    alerts: status.handled,
    lastRetryAt: status.retriedAt,
    cordons: status.cordons?.filter((at) => at >= retriedAt),
    detached: detached && {
      ...detached,
      cause: replacement && { ...replacement.cause, labels: undefined },
    },
    fence: fenceOf(status),
    room: roomOf(status),
    moved: movedOf(status),
  };
  return { ...old, status: withoutUndefined(migrated) };
}

function withoutUndefined(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutUndefined);
  const copy: Record<string, unknown> = {};
  for (const key in value) {
    const field: unknown = Reflect.get(value, key);
    if (field !== undefined) copy[key] = withoutUndefined(field);
  }
  return copy;
}

function runningIn(repair: OldRepair | undefined): OldRun | undefined {
  return repair?.steps.slice(-1).find(({ endedAt }) => !endedAt);
}

function repairOf(repair: OldRepair): object {
  return { ...repair, steps: repair.steps.map(runOf) };
}

function runOf(run: OldRun): object {
  const { cordonedAt, drain: result, drainStartedAt: startedAt, healthySince } = run;
  const {
    refusal,
    evicted,
    evictedWorkloads,
    chasedAt,
    stuckSince: blockedSince,
    deletesFirst,
  } = run;
  const drain = { startedAt, result, refusal, evicted, evictedWorkloads, chasedAt, blockedSince };
  const progress = {
    cordon: cordonedAt && { at: cordonedAt },
    drain: Object.values(drain).some(Boolean) ? { ...drain, lookedAt: startedAt } : undefined,
    // The first release excluded the node with the cordon, and kept no record of that.
    exclusion: run.exclusion ?? (result && cordonedAt && { at: cordonedAt }),
    room: deletesFirst && { deletesFirst },
    verdict: healthySince && { healthySince },
  };
  return {
    ...run,
    stage: run.stage === 'CheckingPlacement' && !run.endedAt ? 'AwaitingRoom' : run.stage,
    committed: COMMITTED.test(run.stage) || undefined,
    progress,
    calls: callsOf(run),
  };
}

function waitingOf({ repair, phase, since, heldBack, breaker }: OldStatus): Status['waiting'] {
  const run = runningIn(repair);
  const waiting = { since, repair: heldBack, breaker };
  if (!repair) return phase === 'Waiting' || heldBack ? { for: 'Guards', ...waiting } : undefined;
  if (repair.ending || (run && repair.slot)) return undefined;
  if (!run)
    return { for: 'Guards', ...waiting, since: repair.steps.at(-1)?.endedAt ?? repair.startedAt };
  return { for: run.parkedAt ? 'Pods' : 'Outcome', ...waiting };
}

function fenceOf({ fence, repair }: OldStatus): object | undefined {
  if (fence) return { ...fence, since: fence.at, stage: fence.endedAt ? 'Released' : 'Releasing' };
  // The finalizer had no record.
  const run = runningIn(repair);
  const isEnding = run && /^(AwaitingTermination|ReleasingPods)$/.test(run.stage);
  return isEnding ? { stage: 'Guarding', since: run.stageSince } : undefined;
}

function roomOf({ room, repair }: OldStatus): Status['room'] {
  const asking = !room?.node || runningIn(repair)?.stage === 'AwaitingRoom' || undefined;
  return room && { since: room.since, asking, hosts: room.node ? [room.node.nodeName] : [] };
}

function movedOf({ repair, fence }: OldStatus): object[] | undefined {
  const { moving = [], recreating = [] } = runningIn(repair) ?? {};
  const disrupted = [...(repair?.disrupted ?? []), ...(fence?.disrupted ?? [])];
  const names = distinct([...moving, ...disrupted.map(({ workload }) => workload)]);
  const others = names
    .filter((name) => !recreating.some(({ workload }) => workload === name))
    .map((workload) => ({
      workload,
      namespace: /(\S*)\//.exec(workload)?.[1] ?? '',
      since: repair?.startedAt ?? fence?.at,
      released:
        disrupted.some((each) => each.workload === workload && each.how === 'Released') ||
        undefined,
      count: 0,
    }));
  return names.length > 0 ? [...recreating, ...others] : undefined;
}
