import { lostAt } from '../../policy/liveness.js';
import { isBeingCancelled } from '../../policy/problems.js';
import type { Reason } from '../../policy/reasons/index.js';
import { cordonsNode, drainsNode, ISOLATE_GPU, touchesNode } from '../../policy/steps/registry.js';
import { hasCardsToIsolate, settleFor, verifyTimeout } from '../../policy/verdict.js';
import { deadline, type Millis } from '../../support/clock.js';
import { formatDuration, MINUTE } from '../../support/duration.js';
import { showTime } from '../../support/text.js';
import { judgeProblem } from '../observe/alerts.js';
import { findLack } from '../observe/baseline.js';
import { tell } from '../reporting/outbox.js';
import { ADVANCE, suspend, type NodeContext, type Outcome, type Stage } from './types.js';

const MONITORING_PATIENCE = 10 * MINUTE;

export interface Symptom {
  text: string;
  /** False while monitoring cannot say. No deadline passes meanwhile. */
  certain: boolean;
  /** The problem itself has cleared. */
  mayBeBlip?: boolean;
}

/** What is still wrong. An alert also resolves when its detector dies, so the Node must agree. */
export async function findSymptom(context: NodeContext): Promise<Symptom | undefined> {
  const { pass, config, node, repair, run, now } = context;
  const { problem } = repair.cause;
  // The detector runs, and cannot make its check.
  const isBlind = node.conditions.some(
    ({ type, status }) => type === problem && status === 'Unknown',
  );
  const judged = await judgeProblem(pass, problem);
  const state = judged === 'cleared' && isBlind ? 'unknown' : judged;
  const isClear = state === 'cleared' && node.ready === 'True';
  const lack = isClear ? await findLack(pass, node) : undefined;
  if (isClear && !lack) return undefined;
  run.progress.verdict = undefined;
  if (lack) return { text: lack, certain: true, mayBeBlip: true };
  if (state === 'firing') return { text: `${problem} has not cleared`, certain: true };
  // While monitoring is away the deadline may long have passed, and a blip must not decide.
  const isDown = node.ready !== 'True' && (state === 'cleared' || now >= lostAt(node, config, now));
  if (isDown) return { text: 'the node is not Ready', certain: true, mayBeBlip: true };
  return { text: `monitoring cannot say whether ${problem} has cleared`, certain: false };
}

/** For a node that shows no symptom now. */
export function settle({ pass, repair, run, now }: NodeContext, reason: Reason): Outcome {
  run.progress.verdict ??= { healthySince: pass.timestamp() };
  const until = deadline(run.progress.verdict.healthySince, settleFor(pass, repair.cause.problem));
  if (now < until) {
    const message = `The node is Ready and clear, and must stay so until ${showTime(until)}.`;
    return { kind: 'wait', reason: 'Settling', message, until };
  }
  const message = `${repair.cause.problem} has cleared after ${run.step}, and the node is Ready.`;
  return { kind: 'advance', verdict: { reason, message } };
}

export const verify: Stage = {
  committed: true,
  async run(context) {
    const { pass, config, repair, run, now } = context;
    const wrong = await findSymptom(context);
    // A long settle runs past the deadline, and seconds of NotReady in it must not decide.
    const longer = wrong?.mayBeBlip
      ? settleFor(pass, repair.cause.problem) - config.verify.settle
      : 0;
    const timeout = verifyTimeout(run.step, config) + longer;
    const until = deadline(run.stageSince, timeout);
    if (!wrong) {
      // The deadline passed while monitoring could not say, so a blip now must not be the last straw.
      if (now >= until && !run.progress.verdict) run.stageSince = pass.timestamp();
      if (run.calls.RebootInstances) return settle(context, 'Rebooted');
      if (run.calls.StartAction) return settle(context, 'ActionWorked');
      return settle(context, run.calls.SendCommand ? 'Restarted' : 'ProblemCleared');
    }
    if (!wrong.certain) return awaitMonitoring(context, `After ${run.step}, ${wrong.text}.`, until);
    if (now < until) {
      const message = `After ${run.step}, ${wrong.text} yet; it has until ${showTime(until)}.`;
      return { kind: 'wait', reason: 'Verifying', message, until };
    }
    const message = `${formatDuration(timeout)} after ${run.step}, ${wrong.text}.`;
    return { kind: 'escalate', reason: 'NotCured', message };
  },
};

