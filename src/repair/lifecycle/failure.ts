// What follows a verdict: the hold after a failure, and a problem that comes back.
import { poolOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { isOpen, openAlerts } from '../../policy/facts.js';
import { ALERTMANAGER_POLL } from '../../policy/guards/answers.js';
import { needsProof } from '../../policy/hooks.js';
import { isInService } from '../../policy/ownership.js';
import { isRelapse, isServed, noteProblem, problemOf } from '../../policy/problems.js';
import { endsNode } from '../../policy/steps/registry.js';
import { alertsAbout, bearsOn, isDisproved, settleFor } from '../../policy/verdict.js';
import { lastSeenFiring } from '../../reports/alerts.js';
import type { Failure } from '../../reports/schema.js';
import { deadline, toMillis, type Millis } from '../../support/clock.js';
import { MINUTE } from '../../support/duration.js';
import { showTime } from '../../support/text.js';
import { askAlertmanager, isFiring, judgeProblem } from '../observe/alerts.js';
import { findLack } from '../observe/baseline.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { isPass, prove } from '../steps/actions/hooks.js';
import { forgetChecks } from '../steps/actions/runs.js';
import { restoreCordon } from './cordons.js';

export async function reviewFailure(pass: Pass, failure: Failure): Promise<void> {
  const { status, config } = pass;
  const holdEnds = deadline(failure.at, config.limits.failedHold);
  const holdIsOver = pass.hasReached(holdEnds);
  if (failure.clearedAt && (await isBack(pass, failure))) {
    failure.clearedAt = failure.clearSince = undefined;
    pass.show(failure);
  }
  if (!failure.clearedAt) await awaitClearing(pass, failure, holdEnds);
  await restoreCordon(pass);
  if (!failure.clearedAt || !holdIsOver || status.detached) return;
  status.failure = status.waiting = undefined;
  if (!pass.node) return;
  const message = `A repair failed (${failure.reason}), but ${failure.problem} has cleared and the hold is over.`;
  pass.show({ reason: 'HoldEnded', message });
}

/** The trouble is the pool's, so the node's alert cannot tell when it has passed. */
function blamesPool({ reason }: Failure): boolean {
  return reason === 'NoSuccessor';
}

/** A rule with a long `for` and no `settle` can hide a problem for longer than we wait. */
async function isBack(pass: Pass, failure: Failure): Promise<boolean> {
  const { node } = pass;
  if (!node || blamesPool(failure) || isDisproved(failure, node)) return false;
  if (!alertsAbout(pass, failure.problem, node).some((alert) => isOpen(pass, alert))) return false;
  return (await judgeProblem(pass, failure.problem)) === 'firing';
}

/** An alert can resolve for seconds, as when its detector restarts, so it must stay away. */
async function awaitClearing(pass: Pass, failure: Failure, holdEnds: Millis): Promise<void> {
  const isClear = await hasPassed(pass, failure, holdEnds);
  failure.clearSince = isClear ? (failure.clearSince ?? pass.timestamp()) : undefined;
  if (!isClear) forgetChecks(pass);
  if (!failure.clearSince) return;
  const settlesAt = deadline(failure.clearSince, pass.node ? settleFor(pass, failure.problem) : 0);
  if (!pass.hasReached(settlesAt) || !(await isProven(pass, failure))) return;
  failure.clearedAt = pass.timestamp();
  noteProblem(pass, failure.problem, { type: 'Cleared' });
  if (pass.status.phase !== 'Failed' || pass.status.detached) return;
  const since = pass.node
    ? `${failure.problem} has cleared since; the node is on hold until ${showTime(holdEnds)}.`
    : 'The Node is gone since, and its pool is not halted.';
  pass.show({ ...failure, message: `${failure.message} ${since}` });
}

const RECHECK_AFTER = 15 * MINUTE;

/** A failed node's cordon needs its proof too. One that is refused is tried again, for as long as it takes. */
async function isProven(pass: Pass, { problem }: Failure): Promise<boolean> {
  const { status, node, config } = pass;
  if (status.detached || !needsProof(node, config)) return true;
  const last = status.actions?.findLast(({ as }) => as === 'beforeUncordon');
  if (status.disproof && last?.endedAt && !isPass(last)) {
    if (!pass.hasReached(deadline(last.endedAt, RECHECK_AFTER))) return false;
    forgetChecks(pass);
  }
  const proof = await prove(pass, problem);
  if (proof && proof.kind !== 'wait') pass.wakeBy(pass.now + RECHECK_AFTER);
  return !proof;
}

async function hasPassed(pass: Pass, failure: Failure, holdEnds: Millis): Promise<boolean> {
  const { node, status, spec, services, config } = pass;
  if (blamesPool(failure)) {
    if (status.detached) return false;
    pass.interests.add('newNodes');
    const since = toMillis(failure.at) - config.replace.timeout;
    const hasJoined = (each: Node): boolean =>
      each.createdAt >= since &&
      isInService(each) &&
      poolOf(each, config.nodes.poolLabels) === spec.pool;
    return pass.now >= holdEnds || [...services.cluster.nodes()].some(hasJoined);
  }
  if (!node) return true;
  if ((await judgeProblem(pass, failure.problem)) !== 'cleared' || (await findLack(pass, node)))
    return false;
  return node.ready === 'True' && (await pass.readNode())?.ready === 'True';
}

/** Lets an episode that was called cured be served again, and corrects the notice about it. */
export async function noticeRelapses(pass: Pass, node: Node): Promise<void> {
  const { status, config, services } = pass;
  for (const alert of openAlerts(pass)) {
    const { problem, alertname } = alert;
    const { state, tried, curedAt = '' } = problemOf(status, problem);
    // A machine that has been replaced, and is kept, is expected to stay sick.
    if (state !== 'Cured' || !tried || endsNode(tried.step)) continue;
    if (!bearsOn(alert, problem, node) || isDisproved(alert, node)) continue;
    // With nobody to ask, only time tells a repeat from a late copy.
    const isRepeat =
      (lastSeenFiring(alert, status) ?? 0) >= deadline(curedAt, config.alertmanager.alertExpiry);
    if (isServed(pass, alert) ? !services.alertmanager && !isRepeat : !isRelapse(pass, alert))
      continue;

    const answer = await askAlertmanager(pass, alert);
    if (answer && !isFiring(answer)) {
      if (isOpen(pass, alert)) pass.wakeBy(pass.now + ALERTMANAGER_POLL);
      continue;
    }
    noteProblem(pass, problem, { type: 'Returned' });
    // A `cordon` or `drain` claims no cure, and its next notice says enough.
    if (!tried.sentAt || tried.endedAt !== curedAt) continue;
    const cure = status.history?.find(({ id }) => id === tried.repair);
    if (cure) cure.returnedAt = pass.timestamp();
    tell(pass, {
      headline: `Correction: ${problem} is back on ${pass.spec.nodeName}`,
      detail:
        `The ${tried.step} was reported as a repair at ${showTime(curedAt)}, but ` +
        `${alertname} is firing. The rule's next step follows, or the repair fails if it has none.`,
      repairID: tried.repair,
    });
  }
}
