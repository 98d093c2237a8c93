import type { Node } from '../cluster/model.js';
import { waitingPlans } from '../policy/ladder.js';
import { archiveAt, expiresAt } from '../policy/retention.js';
import { runningStep, stateOf } from '../policy/state.js';
import { describeError } from '../support/errors.js';
import { quarantine } from './lifecycle/cordons.js';
import { reviewFailure } from './lifecycle/failure.js';
import { finalize } from './lifecycle/finalize.js';
import { serveRequests } from './lifecycle/requests.js';
import { runStep } from './lifecycle/run.js';
import { beginNextStep, startRepair } from './lifecycle/waiting.js';
import { tendFence } from './marks/fence.js';
import { endSurge } from './marks/surged-pods.js';
import { releaseMarks } from './marks/sync.js';
import { dropUnlistedAlerts, forgetDroppedAlerts } from './observe/alerts.js';
import { recordUnplannedBoots } from './observe/boots.js';
import { copyDetectorMessages, recordMachine, recordVictims } from './observe/fault-context.js';
import { recordHeldAlerts } from './observe/held.js';
import { noteNode } from './observe/node.js';
import { dropDelivered, passOnNotifications } from './reporting/outbox.js';
import { reviewNeeds } from './reporting/overdue.js';
import { expireAnnouncements } from './reporting/refusals.js';
import type { Pass } from './runtime/pass.js';
import { requireLeadership } from './runtime/services.js';
import { clearRuns } from './steps/actions/runs.js';
import { undoStages } from './steps/index.js';
import { isolate } from './steps/isolate.js';

/** Far more than the longest step has stages: a bound, should two stages ever disagree. */
const MAX_MOVES = 100;

/** Does whatever is due for one report. Safe to repeat, and to abandon at any point. */
export async function reconcile(pass: Pass): Promise<void> {
  const node = await observe(pass);
  await serveRequests(pass);
  if (node) await tendFence(pass, node);
  if (!pass.status.repair) await undoStages(pass);
  for (let moves = 1; await move(pass); moves++) {
    if (moves === MAX_MOVES) throw new Error('the repair is going in circles');
  }
  await clearRuns(pass);
  // A failure may have cleared, or an alert ended, since the stages were last undone.
  if (!pass.status.repair) await isolate.undo?.(pass);
  if (!pass.status.repair && !pass.status.failure)
    pass.status.baseline = pass.status.disproof = undefined;
  await quarantine(pass);
  await releaseMarks(pass);
  if (pass.hasReached(expiresAt(pass))) {
    requireLeadership(pass.services);
    return pass.services.reports.remove(pass.name);
  }
  await reviewNeeds(pass);
  // The write is what makes every replica look at the report again, and let go of it.
  if (pass.hasReached(archiveAt(pass.status, pass.config)))
    pass.status.archivedAt = pass.timestamp();
  await pass.save();
}

/** Makes the move that the state calls for. False once there is nothing to do but wait. */
async function move(pass: Pass): Promise<boolean> {
  const { status } = pass;
  const { repair, failure } = status;
  await endSurge(pass);
  await clearRuns(pass);
  const run = runningStep(status);
  switch (stateOf(status)) {
    case 'Idle':
      return startRepair(pass);
    case 'Failed':
      if (failure) await reviewFailure(pass, failure);
      return startRepair(pass);
    case 'Waiting':
    case 'Running':
      if (!repair) return startRepair(pass);
      return run ? runStep(pass, repair, run) : beginNextStep(pass, repair);
    case 'Finishing':
      if (repair?.ending) await finalize(pass, repair, repair.ending);

      return false;
  }
}

/** Reads the world into the status. Returns the Node, unless it is gone. */
async function observe(pass: Pass): Promise<Node | undefined> {
  const { status } = pass;
  dropDelivered(pass);
  forgetDroppedAlerts(pass);
  expireAnnouncements(pass);
  // A cache can lag either way, so only the API server may say that a Node is gone.
  const node = status.nodeGoneAt ? undefined : (pass.node ?? (await pass.readNode()));
  if (node) {
    copyDetectorMessages(pass, node);
    noteNode(pass, node);
    await recordUnplannedBoots(pass, node);
    recordMachine(pass, node);
    recordVictims(pass, node);
    passOnNotifications(pass, node);
  } else {
    status.nodeGoneAt ??= pass.timestamp();
  }
  await dropUnlistedAlerts(pass);
  recordHeldAlerts(pass, node);
  return node;
}

/** For a report whose passes keep ending in an error: they never get as far as telling anyone. */
export async function showTrouble(pass: Pass, error: unknown): Promise<void> {
  const { status } = pass;
  dropDelivered(pass);
  if (status.repair ?? waitingPlans(pass).length > 0) {
    if (!status.repair) status.waiting ??= { for: 'Guards', since: pass.timestamp() };
    pass.show({ reason: 'ReconcileFailing', message: describeError(error) });
  }
  await reviewNeeds(pass);
  await pass.save();
}
