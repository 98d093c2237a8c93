import { z } from 'zod';
import { message, reason, step, timestamp } from './spec.js';
import { calls } from './step-run.js';

export const failure = z.object({
  at: timestamp.describe('limits.failedHold counts from here.'),
  problem: z.string().describe('The problem that was not cured.'),
  step: step.describe('The step that failed.'),
  reason,
  message,
  clearSince: timestamp.optional().describe('verify.settle counts from here.'),
  clearedAt: timestamp.optional().describe('When the problem cleared. Absent while it lasts.'),
});

const attempt = z.object({
  step: step.describe('The step.'),
  repair: z.string().optional().describe("Its repair. Absent if that was another problem's."),
  sentAt: timestamp.optional().describe('When its call was sent.'),
  judgedFrom: timestamp.describe('verify.timeout counts from here.'),
  endedAt: timestamp.describe('When it ended.'),
  unjudged: calls.optional().describe('Its calls, if it was stopped before they could be judged.'),
});

export const problem = z.object({
  name: z.string().describe("The alerts' problem label."),
  state: z.enum(['Open', 'Cured', 'Failed', 'Vetoed']).describe('Vetoed: a person said no.'),
  episodes: z
    .record(z.string(), timestamp)
    .optional()
    .describe('By the key of its alert. Episodes that began by then start no repair.'),
  tried: attempt.optional().describe('The last step that was tried. The ladder goes on from it.'),
  curedAt: timestamp.optional().describe('limits.escalationWindow counts from here.'),
  cordon: z
    .enum(['Placed', 'Lifted', 'Due'])
    .optional()
    .describe(
      'Our cordon for it. Lifted: it seemed cured. Due: it is back, and the cordon is counted.',
    ),
  reason: reason.optional().describe('Why it is Failed.'),
  pendingFailure: failure
    .optional()
    .describe('The failure that stands unless the repair that went on from it cures it.'),
});

export type Problem = z.infer<typeof problem>;
export type Attempt = z.infer<typeof attempt>;
export type Failure = z.infer<typeof failure>;
