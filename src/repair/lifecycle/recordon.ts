import { SECOND } from '../../support/duration.js';
import { askAlertmanager } from '../observe/alerts.js';
import { isOpen } from '../policy/facts.js';
import { breakerClosed } from '../policy/guards/breaker.js';
import { conditionHolds } from '../policy/guards/condition.js';
import { underDailyCap } from '../policy/guards/daily-cap.js';
import { firstObjection } from '../policy/guards/index.js';
import { isAtNodeCap } from '../policy/guards/node-cap.js';
import { notBeingRemoved } from '../policy/guards/node-state.js';
import { pauseObjection } from '../policy/guards/pause.js';
import { notProtected } from '../policy/guards/protected-node.js';
import { optIn, ruleSelector, supportedNode } from '../policy/guards/scope.js';
import type { Guard } from '../policy/guards/types.js';
import { isDryRun, type Plan } from '../policy/ladder.js';
import { bearsOn } from '../policy/verdict.js';
import { actionTaken } from '../reporting/events.js';
import type { Pass } from '../runtime/pass.js';
import { apply, cordonFor, hasOurCordon } from '../steps/marks.js';
import { KARPENTER_SHIELD } from '../steps/shield.js';
import { countCordon } from './transitions.js';

const RETRY = 30 * SECOND;
const GUARDS: Guard[] = [
  ruleSelector,
  supportedNode,
  optIn,
  notBeingRemoved,
  notProtected,
  conditionHolds,
  breakerClosed,
  underDailyCap,
];

/**
 * Puts back a cordon that we lifted from a node whose problem was not gone. It evicts nothing, so it
 * takes no slot; every other reason to leave a node alone holds.
 */
export async function restoreCordon(pass: Pass): Promise<void> {
  const { status, services } = pass;
  const { failure } = status;
  if (!failure?.cordonDue) return;
  const cause = pass.spec.alerts.find(
    (alert) => bearsOn(alert, failure.problem, pass.node) && isOpen(pass, alert),
  );
  if (!cause) return;
  const [answer, pause] = await Promise.all([
    askAlertmanager(pass, cause),
    services.cluster.readPause(),
  ]);
  const node = await pass.readNode();
  if (!node) return;

  if (!node.unschedulable && !hasOurCordon(node)) {
    const plan: Plan = { repairId: '', cause, rung: 0, step: 'cordon', dryRun: false };
    const question = pass.question(node, plan, pass.fleet.current());
    const isCounted = (status.cordons?.at(-1) ?? '') >= failure.cordonDue;
    if ((!isCounted && isAtNodeCap(pass)) || isDryRun(pass, cause)) {
      failure.cordonDue = undefined;
      return;
    }
    const objection = firstObjection(GUARDS, question) ?? pauseObjection(pause, pass.now);
    if (objection ?? (answer && answer.state !== 'firing')) {
      pass.wakeBy(pass.now + RETRY);
      return;
    }
    // Counted before it is made, so that no crash gets a cordon past the limits.
    const withdrawn = structuredClone(status);
    status.lastCordonAt = pass.timestamp();
    if (!isCounted) countCordon(pass);
    await pass.commit(withdrawn);
    const shielding = status.owner ? KARPENTER_SHIELD : [];
    pass.liveNode = await apply(services, node, cordonFor(node, pass.name, shielding));
    pass.emit(actionTaken(`Cordoned again, because ${failure.problem} is back.`));
  }
  failure.cordonDue = undefined;
}
