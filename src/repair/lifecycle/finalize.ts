import { haltsAllProblems, haltsPool } from '../../policy/fleet/activity.js';
import { waitingPlans } from '../../policy/ladder.js';
import { noteProblem } from '../../policy/problems.js';
import { traitsOf } from '../../policy/reasons/index.js';
import { standingOf } from '../../policy/state.js';
import type { Ending, Repair } from '../../reports/schema.js';
import { sentAtOf } from '../../reports/step-run.js';
import { deadline } from '../../support/clock.js';
import { releaseMarks } from '../marks/sync.js';
import {
  awaitMoved,
  CONTROLLERS_TURN,
  describeGaps,
  describeLeftBehind,
} from '../observe/moved.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { undoStages } from '../steps/index.js';
import { describeDetached } from '../steps/replace/auto-scaling/detach.js';
import { restoreCordon } from './cordons.js';
import { moveToHistory, pendingFailures } from './transitions.js';

/** Every repair that touched anything leaves through here: undo, then record, then tell. */
export async function finalize(pass: Pass, repair: Repair, ending: Ending): Promise<void> {
  const { status } = pass;
  // Stored first: after a crash, our own uncordon would otherwise look like a person's.
  await pass.save();
  await undoStages(pass);
  await restoreCordon(pass);
  await pass.readNode();
  await releaseMarks(pass);
  const last = repair.steps.at(-1);
  const isCured = ending.outcome === 'Repaired';
  // Pods that had no room elsewhere can come back only now. Another alert does not wait for that.
  if (
    isCured &&
    last?.endedAt &&
    last.stage !== 'AwaitingPods' &&
    waitingPlans(pass).length === 0
  ) {
    const wait = await awaitMoved(pass, last, deadline(last.endedAt, CONTROLLERS_TURN));
    if (wait) {
      pass.show(wait);
      pass.wakeBy(wait.until);
      return;
    }
  }
  const leftBehind = isCured ? await describeLeftBehind(pass) : [];
  const gaps = isCured ? describeGaps(pass) : [];
  if (isCured || !status.fence) status.moved = undefined;
  const inherited = pendingFailures(status).find(
    ({ at, problem }) => at === status.failure?.at && problem === status.failure.problem,
  );
  for (const { problem } of pendingFailures(status))
    noteProblem(pass, problem, { type: 'Concluded' });
  moveToHistory(pass);
  const message = [ending.message, ...leftBehind, ...gaps, ...aftermath(pass, ending)]
    // AWS's and Kubernetes's own words may lack a full stop.
    .reduce((text, line) => `${text}${/[.!?]$/.test(text) ? '' : '.'} ${line}`);
  status.awaitingApproval = undefined;
  pass.show({ ...(status.failure ?? ending), message });
  // The breaker's one summary speaks for all that it stopped, but not for what was done before.
  const isNews =
    (inherited ?? repair.cause.requestedAt) !== undefined || repair.steps.some(sentAtOf);
  if (isNews || !traitsOf(ending.reason).summarised) {
    const title = inherited
      ? `Repair failed (${inherited.reason}): ${inherited.problem}`
      : `${verdict(repair, ending)}: ${repair.cause.problem}`;
    const hasFailed = inherited !== undefined || ending.outcome === 'Failed';
    tell(pass, {
      headline: `${title} on ${pass.spec.nodeName}`,
      detail: message,
      repairID: repair.id,
      outcome: inherited ? 'Failed' : ending.outcome,
      needsAttention: hasFailed || leftBehind.length > 0 || standingOf(status) === 'left',
      about: hasFailed ? (inherited ?? repair.cause).problem : undefined,
    });
  }
  await pass.save();
  // Other alerts may have been waiting for this repair to end.
  pass.wakeBy(pass.now);
}

function aftermath(pass: Pass, { outcome }: Ending): string[] {
  const { spec, status, node } = pass;
  const retry = `\`node-remediator retry ${spec.nodeName}\``;
  const lines = status.detached ? [describeDetached(pass, status.detached)] : [];
  if (outcome !== 'Repaired' && node) {
    lines.push(`The node is ${node.unschedulable ? 'cordoned' : 'schedulable'}.`);
  }
  const { failure } = status;
  if (failure) {
    if (outcome !== 'Failed') lines.push(`${failure.problem} remains failed: ${failure.message}`);
    const extent = haltsAllProblems(failure) ? '' : ` for ${failure.problem}`;
    const pool = haltsPool(failure)
      ? `, and its pool is halted${extent} while the problem lasts`
      : '';
    lines.push(`The node is on hold${pool}; ${retry} lifts that.`);
  } else if (outcome === 'Failed') {
    lines.push(`Nothing was done, so nothing is held or halted; ${retry} tries again.`);
  }
  return lines;
}

function verdict({ steps }: Repair, { outcome, reason }: Ending): string {
  return outcome === 'Repaired'
    ? `Repaired by ${steps.at(-1)?.step ?? 'waiting'}`
    : `Repair ${outcome.toLowerCase()} (${reason})`;
}