/** Monitoring may be away for good, so past the deadline other repairs get the slot. */
function awaitMonitoring({ pass, now }: NodeContext, message: string, until: Millis): Outcome {
  if (isBeingCancelled(pass)) return { kind: 'cancel', reason: 'CancelledByRequest', message };
  const patientUntil = until + MONITORING_PATIENCE;
  if (now < patientUntil)
    return { kind: 'wait', reason: 'Verifying', message, until: patientUntil };
  const detail = `${message} It stays as it is until monitoring is back, or \`node-remediator cancel ${pass.spec.nodeName}\`.`;
  const headline = `Repair of ${pass.spec.nodeName} cannot be verified`;
  const aside = { for: 'Outcome', headline } as const;
  return { kind: 'wait', reason: 'Verifying', message: detail, until: Infinity, aside };
}

export const notify: Stage = {
  run({ pass, repair }) {
    tell(pass, {
      headline: `${repair.cause.problem} on ${pass.spec.nodeName} needs a look`,
      detail: `The rule's remediation is ${repair.cause.ladder.join(',')}, and has reached notify.`,
      repairID: repair.id,
    });
    return ADVANCE;
  },
};

/** A person's request has no alert that could clear. */
const ASKED_FOR: Symptom = { text: 'nobody has cancelled the request', certain: true };

/** Ends `notify`, `cordon` and `drain`. They cure nothing, so a last one waits as long as it takes. */
export const holdUntilClear: Stage = {
  async run(context) {
    const { pass, config, repair, run, now } = context;
    if (run.step === ISOLATE_GPU && !config.dryRun && hasCardsToIsolate(pass, repair.cause.problem))
      return suspend({ reason: 'Starting', message: 'Another card has gone bad.' });
    const wrong = repair.cause.requestedAt ? ASKED_FOR : await findSymptom(context);
    if (!wrong) {
      const outcome = settle(context, 'ProblemCleared');
      return outcome.kind === 'wait' ? { ...outcome, aside: { for: 'Outcome' } } : outcome;
    }

    // A dry run that is switched on leaves the node as it is.
    const next = config.dryRun ? undefined : repair.cause.ladder[repair.rung + 1];
    const until =
      next && wrong.certain ? deadline(run.stageSince, config.verify.timeout) : Infinity;
    if (now >= until) {
      const message = `${formatDuration(config.verify.timeout)} after ${run.step}, ${wrong.text}.`;
      return { kind: 'escalate', reason: 'NotCured', message };
    }
    const reason = cordonsNode(run.step)
      ? 'Cordoned'
      : run.step === ISOLATE_GPU
        ? 'Isolated'
        : 'Notified';
    const done = drainsNode(run.step) ? 'Drained' : reason;
    const then =
      next && wrong.certain ? `${next} follows at ${showTime(until)}` : 'the node stays as it is';
    const message = `${done}, and ${wrong.text}; ${then}.`;
    // With nobody to ask, a lost resolution would keep the cordon on for good.
    if (
      !wrong.certain &&
      !pass.services.alertmanager &&
      touchesNode(run.step) &&
      !run.progress.doubt
    ) {
      run.progress.doubt = { at: pass.timestamp() };
      const detail = `${message} If it has, run \`node-remediator cancel ${pass.spec.nodeName}\`.`;
      tell(pass, {
        headline: `The alert that holds ${pass.spec.nodeName} has stopped coming`,
        detail,
        repairID: repair.id,
      });
    }
    const what = reason === 'Isolated' ? 'a GPU of ' : '';
    const news = `${done} ${what}${pass.spec.nodeName} for ${repair.cause.problem}`;
    const headline = touchesNode(run.step) ? news : undefined;
    return { kind: 'wait', reason, message, until, aside: { for: 'Outcome', headline } };
  },
};
