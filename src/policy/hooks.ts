import type { Node } from '../cluster/model.js';
import type { Hook } from '../config/actions.js';
import type { Config } from '../config/schema.js';
import { distinct } from '../support/collections.js';
import { exclusionOf, forbiddenBy } from './guards/scope.js';
import { hasOurCordon } from './marks.js';
import { CANARY, cordonsNode, endsNode, type Step } from './steps/registry.js';

/** The actions that this hook runs on the node, in order. */
export function hooksFor(hook: Hook, node: Node, config: Config): string[] {
  const isKept = hook === 'beforeTermination' && config.replace.oldInstance === 'keep';
  if (isKept || exclusionOf(node, config)) return [];
  return distinct(config.hooks[hook]).filter(
    (name) =>
      !forbiddenBy(name, node, config) && !(name === CANARY && /windows/i.test(node.osImage)),
  );
}

export function needsProof(node: Node | undefined, config: Config): node is Node {
  if (!node || node.deleting || !node.unschedulable || !hasOurCordon(node)) return false;
  return hooksFor('beforeUncordon', node, config).length > 0;
}

/** For a dry run of the step: a sentence, if a hook would run. */
export function describeHooks(step: Step, node: Node, config: Config): string[] {
  const hook = endsNode(step) ? 'beforeTermination' : 'beforeUncordon';
  const names = cordonsNode(step) ? hooksFor(hook, node, config) : [];
  const when = endsNode(step) ? 'termination' : 'uncordon';
  return names.length > 0 ? [`Before the ${when} it would run ${names.join(' and ')}.`] : [];
}
