import { traitsOf } from '../../reasons.js';
import { isOverridden } from '../override.js';
import { approved } from './approval.js';
import { breakerClosed } from './breaker.js';
import { gapPassed, slotFree } from './concurrency.js';
import { conditionHolds } from './condition.js';
import { hadTimeToClear } from './covered.js';
import { underDailyCap } from './daily-cap.js';
import { zoneNotShifted } from './downtime.js';
import { failedHold, poolNotHalted } from './failures.js';
import { notForbidden } from './forbidden.js';
import { notInherited } from './inherited-fault.js';
import { underNodeCap } from './node-cap.js';
import {
  newNodeGrace,
  notAwaited,
  notBeingRemoved,
  notLeftDetached,
  stillNotReady,
} from './node-state.js';
import { notPaused } from './pause.js';
import { notProtected } from './protected-node.js';
import { optIn, ruleSelector, supportedNode } from './scope.js';
import type { Guard, Objection, Question } from './types.js';

/** Whether the alert is one for us at all. In each list the first objection is the one shown. */
const STANDING: Guard[] = [
  ruleSelector,
  stillNotReady,
  supportedNode,
  optIn,
  notBeingRemoved,
  notLeftDetached,
  notAwaited,
  hadTimeToClear,
  notForbidden,
  notProtected,
  zoneNotShifted,
  failedHold,
  conditionHolds,
  newNodeGrace,
  breakerClosed,
  notPaused,
];

const CAPACITY: Guard[] = [
  poolNotHalted,
  notInherited,
  underNodeCap,
  underDailyCap,
  approved,
  slotFree,
  gapPassed,
];

function isWaived({ reason }: Objection, question: Question): boolean {
  return traitsOf(reason).overridable === true && isOverridden(question, question.plan.repairId);
}

export function firstObjection(guards: Guard[], question: Question): Objection | undefined {
  for (const guard of guards) {
    const objection = guard(question);
    if (objection && !isWaived(objection, question)) return objection;
  }
  return undefined;
}

/** Giving up on a problem touches nothing, so it needs no room. */
export function askGuards(question: Question): Objection | undefined {
  return firstObjection(question.plan.exhausted ? STANDING : [...STANDING, ...CAPACITY], question);
}
