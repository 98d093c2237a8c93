import { CloudError } from '../../../cloud/port.js';
import type { Pod } from '../../../cluster/model.js';
import { label, workloadOf } from '../../../cluster/workload.js';
import { podName } from '../../../policy/preview/pods.js';
import type { ActionRun } from '../../../reports/schema.js';
import { describeError } from '../../../support/errors.js';
import { matches } from '../../../support/selector.js';
import { oneLine } from '../../../support/text.js';
import type { Pass } from '../../runtime/pass.js';
import { requireLeadership } from '../../runtime/services.js';
import { keepOutput, type Runner } from './runner.js';

const MOST_PODS = 5;

async function daemonPods({ services, spec }: Pass): Promise<Pod[]> {
  const pods = await services.cluster.listPods(spec.nodeName);
  return pods.filter((pod) => pod.controller?.kind === 'DaemonSet');
}

const daemonOf = (pod: Pod): string => label(workloadOf(pod));

const isChosen = (entry: ActionRun, pod: Pod): boolean =>
  entry.pods?.some(({ uid }) => uid === pod.uid) === true;

const stillThere = (entry: ActionRun, pods: Pod[]): Pod[] =>
  pods.filter((pod) => isChosen(entry, pod) && !pod.deleteBy);

/** The pods are chosen by UID beforehand, so no repeat can reach those that take their place. */
export const evictionRunner: Runner = {
  async check({ pass, entry, action }) {
    const { namespace, selector } = action.evictPod ?? {};
    const pods = (await daemonPods(pass)).filter(
      (pod) => pod.namespace === namespace && selector && matches(selector.selector, pod.labels),
    );
    if (pods.length === 0 || pods.length > MOST_PODS)
      return `${selector?.text ?? ''} matches ${pods.length} DaemonSet pods of the node in ${namespace ?? ''}, and not 1 to ${MOST_PODS}`;
    for (const pod of pods) await pass.services.cluster.evict(pod, { dryRun: true });
    entry.pods ??= pods.map((pod) => ({ uid: pod.uid, daemon: daemonOf(pod) }));
    return undefined;
  },

  async start({ pass, entry }) {
    const lines = [];
    try {
      for (const pod of stillThere(entry, await daemonPods(pass))) {
        requireLeadership(pass.services);
        const answer = await pass.services.cluster.evict(pod);
        entry.message = answer.result === 'refused' ? oneLine(answer.message, 200) : undefined;
        lines.push(`${podName(pod)}: ${entry.message ?? 'evicted'}`);
      }
    } catch (error) {
      throw new CloudError('unknown', describeError(error));
    }
    keepOutput(entry, lines.join('\n'));
  },

  async look(pass, entry, _, isLate) {
    const pods = await daemonPods(pass);
    if (stillThere(entry, pods).length > 0) return 'absent';
    const lacking = entry.pods?.find(
      ({ daemon }) =>
        !pods.some((pod) => daemonOf(pod) === daemon && pod.ready && !isChosen(entry, pod)),
    );
    if (!lacking) return { result: 'Succeeded' };
    if (!isLate) return 'running';
    return { result: 'TimedOut', why: `${lacking.daemon} has no new pod that is Ready` };
  },

  clear: () => Promise.resolve(true),
};
