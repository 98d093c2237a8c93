import { firstStatus } from '../../policy/facts.js';
import { isUnasked, machineOf } from '../../policy/fleet/machines.js';
import { isPaused } from '../../policy/guards/people.js';
import { notReadySince } from '../../policy/liveness.js';
import { NO_ALERT, shortfallsOf, type Shortfall } from '../../policy/needs.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { stateOf } from '../../policy/state.js';
import { NOT_READY } from '../../reports/alerts.js';
import type { Need } from '../../reports/schema.js';
import { deadline, toMillis, toTimestamp, type Millis } from '../../support/clock.js';
import { showTime } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';
import { tell } from './outbox.js';

/** Brings `status.needs` up to date, and names to a person what has waited too long. */
export async function reviewNeeds(pass: Pass): Promise<void> {
  const { name, spec, status, config, now, node } = pass;
  const pause = pass.services.cluster.pause();
  const machines = node && node.ready !== 'True' ? pass.fleet.recent().machines : undefined;
  const machine = node && machineOf(node, machines);
  const facts = { name, spec, status, config, now, node, machine };
  const unpaused = shortfallsOf({ ...facts, isPaused: false });
  // A pause begins and ends without a change to the report.
  if (unpaused.some(({ urgent }) => !urgent)) pass.interests.add('fleet');
  const isInPause = unpaused.length > 0 && isPaused(pause, now);
  if (isInPause) pass.wakeBy(pause?.until ?? Infinity);

  const needs: Need[] = [];
  for (const shortfall of isInPause ? shortfallsOf({ ...facts, isPaused: true }) : unpaused) {
    const { problem, reason, urgent } = shortfall;
    const known = status.needs?.find((each) => each.problem === problem);
    const since = known?.since ?? toTimestamp(await beganAt(pass, shortfall));
    const isLate = pass.hasReached(deadline(since, config.notices.overdueAfter));
    // It may yet turn out to be a spare.
    const isOverdue = isLate && (known?.due === true || !node || !isUnasked(node, machines));
    const due = urgent === true || isOverdue || undefined;
    if (isOverdue && !known?.told) tellOverdue(pass, shortfall, since);
    const { told } = isOverdue ? { told: true } : (known ?? {});
    needs.push({ problem, reason, since, due, told });
  }
  status.needs = needs.length > 0 ? needs : undefined;
  showSilence(pass);
}

/**
 * A problem joins a wait of which nobody has been told, or problems that take turns would never be
 * overdue. And a node may have been NotReady for long before it had a report.
 */
async function beganAt(pass: Pass, { problem }: Shortfall): Promise<Millis> {
  const untold = pass.status.needs?.filter(({ due }) => !due) ?? [];
  const joined = Math.min(pass.now, ...untold.map(({ since }) => toMillis(since)));
  if (problem !== NOT_READY || !pass.isFirst) return joined;
  const node = pass.liveNode ?? (await pass.readNode());
  return Math.min(joined, (node && notReadySince(node)) ?? Infinity);
}

function tellOverdue(pass: Pass, { problem, reason }: Shortfall, since: string): void {
  const { nodeName } = pass.spec;
  const { message } = reason === NO_ALERT.reason ? NO_ALERT : pass.status;
  tell(pass, {
    headline: `Overdue: ${problem} on ${nodeName} (${reason})`,
    detail:
      `Nothing has been curing the node since ${showTime(since)}. ${message} ` +
      `\`node-remediator explain ${nodeName}\` says what you can do.`,
    repairID: pass.status.repair?.id,
    outcome: 'Overdue',
    inDigest: traitsOf(reason).summarised,
  });
}

/** A report at rest would otherwise go on saying that all is well. */
function showSilence(pass: Pass): void {
  const { status } = pass;
  if (stateOf(status) !== 'Idle') return;
  const [need, ...others] = status.needs ?? [];
  if (need?.due && need.reason === NO_ALERT.reason && others.length === 0) pass.show(NO_ALERT);
  else if (status.reason === NO_ALERT.reason)
    pass.show({ reason: 'Recorded', message: firstStatus(pass.now).message });
}
