import { z } from 'zod';
import { actionRun, isolation } from './actions.js';
import { baseline, detectorMessage, evidence, unplannedBoot } from './evidence.js';
import { machineRecord, victim } from './fault-context.js';
import { heldAlert } from './held.js';
import { localData } from './local-data.js';
import { failure, problem } from './problem.js';
import { moved, room } from './room.js';
import { keptSilence } from './silences.js';
import { demand, message, override, reason, repairRequest, timestamp } from './spec.js';
import { stepRun } from './step-run.js';
import { detached, vacancy } from './vacancy.js';
import { word } from './words.js';

export const PHASES = ['Observed', 'Waiting', 'Repairing', 'Repaired', 'Failed'] as const;

const claimOwner = z.enum(['Karpenter', 'AutoMode']);

const ending = z.object({
  outcome: z
    .enum(['Repaired', 'Failed', 'Cancelled', 'Superseded', 'DryRun'])
    .describe('Superseded: another alert went on from here.'),
  reason,
  message,
});

const disruption = z.object({
  workload: z.string().describe('Such as `Deployment shop/cart`, or `Others` past the cap.'),
  how: z.enum(['Evicted', 'Released']).describe('Released: taken off a machine that was off.'),
  count: z.int().describe('How many pods.'),
  pods: z.array(z.string()).describe('The names of the first five.'),
  emptyDir: z.boolean().optional().describe('True if an emptyDir went with them.'),
});

const repair = z.object({
  id: z.string().describe('Names this repair, as in an approval.'),
  cause: demand.describe('The alert that started it.'),
  fingerprints: z.array(z.string()).describe("That alert's fingerprints."),
  startedAt: timestamp.describe('When it began.'),
  rung: z.int().describe('The index in cause.ladder of the step that runs or comes next.'),
  slot: z
    .enum(['Ordinary', 'Unreachable'])
    .optional()
    .describe('The concurrency slot that it holds. Absent: none.'),
  slotSince: timestamp.optional().describe('When it last took a slot.'),
  steps: z.array(stepRun).describe('The steps so far.'),
  disrupted: z.array(disruption).optional().describe('The pods that it cost, by workload.'),
  alertmanagerDownSince: timestamp.optional().describe('Since when silences cannot be checked.'),
  inheritsCordon: z
    .boolean()
    .optional()
    .describe('True if it took over from one that had cordoned.'),
  override: override.optional().describe('Set if a person let it pass the limits.'),
  calledOff: z
    .object({ reason, message })
    .optional()
    .describe('Why it will end, once the checks before the uncordon have run.'),
  ending: ending.optional().describe('Set before the clean-up.'),
  endedAt: timestamp.optional().describe('Set after the clean-up.'),

  returnedAt: timestamp.optional().describe('When its problem was found to be back.'),
  successorID: z.string().optional().describe('The instance that replaced this one.'),
});

const fence = z.object({
  stage: z
    .enum(['Guarding', 'Releasing', 'Released'])
    .describe('Guarding: the Node is kept while its machine goes off.'),
  since: timestamp.describe('When the guarding or the release began.'),
  disrupted: z.array(disruption).optional().describe('The pods, until a repair counts them.'),
});

const waiting = z.object({
  for: z
    .enum(['Guards', 'Pods', 'Outcome'])
    .describe(
      'Guards: a step is to begin. Pods: it goes on once it has a slot again. Outcome: it needs none.',
    ),
  since: timestamp.describe('When the wait began.'),
  repair: z.string().optional().describe('The repair that a guard holds back, for an override.'),
  breaker: z.string().optional().describe('The breaker that does so.'),
});

const alertNotes = z.object({
  key: z.string().describe('The entry of spec.alerts.'),
  rehearsed: timestamp.optional().describe('Episodes that began by then have had their dry run.'),
  told: timestamp.optional().describe('Episodes that began by then have had their notice.'),
  goneAt: timestamp.optional().describe('When Alertmanager was found to have dropped it.'),
});

const need = z.object({
  problem: z.string().describe('What is wrong with the node.'),
  reason,
  since: timestamp.describe('notices.overdueAfter counts from here.'),
  due: z.boolean().optional().describe('True once NodeRemediatorNeedsAttention names it.'),
  told: z.boolean().optional().describe('True once a notice has named it.'),
});

const notice = z.object({
  id: z.string().describe('Stays the same across attempts.'),
  at: timestamp.describe('When it happened.'),
  headline: z.string().describe('The subject.'),
  detail: z.string().describe('What happened, and what a person can do.'),
  outcome: z.string().optional().describe('The kind of news, in one word. Absent: Notified.'),
  needsAttention: z.boolean().optional().describe('False if nobody has to act. Absent: true.'),
  inDigest: z.boolean().optional().describe('True if it is known to be one of a crowd.'),
  summary: z.boolean().optional().describe('True if it speaks for many nodes.'),
  repairID: z.string().optional().describe('The repair that it is about.'),
});

const condition = z.object({
  type: z.string().describe('Repairing, Waiting, Repaired or Failed.'),
  status: z.enum(['True', 'False']).describe('Whether it holds.'),
  lastTransitionTime: timestamp.describe('When that last changed.'),
  reason: reason.optional(),
});

