import type { AlertState } from '../../alertmanager/port.js';
import type { Instance } from '../../cloud/port.js';
import type { LiveNode, Node, Pause } from '../../cluster/model.js';
import type { Notice } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import type { Facts } from '../facts.js';
import type { Survey } from '../fleet/survey.js';
import type { Plan } from '../ladder.js';
import type { Obstacle } from '../preview/pods.js';
import type { Review } from '../preview/review.js';
import type { Reason, ReasonMessage } from '../reasons/index.js';

/**
 * What an objection does to a repair under way, the gravest first.
 * - `veto`: a person said no. The problem gets no other repair while it lasts.
 * - `drop`: the node has left the scope. The episode gets no other repair.
 * - `cancel`: the repair is off, and may begin again while its alert is open.
 * - `limit`: the same, except that a detached instance waits, since it must still be replaced.
 * - `delay`: nothing is done for now.
 */
export const EFFECTS = ['veto', 'drop', 'cancel', 'limit', 'delay'] as const;

export type Effect = (typeof EFFECTS)[number];

export interface Objection extends ReasonMessage {
  /** `wait`: it may pass by itself. `ignore`: this alert is not for us. `fail`: give up. */
  verdict: 'wait' | 'ignore' | 'fail';
  /** Where it differs from what the table of guards says. */
  effect?: Effect;
  /** When to ask again. Changes to the Node, the report and the fleet always bring a new look. */
  until?: Millis;
  /** One notice for everything that this limit holds back. */
  summary?: Pick<Notice, 'headline' | 'detail'> & { key: string };
  breaker?: string;
  /** The value of `spec.requests.approve` that answers it, if not the repair's ID. */
  approval?: string;
}

export type AlertAnswer = AlertState | { state: 'unreachable'; error: string };

/** What other systems say. A guard does not object to an answer that nobody has asked for. */
export interface Answers {
  pause?: Pause;
  alert?: AlertAnswer;
  /** Those whose heartbeats arrive. */
  clusters?: string[];
  heartbeatMissing?: boolean;
  /** Null if EC2 does not know it. */
  instance?: Instance | null;
  owner?: Objection;
  obstacle?: Obstacle;
  loss?: Objection;
  room?: Objection;
  review?: Review;
  loadBalancers?: Objection;
  /** Why an answer is missing. */
  trouble?: Objection;
}

export type Ask = Exclude<keyof Answers, 'trouble'>;

/** May this plan's step start, or go on, on this node? */
export interface Question extends Facts, Answers {
  plan: Plan;
  node: Node;
  /** The same Node, if it has just been read. */
  liveNode?: LiveNode;
  fleet: Survey;
}

/** Undefined if nothing speaks against it. */
export type Ruling = Objection | undefined;

export type Guard = (question: Question) => Ruling;

export function waitFor(reason: Reason, message: string, until?: Millis): Objection {
  return { verdict: 'wait', reason, message, until };
}

export function ignore(reason: Reason, message: string): Objection {
  return { verdict: 'ignore', reason, message };
}

export const NODE_DELETED = ignore('NodeGone', 'Someone else deleted the Node.');
