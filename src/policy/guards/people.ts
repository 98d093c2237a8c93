// What people have said: approvals, pauses, cancels and annotations.
import type { Node, Pause } from '../../cluster/model.js';
import type { Millis } from '../../support/clock.js';
import { oneLine, showTime } from '../../support/text.js';
import type { Facts } from '../facts.js';
import { isDryRun, type Plan } from '../ladder.js';
import { hasOurCordon, isSetByOthers, KARPENTER_SHIELD } from '../marks.js';
import { claimOwnerOf } from '../ownership.js';
import { isBeingCancelled } from '../problems.js';
import { disruptsNode, endsNode, holdsNode, touchesNode } from '../steps/registry.js';
import { hasCordoned } from './caps.js';
import { ignore, waitFor, type Guard, type Ruling } from './types.js';

/**
 * What a repair may ask a person, in this order: to run its step, to drain without room a node that
 * stays, to destroy what is on the machine, and to end it before there is room. An answer covers the
 * earlier questions, and never a later one.
 */
const QUESTIONS = ['step', 'room', 'loss', 'drain'] as const;
type Asked = (typeof QUESTIONS)[number];

/** The value of `spec.requests.approve` that answers it. */
export function approvalFor(repairId: string, asked: Asked): string {
  return asked === 'step' ? repairId : `${repairId}-${asked}`;
}

export function approves(given: string | undefined, id: string, asked: Asked = 'step'): boolean {
  return QUESTIONS.slice(QUESTIONS.indexOf(asked)).some((each) => given === approvalFor(id, each));
}

export const approved: Guard = ({ plan, name, spec }) => {
  const { cause, step, repairId } = plan;
  // A ladder of restarts alone has no disruptive step, and its author still wants to be asked.
  const needsIt = cause.ladder.some(disruptsNode) ? disruptsNode(step) : touchesNode(step);
  if (!cause.needsApproval || !needsIt || plan.dryRun) return undefined;
  if (approves(spec.requests?.approve, repairId)) return undefined;
  const message =
    `The step ${step} for ${cause.problem} needs approval. Run \`node-remediator approve ` +
    `${spec.nodeName}\`, or: kubectl patch nir ${name} --type merge ` +
    `-p '{"spec":{"requests":{"approve":"${repairId}"}}}'`;
  return waitFor('AwaitingApproval', message);
};

export function isPaused(pause: Pause | undefined, now: Millis): boolean {
  return pause !== undefined && now < (pause.until ?? Infinity);
}

export const notPaused: Guard = ({ pause, now }) => {
  if (!pause || !isPaused(pause, now)) return undefined;
  const end = pause.until ? showTime(pause.until) : '`node-remediator resume`';
  const message = `Repairs are paused until ${end}: ${oneLine(pause.reason, 200) || 'no reason given'}`;
  return { verdict: 'wait', reason: 'Paused', message, until: pause.until };
};

export const notCancelled: Guard = (question) =>
  isBeingCancelled(question) ? ignore('CancelledByRequest', 'Someone cancelled it.') : undefined;

export const notUncordoned: Guard = ({ node, status }) =>
  !node.unschedulable && (hasOurCordon(node) || hasCordoned(status.repair))
    ? ignore('CancelledByRequest', 'Someone uncordoned the node.')
    : undefined;

export const notDryRun: Guard = (question) => {
  const { cause, step } = question.plan;
  if (!isDryRun(question, cause)) return undefined;
  // A person's drain would not come back, as an alert does. Anything graver must be asked for anew.
  const objection = waitFor('DryRun', 'dryRun has been switched on.');
  return cause.requestedAt && holdsNode(step) ? { ...objection, effect: 'delay' } : objection;
};

export const notProtected: Guard = ({ plan, node }) =>
  touchesNode(plan.step) ? protectionOf(node) : undefined;

/** What tells Karpenter to leave a node alone tells us too, even once the node is dead. */
export function protectionOf(node: Node): Ruling {
  if (!claimOwnerOf(node)) return undefined;
  const key = KARPENTER_SHIELD.find((each) => isSetByOthers(node, each));
  if (!key) return undefined;
  const message = `Node ${node.name} is annotated ${key}; remove that to let it be repaired.`;
  return waitFor('NodeProtected', message);
}

export function roomQuestion({ step }: Pick<Plan, 'step'>): Asked {
  return endsNode(step) ? 'drain' : 'room';
}

export function mayGoWithoutRoom({ spec }: Facts, plan: Plan): boolean {
  return approves(spec.requests?.approve, plan.repairId, roomQuestion(plan));
}
