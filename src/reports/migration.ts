// The one place that knows what earlier releases stored. It turns their status into today's, on read.
import { z } from 'zod';
import { groupBy } from '../support/collections.js';
import { asksForRepair } from './alerts.js';
import { failure, type Attempt, type Problem } from './problem.js';
import { demand, specSchema, type Spec } from './spec.js';
import type { Status } from './status.js';
import type { Calls } from './step-run.js';

export const FORMAT = 2;

const text = z.string().optional();
const flag = z.boolean().optional();

const oldRun = z.looseObject({
  step: z.string(),
  stage: z.string(),
  stageSince: z.string(),
  endedAt: text,
  outcome: text,
  cordonedAt: text,
  detachedAt: text,
  parkedAt: text,
  drain: text,
  drainStartedAt: text,
  claim: z.object({ name: z.string(), uid: z.string() }).optional(),
  bootID: text,
  commandID: text,
  sentAt: text,
  sends: z.int().default(1),
  accepted: flag,
  healthySince: text,
});

const oldFailure = failure.extend({ cordonDue: text });

const oldRepair = z.looseObject({
  id: z.string(),
  cause: demand,
  startedAt: z.string(),
  rung: z.int(),
  slot: text,
  steps: z.array(oldRun),
  follows: oldFailure.optional(),
  ending: z.looseObject({ outcome: z.string(), reason: z.string() }).optional(),
  endedAt: text,
  returnedAt: text,
});

const oldStatus = z.looseObject({
  phase: z.string(),
  since: z.string(),
  repair: oldRepair.optional(),
  history: z.array(oldRepair).optional(),
  failure: oldFailure.optional(),
  handled: z
    .array(z.looseObject({ key: z.string(), served: text, cured: flag, vetoed: flag }))
    .optional(),
  held: z.array(z.looseObject({ key: z.string(), problem: z.string() })).optional(),
  heldBack: text,
  breaker: text,
  retriedAt: text,
  cordons: z.array(z.string()).optional(),
  detached: z.looseObject({}).optional(),
  fence: z.looseObject({ at: z.string(), endedAt: text }).optional(),
});

const oldReport = z.looseObject({ spec: specSchema, status: oldStatus });
const current = z.object({ status: z.object({ format: z.int() }).nullish() });

type OldRun = z.infer<typeof oldRun>;
type OldRepair = z.infer<typeof oldRepair>;
type OldStatus = z.infer<typeof oldStatus>;

const COMMITTED =
  /^(ConfirmingDetach|Awaiting(Boot|Termination|LateSuccessor|Pods|Command)|ReleasingPods|DeletingNode|Verifying)$/;

/** Today's schema checks the result, and drops the old fields. What fits no release is left to it too. */
export function migrate(stored: unknown): unknown {
  const old = current.safeParse(stored).success ? undefined : oldReport.safeParse(stored).data;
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
  };
  // Through JSON, so that no field is left that is undefined.
  return JSON.parse(JSON.stringify({ ...old, status: migrated }));
}

function hasCordoned({ steps }: OldRepair): boolean {
  return steps.some((run) => run.cordonedAt);
}

function runningIn(repair: OldRepair | undefined): OldRun | undefined {
  return repair?.steps.slice(-1).find(({ endedAt }) => !endedAt);
}

function repairOf(repair: OldRepair): object {
  return { ...repair, steps: repair.steps.map(runOf) };
}

function runOf(run: OldRun): object {
  const { cordonedAt, drain: result, drainStartedAt: startedAt, healthySince } = run;
  const { refusal, evicted, evictedWorkloads, chasedAt, stuckSince, parkedAt } = run;
  const { deletesFirst, moving, recreating, nonePendingSince } = run;
  const drain = { startedAt, result, refusal, evicted, evictedWorkloads, chasedAt, stuckSince };
  const progress = {
    cordon: cordonedAt && { at: cordonedAt },
    drain: Object.values(drain).some(Boolean)
      ? { ...drain, pausedAt: stuckSince ? parkedAt : undefined }
      : undefined,
    // The first release excluded the node with the cordon, and kept no record of that.
    exclusion: run.exclusion ?? (result && cordonedAt && { at: cordonedAt }),
    placement:
      (deletesFirst ?? moving) ? { deletesFirst, moving, recreating, nonePendingSince } : undefined,
    verdict: healthySince && { healthySince },
  };
  return {
    ...run,
    committed: COMMITTED.test(run.stage) || undefined,
    progress,
    calls: callsOf(run),
  };
}

