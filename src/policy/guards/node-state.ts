import { deadline } from '../../support/clock.js';
import { showTime } from '../../support/text.js';
import { markStaleAt, remover } from '../ownership.js';
import { isDisproved, lacksCondition } from '../verdict.js';
import { ignore, waitFor, type Guard } from './types.js';

export const stillNotReady: Guard = ({ plan, node }) => {
  if (!isDisproved(plan.cause, node)) return undefined;

  return ignore('NodeRecovered', 'The node is Ready again.');
};

/** Past a stale mark, the owner's own objection still stops a repair if AWS agrees with it. */
export const notBeingRemoved: Guard = ({ node, status, now }) => {
  const who = remover(node);
  const until = markStaleAt(node, status);
  if (!who || now >= until) return undefined;
  const limit = until === Infinity ? '' : ` Its taint is believed until ${showTime(until)}.`;
  const message = `The node is being removed by ${who}.${limit}`;
  return ignore('BeingRemoved', message);
};

/** Replacing it would only launch another from the same image, and leave two outside the group. */
export const notAwaited: Guard = ({ node, status, fleet }) => {
  const awaited = status.repair ? undefined : fleet.successors.get(node.uid);
  if (!awaited?.underWay) return undefined;
  const message = `It may be the successor of ${awaited.replaces}, whose repair waits for it to be Ready.`;
  return waitFor('AwaitedSuccessor', message);
};

export const newNodeGrace: Guard = ({ node, config, now }) => {
  const until = node.createdAt + config.limits.newNodeGrace;
  if (now >= until) return undefined;
  const message = `The node is new, and is left alone until ${showTime(until)} (limits.newNodeGrace).`;
  return waitFor('NewNode', message, until);
};

/** Whoever stopped a replacement may want to look at the machine. */
export const notLeftDetached: Guard = ({ plan, status, spec }) => {
  const { detached } = status;
  if (!detached || status.repair?.id === plan.repairId) return undefined;
  const next = detached.kept
    ? 'It has been replaced, and is kept for inspection.'
    : `\`node-remediator retry ${spec.nodeName}\` resumes its replacement.`;
  const message = `The instance is outside its group. ${next}`;
  return ignore('LeftDetached', message);
};

/** Only for a repair's beginning, since its own steps may clear the condition. */
export const conditionHolds: Guard = ({ plan: { cause, repairId }, node, status }) => {
  if (status.repair?.id === repairId || !lacksCondition(cause, node)) return undefined;
  const message = `${cause.alertname} fires, but the Node's condition ${cause.condition ?? ''} is not True.`;
  return waitFor('ConditionNotTrue', message);
};

/** An alert from before another alert's reboot gets as long to clear as that one had. */
export const hadTimeToClear: Guard = ({ plan: { after, isCovered, cause }, config, now }) => {
  if (!after || !isCovered) return undefined;
  const until = deadline(after.judgedFrom, config.verify.timeout);
  const message = `${cause.problem} began before the last ${after.step}, and has until ${showTime(until)} to clear.`;
  return now < until ? waitFor('Verifying', message, until) : undefined;
};
