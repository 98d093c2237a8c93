// The stages that come before a drain, or before the call that follows it.
import { CloudError } from '../../cloud/port.js';
import { whyCannotRun } from '../../policy/ladder.js';
import { isBareMetal } from '../../policy/liveness.js';
import { noteProblem } from '../../policy/problems.js';
import { endsNode, entryOf } from '../../policy/steps/registry.js';
import { hideCredentials } from '../../support/secrets.js';
import { oneLine, showTime, tailOf } from '../../support/text.js';
import { placeMarks } from '../marks/sync.js';
import { readConsole } from '../observe/boots.js';
import { instanceId } from '../observe/node.js';
import { actionTaken } from '../reporting/events.js';
import { ADVANCE, type NodeContext, type Outcome, type Stage } from './types.js';

/** Finds a missing permission before the drain rather than after it. */
export const checkPermission: Stage = { run: askForPermission };

export async function askForPermission(context: NodeContext): Promise<Outcome> {
  const { pass, services, config, node, run } = context;
  const unable = whyCannotRun(run.step, node);
  if (unable) return { kind: 'skip', ...unable };
  // Noted now, since the last waits of a replacement outlive the Node.
  run.bareMetal = isBareMetal(node) || undefined;
  const { permission } = entryOf(run.step);
  if (!permission || (endsNode(run.step) && config.replace.oldInstance === 'keep')) return ADVANCE;
  try {
    await services.cloud.checkPermission(permission, instanceId(pass));
  } catch (error) {
    if (!(error instanceof CloudError) || !error.isRefusal) throw error;
    if (error.failure === 'denied') {
      return { kind: 'fail', reason: 'AccessDenied', message: error.message };
    }
  }
  return ADVANCE;
}

export const cordon: Stage = {
  async run({ pass, node, repair, run }) {
    await placeMarks(pass, 'cordon', 'shield');
    pass.status.lastCordonAt = pass.timestamp();
    run.progress.cordon = { at: pass.timestamp() };
    noteProblem(pass, repair.cause.problem, { type: 'Cordon', cordon: 'Placed' });
    if (!node.unschedulable) pass.emit(actionTaken(`Cordoned for ${run.step}.`));
    return ADVANCE;
  },
};

const CONSOLE_TAIL = 8000;
const MAX_CONDITIONS = 30;

/** The reboot or termination destroys what a post-mortem needs. */
export const keepEvidence: Stage = {
  async run({ pass, node }) {
    const output = await readConsole(pass.services.cloud, instanceId(pass));
    const conditions = node.conditions.slice(0, MAX_CONDITIONS).map((each) => {
      const state = `${each.type}=${each.status} since ${showTime(each.since)} (${each.reason})`;
      return oneLine(`${state} ${hideCredentials(each.message)}`, 300);
    });
    const console = tailOf(output, CONSOLE_TAIL);
    pass.status.evidence = { at: pass.timestamp(), console, conditions };
    return ADVANCE;
  },
};
