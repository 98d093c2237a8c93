import { z } from 'zod';
import { timestamp } from './spec.js';

export const room = z.object({
  since: timestamp.describe('When room was first asked for or shielded.'),
  asking: z.boolean().optional().describe('True while it may have placeholder pods.'),
  hosts: z.array(z.string()).describe('The nodes that give the room, and are shielded.'),
});

export const roomProgress = z.object({
  supply: z
    .enum(['Autoscaler', 'Static', 'None'])
    .optional()
    .describe('What adds nodes. Static: a NodePool that keeps its size.'),
  finds: z.int().optional().describe('How often room has come for its placeholders.'),
  contestedSince: timestamp
    .optional()
    .describe('Since when other pending pods could have taken the new room.'),
  seenAt: timestamp.optional().describe('When every pod was last seen to fit.'),
  nonePendingSince: timestamp
    .optional()
    .describe('Since when only pods that are not made yet have been awaited.'),
  without: z.boolean().optional().describe('True if the step goes on without room.'),
  deletesFirst: z
    .boolean()
    .optional()
    .describe('True if a person has let Karpenter drain the node of a full static pool.'),
});

export const moved = z.object({
  workload: z.string().describe('Such as `Deployment shop/cart`.'),
  namespace: z.string().describe('Its namespace.'),
  since: timestamp.describe('A pod that was made since then is new.'),
  released: z
    .boolean()
    .optional()
    .describe('True if its machine was off, so that its new pods may be older.'),
  label: z
    .object({ key: z.string(), value: z.string() })
    .optional()
    .describe('What the new pods have in common with the old, until all have been seen.'),
  maySurge: z.boolean().optional().describe('True if drain.surge would have kept it serving.'),
  wasReady: z
    .boolean()
    .optional()
    .describe('True if the old pods were, so that the new ones must be.'),
  count: z.int().describe('How many pods.'),
});

export type RoomProgress = z.infer<typeof roomProgress>;
export type Supply = NonNullable<RoomProgress['supply']>;
export type Moved = z.infer<typeof moved>;
