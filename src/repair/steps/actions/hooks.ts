// Actions that run before an uncordon or a termination.
import { CloudError, type Instance } from '../../../cloud/port.js';
import type { Node } from '../../../cluster/model.js';
import { actionNamed, type Hook } from '../../../config/actions.js';
import { askGuards } from '../../../policy/guards/table.js';
import { hooksFor, needsProof } from '../../../policy/hooks.js';
import { whyCannotRun } from '../../../policy/ladder.js';
import { isGoing, isStopped, isUnreachable } from '../../../policy/liveness.js';
import { mustLeave, toleratesCordon } from '../../../policy/preview/pods.js';
import { isBeingCancelled } from '../../../policy/problems.js';
import { holdsNode } from '../../../policy/steps/registry.js';
import { alertsAbout } from '../../../policy/verdict.js';
import type { ActionRun } from '../../../reports/schema.js';
import { deadline } from '../../../support/clock.js';
import { MINUTE, SECOND } from '../../../support/duration.js';
import { describeError } from '../../../support/errors.js';
import { gatherAnswers } from '../../lifecycle/answers.js';
import { describeInstance } from '../../observe/node.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import { makeCall } from '../calls.js';
import { ADVANCE, cancel, type Outcome, type Stage, type Wait } from '../types.js';
import { findSymptom } from '../verify.js';
import { troubleOf, unlessTrouble } from '../waits.js';
import type { Result, Task } from './runner.js';
import { checkRun, endRun, isDefinite, noteRun, runFor, runnerOf, watchRun } from './runs.js';

const RETRY = 5 * SECOND;
/** An API server that is starting denies everything for a moment. */
const REFUSAL_PATIENCE = MINUTE;

export const isPass = ({ result }: ActionRun): boolean =>
  result === 'Succeeded' || result === 'Skipped';

/** A termination's hook runs under its step's guards. A check has its own. */
async function findStop({ pass, node, entry, problem }: Task): Promise<Wait | undefined> {
  if (entry.as !== 'beforeUncordon') return undefined;
  const unalerted = { key: '', alertname: '', problem, ladder: [], summary: '' };
  const cause = pass.status.repair?.cause ?? alertsAbout(pass, problem)[0] ?? unalerted;
  const plan = { repairId: '', cause, rung: 0, step: entry.name, dryRun: false };
  const answers = await gatherAnswers(pass, node, plan, 'prove');
  // A window or an inhibition says when a repair may begin, and only a silence asks us to keep off.
  if (answers.alert?.state === 'suppressed' && answers.alert.kind !== 'silence')
    answers.alert = undefined;
  const objection = askGuards('prove', pass.question(node, plan, answers));
  if (!objection) return undefined;
  return {
    kind: 'wait',
    reason: objection.reason === 'DryRun' ? 'Verifying' : objection.reason,
    message: `${entry.name} must pass before the uncordon, and cannot start yet. ${objection.message}`,
    until: objection.until ?? Infinity,
    on: 'fleet',
    aside: { for: 'Outcome', headline: `${node.name} stays cordoned` },
  };
}

/** Pods that tolerate the cordon come back after a drain, and are excused only then. */
async function isDrained({ status, services }: Pass, node: Node): Promise<boolean> {
  const { steps = [] } = status.repair ?? (status.failure && status.history?.at(-1)) ?? {};
  const hadDrain = steps.some(({ progress }) => progress.drain?.result === 'Finished');
  const pods = await services.cluster.listPods(node.name);
  return pods.every((pod) => !mustLeave(pod) || (hadDrain && toleratesCordon(pod)));
}

async function findHindrance(task: Task): Promise<Result | undefined> {
  const { pass, node, entry, action } = task;
  // A node that has gone silent has its check's timeout to come back, and no pass without that.
  const isAwaited = entry.as === 'beforeUncordon' && !action.ssm && isUnreachable(node);
  const unable = isAwaited ? undefined : whyCannotRun(entry.name, node);
  if (unable) return { result: 'Skipped', why: unable.message };
  if (action.drain && !(await isDrained(pass, node)))
    return { result: 'Skipped', why: 'it asks for a drained node' };
  const why = await checkRun(task);
  return why ? { result: 'Unavailable', why } : undefined;
}

