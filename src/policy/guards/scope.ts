// Which nodes, and which steps on them, are ours at all.
import { instanceIdOf, NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { appliesTo } from '../../reports/alerts.js';
import { matches } from '../../support/selector.js';
import { poolName } from '../fleet/census.js';
import { claimOwnerOf, otherOwner } from '../ownership.js';
import { endsNode, type Step } from '../steps/registry.js';
import { ignore, type Guard, type Objection, type Question } from './types.js';

export const ruleSelector: Guard = ({ plan: { cause }, node }) => {
  if (appliesTo(cause, node.labels)) return undefined;
  const message = `${cause.alertname} is only for nodes that match ${cause.nodeSelector ?? ''}.`;
  return ignore('SelectorMismatch', message);
};

export function optIn({ node, config }: Pick<Question, 'node' | 'config'>): Objection | undefined {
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
export function exclusionOf(node: Node, config: Config): Objection | undefined {
  return unsupported(node, instanceIdOf(node), config) ?? optIn({ node, config });
}

function unsupported(
  node: Node,
  instanceId: string | undefined,
  { karpenter }: Config,
): Objection | undefined {
  const owner = otherOwner(node);
  const hasClaim = claimOwnerOf(node) !== undefined;
  if (owner && !(hasClaim && karpenter.enabled)) {
    const why = hasClaim ? 'and karpenter.enabled is off' : 'in no Auto Scaling group';
    return ignore('UnsupportedNode', `It is ${owner} node, ${why}.`);
  }
  if (instanceId && instanceId === instanceIdOf(node)) return undefined;
  return ignore(
    'NoInstanceID',
    `Its provider ID "${node.providerId}" is not this report's EC2 instance.`,
  );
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
