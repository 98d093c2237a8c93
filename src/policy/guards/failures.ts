import { poolOf } from '../../cluster/machine.js';
import type { Failure } from '../../reports/problem.js';
import { toMillis } from '../../support/clock.js';
import { showTime } from '../../support/text.js';
import { haltsAllProblems, type Halt } from '../fleet/activity.js';
import { startsWithRestart } from '../ladder.js';
import { isUnreachable } from '../liveness.js';
import { endsNode } from '../steps/registry.js';
import { waitFor, type Guard, type Question } from './types.js';

/** A dead node is replaced whatever failed before, and so the milder steps before that may run too. */
function mayPass(failure: Failure, { plan, node, status }: Question): boolean {
  if (!isUnreachable(node) || endsNode(failure.step)) return false;
  const { cause } = plan;
  return (
    cause.ladder.some(endsNode) ||
    (startsWithRestart(cause) && cause.problem !== status.failure?.problem)
  );
}

export const failedHold: Guard = (question) => {
  const { failure, repair } = question.status;
  if (!failure || repair?.slot || mayPass(failure, question)) return undefined;
  // Whoever asks for a repair of this node has seen its failure.
  if (question.plan.cause.requestedAt) return undefined;
  const holdEnds = showTime(toMillis(failure.at) + question.config.limits.failedHold);
  const message =
    `Its last repair failed (${failure.reason}). No other starts until ${failure.problem} has ` +
    `cleared and ${holdEnds} has passed, or \`node-remediator retry ${question.node.name}\`.`;
  return waitFor('FailedHold', message);
};

/** The failure that halts this node's pool for this plan. */
export function haltFor(question: Question): Halt | undefined {
  const pool = poolOf(question.node, question.config.nodes.poolLabels);
  const { problem, requestedAt } = question.plan.cause;
  return question.fleet.halts.find(
    (halt) =>
      halt.pool === pool &&
      (haltsAllProblems(halt) || halt.problem === problem) &&
      !(requestedAt && halt.report === question.name) &&
      !mayPass(halt, question),
  );
}

export const poolNotHalted: Guard = (question) => {
  const halt = question.status.repair?.slot ? undefined : haltFor(question);
  if (!halt) return undefined;
  const message =
    `The pool is halted${haltsAllProblems(halt) ? '' : ` for ${halt.problem}`}: ${halt.step} ` +
    `failed on ${halt.nodeName} (${halt.reason}). It resumes when that problem clears, when that ` +
    `node is opted out, or on \`node-remediator retry ${halt.nodeName}\`.`;
  return waitFor('PoolHalted', message);
};
