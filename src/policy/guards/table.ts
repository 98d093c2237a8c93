// Which guard is asked on which occasion. The first objection from the top is the one shown.
import { isOverridden, type Facts } from '../facts.js';
import type { Plan } from '../ladder.js';
import { traitsOf } from '../reasons/index.js';
import { mustFinish } from '../state.js';
import {
  alertStands,
  allHaveAnswered,
  drainable,
  heartbeatHeard,
  instanceFit,
  monitoringStaysDown,
  nothingIsLost,
  notSilenced,
  oneCluster,
  ownerAgrees,
  roomCanBeHad,
  silencesKnown,
  trafficIsKnown,
} from './answers.js';
import { notInherited, underDailyCap, underNodeCap } from './caps.js';
import {
  breakerClosed,
  failedHold,
  gapPassed,
  poolNotHalted,
  slotFree,
  slotStillOurs,
} from './limits.js';
import { hadTimeToReturn, reallyLost, restartHadItsTurn, zoneNotShifted } from './liveness.js';
import {
  approved,
  notCancelled,
  notDryRun,
  notPaused,
  notProtected,
  notUncordoned,
} from './people.js';
import {
  conditionHolds,
  hadTimeToClear,
  newNodeGrace,
  notAwaited,
  notBeingRemoved,
  notForbidden,
  notLeftDetached,
  optIn,
  ruleSelector,
  stillNotReady,
  supportedNode,
} from './scope.js';
import {
  EFFECTS,
  type Ask,
  type Effect,
  type Guard,
  type Objection,
  type Question,
  type Ruling,
} from './types.js';

/**
 * - `begin`: a step is to start.
 * - `giveUp`: a problem is to fail with no step, which touches nothing.
 * - `resume`: a step that is under way needs a slot.
 * - `act`: a stage is to run that can still be called off.
 * - `between`: a repair waits for its next step.
 * - `hold`: a `notify`, `cordon` or `drain` waits for its problem to clear.
 * - `fence`: the pods of a machine that is off are to be released, which harms nothing that runs.
 * - `cordon`: a node is to be quarantined, or a cordon that we lifted too soon is to go back on.
 * - `prove`: a check is to start on a node that we have cordoned, perhaps long after its step.
 */
export type Occasion =
  'begin' | 'giveUp' | 'resume' | 'act' | 'between' | 'hold' | 'fence' | 'cordon' | 'prove';

type Cell = Effect | boolean;
type Row = [
  guard: Guard,
  ...occasions: [Cell, Cell, Cell, Cell, Cell, Cell, Cell, Cell, Cell],
  /** Whether it also stops a replacement whose instance is detached, and which must finish. */
  stopsDetached: boolean,
  /** What another system must be asked for it. */
  asks?: Ask,
];

const [Y, _] = [true, false];

