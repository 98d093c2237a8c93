import { z } from 'zod';

export const timestamp = z.string().meta({ format: 'date-time' });
export const reason = z.string().describe('The cause in one PascalCase word.');
export const message = z.string().describe('The cause in a sentence.');
export const step = z.string();

const source = z.object({
  fingerprint: z.string().describe("Alertmanager's fingerprint."),
  startsAt: timestamp.describe('The latest start that was delivered in this episode.'),
  lastSeen: timestamp.describe('When it was last delivered as firing, to within five minutes.'),
  resolvedAt: timestamp.optional().describe('When it ended. Absent while it fires.'),
  gpu: z.string().optional().describe('Its label gpu_uuid.'),
});

/** What a rule asked for. A repair keeps its own copy, since it outlives the alert. */
export const demand = z.object({
  key: z.string().describe('Tells this rule from the others on the report.'),
  alertname: z.string().describe("The rule's name."),
  problem: z.string().describe('The problem label.'),
  ladder: z.array(step).describe('The steps of the remediation label.'),
  summary: z.string().describe("The alert's own words, shortened."),
  dryRun: z.boolean().optional().describe('True if the rule is a dry run.'),
  needsApproval: z.boolean().optional().describe('True if a person must approve.'),
  quarantine: z
    .boolean()
    .optional()
    .describe('True if the node is to be cordoned while its repair waits.'),
  unalerted: z
    .string()
    .optional()
    .describe('Set if no alert came, because the node took this part of monitoring with it.'),
  requestedAt: timestamp.optional().describe('Set if a person asked for it, and no rule.'),
  nodeSelector: z.string().optional().describe('The nodes that the rule is for. Absent: all.'),
  settle: z.string().optional().describe('How long its problem must stay away, such as 3m.'),
  condition: z.string().optional().describe('A Node condition that must be True for it to begin.'),
  labels: z
    .record(z.string(), z.string())
    .optional()
    .describe('The labels, to match silences. Absent for record and notify.'),
});

const alert = demand.extend({
  count: z.int().describe('How many episodes there were. Repeated deliveries are one episode.'),
  firstSeen: timestamp.describe('The start of the first episode.'),
  startsAt: timestamp.describe('The start of the latest episode.'),
  seenAt: timestamp.optional().describe("When that episode arrived, by the receiver's clock."),
  lastEndedAt: timestamp.optional().describe('The end of the episode before it.'),
  unbrokenSince: timestamp
    .optional()
    .describe('The start of an earlier episode, if the problem has not settled since then.'),
  earlierStarts: z.array(timestamp).optional().describe('The starts of up to ten before it.'),
  sources: z.array(source).describe('Its copies, one for each Prometheus replica or exporter.'),
});

export const override = z.object({
  repair: z.string().describe('The repair, as status.waiting.repair names it.'),
  at: timestamp.describe('When it was asked for.'),
  reason: z.string().optional().describe('Why.'),
});

export const repairRequest = z.object({
  at: timestamp.describe('The present time. Each new value asks for one repair.'),
  steps: z.array(step).describe('The ladder.'),
  reason: z.string().describe('Why.'),
});

const note = z.object({
  value: z.string().describe('The value of the request that it belongs to.'),
  at: timestamp.describe('When that was set.'),
  reason: z.string().describe('Why. Empty if no reason was given.'),
});

const requests = z.object({
  override: override
    .optional()
    .describe('Lets one repair pass the limits, halts, breakers and pod protections.'),
  repair: repairRequest
    .optional()
    .describe('Asks for a repair with no alert. The leader removes it as it takes it.'),
  approve: z.string().optional().describe('Set to status.awaitingApproval to approve that repair.'),
  cancel: z
    .string()
    .optional()
    .describe('Set to the present time to stop the repair and drop the alerts that wait.'),
  retry: z
    .string()
    .optional()
    .describe('Set to the present time to lift a failure and serve the open alerts again.'),
  notes: z
    .object({ approve: note.optional(), cancel: note.optional(), retry: note.optional() })
    .optional()
    .describe('What the commands add to those three, for the timeline.'),
});

export const specSchema = z
  .object({
    nodeName: z.string().describe("The Node's name, which another machine may reuse."),
    nodeUID: z.string().describe('The one Node that this report is about.'),
    instanceID: z.string().optional().describe('Its EC2 instance. Absent if it has none.'),
    pool: z.string().optional().describe('Its pool. Absent if it has no pool label.'),
    alerts: z.array(alert).describe('One entry for each rule and problem that has fired.'),
    droppedAlerts: z.int().optional().describe('Entries removed to keep the report small.'),
    requests: requests.optional().describe('What people have asked for.'),
  })
  .describe('What alerts and people said. Any replica writes it.');

export type Spec = z.infer<typeof specSchema>;
export type Demand = z.infer<typeof demand>;
export type Alert = z.infer<typeof alert>;
export type Source = z.infer<typeof source>;
