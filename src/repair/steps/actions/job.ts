import { CloudError } from '../../../cloud/port.js';
import { ANY_VERSION, isForbidden, isRefusal, type NodeJob } from '../../../cluster/port.js';
import { CANARY } from '../../../policy/steps/registry.js';
import { cardsOf } from '../../../policy/verdict.js';
import { referenceTo, type ActionRun } from '../../../reports/schema.js';
import { describeError } from '../../../support/errors.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import { keepOutput, type Result, type Runner, type Task } from './runner.js';

/** A canary that gets no sandbox has found what it looks for. It has no volume that could be the cause. */
const NO_SANDBOX = /ContainerCreating|Pending/;

function jobOf({ pass, node, entry, action, problem }: Task): NodeJob {
  const cards = cardsOf(pass, problem);
  return {
    name: entry.id,
    action: entry.name,
    podTemplate: action.job?.podTemplate,
    nodeName: node.name,
    environment: { NODE_NAME: node.name, PROBLEM: problem, GPU_UUID: cards.join(',') },
    timeout: action.timeout,
    owner: referenceTo(pass.report),
  };
}

/** The Job's name is fixed, and it stays until its result is stored, so no second one can run. */
export const jobRunner: Runner = {
  async check(task) {
    try {
      await task.pass.services.jobs.create(jobOf(task), { dryRun: true });
      return undefined;
    } catch (error) {
      if (!isRefusal(error) || isForbidden(error)) throw error;
      return describeError(error);
    }
  },

  async start(task) {
    await task.pass.services.jobs.create(jobOf(task)).catch((error: unknown) => {
      // The next check says whether a refusal lasts.
      throw new CloudError(isRefusal(error) ? 'busy' : 'unknown', describeError(error));
    });
  },

  async look(pass, entry, call, isLate) {
    const { jobs } = pass.services;
    const state = await jobs.state(entry.id);
    if (state === 'absent')
      return call.accepted ? { result: 'Unavailable', why: 'its Job was deleted' } : 'absent';
    call.accepted = true;
    if (state === 'running' && !isLate) return 'running';
    const { hasPod, hasRun, detail, text } = await jobs.output(entry.id);
    keepOutput(entry, text);
    if (state === 'succeeded') return { result: 'Succeeded' };
    // Past its deadline a Job has lost its pod, so a check that never had one looks like one that hung.
    if (!hasPod && (state === 'running' || entry.as !== 'step'))
      return { result: 'Unavailable', why: "its Job has no pod; see the namespace's Events" };
    if (hasPod && !hasRun && !(entry.name === CANARY && NO_SANDBOX.test(detail)))
      return { result: 'Unavailable', why: detail };
    return (
      (await findAlibi(pass, entry)) ?? {
        result: state === 'failed' ? 'Failed' : 'TimedOut',
        why: detail,
      }
    );
  },

  async clear({ services }, entry) {
    requireLeadership(services);
    await services.jobs.delete(entry.id);
    return true;
  },
};

/** A canary that fails on every node says nothing against this one. */
async function findAlibi({ services }: Pass, { name }: ActionRun): Promise<Result | undefined> {
  const pods = name === CANARY ? await services.cluster.listDnsPods() : [];
  if (pods.length === 0 || pods.some((pod) => pod.ready)) return undefined;
  return { result: 'Unavailable', why: "none of CoreDNS's pods is Ready" };
}

/** Whether the pod of a Job that was ended is still there. */
export async function isStopping({ services, spec }: Pass, { id }: ActionRun): Promise<boolean> {
  const pods = await services.cluster.listPods(spec.nodeName, ANY_VERSION);
  return pods.some((pod) => pod.controller?.name === id && !pod.finished);
}
