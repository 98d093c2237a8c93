import type { Node, Pod } from '../../cluster/model.js';
import type { Workloads } from '../../cluster/port.js';
import { neverOpens, overBudget, readBudgets } from './budgets.js';
import { isDnsPod, lastDnsPods } from './dns.js';
import { budgetsOf, mustLeave } from './pods.js';
import { isDeploymentPod } from './surge.js';

// Can the cluster do without the node's pods until the node is back?

/** Without these, no repair is verified, or none is made. */
const VITAL = ['prometheus', 'alertmanager', 'kube-state-metrics', 'node-remediator'];

/**
 * No pod that waits for the node can open a budget for the next, so all must be able to go at once.
 * - `soon`: the budgets could spare them if their workloads were healthy.
 * - `stuck`: one can spare nothing, so no other step would fare better.
 */
export async function judgeSparing(
  node: Node,
  stranded: Pod[],
  cluster: Workloads,
  surges: boolean,
): Promise<'yes' | 'soon' | 'no' | 'stuck'> {
  // Not from a cache: the answer stands for the whole drain.
  const pods = (await cluster.listPods(node.name)).filter((pod) => mustLeave(pod) && !pod.deleteBy);
  const budgets = await readBudgets(pods, cluster);
  const over = overBudget(pods, budgets);
  const isStuck = (pod: Pod): boolean =>
    budgetsOf(pod, budgets).some(neverOpens) && !(surges && isDeploymentPod(pod));
  if (over.some(isStuck)) return 'stuck';
  if (await losesVitalPod(node, stranded, cluster)) return 'no';
  if (over.length === 0) return 'yes';
  const whole = budgets.map((each) => ({
    ...each,
    disruptionsAllowed: each.expectedPods - each.desiredHealthy,
  }));
  return overBudget(pods, whole).length === 0 ? 'soon' : 'no';
}

/** Whether DNS, monitoring or the receiver would have no pod running. */
export async function losesVitalPod(
  node: Node,
  stranded: Pod[],
  cluster: Workloads,
): Promise<boolean> {
  if (stranded.some(isDnsPod) && (await lastDnsPods(node, cluster))) return true;
  for (const { namespace, labels } of stranded) {
    const key = ['app.kubernetes.io/name', 'app'].find((each) =>
      VITAL.includes(labels[each] ?? ''),
    );
    const siblings =
      key && (await cluster.listLabelledPods(namespace, { key, value: labels[key] ?? '' }));
    if (siblings && !siblings.some((pod) => pod.ready && pod.nodeName !== node.name)) return true;
  }
  return false;
}
