// Actions that run before an uncordon or a termination.
import type { Node } from '../../../cluster/model.js';
import { actionNamed, type Hook } from '../../../config/actions.js';
import { hooksFor, needsProof } from '../../../policy/hooks.js';
import { whyCannotRun } from '../../../policy/ladder.js';
import { isUnreachable } from '../../../policy/liveness.js';
import { mustLeave, toleratesCordon } from '../../../policy/preview/pods.js';
import { isBeingCancelled } from '../../../policy/problems.js';
import type { ActionRun } from '../../../reports/schema.js';
import { deadline } from '../../../support/clock.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import type { Pass } from '../../runtime/pass.js';
import { makeCall } from '../calls.js';
import { ADVANCE, type Outcome, type Stage, type Wait } from '../types.js';
import { troubleOf } from '../waits.js';
import type { Result, Task } from './runner.js';
import { endRun, noteRun, runFor, runnerOf, timeoutOf, watchRun } from './runs.js';

const RETRY = 5 * SECOND;
/** For calls that are lost or throttled, on top of the hooks' own timeouts. */
const SLACK = 2 * MINUTE;

async function findHindrance(task: Task): Promise<Result | undefined> {
  const { pass, node, entry, action } = task;
  const unable = whyCannotRun(entry.name, node);
  if (unable) return { result: isUnreachable(node) ? 'Failed' : 'Skipped', why: unable.message };
  const pods = action.drain ? await pass.services.cluster.listPods(node.name) : [];
  if (pods.some((pod) => mustLeave(pod) && !toleratesCordon(pod)))
    return { result: 'Skipped', why: 'it asks for a drained node' };
  const why = await runnerOf(entry).check(task);
  return why ? { result: 'Unavailable', why } : undefined;
}

/** Undefined once the run has its result. */
async function tendRun(task: Task): Promise<Wait | undefined> {
  const { pass, node, entry } = task;
  if (entry.result && !entry.call) return undefined;
  const found = entry.call ? await watchRun(pass, entry, entry.call) : 'absent';
  if (found !== 'absent') return found;
  if (pass.config.dryRun) {
    const message = `${entry.name} is not started, because the receiver is a dry run.`;
    return {
      kind: 'wait',
      reason: 'Verifying',
      message,
      until: Infinity,
      aside: { for: 'Outcome' },
    };
  }
  const hindrance = await findHindrance(task);
  if (hindrance) {
    endRun(pass, entry, hindrance);
    return undefined;
  }

  const [withdrawn, earlier] = [structuredClone(pass.status), entry.call];
  const call = { sentAt: pass.timestamp(), sends: (earlier?.sends ?? 0) + 1 };
  noteRun(pass, Object.assign(entry, { call, open: true }));
  const description = `Running ${entry.name} on ${node.name}, for hooks.${entry.as}.`;
  const refusal = await makeCall(pass, withdrawn, call, {
    description,
    call: () => runnerOf(entry).start(task),
  });
  if (refusal) entry.call = earlier;
  if (refusal?.isRefusal) endRun(pass, entry, { result: 'Unavailable', why: refusal.message });
  await pass.save();
  if (entry.result) return undefined;
  if (!refusal)
    return {
      kind: 'wait',
      reason: 'RunningAction',
      message: description,
      until: pass.now + SECOND / 4,
    };
  return {
    kind: 'wait',
    reason: 'CloudUnavailable',
    message: refusal.message,
    until: pass.now + RETRY,
  };
}

/** Runs the hook's actions in order. Before an uncordon, the first that does not pass is returned. */
async function runHooks(
  pass: Pass,
  node: Node,
  hook: Hook,
  problem: string,
): Promise<Wait | ActionRun | undefined> {
  for (const name of hooksFor(hook, node, pass.config)) {
    const action = actionNamed(pass.config, name);
    if (!action) continue;
    const entry = runFor(pass, name, hook, action);
    try {
      const wait = await tendRun({ pass, node, entry, action, problem });
      if (wait) return wait;
    } catch (error) {
      const trouble = troubleOf(error);
      if (!trouble) throw error;
      if (trouble.reason !== 'AccessDenied')
        return { kind: 'wait', ...trouble, until: pass.now + RETRY };
      endRun(pass, entry, { result: 'Unavailable', why: trouble.message });
    }
    const hasPassed = entry.result === 'Succeeded' || entry.result === 'Skipped';
    if (hook === 'beforeUncordon' && !hasPassed) return entry;
  }
  return undefined;
}

/** What comes before our cordon is lifted: a wait, the check that failed, or nothing. */
export async function prove(pass: Pass, problem: string): Promise<Wait | ActionRun | undefined> {
  const { status, node, config } = pass;
  const found = needsProof(node, config)
    ? await runHooks(pass, node, 'beforeUncordon', problem)
    : undefined;
  if (!found || 'id' in found)
    status.disproof = found && `Before the uncordon, ${found.message ?? ''}`;
  return found;
}

export const proving: Stage = {
  committed: true,
  applies: (pass) => needsProof(pass.node, pass.config),
  async run({ pass, repair }): Promise<Outcome> {
    if (isBeingCancelled(pass))
      return {
        kind: 'cancel',
        reason: 'CancelledByRequest',
        message: 'Someone cancelled the checks before the uncordon.',
      };
    const found = await prove(pass, repair.cause.problem);
    if (!found) return ADVANCE;
    if (!('id' in found)) return repair.slot ? found : { ...found, aside: { for: 'Outcome' } };
    // A check that cannot be run says nothing against the machine, and would not run on the next.
    const kind = found.result === 'Unavailable' ? 'fail' : 'escalate';
    return { kind, reason: 'CheckFailed', message: pass.status.disproof ?? '' };
  },
};

export const runningHooks: Stage = {
  applies: ({ node, config }) =>
    node !== undefined && hooksFor('beforeTermination', node, config).length > 0,
  async run({ pass, config, node, repair, run, now }) {
    const spans = config.hooks.beforeTermination.map((name) => timeoutOf(pass, { name }) + SLACK);
    const ends = deadline(
      run.stageSince,
      spans.reduce((sum, span) => sum + span, 0),
    );
    const found = await runHooks(pass, node, 'beforeTermination', repair.cause.problem);
    // A leader that was away has not used the hooks' time, so only trouble is cut short.
    const isWaiting = found && !('id' in found) && (found.reason === 'RunningAction' || now < ends);
    return isWaiting ? found : ADVANCE;
  },
};
