import { zoneOf } from '../../../cluster/machine.js';
import type { LiveNode, Node } from '../../../cluster/model.js';
import { cordonsNode } from '../../../support/steps.js';
import { showTime } from '../../../support/text.js';
import { isCordonedByOthers } from '../../steps/marks.js';
import { obligationOf } from '../../steps/replace/obligation.js';
import { lostAt } from '../liveness.js';
import { isShifted } from '../ownership.js';
import type { Guard, Objection, Question } from './types.js';

// A node that is out of service on purpose is not a broken one.

/** People and tools such as kured cordon a node before they take it down. */
export function mayBeRebooting(question: Question, node: LiveNode): Objection | undefined {
  const { plan, status, config, now } = question;
  if (node.ready === 'True' || !isCordonedByOthers(node) || !cordonsNode(plan.step))
    return undefined;
  const until = lostAt(node, config, now);
  if (obligationOf(status) || plan.cause.requestedAt || now >= until) return undefined;
  const message = `Someone else has cordoned the node, so it has until ${showTime(until)} to be Ready again.`;
  return { verdict: 'wait', reason: 'AwaitingReturn', message, until };
}

/** Names the one notice for the shift that this node is in, if it is in one. */
export function shiftKey(node: Node): string | undefined {
  return isShifted(node) ? `shift:${zoneOf(node) ?? ''}` : undefined;
}

export const zoneNotShifted: Guard = ({ node }) => {
  const key = shiftKey(node);
  if (!key) return undefined;
  const zone = zoneOf(node) ?? 'unknown';
  const message = `A zonal shift has taken the nodes of ${zone} out of service.`;
  return {
    verdict: 'wait',
    reason: 'ZoneShifted',
    message,
    summary: {
      key,
      headline: `Zone ${zone} is shifted: its nodes are not repaired`,
      detail: `${message} Those that are still sick when it ends are repaired then. One of them is shown below.`,
    },
  };
};
