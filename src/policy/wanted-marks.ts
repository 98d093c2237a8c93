import type { Node } from '../cluster/model.js';
import type { HeldAlert } from '../reports/held.js';
import type { Demand } from '../reports/spec.js';
import type { Status } from '../reports/status.js';
import type { Facts } from './facts.js';
import { exclusionOf } from './guards/scope.js';
import { endedQuarantines, needsProof } from './hooks.js';
import { waitingPlans } from './ladder.js';
import { cordonNoteOn, fenceEnd, hasOurCordon, type Marks } from './marks.js';
import { isShifted } from './ownership.js';
import { isPlacedFor, isServed, problemOf } from './problems.js';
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
  const isQuarantined =
    (awaitingWindow(status).some(({ problem }) => isPlacedFor(status, problem)) &&
      !config.dryRun &&
      !exclusionOf(node, config)) ||
    awaitsTurn(facts, ({ quarantine }) => quarantine === true);
  const isUnfit =
    isDue === true || isQuarantined || (node.unschedulable && staysCordoned(facts, node));
  const taint = fence !== undefined && fence.stage !== 'Guarding';
  // Karpenter terminates a node that we have left empty, local volumes and all, as soon as it may.
  const isEmptied = node.ready !== 'True' && (taint || !hasOurCordon(node));
  const isKarpenters = owner !== undefined && !node.deleting && !exclusionOf(node, config);
  return {
    cordon: isUnderWay || isDue === true || isQuarantined || (isStanding && isUnfit),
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
  // A quarantine's check is awaited, or has to wait for as long as another alert does.
  const isUnproven =
    status.waiting?.for === 'Outcome' ||
    (!traitsOf(status.reason).liftsCordon &&
      needsProof(node, facts.config) &&
      endedQuarantines(facts).length > 0);
  return (!status.repair && isUnproven) || awaitsTurn(facts);
}

/** Whether a problem that we have cordoned for still waits for its repair. */
function awaitsTurn(facts: Facts, counts: (cause: Demand) => boolean = () => true): boolean {
  const { status } = facts;
  if (
    traitsOf(status.reason).liftsCordon ||
    !status.problems?.some(({ cordon }) => cordon === 'Placed')
  )
    return false;
  return waitingPlans(facts).some(
    ({ cause }) => counts(cause) && isPlacedFor(status, cause.problem),
  );
}

/** The quarantining alerts that a maintenance window holds. An older Alertmanager does not name it. */
export function awaitingWindow(status: Status): HeldAlert[] {
  const held = status.held?.filter(
    ({ by, quarantine }) => quarantine && (by === 'interval' || by === 'routing'),
  );
  return held?.filter((alert) => !isServed({ status }, alert)) ?? [];
}
