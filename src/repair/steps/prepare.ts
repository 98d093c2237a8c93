// The stages that come before a drain, or before the call that follows it.
import { CloudError } from '../../cloud/port.js';
import type { Node } from '../../cluster/model.js';
import { ANY_VERSION } from '../../cluster/port.js';
import { planOf, whyCannotRun, type Plan } from '../../policy/ladder.js';
import { isBareMetal } from '../../policy/liveness.js';
import { isProtectedJob, podPolicyOf, type Obstacle } from '../../policy/preview/pods.js';
import { PREVIEW_POLL, previewDrain } from '../../policy/preview/preview.js';
import { noteProblem } from '../../policy/problems.js';
import { endsNode, entryOf, runsAction } from '../../policy/steps/registry.js';
import { hideCredentials } from '../../support/secrets.js';
import { oneLine, showTime, tailOf } from '../../support/text.js';
import { placeMarks } from '../marks/sync.js';
import { noteBaseline } from '../observe/baseline.js';
import { readConsole } from '../observe/boots.js';
import { instanceId } from '../observe/node.js';
import { actionTaken } from '../reporting/events.js';
import { Pass } from '../runtime/pass.js';
import { prepareAction } from './actions/task.js';
import { cannotDrain } from './drain/remaining.js';
import { ADVANCE, type NodeContext, type Outcome, type Stage } from './types.js';
import { isParked, park, unpark } from './waits.js';

/** Finds a missing permission before the drain rather than after it. */
export const checkPermission: Stage = { run: askForPermission };

export async function askForPermission(context: NodeContext): Promise<Outcome> {
  const { pass, services, config, node, run } = context;
  const unable = whyCannotRun(run.step, node);
  if (unable) return { kind: 'skip', ...unable };
  const task = runsAction(run.step) ? await prepareAction(context) : undefined;
  if (task && 'kind' in task) return task;
  if (!endsNode(run.step)) await noteBaseline(pass, node);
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

/** What the drain of this step would meet. Room is a stage's matter, except for pods that are pinned. */
export function previewStep(pass: Pass, node: Node, plan: Plan): Promise<Obstacle | undefined> {
  const policy = { ...podPolicyOf(pass, node, plan.repairId) };
  if (entryOf(plan.step).node === 'returns') policy.unplaceablePods = 'evict';
  return previewDrain(node, pass.services.cluster, {
    policy,
    now: pass.now,
    successorComing: true,
  });
}

/** Follows the cordon, which keeps new Jobs away. Hours may pass, so the whole preview is repeated. */
export const awaitJobs: Stage = {
  async run(context) {
    const { pass, node, repair, now } = context;
    const mayWait =
      !cannotDrain(context) && (isParked(context) || (await hasProtectedJob(context)));
    const obstacle = mayWait ? await previewStep(pass, node, planOf(repair)) : undefined;
    if (!obstacle) return unpark(context) ?? ADVANCE;
    return park(context, { ...obstacle, message: `${obstacle.message}.` }, now + PREVIEW_POLL);
  },
};

async function hasProtectedJob({ pass, node, repair, now }: NodeContext): Promise<boolean> {
  const policy = podPolicyOf(pass, node, repair.id);
  const pods = await pass.services.cluster.listPods(node.name, ANY_VERSION);
  return pods.some((pod) => isProtectedJob(pod, policy, now));
}
