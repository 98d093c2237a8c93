import { z } from 'zod';
import { message, timestamp } from './spec.js';
import { call } from './step-run.js';

export const actionRun = z.object({
  id: z.string().describe("Its Job's name, or its SSM command's comment."),
  name: z.string().describe('The action.'),
  as: z.enum(['step', 'beforeUncordon', 'beforeTermination']).describe('A step, or the hook.'),
  kind: z.enum(['Job', 'Document', 'Eviction']).describe('How it runs.'),
  scope: z
    .string()
    .describe(
      'The part of a repair, or the failure, in which it runs once. Empty once it no longer counts.',
    ),
  pods: z
    .array(z.object({ uid: z.string(), daemon: z.string() }))
    .optional()
    .describe('The pods that it evicts, each with its DaemonSet.'),
  call: call.optional().describe("A hook's call. That of a step is on the step."),
  troubledSince: timestamp.optional().describe("Since when a hook's calls have been failing."),
  endedAt: timestamp.optional().describe('When its result was known.'),
  result: z
    .enum(['Succeeded', 'Failed', 'TimedOut', 'Unavailable', 'Skipped', 'Stopped'])
    .optional()
    .describe('Unavailable: it could not be started. Skipped: it does not apply to this node.'),
  message: message.optional(),
  output: z.string().optional().describe('The tail of what it wrote.'),
  open: z.boolean().optional().describe('True until nothing of it is left in the cluster or AWS.'),
});

export const isolation = z.object({
  problem: z.string().describe('The problem that they are withdrawn for.'),
  since: timestamp.describe('When the last of them was withdrawn.'),
  cards: z.array(z.string()).describe("The cards' UUIDs."),
  devices: z.array(z.string()).describe('Their devices, each of which has a DeviceTaintRule.'),
  told: z.boolean().optional().describe('True once people know that a rule cannot be deleted.'),
});

export type ActionRun = z.infer<typeof actionRun>;
export type Isolation = z.infer<typeof isolation>;
