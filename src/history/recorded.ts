import { z } from 'zod';
import { specSchema } from '../reports/spec.js';
import { statusSchema } from '../reports/status.js';

const alert = specSchema.shape.alerts.element.pick({
  key: true,
  problem: true,
  ladder: true,
  count: true,
  firstSeen: true,
  startsAt: true,
  earlierStarts: true,
});

const repair = statusSchema.shape.repair
  .unwrap()
  .pick({
    rung: true,
    startedAt: true,
    endedAt: true,
    ending: true,
    disrupted: true,
    returnedAt: true,
    successorID: true,
  })
  .extend({ cause: alert.pick({ key: true, problem: true, ladder: true }) });

/** What the sums read of a report. Every release has stored it alike, so it needs no migration. */
export const recordedSchema = z.object({
  spec: specSchema
    .pick({ nodeUID: true, instanceID: true, pool: true, droppedAlerts: true })
    .extend({ alerts: z.array(alert) }),
  status: statusSchema
    .pick({
      repairCount: true,
      machine: true,
      victims: true,
      unplannedBoots: true,
      unplannedBootCount: true,
    })
    .extend({ repair: repair.optional(), history: z.array(repair).optional() })
    .optional(),
});

export type Recorded = z.infer<typeof recordedSchema>;
export type RecordedAlert = z.infer<typeof alert>;
export type RecordedRepair = z.infer<typeof repair>;
