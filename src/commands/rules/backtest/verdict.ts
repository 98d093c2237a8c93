import { parseBreakerKey } from '../../../policy/fleet/breakers.js';
import { haltFor } from '../../../policy/guards/limits.js';
import type { Objection, Question } from '../../../policy/guards/types.js';
import { otherOwner } from '../../../policy/ownership.js';
import { traitsOf, type Reason } from '../../../policy/reasons/index.js';
import type { Step } from '../../../policy/steps/registry.js';

export type Verdict =
  | { outcome: 'Repair' | 'DryRun' | 'NeedsApproval'; step: Step; at: number }
  | { outcome: 'Notify' | 'Failed' | 'Held' | 'Skipped'; reason: string };

/** A few words for a table's cell. Any other reason is shown by its name. */
const PHRASES: Partial<Record<Reason, (question: Question, message: string) => string>> = {
  SelectorMismatch: () => 'outside node_selector',
  OptedOut: () => 'opted out',
  NotOptedIn: () => 'not opted in',
  UnsupportedNode: ({ node }) => `it is ${otherOwner(node) ?? 'an unsupported'} node`,
  StepForbidden: ({ plan }) => `${plan.step} is forbidden`,
  NewNode: () => 'limits.newNodeGrace',
  FailedHold: () => 'limits.failedHold',
  ConcurrencyLimit: (_, message) => /limits\.\w+/.exec(message)?.[0] ?? message,
  DailyCapReached: () => 'limits.maxPerDay',
  PoolHalted: (question) =>
    `the pool is halted by the failure on ${haltFor(question)?.nodeName ?? ''}`,
};

export function refusal(objection: Objection, question: Question): Verdict {
  const { verdict, reason, message, breaker } = objection;
  const { plan, now } = question;
  if (traitsOf(reason).asksApproval) return { outcome: 'NeedsApproval', step: plan.step, at: now };
  const signal = breaker && parseBreakerKey(breaker)?.signal;
  return {
    outcome: verdict === 'wait' ? 'Held' : 'Skipped',
    reason: signal
      ? `the ${signal} breaker is open`
      : (PHRASES[reason]?.(question, message) ?? reason),
  };
}

/** What was done says more than what was refused afterwards, and an approval is asked for once. */
export function weightier(before: Verdict | undefined, after: Verdict): Verdict {
  if (!before || after.outcome === 'Repair') return after;
  const isAskedAgain = before.outcome === 'NeedsApproval' && after.outcome === 'NeedsApproval';
  return before.outcome === 'Repair' || isAskedAgain ? before : after;
}