/** Undefined once the run has its result. */
async function tendRun(task: Task): Promise<Wait | undefined> {
  const { pass, node, entry } = task;
  if (entry.result && !entry.call) return undefined;
  const found = entry.call ? await watchRun(pass, entry, entry.call) : 'absent';
  if (found !== 'absent') return found;
  const hindrance = await findHindrance(task);
  if (hindrance) {
    endRun(pass, entry, hindrance);
    return undefined;
  }
  const stop = await findStop(task);
  if (stop) return stop;

  const [withdrawn, earlier] = [structuredClone(pass.status), entry.call];
  const call = { sentAt: pass.timestamp(), sends: (earlier?.sends ?? 0) + 1 };
  noteRun(pass, Object.assign(entry, { call, open: true }));
  const description = `Running ${entry.name} on ${node.name}, for hooks.${entry.as}.`;
  const refusal = await makeCall(pass, withdrawn, call, {
    description,
    call: () => runnerOf(entry).start(task),
  });
  if (refusal) entry.call = earlier;
  await pass.save();
  if (refusal) throw refusal;
  return {
    kind: 'wait',
    reason: 'RunningAction',
    message: description,
    until: pass.now + SECOND / 4,
  };
}

/** Calls that keep failing end the run, so that no hook holds a repair up for long. */
async function tendPatiently(task: Task): Promise<Wait | undefined> {
  const { pass, entry, action } = task;
  try {
    const wait = await tendRun(task);
    entry.troubledSince = undefined;
    return wait;
  } catch (error) {
    if (pass.hasLostWrite) throw error;
    requireLeadership(pass.services);
    if (entry.result) return undefined;
    const message = describeError(error);
    const afterRefusal = error instanceof CloudError ? 0 : REFUSAL_PATIENCE;
    const patience = isDefinite(error) ? afterRefusal : action.timeout;
    entry.troubledSince ??= pass.timestamp();
    noteRun(pass, entry);
    if (pass.now >= deadline(entry.troubledSince, patience)) {
      endRun(pass, entry, { result: 'Unavailable', why: message });
      return undefined;
    }
    const reason = troubleOf(error)?.reason ?? 'RunningAction';
    return { kind: 'wait', reason, message, until: pass.now + RETRY };
  }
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
    const wait = await tendPatiently({ pass, node, entry, action, problem });
    if (wait) return wait;
    if (hook === 'beforeUncordon' && !isPass(entry)) return entry;
  }
  return undefined;
}

/** No check can run on such a machine, and its failure would halt the pool. */
export async function hasNoLiveInstance(pass: Pass): Promise<boolean> {
  const hasStopped = (instance?: Instance): boolean =>
    isGoing(instance) || isStopped(instance?.state);
  return (await describeInstance(pass).then(hasStopped, unlessTrouble)) === true;
}

/** What comes before our cordon is lifted: a wait, the check that failed, or nothing. */
export async function prove(pass: Pass, problem: string): Promise<Wait | ActionRun | undefined> {
  const { status, node, config } = pass;
  const found = needsProof(node, config)
    ? await runHooks(pass, node, 'beforeUncordon', problem)
    : undefined;
  if (found?.kind === 'wait') {
    pass.wakeBy(found.until);
    if (found.on) pass.interests.add(found.on);
  } else status.disproof = found && `Before the uncordon, ${found.message ?? ''}`;
  return found;
}

export const proving: Stage = {
  committed: true,
  applies: (pass) => needsProof(pass.node, pass.config),
  async run(context): Promise<Outcome> {
    const { pass, repair, run } = context;
    const message = 'Someone cancelled the checks before the uncordon.';
    if (isBeingCancelled(pass)) return cancel({ reason: 'CancelledByRequest', message });
    const found = await prove(pass, repair.cause.problem);
    if (found?.kind === 'wait')
      return repair.slot ? found : { aside: { for: 'Outcome' }, ...found };
    if (found) {
      // A check that cannot be run says nothing against the machine, and would not run on the next.
      const kind = found.result === 'Unavailable' ? 'fail' : 'escalate';
      return { kind, reason: 'CheckFailed', message: pass.status.disproof ?? '' };
    }
    // The verdict is as old as the checks.
    if (!(await findSymptom(context))) return ADVANCE;
    return { kind: 'advance', to: holdsNode(run.step) ? 'Holding' : 'Verifying' };
  },
};

export const runningHooks: Stage = {
  applies: ({ node, config }) =>
    node !== undefined && hooksFor('beforeTermination', node, config).length > 0,
  async run({ pass, node, repair }) {
    const found = await runHooks(pass, node, 'beforeTermination', repair.cause.problem);
    return found?.kind === 'wait' ? found : ADVANCE;
  },
};
