import { lostAt } from '../../policy/liveness.js';
import { isBeingCancelled } from '../../policy/problems.js';
import type { Reason } from '../../policy/reasons/index.js';
import { settleFor, verifyTimeout } from '../../policy/verdict.js';
import { deadline, type Millis } from '../../support/clock.js';
import { formatDuration, MINUTE } from '../../support/duration.js';
import { showTime } from '../../support/text.js';
import { judgeProblem } from '../observe/alerts.js';
import type { NodeContext, Outcome, Stage } from './types.js';

const MONITORING_PATIENCE = 10 * MINUTE;

export interface Symptom {
  text: string;
  /** False while monitoring cannot say. No deadline passes meanwhile. */
  certain: boolean;
  /** Only the node's readiness is wrong. */
  mayBeBlip?: boolean;
}

/** What is still wrong. An alert also resolves when its detector dies, so the Node must agree. */
export async function findSymptom({
  pass,
  config,
  node,
  repair,
  run,
  now,
}: NodeContext): Promise<Symptom | undefined> {
  const { problem } = repair.cause;
  // The detector runs, and cannot make its check.
  const isBlind = node.conditions.some(
    ({ type, status }) => type === problem && status === 'Unknown',
  );
  const judged = await judgeProblem(pass, problem);
  const state = judged === 'cleared' && isBlind ? 'unknown' : judged;
  if (state === 'cleared' && node.ready === 'True') return undefined;
  run.progress.verdict = undefined;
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
      return settle(
        context,
        run.calls.RebootInstances
          ? 'Rebooted'
          : run.calls.SendCommand
            ? 'Restarted'
            : 'ProblemCleared',
      );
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
  const aside = {
    for: 'Outcome',
    headline: `Repair of ${pass.spec.nodeName} cannot be verified`,
  } as const;
  return { kind: 'wait', reason: 'Verifying', message: detail, until: Infinity, aside };
}
