// Which nodes, and which steps on them, are ours at all.
import { instanceIdOf, NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { appliesTo } from '../../reports/alerts.js';
import { deadline } from '../../support/clock.js';
import { matches } from '../../support/selector.js';
import { showTime } from '../../support/text.js';
import { poolName } from '../fleet/census.js';
import { claimOwnerOf, markStaleAt, otherOwner, remover } from '../ownership.js';
import { endsNode, type Step } from '../steps/registry.js';
import { isDisproved, lacksCondition } from '../verdict.js';
import { ignore, waitFor, type Guard, type Question, type Ruling } from './types.js';

export const ruleSelector: Guard = ({ plan: { cause }, node }) => {
  if (appliesTo(cause, node.labels)) return undefined;
  const message = `${cause.alertname} is only for nodes that match ${cause.nodeSelector ?? ''}.`;
  return ignore('SelectorMismatch', message);
};

export function optIn({ node, config }: Pick<Question, 'node' | 'config'>): Ruling {
  const { nodes } = config;
  if (matches(nodes.optOut.selector, node.labels)) {
    return ignore('OptedOut', `The node is opted out by ${nodes.optOut.text}.`);
  }
  if (matches(nodes.optIn.selector, node.labels)) return undefined;
  return ignore('NotOptedIn', `The node is not opted in by ${nodes.optIn.text}.`);
}

export const supportedNode: Guard = ({ node, spec, config }) =>
  unsupported(node, spec.instanceID, config);

/** Why no alert would get this node a repair, if none would. */
export function exclusionOf(node: Node, config: Config): Ruling {
  return unsupported(node, instanceIdOf(node), config) ?? optIn({ node, config });
}

function unsupported(node: Node, instanceId: string | undefined, { karpenter }: Config): Ruling {
  const owner = otherOwner(node);
  const hasClaim = claimOwnerOf(node) !== undefined;
  if (owner && !(hasClaim && karpenter.enabled)) {
    const why = hasClaim ? 'and karpenter.enabled is off' : 'in no Auto Scaling group';
    return ignore('UnsupportedNode', `It is ${owner} node, ${why}.`);
  }
  if (instanceId && instanceId === instanceIdOf(node)) return undefined;
  const message = `Its provider ID "${node.providerId}" is not this report's EC2 instance.`;
  return ignore('UnsupportedNode', message);
}

/** The setting that rules the step out for this node, if one does. */
export function forbiddenBy(step: Step, node: Node, config: Config): string | undefined {
  // Karpenter cannot let a machine go without terminating it.
  if (endsNode(step) && config.replace.oldInstance === 'keep' && claimOwnerOf(node))
    return 'replace.oldInstance';
  const pools = [poolName(node, config), node.labels[NODE_POOL_LABEL]];
  const lists = [
    ['forbid.cluster', config.forbid.cluster],
    ...Object.entries(config.forbid.pools)
      .filter(([name]) => pools.includes(name))
      .map(([name, steps]) => [`forbid.pools.${name}`, steps] as const),
  ] as const;
  return lists.find(([, steps]) => steps.includes(step))?.[0];
}

/** The ladder stops here: skipping a reboot for a replacement would do more than was forbidden. */
export const notForbidden: Guard = ({ plan, node, config }) => {
  const setting = forbiddenBy(plan.step, node, config);
  if (!setting) return undefined;
  const message = `The step ${plan.step} is forbidden by ${setting}.`;
  // A node that we have handed back with its problem must not be left at that.
  return { verdict: plan.isRelapse ? 'fail' : 'ignore', reason: 'StepForbidden', message };
};

/** A node that is Ready and has failed its checks has not recovered. */
export const stillNotReady: Guard = ({ plan, node, status }) =>
  isDisproved(plan.cause, node) && !(status.repair && status.disproof)
    ? ignore('NodeRecovered', 'The node is Ready again.')
    : undefined;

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
