import { z } from 'zod';
import { timestamp } from './spec.js';

export const claimOwner = z.enum(['Karpenter', 'AutoMode']);

export const room = z.object({
  since: timestamp.describe('Written before the placeholder pod is made.'),
  node: z
    .object({ instanceID: z.string(), nodeName: z.string() })
    .optional()
    .describe('The node that took the placeholder, and is shielded.'),
});

const recreation = z.object({
  workload: z.string().describe('Such as `Deployment shop/cart`.'),
  namespace: z.string().describe('Its namespace.'),
  label: z
    .object({ key: z.string(), value: z.string() })
    .describe('What the new pods have in common with the old.'),
  count: z.int().describe('How many pods.'),
  since: timestamp.describe('A pod that was made since then is new.'),
});

/** The part of a step's run that follows the pods to their new nodes. */
export const placement = z.object({
  deletesFirst: z
    .boolean()
    .optional()
    .describe('True if a person has let Karpenter drain the node of a full static pool.'),
  moving: z
    .array(z.string())
    .optional()
    .describe(
      "The workloads whose pods must be placed before a NodeClaim's replacement has worked.",
    ),
  recreating: z
    .array(recreation)
    .optional()
    .describe('The pods among those that have not been seen to be made again.'),
  nonePendingSince: timestamp
    .optional()
    .describe('Since when none of those that were made again has been pending.'),
});

export type ClaimOwner = z.infer<typeof claimOwner>;
export type Recreation = z.infer<typeof recreation>;
