import { z } from 'zod';
import { timestamp } from './spec.js';

export const detectorMessage = z.object({
  reason: z.string().describe("The Event's reason."),
  message: z.string().describe("The detector's own words, shortened."),
  count: z.int().describe('How often the detector saw this message.'),
  firstSeen: timestamp.describe('The first time.'),
  lastSeen: timestamp.describe('The last time.'),
});

export const evidence = z.object({
  at: timestamp.describe('When it was taken.'),
  console: z
    .string()
    .describe("The kernel's last lines on the EC2 console, or why there are none."),
  conditions: z.array(z.string()).describe("The Node's conditions."),
});

export const unplannedBoot = z.object({
  id: z.string().describe('The new boot ID.'),
  at: timestamp.describe('When it was seen.'),
  console: z
    .string()
    .optional()
    .describe("The kernel's last lines before it, if the node is opted in."),
  panic: z.array(z.string()).optional().describe("The lines there that name a panic's cause."),
});

export const baseline = z.object({
  daemons: z.array(z.string()).describe('The critical DaemonSets whose pods were Ready.'),
  devices: z
    .record(z.string(), z.number())
    .describe('How many it offered, by resource or DRA driver.'),
  hasDrivers: z.boolean().optional().describe('True if DRA drivers are among those.'),
});

export type Baseline = z.infer<typeof baseline>;
