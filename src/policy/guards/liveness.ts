// A node that only looks dead: it has just fallen silent, a restart would do, or it is down on purpose.
import { zoneOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { NOT_READY } from '../../reports/alerts.js';
import { sentAtOf } from '../../reports/step-run.js';
import { toMillis } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';
import { showTime } from '../../support/text.js';
import { alertOf } from '../facts.js';
import { rivalPlans, startsWithRestart } from '../ladder.js';
import { isDown, isLost, isSound, isUnreachable, lostAt } from '../liveness.js';
import { isSetAside } from '../marks.js';
import { isShifted } from '../ownership.js';
import { cordonsNode, isRestart } from '../steps/registry.js';
import { verifyTimeout } from '../verdict.js';
import { waitFor, type Guard, type Question } from './types.js';

/** An unreachable node passes budgets and halts, so seconds of silence must not count as that. */
export const reallyLost: Guard = (question) => {
  const { plan, liveNode: node, instance, config, now } = question;
  if (!node || instance === undefined || isDown(instance ?? undefined)) return undefined;
  if (!isUnreachable(node) || !cordonsNode(plan.step)) return undefined;
  const until = lostAt(node, config, now);
  if (plan.cause.problem === NOT_READY || isLost(question, node) || wasLostBefore(question))
    return undefined;
  const message = `The node has just fallen silent, and has until ${showTime(until)} to come back for a drain.`;
  return waitFor('AwaitingReturn', message, until);
};

/** The ladder's last step found it silent too. One that was over in an instant proves nothing. */
function wasLostBefore({ status: { repair }, plan, node }: Question): boolean {
  const run = repair?.id === plan.repairId ? repair.steps.at(-1) : undefined;
  if (!run?.unreachable) return false;
  // The alert and the Node agree that the kubelet is at fault, which explains the silence.
  const { ladder, problem } = plan.cause;
  const isExplained = ladder[0] === 'restart-kubelet' && node.trueConditions.includes(problem);
  return (sentAtOf(run) ?? run.progress.cordon) !== undefined || isExplained;
}

/** The kubelet's own conditions, and those for which True means well. */
const NOT_A_FAULT = /^((Memory|Disk|PID)Pressure|NetworkUnavailable|.*Ready)$/;
const INSTANCE_POLL = 30 * SECOND;

/** A hung kubelet looks like a dead node, and a restart is far cheaper than a new machine. */
export const restartHadItsTurn: Guard = (question) => {
  const { plan, node, status, instance, config, now } = question;
  if (!isSound(instance ?? undefined)) return undefined;
  if (plan.cause.problem !== NOT_READY || isRestart(plan.step)) return undefined;
  if (status.repair?.id === plan.repairId) return undefined;
  const wait = { verdict: 'wait', reason: 'RestartFirst', until: now + INSTANCE_POLL } as const;
  const { repair, failure, lastSlotFreedAt = '' } = status;
  const ladder = [
    repair?.cause,
    ...rivalPlans(question, node, plan.cause).map((each) => each.cause),
  ].find((cause) => cause && startsWithRestart(cause) && cause.problem !== failure?.problem);
  if (ladder) {
    const message = `EC2 reports the instance sound, so the restart for ${ladder.problem} goes first.`;
    return { ...wait, message };
  }

  // Which step a detector's condition gets is for its alert to say, and that may be seconds behind.
  const condition = node.trueConditions.find(
    (type) => !NOT_A_FAULT.test(type) && !isKnownProblem(question, type),
  );
  const raisedAt = alertOf(question, plan.cause.key)?.startsAt;
  if (!condition || !raisedAt || lastSlotFreedAt > raisedAt) return undefined;
  const until = toMillis(raisedAt) + verifyTimeout('restart-kubelet', config);
  if (now >= until) return undefined;
  const message = `The node reports ${condition}, so an alert that asks for a restart has until ${showTime(until)}.`;
  return { ...wait, message, until: Math.min(until, wait.until) };
};

/** An earlier alert has shown that this problem gets no restart. */
function isKnownProblem({ spec }: Question, problem: string): boolean {
  const alerts = spec.alerts.filter(
    (alert) => alert.problem === problem && alert.ladder[0] !== 'record',
  );
  return alerts.length > 0 && !alerts.some(startsWithRestart);
}

/** People and tools such as kured cordon a node before they take it down. */
export const hadTimeToReturn: Guard = (question) => {
  const { plan, liveNode: node, config, now } = question;
  if (!node || node.ready === 'True' || !isSetAside(question, node) || !cordonsNode(plan.step))
    return undefined;
  const until = lostAt(node, config, now, true);
  if (plan.cause.requestedAt || now >= until) return undefined;
  const message = `Someone else has cordoned the node, so it has until ${showTime(until)} to be Ready again.`;
  return waitFor('AwaitingReturn', message, until);
};

/** Names the one notice for the shift that this node is in, if it is in one. */
export function shiftKey(node: Node): string | undefined {
  return isShifted(node) ? `shift:${zoneOf(node) ?? ''}` : undefined;
}

export const zoneNotShifted: Guard = ({ node }) => {
  const key = shiftKey(node);
  if (!key) return undefined;
  const zone = zoneOf(node) ?? 'unknown';
  const message = `A zonal shift has taken the nodes of ${zone} out of service.`;
  const headline = `Zone ${zone} is shifted: its nodes are not repaired`;
  const detail = `${message} Those that are still sick when it ends are repaired then. One of them is shown below.`;
  return { ...waitFor('ZoneShifted', message), summary: { key, headline, detail } };
};