export const statusSchema = z
  .object({
    phase: z.enum(PHASES).describe('Where the node stands.'),
    reason,
    message,
    since: timestamp.describe('When the phase or reason last changed.'),
    conditions: z
      .array(condition)
      .optional()
      .describe('Repairing, Waiting, Repaired and Failed, for `kubectl wait`.'),
    format: z
      .int()
      .describe('The shape of this status. One without it is migrated when it is read.'),
    revision: z.int().describe('Counts status writes, so that a stale one is refused.'),
    repair: repair.optional().describe('The repair under way.'),
    history: z.array(repair).optional().describe('The last ten repairs, oldest first.'),
    repairCount: z.int().optional().describe('How many repairs have begun.'),
    awaitingApproval: z.string().optional().describe('The repair that waits for approval.'),
    waiting: waiting
      .optional()
      .describe('Set while a repair, or an alert that asks for one, waits.'),
    request: repairRequest.optional().describe("A person's request that has not begun yet."),
    needs: z.array(need).optional().describe('The problems that nothing is curing.'),
    removalMark: z
      .object({ taints: z.string(), seenAt: timestamp })
      .optional()
      .describe("Another tool's removal taints, and when they were first seen."),
    localData: localData.optional().describe("What pods have kept on the machine's own disks."),
    stoppedOnPurpose: z
      .boolean()
      .optional()
      .describe('True from a stop under the cordon of another, or in Standby, until it is Ready.'),
    failure: failure.optional().describe('The failure that holds the node and halts its pool.'),
    owner: claimOwner.optional().describe('What owns the node. Absent: an Auto Scaling group.'),
    nodePool: z.string().optional().describe('Its NodePool, on Karpenter and Auto Mode.'),
    room: room.optional().describe('The room that has been asked for or is kept for its pods.'),
    moved: z.array(moved).optional().describe('The workloads whose pods must run again elsewhere.'),
    detached: detached.optional().describe('Set while the instance runs outside its group.'),
    vacancy: vacancy
      .optional()
      .describe('Set while an instance that its group terminates awaits a successor.'),
    surging: z
      .boolean()
      .optional()
      .describe('True while a pod on the node may be without its ReplicaSet.'),
    baseline: baseline
      .optional()
      .describe('What the node had before its repair, and must have again.'),
    actions: z
      .array(actionRun)
      .optional()
      .describe('The last twelve runs of actions and hooks, with their output.'),
    disproof: z
      .string()
      .optional()
      .describe('Why the node last failed hooks.beforeUncordon, until it passes them.'),
    isolation: isolation.optional().describe('The GPUs that are withdrawn.'),
    fence: fence.optional().describe('The release of the pods of a machine that is off.'),
    lastCordonAt: timestamp
      .optional()
      .describe('When the node was last cordoned, for limits.maxPerDay.'),
    cordons: z
      .array(timestamp)
      .optional()
      .describe('When its recent cordons were made, for limits.maxPerNodePerDay.'),
    lastSlotFreedAt: timestamp
      .optional()
      .describe('When its repair last freed a slot, for limits.minInterval.'),
    lastDryRunAt: timestamp
      .optional()
      .describe('When it last had a dry run, for limits.minInterval between dry runs.'),
    lastDryCordonAt: timestamp
      .optional()
      .describe('When a dry run last would have cordoned it, for limits.maxPerDay among dry runs.'),

    announced: z
      .array(z.string())
      .optional()
      .describe('The breakers and caps whose one notice this report has sent.'),
    problems: z.array(problem).optional().describe('Where each problem stands on its ladder.'),
    alerts: z.array(alertNotes).optional().describe('What has been said and seen of each alert.'),
    held: z.array(heldAlert).optional().describe('Alerts that Alertmanager has and does not send.'),
    silences: z.array(keptSilence).optional().describe('Its silences, in case they are lost.'),
    seenRequests: z
      .object({
        cancel: z.string().optional(),
        retry: z.string().optional(),
        repair: z.string().optional(),
      })
      .optional()
      .describe('The values of spec.requests that have been carried out.'),
    requestLog: z.array(word).optional().describe('The last 20 things that people asked for.'),
    firstSeenAt: timestamp.optional().describe('When this status began. No older approval counts.'),
    heartbeatHeardAt: timestamp
      .optional()
      .describe(
        'When the heartbeat was heard. Once set, no resolution is believed while it is missing.',
      ),
    lastRetryAt: timestamp.optional().describe('When a retry was last carried out.'),
    detectorMessages: z
      .array(detectorMessage)
      .optional()
      .describe("What the detector's Events said about the faults."),
    machine: machineRecord.optional().describe('What the machine was at its latest fault.'),
    victims: z.array(victim).optional().describe('Up to 12 pods that OOMs hit, newest first.'),
    evidence: evidence
      .optional()
      .describe('The console and conditions from before the last reboot or termination.'),
    unplannedBoots: z
      .array(unplannedBoot)
      .optional()
      .describe('The last five boots that nobody asked for, oldest first.'),
    unplannedBootCount: z
      .int()
      .optional()
      .describe('Boots that we did not send, while nobody had cordoned the node.'),
    notices: z.array(notice).optional().describe('Notices that SNS has not accepted yet.'),
    nodeGoneAt: timestamp
      .optional()
      .describe('When the Node went. history.retention counts from here.'),
    archivedAt: timestamp
      .optional()
      .describe('When the receiver found that this report needs no more work.'),
  })
  .describe('What was done. Only the leader writes it.');

export type Status = z.infer<typeof statusSchema>;
export type Phase = Status['phase'];
export type Condition = z.infer<typeof condition>;
export type Repair = z.infer<typeof repair>;
export type Disruption = z.infer<typeof disruption>;
export type Fence = z.infer<typeof fence>;
export type Ending = z.infer<typeof ending>;
export type AlertNotes = z.infer<typeof alertNotes>;
export type Need = z.infer<typeof need>;
export type Notice = z.infer<typeof notice>;
export type DetectorMessage = z.infer<typeof detectorMessage>;

export type ClaimOwner = z.infer<typeof claimOwner>;
