import type { Node, Pod } from '../../cluster/model.js';
import { ANY_VERSION, type Cluster } from '../../cluster/port.js';
import { workloadOf } from '../../cluster/workload.js';
import type { Config } from '../../config/schema.js';
import { distinct } from '../../support/collections.js';
import { isSame } from '../../support/json.js';
import { listSome } from '../../support/text.js';
import { budgetNames, neverOpens, readBudgets } from './budgets.js';
import { budgetsOf, mustLeave, podName, type Obstacle } from './pods.js';
import { needingTwins, surgeable } from './surge.js';

export interface Review {
  /** Whole sentences. */
  lines: string[];
  /** What would hold the drain until its time ran out. */
  blocker?: Obstacle;
}

/** What a drain would do to the node's pods, for people. */
export async function reviewDrain(
  node: Node,
  cluster: Cluster,
  { drain }: Config,
): Promise<Review> {
  const pods = (await cluster.listPods(node.name, ANY_VERSION)).filter(
    (pod) => mustLeave(pod) && !pod.deleteBy,
  );
  const budgets = await readBudgets(pods, cluster);
  const needy = await needingTwins(pods, budgets, cluster);
  const surged = drain.surge ? await surgeable(needy, cluster) : [];
  const isSurged = (pod: Pod): boolean =>
    surged.some((each) => isSame(workloadOf(each), workloadOf(pod)));
  const stuck = pods.filter(
    (pod) => !pod.pending && !isSurged(pod) && budgetsOf(pod, budgets).some(neverOpens),
  );
  const evicted = pods.filter((pod) => !stuck.includes(pod) && !surged.includes(pod));
  const about = (some: Pod[], say: (names: string) => string): string[] =>
    some.length > 0 ? [say(listSome(some.map(podName).sort(), 12))] : [];
  const lines = [
    ...about(evicted, (names) => `It would evict ${names}.`),
    ...about(surged, (names) => `It would start a twin of ${names} first.`),
    ...about(drain.surge ? [] : needy, (names) => `drain.surge would move ${names} with no gap.`),
  ];
  const names = listSome(distinct(stuck.flatMap((pod) => budgetNames(pod, budgets))));
  const [message] = about(
    stuck,
    (pods) => `Budget ${names} can never allow the eviction of ${pods}`,
  );
  return { lines, blocker: message ? { reason: 'EvictionBlocked', message } : undefined };
}
