import { z } from 'zod';
import { timestamp } from './spec.js';

const share = z.number().optional().describe('From 0 to 1.');

export const machineRecord = z.object({
  faultAt: timestamp.describe('The start of the fault at which this was noted.'),
  ami: z.string().optional().describe("From the node group's label, or else from EC2."),
  kernel: z.string().optional().describe("The kernel's release."),
  instanceType: z.string().optional().describe('Such as m7i.large.'),
  zone: z.string().optional().describe('The availability zone.'),
  shares: z
    .object({ pool: share, ami: share, kernel: share, instanceType: share, zone: share })
    .describe("The share of the cluster's EC2 nodes that then had the same value."),
});

export const victim = z.object({
  reason: z.string().describe("The Event's reason, which says whose memory ran out."),
  podUID: z.string().describe("From the kernel's oom-kill line."),
  workload: z
    .string()
    .optional()
    .describe('Such as `Deployment shop/cart`. Absent if the pod was gone already.'),
  share: z.number().optional().describe("That workload's share of the node's pods, from 0 to 1."),
  firstSeen: timestamp.describe('The first kill in this pod.'),
  lastSeen: timestamp.describe('The last.'),
});

export type MachineRecord = z.infer<typeof machineRecord>;
export type Victim = z.infer<typeof victim>;
