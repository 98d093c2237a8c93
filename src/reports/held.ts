import { z } from 'zod';
import { demand, timestamp } from './spec.js';

/** It is in the status and not among `spec.alerts`, so it can start nothing. */
export const heldAlert = demand
  .pick({ key: true, alertname: true, problem: true, ladder: true, dryRun: true, quarantine: true })
  .extend({
    startsAt: timestamp.describe('When it began.'),
    by: z
      .enum(['silence', 'interval', 'inhibition', 'routing'])
      .describe('What holds it. Routing includes a time interval that Alertmanager does not name.'),
    message: z.string().describe('The same in a sentence.'),
  });

export type HeldAlert = z.infer<typeof heldAlert>;
