import { CloudError } from '../../cloud/port.js';
import { isForbidden, isRefusal } from '../../cluster/port.js';
import { waitFor, type Ruling } from '../../policy/guards/types.js';
import type { ReasonMessage } from '../../policy/reasons/index.js';
import { cordonsNode } from '../../policy/steps/registry.js';
import type { Millis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { showTime } from '../../support/text.js';
import type { Context, Outcome, Wait } from './types.js';

type Awaited = Pick<Wait, 'reason' | 'on'> & { ends: Millis; poll: number };

/** Looks again after `poll`, or at `ends` if that is sooner. */
export function waitUntil({ now }: Context, what: string, { ends, poll, ...why }: Awaited): Wait {
  const message = `Waiting until ${showTime(ends)} for ${what}.`;
  return { kind: 'wait', ...why, message, until: Math.min(ends, now + poll) };
}

/** Keeps the node cordoned and lets other repairs have the slot, until `unpark` asks for one. */
export function park({ pass, repair, run }: Context, why: ReasonMessage, until: Millis): Wait {
  const headline = `${repair.cause.problem} on ${pass.spec.nodeName} is waiting: ${why.reason}`;
  const detail = `${why.message} The ${cordonsNode(run.step) ? 'node is cordoned' : 'card is withdrawn'}, and other repairs go on.`;
  return { kind: 'wait', ...why, until, on: 'workloads', aside: { for: 'Pods', headline, detail } };
}

export function isParked({ pass }: Context): boolean {
  return pass.status.waiting?.for === 'Pods';
}

/** Nothing, if the stage may act. Otherwise the outcome that gets it a slot and runs it again. */
export function unpark(context: Context): Outcome | undefined {
  return isParked(context) ? { kind: 'resume' } : undefined;
}

/** For what is late and cannot be called off. */
export function waitAside({ pass, now }: Context, news: string, why: ReasonMessage): Wait {
  const aside = { for: 'Outcome', headline: `${pass.spec.nodeName} ${news}` } as const;
  return { kind: 'wait', ...why, until: now + 30 * SECOND, aside };
}

/** What an error of AWS's, or a denial of Kubernetes's, means to people. Any other is a fault. */
export function troubleOf(error: unknown): ReasonMessage | undefined {
  if (isForbidden(error)) return { reason: 'AccessDenied', message: describeError(error) };
  if (!(error instanceof CloudError)) return undefined;
  return {
    reason: error.failure === 'denied' ? 'AccessDenied' : 'CloudUnavailable',
    message: error.message,
  };
}

/** For a call that a repair can do without. */
export function unlessTrouble(error: unknown): undefined {
  if (!troubleOf(error)) throw error;
}

/** A step does not go ahead blind when AWS denies a read that protects it. */
export function deniedRead(error: unknown, permissions: string): Ruling {
  if (!(error instanceof CloudError) || error.failure !== 'denied') return undefined;
  const message = `The receiver's role needs ${permissions}. ${error.message}`;
  return waitFor('AccessDenied', message);
}

/** A permission may be taken away, and what cannot be called off must still end well. */
export function unlessDenied(error: unknown): undefined {
  if (!isForbidden(error)) throw error;
}

/** For a write that a repair can do without. */
export function describeRefusal(error: unknown): string {
  if (!isRefusal(error)) throw error;
  return describeError(error);
}
