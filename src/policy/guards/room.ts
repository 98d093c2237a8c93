// What becomes of a step whose pods have nowhere to go?
import type { LiveNode, Node, Pod } from '../../cluster/model.js';
import { ANY_VERSION, type Workloads } from '../../cluster/port.js';
import type { Facts } from '../facts.js';
import type { Plan } from '../ladder.js';
import { overBudget, readBudgets } from '../preview/budgets.js';
import { isDnsPod, lastDnsPods } from '../preview/dns.js';
import type { Placement } from '../preview/placement.js';
import { mustLeave, podPolicyOf } from '../preview/pods.js';
import { PREVIEW_POLL } from '../preview/preview.js';
import { endsNode, entryOf } from '../steps/registry.js';
import { approvalFor, mayGoWithoutRoom } from './people.js';
import { forbiddenBy } from './scope.js';
import { waitFor, type Objection } from './types.js';

export type Way = 'go' | 'replace' | Objection;

export interface Shortage extends Placement {
  cluster: Workloads;
  /** What a person who approves accepts, if that is more than the pods' wait. */
  risk?: (() => Promise<string>) | undefined;
}

/** Whether the step may go on without room, gives way to a replacement, or must wait. */
export async function wayWithoutRoom(
  facts: Facts & { liveNode: LiveNode | undefined },
  node: Node,
  { step, repairId, cause, rung }: Plan,
  { why = '', stranded, cluster, risk }: Shortage,
): Promise<Way> {
  const { unplaceablePods } = podPolicyOf(facts, node, repairId);
  if (unplaceablePods === 'evict' || mayGoWithoutRoom(facts, repairId)) return 'go';
  const until = facts.now + PREVIEW_POLL;
  if (unplaceablePods === 'wait' && !(facts.status.owner && endsNode(step)))
    return waitFor(
      'NowhereToGo',
      `${why}; add a node that can, or change drain.unplaceablePods.`,
      until,
    );
  if (entryOf(step).node === 'returns' && (await canSpare(node, stranded, cluster))) return 'go';
  const isChosen = facts.config.replace.order === 'terminate-first' && !facts.status.owner;
  if (endsNode(step) && isChosen && facts.config.replace.oldInstance !== 'keep') return 'go';
  // Only a group launches a successor for a node that it still has.
  const stronger = facts.status.owner ? undefined : cause.ladder.slice(rung + 1).find(endsNode);
  if (stronger && !forbiddenBy(stronger, node, facts.config)) return 'replace';

  const cost = (await risk?.()) ?? 'They would be down until there is room';
  const message = `${why}. ${cost}. To allow that, run \`node-remediator approve ${node.name}\`.`;
  return { ...waitFor('NoRoom', message, until), approval: approvalFor(repairId, 'drain') };
}

/** Until the node is back, no pod that waits for it can open a budget for the next. */
export async function canSpare(node: Node, stranded: Pod[], cluster: Workloads): Promise<boolean> {
  const pods = (await cluster.listPods(node.name, ANY_VERSION)).filter(
    (pod) => mustLeave(pod) && !pod.deleteBy,
  );
  if (overBudget(pods, await readBudgets(pods, cluster)).length > 0) return false;
  return !stranded.some(isDnsPod) || !(await lastDnsPods(node, cluster));
}

/** For a dry run. `ask`: an autoscaler is asked for room. */
export function describeWay(why: string, way: 'ask' | 'go' | 'replace'): string {
  const then = {
    ask: 'ask for a new node first',
    go: 'go on without room',
    replace: 'replace the node instead',
  };
  return `${why}, so it would ${then[way]}.`;
}
