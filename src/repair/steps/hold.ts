import { cordonsNode, drainsNode, touchesNode } from '../../policy/steps/registry.js';
import { deadline } from '../../support/clock.js';
import { formatDuration } from '../../support/duration.js';
import { showTime } from '../../support/text.js';
import { tell } from '../reporting/outbox.js';
import { ADVANCE, type Stage } from './types.js';
import { findSymptom, settle, type Symptom } from './verify.js';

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
    const reason = drainsNode(run.step)
      ? 'Drained'
      : cordonsNode(run.step)
        ? 'Cordoned'
        : 'Notified';
    const message =
      next && wrong.certain
        ? `${reason}, and ${wrong.text}; ${next} follows at ${showTime(until)}.`
        : `${reason}, and ${wrong.text}; the node stays as it is.`;
    const headline = touchesNode(run.step)
      ? `${reason} ${pass.spec.nodeName} for ${repair.cause.problem}`
      : undefined;
    return { kind: 'wait', reason, message, until, aside: { for: 'Outcome', headline } };
  },
};
