import { z } from 'zod';
import { failure } from '../problem.js';
import { demand, specSchema } from '../spec.js';
import type { Calls } from '../step-run.js';

// What earlier releases stored, as far as the migration reads it.

const text = z.string().optional();

const flag = z.boolean().optional();

const oldRun = z.looseObject({
  step: z.string(),
  stage: z.string(),
  stageSince: z.string(),
  endedAt: text,
  outcome: text,
  cordonedAt: text,
  detachedAt: text,
  parkedAt: text,
  drain: text,
  drainStartedAt: text,
  claim: z.object({ name: z.string(), uid: z.string() }).optional(),
  bootID: text,
  commandID: text,
  sentAt: text,
  sends: z.int().default(1),
  accepted: flag,
  healthySince: text,
  moving: z.array(z.string()).default([]),
  recreating: z.array(z.looseObject({ workload: z.string() })).default([]),
});

const oldFailure = failure.extend({ cordonDue: text });

const disrupted = z.array(z.looseObject({ workload: z.string(), how: z.string() })).optional();

const oldRepair = z.looseObject({
  disrupted,
  id: z.string(),
  cause: demand,
  startedAt: z.string(),
  rung: z.int(),
  slot: text,
  steps: z.array(oldRun),
  follows: oldFailure.optional(),
  ending: z.looseObject({ outcome: z.string(), reason: z.string() }).optional(),
  endedAt: text,
  returnedAt: text,
});

const oldStatus = z.looseObject({
  phase: z.string(),
  since: z.string(),
  repair: oldRepair.optional(),
  history: z.array(oldRepair).optional(),
  failure: oldFailure.optional(),
  handled: z
    .array(z.looseObject({ key: z.string(), served: text, cured: flag, vetoed: flag }))
    .optional(),
  held: z.array(z.looseObject({ key: z.string(), problem: z.string() })).optional(),
  heldBack: text,
  breaker: text,
  retriedAt: text,
  cordons: z.array(z.string()).optional(),
  detached: z.looseObject({}).optional(),
  room: z
    .object({ since: z.string(), node: z.object({ nodeName: z.string() }).optional() })
    .optional(),
  fence: z.looseObject({ at: z.string(), endedAt: text, disrupted }).optional(),
});

export const oldReport = z.looseObject({ spec: specSchema, status: oldStatus });

export type OldRun = z.infer<typeof oldRun>;

export type OldRepair = z.infer<typeof oldRepair>;

export type OldStatus = z.infer<typeof oldStatus>;

export function hasCordoned({ steps }: OldRepair): boolean {
  return steps.some((run) => run.cordonedAt);
}

export function callsOf(run: OldRun): Calls {
  const { step, stage, sentAt, sends, accepted, detachedAt, claim } = run;
  const calls: Calls = detachedAt
    ? { DetachInstances: { sentAt: detachedAt, sends: 1, accepted: true } }
    : {};
  if (!sentAt) return calls;
  const call = { sentAt, sends, accepted };
  if (step === 'reboot') return { RebootInstances: { ...call, subject: run.bootID } };
  if (step !== 'replace') return { SendCommand: { ...call, answer: run.commandID } };
  if (/Detach/.test(stage)) return { DetachInstances: call };
  if (!claim) return { ...calls, TerminateInstances: call };
  return { DeleteNodeClaim: { ...call, subject: `${claim.name}/${claim.uid}` } };
}
