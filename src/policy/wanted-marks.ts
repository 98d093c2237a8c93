import type { Node } from '../cluster/model.js';
import type { Facts } from './facts.js';
import { exclusionOf } from './guards/scope.js';
import { waitingPlans } from './ladder.js';
import { cordonNoteOn, fenceEnd, hasOurCordon, type Marks } from './marks.js';
import { isShifted } from './ownership.js';
import { problemOf } from './problems.js';
import { traitsOf } from './reasons/index.js';
import { runningStep } from './state.js';

/** The marks that the status calls for on its own Node. */
export function wantedMarks(facts: Facts, node: Node): Marks {
  const { status, config, now } = facts;
  const { repair, fence, owner } = status;
  const run = runningStep(status);
  const isUnderWay = repair !== undefined && !repair.ending;
  const isStanding = node.unschedulable && cordonNoteOn(node)?.cordon === true;
  const isDue = status.failure && problemOf(status, status.failure.problem).cordon === 'Due';
  const isUnfit = isDue === true || (node.unschedulable && staysCordoned(facts, node));
  const taint = fence !== undefined && fence.stage !== 'Guarding';
  // Karpenter terminates a node that we have left empty, local volumes and all, as soon as it may.
  const isEmptied = node.ready !== 'True' && (taint || !hasOurCordon(node));
  const isKarpenters = owner !== undefined && !node.deleting && !exclusionOf(node, config);
  return {
    cordon: isUnderWay || isDue === true || (isStanding && isUnfit),
    exclusion: run?.progress.exclusion !== undefined,
    shield: isUnderWay || (isKarpenters && (isEmptied || isUnfit)),
    finalizer:
      fence?.stage === 'Guarding' ||
      (fence?.stage === 'Releasing' && now < fenceEnd(fence, config)),
    taint,
  };
}

/** With no repair under way: the node is known to be sick, or a problem's turn has yet to come. */
function staysCordoned(facts: Facts, node: Node): boolean {
  const { status } = facts;
  // A zonal shift's cordon cannot be seen under ours.
  if (status.detached || isShifted(node) || (status.failure && !status.failure.clearedAt))
    return true;
  return (
    !traitsOf(status.reason).liftsCordon &&
    waitingPlans(facts).some(({ cause }) => problemOf(status, cause.problem).cordon === 'Placed')
  );
}
