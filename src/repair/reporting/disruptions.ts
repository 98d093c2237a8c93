import type { Pod } from '../../cluster/model.js';
import { label, workloadOf } from '../../cluster/workload.js';
import { podName } from '../../policy/preview/pods.js';
import type { Disruption, Repair } from '../../reports/status.js';

const MAX_WORKLOADS = 20;
const MAX_NAMES = 5;
const OTHERS = 'Others';

/** Enters a pod in what the repair has cost. A pod that is named there is not counted twice. */
export function recordDisruption(
  repair: Pick<Repair, 'disrupted'>,
  pod: Pod,
  how: Disruption['how'],
): void {
  const entries = (repair.disrupted ??= []);
  const find = (workload: string): Disruption | undefined =>
    entries.find((each) => each.workload === workload && each.how === how);
  const own = label(workloadOf(pod));
  const workload = find(own) || entries.length < MAX_WORKLOADS ? own : OTHERS;
  const entry = find(workload) ?? { workload, how, count: 0, pods: [] };
  const name = podName(pod);
  if (entry.pods.includes(name)) return;
  if (pod.usesEmptyDir) entry.emptyDir = true;
  if (entry.count++ === 0) entries.push(entry);
  if (entry.pods.length < MAX_NAMES) entry.pods.push(name);
}
