// One run of one step. Each stage has its own part of `progress`, and each call its own record.
import { z } from 'zod';
import { roomProgress } from './room.js';
import { message, reason, step, timestamp } from './spec.js';

export const call = z.object({
  sentAt: timestamp.describe('Written before the latest call.'),
  sends: z.int().describe('How many such calls may have arrived.'),
  accepted: z.boolean().optional().describe('True once the answer was yes. Absent: unknown.'),
  subject: z
    .string()
    .optional()
    .describe("The boot ID before a reboot, or a NodeClaim's name and UID."),
  answer: z.string().optional().describe("An SSM command's ID."),
});

export const calls = z
  .object({
    SendCommand: call,
    StartAction: call,
    RebootInstances: call,
    DetachInstances: call,
    TerminateInstances: call,
    TerminateInstanceInAutoScalingGroup: call,
    DeleteNodeClaim: call,
  })
  .partial()
  .describe('The calls that must not be repeated.');

const drain = z.object({
  startedAt: timestamp.optional().describe('drain.timeout counts from here.'),
  result: z.enum(['Finished', 'TimedOut', 'Skipped']).optional().describe('How the drain ended.'),
  refusal: z
    .object({ reason, message })
    .optional()
    .describe('Why the last evictions were refused.'),
  evicted: z
    .array(z.string())
    .optional()
    .describe("While it drains, how the evicted pods' UIDs end."),
  evictedWorkloads: z
    .array(z.string())
    .optional()
    .describe('While the step runs, a hash of each workload that lost a pod.'),
  chasedAt: z.array(timestamp).optional().describe('When pods that came during it were evicted.'),
  blockedSince: timestamp.optional().describe('Since when only blocked pods have been left.'),
  told: z.boolean().optional().describe('True once people have been told of that.'),
  lookedAt: timestamp.optional().describe('When a leader last worked on it, to the minute.'),
});

const exclusion = z.object({
  at: timestamp.describe('When the exclusion label was put on.'),
  checkedAt: timestamp.optional().describe('When AWS was last asked.'),
  next: z
    .string()
    .optional()
    .describe('The first target group or Classic load balancer that may still hold the instance.'),
  result: z
    .enum(['LetGo', 'TimedOut', 'Unknown'])
    .optional()
    .describe('How the wait for them ended. Unknown: AWS did not say, so the timer served.'),
});

const order = z.object({
  terminatesFirst: z.boolean().describe('True if it does not wait for a successor.'),
  lacksSpare: z.boolean().optional().describe('True if its capacity reservation is full.'),
  hooks: z.array(z.string()).describe("The group's termination hooks, but for EKS's."),
});

const progress = z
  .object({
    cordon: z.object({ at: timestamp }).describe('When the node was known to be cordoned.'),
    doubt: z
      .object({ at: timestamp })
      .describe('When people were told that the alert of a hold had expired.'),
    drain: drain.describe('The drain.'),
    exclusion: exclusion.describe('Set while the node is to be out of its load balancers.'),
    order: order.describe('How an instance of an Auto Scaling group is replaced.'),
    room: roomProgress.describe('The search for room.'),
    verdict: z.object({ healthySince: timestamp }).describe('verify.settle counts from here.'),
  })
  .partial();

export const stepRun = z.object({
  step: step.describe('The step.'),
  stage: z.string().describe('How far it has come.'),
  committed: z.boolean().optional().describe('True in a stage that nothing can call off.'),
  startedAt: timestamp.describe('When it began.'),
  stageSince: timestamp.describe('When the stage began.'),
  endedAt: timestamp.optional().describe('When it ended. Absent while it runs.'),
  outcome: z.enum(['Succeeded', 'Failed', 'Skipped', 'Stopped']).optional().describe('Its end.'),
  reason: reason.optional(),
  message: message.optional(),
  unreachable: z
    .boolean()
    .optional()
    .describe(
      'True while the node is taken for dead, so that nothing drains. False: it came back.',
    ),
  bareMetal: z.boolean().optional().describe('True if the machine gets longer to boot.'),
  ownerAskedAt: timestamp.optional().describe("When the node's group was last looked at."),
  refusedSince: timestamp.optional().describe('Since when Kubernetes has denied this stage.'),
  progress: progress.describe('What its stages have noted.'),
  calls,
});

export type StepRun = z.infer<typeof stepRun>;
export type Calls = z.infer<typeof calls>;
export type Call = z.infer<typeof call>;
export type DrainProgress = z.infer<typeof drain>;
export type Exclusion = z.infer<typeof exclusion>;

/** When the call that is to cure was sent. A detach only prepares for that one. */
export function sentAtOf({ calls }: Pick<StepRun, 'calls'>): string | undefined {
  return Object.entries(calls).findLast(([name]) => name !== 'DetachInstances')?.[1].sentAt;
}

export type StepOutcome = NonNullable<StepRun['outcome']>;

export type Order = z.infer<typeof order>;