// prettier-ignore
const TABLE: Row[] = [
  //                 begin giveUp resume act      between   hold      fence cordon prove  detached
  [notCancelled,      _,    _,     _,   'veto',   'veto',   'veto',    _,    _,     _,     Y],
  [notUncordoned,     _,    _,     _,   'veto',   'veto',   'veto',    _,    _,     _,     Y],
  [notDryRun,         _,    _,     _,   'cancel', 'cancel',  _,        _,    Y,     Y,     Y],
  [ruleSelector,      Y,    Y,     _,   'drop',   'drop',   'drop',    Y,    Y,     _,     Y],
  [stillNotReady,     Y,    Y,     _,   'cancel', 'cancel',  _,        _,    Y,     _,     _],
  [supportedNode,     Y,    Y,     _,   'cancel', 'cancel', 'cancel',  Y,    Y,     _,     Y],
  [optIn,             Y,    Y,     _,   'drop',   'drop',   'drop',    Y,    Y,     _,     Y],
  [notBeingRemoved,   Y,    Y,     _,   'cancel', 'cancel', 'cancel',  _,    Y,     _,     _],
  [notLeftDetached,   Y,    Y,     _,    _,        _,        _,        _,    _,     _,     Y],
  [notAwaited,        Y,    Y,     _,    _,        _,        _,        _,    _,     _,     Y],
  [hadTimeToClear,    Y,    Y,     _,    _,        _,        _,        _,    _,     _,     Y],
  [notForbidden,      Y,    _,     _,   'cancel',  _,        _,        Y,    Y,     _,     Y],
  [notProtected,      Y,    Y,     _,   'cancel',  _,        _,        Y,    Y,     _,     Y],
  [failedHold,        Y,    Y,     _,    _,        _,        _,        _,    _,     _,     _],
  [conditionHolds,    Y,    Y,     _,    _,        _,        _,        Y,    Y,     _,     _],
  [newNodeGrace,      Y,    Y,     _,    _,        _,        _,        _,    Y,     _,     Y],
  [zoneNotShifted,    Y,    Y,     _,   'limit',  'limit',  'limit',   _,    Y,     _,     Y],
  [breakerClosed,     Y,    Y,     _,   'limit',  'limit',  'limit',   Y,    Y,     _,     Y],
  [slotStillOurs,     _,    _,     _,   'limit',  'limit',   _,        _,    _,     _,     Y],
  [notPaused,         Y,    Y,     _,   'limit',  'limit',   _,        Y,    Y,     Y,     Y, 'pause'],
  [poolNotHalted,     Y,    _,     Y,    _,        _,        _,        _,    _,     _,     _],
  [notInherited,      Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y],
  [underNodeCap,      Y,    _,     _,    _,        _,        _,        _,    Y,     _,     Y],
  [underDailyCap,     Y,    _,     _,    _,        _,        _,        _,    Y,     _,     Y],
  [approved,          Y,    _,     _,    _,        _,        _,        _,    Y,     _,     _],
  [slotFree,          Y,    _,     Y,    _,        _,        _,        _,    _,     _,     Y],
  [gapPassed,         Y,    _,     Y,    _,        _,        _,        _,    _,     _,     Y],
  [notSilenced,       Y,    Y,     _,   'limit',  'limit',  'limit',   Y,    Y,     Y,     Y, 'alert'],
  [silencesKnown,     Y,    Y,     _,   'limit',  'limit',   _,        Y,    Y,     _,     Y, 'alert'],
  [alertStands,       Y,    Y,     _,    _,        _,        _,        Y,    Y,     _,     _, 'alert'],
  [oneCluster,        Y,    Y,     _,    _,        _,        _,        Y,    Y,     _,     Y, 'clusters'],
  [monitoringStaysDown, Y,  _,     _,    _,        _,        _,        _,    _,     _,     _, 'heartbeatMissing'],
  [heartbeatHeard,    Y,    _,     Y,    _,        _,        _,        _,    _,     _,     _, 'heartbeatMissing'],
  [instanceFit,       Y,    _,     _,    _,        _,        _,        _,    _,     _,     _, 'instance'],
  [ownerAgrees,       Y,    _,     _,   'cancel',  _,        _,        _,    _,     _,     _, 'owner'],
  [hadTimeToReturn,   Y,    _,     _,    _,        _,        _,        _,    _,     _,     _],
  [restartHadItsTurn, Y,    _,     _,    _,        _,        _,        _,    _,     _,     _, 'instance'],
  [reallyLost,        Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y, 'instance'],
  [drainable,         Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y, 'obstacle'],
  [nothingIsLost,     Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y, 'loss'],
  [roomCanBeHad,      Y,    _,     _,    _,        _,        _,        _,    _,     _,     _, 'room'],
  [trafficIsKnown,    Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y, 'loadBalancers'],
  [allHaveAnswered,   Y,    _,     _,    _,        _,        _,        _,    _,     _,     Y, 'review'],
];

const ROWS = TABLE.map(
  ([
    guard,
    begin,
    giveUp,
    resume,
    act,
    between,
    hold,
    fence,
    cordon,
    prove,
    stopsDetached,
    asks,
  ]) => ({
    guard,
    cells: { begin, giveUp, resume, act, between, hold, fence, cordon, prove },
    stopsDetached,
    asks,
  }),
);

function rowsFor(occasion: Occasion, { status }: Facts): typeof ROWS {
  return ROWS.filter(
    ({ cells, stopsDetached }) => cells[occasion] && (stopsDetached || !mustFinish(status)),
  );
}

/** What the guards of this occasion need of other systems. */
export function asksFor(occasion: Occasion, facts: Facts): Set<Ask> {
  return new Set(rowsFor(occasion, facts).flatMap(({ asks }) => asks ?? []));
}

function* objections(occasion: Occasion, question: Question): Generator<Objection, undefined> {
  const isOverride = isOverridden(question, question.plan.repairId);
  for (const { guard, cells } of rowsFor(occasion, question)) {
    const [objection, cell] = [guard(question), cells[occasion]];
    if (!objection || (isOverride && traitsOf(objection.reason).overridable)) continue;
    yield typeof cell === 'string' ? { effect: cell, ...objection } : objection;
  }
}

/** For a repair under way, the objection with the gravest effect. Otherwise the first. */
export function askGuards(occasion: Occasion, question: Question): Ruling {
  if (occasion === 'act' || occasion === 'between' || occasion === 'hold') {
    const gravity = ({ effect = 'delay' }: Objection): number => EFFECTS.indexOf(effect);
    return [...objections(occasion, question)].sort((a, b) => gravity(a) - gravity(b))[0];
  }
  if (occasion !== 'begin') return objections(occasion, question).next().value;
  const first = question.plan.exhausted
    ? problemReturned(question.plan)
    : objections(occasion, question).next().value;
  return (first?.verdict === 'fail' ? askGuards('giveUp', question) : undefined) ?? first;
}

function problemReturned({ cause: { problem }, step, isRelapse }: Plan): Objection {
  const how = isRelapse
    ? 'returned within limits.escalationWindow of its'
    : "has outlasted another alert's";
  const message = `${problem} ${how} ${step}, and the rule has no stronger step.`;
  return { verdict: 'fail', reason: isRelapse ? 'ProblemReturned' : 'NotCured', message };
}