function callsOf(run: OldRun): Calls {
  const { step, stage, sentAt, sends, accepted, detachedAt, claim } = run;
  const calls: Calls = detachedAt
    ? { DetachInstances: { sentAt: detachedAt, sends: 1, accepted: true } }
    : {};
  if (!sentAt) return calls;
  const call = { sentAt, sends, accepted };
  if (step === 'reboot') return { RebootInstances: { ...call, subject: run.bootID } };
  if (step !== 'replace') return { SendCommand: { ...call, answer: run.commandID } };
  if (/Detach/.test(stage)) return { DetachInstances: call };
  if (!claim) return { ...calls, TerminateInstances: call };
  return { DeleteNodeClaim: { ...call, subject: `${claim.name}/${claim.uid}` } };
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

/** Earlier releases worked a problem's place on its ladder out from these marks and the history. */
function problemsOf(spec: Spec, status: OldStatus, repairs: OldRepair[]): Problem[] | undefined {
  const demands = [
    ...spec.alerts.filter(asksForRepair),
    ...(status.held ?? []),
    ...repairs.map(({ cause }) => cause),
  ];
  const problems = [...groupBy(demands, ({ problem }) => problem)].flatMap(
    ([name, rules]): Problem[] => {
      const own = repairs.filter(
        ({ cause, ending }) => cause.problem === name && ending?.outcome !== 'DryRun',
      );
      const marks = (status.handled ?? []).filter(
        ({ key, served }) => served && rules.some((each) => each.key === key),
      );
      if (own.length + marks.length === 0) return [];
      // A person's request set this time too, and no longer erases what was tried.
      const counted = own.filter(({ endedAt }) => !endedAt || endedAt > (status.retriedAt ?? ''));
      const last = counted.at(-1);
      const isMarkedCured = marks.some(({ cured }) => cured);
      const isCure = ({ ending }: OldRepair): boolean => ending?.outcome === 'Repaired';
      const cure =
        counted.findLast(isCure) ?? (isMarkedCured ? repairs.findLast(isCure) : undefined);
      const hasFailed =
        last?.ending?.outcome === 'Failed' || last?.steps.at(-1)?.outcome === 'Failed';
      const state = ((): Problem['state'] => {
        if (last && !last.ending) return 'Open';
        if (marks.some(({ vetoed }) => vetoed)) return 'Vetoed';
        if (last && isCure(last)) return last.returnedAt ? 'Open' : 'Cured';
        if (hasFailed && marks.some(({ cured }) => !cured)) return 'Failed';
        return isMarkedCured && hasFailed ? 'Cured' : 'Open';
      })();
      const served = marks.filter(({ cured }) => !cured || state === 'Cured');
      const { follows } = status.repair ?? {};
      return [
        {
          name,
          state,
          episodes: Object.fromEntries(
            served.map(({ key, served: startsAt = '' }) => [key, startsAt]),
          ),
          tried: counted.flatMap(attemptsOf).at(-1),
          curedAt: cure?.steps.at(-1)?.endedAt,
          cordon: cordonOf(name, status, own),
          reason: state === 'Failed' ? last?.ending?.reason : undefined,
          pendingFailure: follows?.problem === name ? follows : undefined,
        },
      ];
    },
  );
  return problems.length > 0 ? problems.sort((a, b) => a.name.localeCompare(b.name)) : undefined;
}

function attemptsOf({ id, cause, rung, startedAt, steps }: OldRepair): Attempt[] {
  const attempts = steps.flatMap((run): Attempt[] => {
    const { step, stage, outcome, sentAt, endedAt, stageSince: judgedFrom } = run;
    const isJudged =
      outcome !== 'Stopped' &&
      (outcome !== 'Failed' || sentAt !== undefined || stage === 'Holding');
    if (!endedAt || (step === 'replace' ? outcome !== 'Succeeded' : !isJudged && !sentAt))
      return [];
    return [
      {
        step,
        repair: id,
        sentAt,
        judgedFrom,
        endedAt,
        unjudged: isJudged ? undefined : callsOf(run),
      },
    ];
  });
  // It began above the foot of its ladder, for a step that another repair had tried.
  const below = attempts.length === 0 && steps[0] && cause.ladder[rung - 1];
  return below ? [{ step: below, judgedFrom: startedAt, endedAt: startedAt }] : attempts;
}

function cordonOf(name: string, { failure }: OldStatus, own: OldRepair[]): Problem['cordon'] {
  const last = own.findLast(({ steps }) => steps.length > 0);
  const isFailed = failure?.problem === name && !failure.clearedAt;
  if (isFailed && failure.cordonDue) return 'Lifted';
  if (!last || !hasCordoned(last) || last.ending?.outcome === 'Cancelled') return undefined;
  if (isFailed || !last.ending) return 'Placed';
  const run = last.steps.at(-1);
  const goesOn =
    last.ending.outcome === 'Superseded' && (run?.stage === 'Holding' || run?.parkedAt);
  return goesOn ? 'Placed' : 'Lifted';
}

/** The annotation that describes our shield. Earlier releases kept Cluster Autoscaler's value apart. */
export const shieldNote = z
  .object({
    reports: z.array(z.string()),
    /** The values that the annotations had. */
    earlier: z.record(z.string(), z.string().nullable()).default({}),
    previous: z.string().nullable().optional(),
  })
  .transform(({ reports, earlier, previous }) => {
    const key = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
    return { reports, earlier: previous === undefined ? earlier : { ...earlier, [key]: previous } };
  });

export type ShieldNote = z.infer<typeof shieldNote>;

/** Stored reasons stay as they were written. These have been merged into another since. */
export const MERGED_REASONS: Record<string, string[]> = {
  Draining: ['AwaitingLoadBalancers', 'AwaitingVolumes'],
  AwaitingCommand: ['SendingCommand'],
  Detaching: ['ConfirmingDetach'],
  Terminating: ['DeletingNodeClaim', 'ReleasingPods'],
  SlowTermination: ['SlowNodeClaim'],
  EvictionFailed: ['EvictionDenied', 'EvictionThrottled'],
  UnsafeEviction: ['UnmanagedPod', 'LocalData'],
  ConcurrencyLimit: ['PoolConcurrencyLimit', 'MinInterval'],
  AwaitingReturn: ['NodeSilent'],
  AlertmanagerUnreachable: ['AlertUnconfirmed'],
  NodeGroupUpdate: ['InstanceRefresh'],
  UnsupportedNode: ['NoInstanceID', 'NoNodeClaim', 'NotInAutoScalingGroup'],
  NotInService: ['InstanceNotRunning'],
  StepUnavailable: ['SsmUnavailable', 'NotOnAutoMode'],
  NodeGone: ['InstanceGone', 'NodeDeleted'],
  CancelledByRequest: ['UncordonedByHand'],
  Cordoned: ['Drained'],
};
