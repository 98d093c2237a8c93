import { z } from 'zod';
import { demand, timestamp } from './spec.js';

// The place that a replaced instance leaves in its Auto Scaling group.

export const vacancy = z.object({
  group: z.string().describe('The Auto Scaling group that it was in.'),
  at: timestamp.describe('Written before the latest call.'),
  members: z.array(z.string()).optional().describe("The group's instances before the call."),
  successor: z
    .object({ instanceID: z.string(), nodeName: z.string() })
    .optional()
    .describe('The new member, once it is Ready.'),
  lostSuccessor: z.string().optional().describe('The last one that went before it was needed.'),
});

export const detached = vacancy.extend({
  cause: demand.optional().describe('What asked for the replacement, which a retry resumes.'),
  confirmed: z.boolean().optional().describe('True once AWS shows it outside the group.'),
  kept: z.boolean().optional().describe('True if left running by replace.oldInstance: keep.'),
});

export type Vacated = z.infer<typeof vacancy>;
export type Detached = z.infer<typeof detached>;
