import type { Node } from '../cluster/model.js';
import type { Hook } from '../config/actions.js';
import type { Config } from '../config/schema.js';
import { asksForRepair } from '../reports/alerts.js';
import { sentAtOf } from '../reports/step-run.js';
import { distinct } from '../support/collections.js';
import { openAlerts, type Facts } from './facts.js';
import { exclusionOf, forbiddenBy } from './guards/scope.js';
import { waitingPlans } from './ladder.js';
import { cordonNoteOn } from './marks.js';
import { isShifted, remover } from './ownership.js';
import { isBeingCancelled } from './problems.js';
import type { Reason } from './reasons/index.js';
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
  if (!node || node.deleting || !node.unschedulable || !cordonNoteOn(node)?.cordon) return false;
  return hooksFor('beforeUncordon', node, config).length > 0;
}

/** The problems that we have cordoned for, if all have ended and the node is neither failed nor detached. */
export function endedQuarantines(facts: Facts): string[] {
  const { problems = [], held = [], failure, detached } = facts.status;
  const placed = problems.filter(({ cordon }) => cordon === 'Placed').map(({ name }) => name);
  if (placed.length === 0 || detached || (failure && !failure.clearedAt)) return [];
  const waiting = waitingPlans(facts).map(({ cause }) => cause);
  const lasting = [...openAlerts(facts).filter(asksForRepair), ...held, ...waiting];
  return lasting.some(({ problem }) => placed.includes(problem)) ? [] : placed;
}

/** Whether a repair that is called off for this reason may lift its cordon only with a proof. */
export function owesProof(facts: Facts, node: Node | undefined, reason: Reason): boolean {
  const { repair, disproof, detached } = facts.status;
  const isHandedOver = reason === 'CancelledByRequest' || isBeingCancelled(facts);
  if (!needsProof(node, facts.config) || isHandedOver || remover(node)) return false;
  if (disproof) return true;
  // A silence asks us to keep off, and under a shift or outside its group the cordon stays anyway.
  if (reason === 'Silenced' || isShifted(node) || detached) return false;
  return (
    reason === 'NodeRecovered' || (repair?.inheritsCordon ?? repair?.steps.some(sentAtOf)) === true
  );
}

/** For a dry run of the step: a sentence, if a hook would run. */
export function describeHooks(step: Step, node: Node, config: Config): string[] {
  const hook = endsNode(step) ? 'beforeTermination' : 'beforeUncordon';
  const names = cordonsNode(step) ? hooksFor(hook, node, config) : [];
  const when = endsNode(step) ? 'termination' : 'uncordon';
  return names.length > 0 ? [`Before the ${when} it would run ${names.join(' and ')}.`] : [];
}
