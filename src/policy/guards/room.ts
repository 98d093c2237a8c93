// What becomes of a step whose pods have nowhere to go?
import type { LiveNode, Node } from '../../cluster/model.js';
import type { Workloads } from '../../cluster/port.js';
import type { Facts } from '../facts.js';
import type { Plan } from '../ladder.js';
import type { Placement } from '../preview/placement.js';
import { podPolicyOf } from '../preview/pods.js';
import { PREVIEW_POLL } from '../preview/preview.js';
import { judgeSparing, losesVitalPod } from '../preview/sparing.js';
import { endsNode, entryOf } from '../steps/registry.js';
import { approvalFor, mayGoWithoutRoom, roomQuestion } from './people.js';
import { forbiddenBy } from './scope.js';
import { waitFor, type Objection } from './types.js';

export type Way = 'go' | 'wait' | 'replace' | Objection;

export interface Shortage extends Placement {
  cluster: Workloads;
  /** False once a budget that is closed for now has had its time. */
  mayWait?: boolean;
  /** What a person who approves accepts, if that is more than the pods' wait. */
  risk?: (() => Promise<string>) | undefined;
}

/** Whether the step may go on without room, gives way to a replacement, or must wait. */
export async function wayWithoutRoom(
  facts: Facts & { liveNode: LiveNode | undefined },
  node: Node,
  plan: Plan,
  { why = '', stranded, cluster, risk, mayWait = true }: Shortage,
): Promise<Way> {
  const [{ step, repairId, cause, rung }, { config, status }] = [plan, facts];
  const { unplaceablePods } = podPolicyOf(facts, node, repairId);
  if (unplaceablePods === 'evict' || mayGoWithoutRoom(facts, plan)) return 'go';
  const until = facts.now + PREVIEW_POLL;
  if (unplaceablePods === 'wait' && !(facts.status.owner && endsNode(step)))
    return waitFor(
      'NowhereToGo',
      `${why}; add a node that can, or change drain.unplaceablePods.`,
      until,
    );
  const sparing = endsNode(step)
    ? 'no'
    : await judgeSparing(node, stranded, cluster, config.drain.surge);
  if (entryOf(step).node === 'returns' && sparing === 'yes') return 'go';
  if (entryOf(step).node === 'returns' && sparing === 'soon' && mayWait) return 'wait';
  const { order, oldInstance } = config.replace;
  const isChosen =
    endsNode(step) && order === 'terminate-first' && oldInstance !== 'keep' && !status.owner;
  if (isChosen && !(await losesVitalPod(node, stranded, cluster))) return 'go';
  // Only a group launches a successor for a node that it still has.
  const stronger = status.owner ? undefined : cause.ladder.slice(rung + 1).find(endsNode);
  if (stronger && sparing !== 'stuck' && !forbiddenBy(stronger, node, config)) return 'replace';

  const cost = (await risk?.()) ?? 'They would be down until there is room';
  const stuck = sparing === 'stuck' ? ' A budget would also block the drain.' : '';
  const message = `${why}. ${cost}.${stuck} To allow that, run \`node-remediator approve ${node.name}\`.`;
  return {
    ...waitFor('NoRoom', message, until),
    approval: approvalFor(repairId, roomQuestion(plan)),
  };
}

/** For a dry run. `ask`: an autoscaler is asked for room. */
export function describeWay(why: string, way: 'ask' | Exclude<Way, Objection>): string {
  const then = {
    ask: 'ask for a new node first',
    go: 'go on without room',
    wait: 'wait for a budget to spare the pods',
    replace: 'replace the node instead',
  };
  return `${why}, so it would ${then[way]}.`;
}
