import { NODES, type ApiClient } from '../../cluster/api/index.js';
import { KubernetesCluster } from '../../cluster/kubernetes-cluster.js';
import { KubernetesKarpenter } from '../../cluster/kubernetes-karpenter.js';
import { NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { isForbidden, type Cluster } from '../../cluster/port.js';
import { nodeSchema } from '../../cluster/wire/index.js';
import { configOf, factsOf } from '../../policy/facts.js';
import { surveyFleet } from '../../policy/fleet/survey.js';
import { describeWay, wayWithoutRoom } from '../../policy/guards/room.js';
import { askGuards } from '../../policy/guards/table.js';
import type { Question } from '../../policy/guards/types.js';
import { describeHooks } from '../../policy/hooks.js';
import { firstRunnable, waitingPlans } from '../../policy/ladder.js';
import { isUnreachable } from '../../policy/liveness.js';
import { isOnlyOn, pinnedPaths } from '../../policy/local-data.js';
import { claimOwnerOf } from '../../policy/ownership.js';
import { pinnedPods, placePods } from '../../policy/preview/placement.js';
import { isYetToBeMadeAgain, podPolicyOf } from '../../policy/preview/pods.js';
import { previewDrain } from '../../policy/preview/preview.js';
import { reviewDrain } from '../../policy/preview/review.js';
import type { ReasonMessage } from '../../policy/reasons/index.js';
import {
  drainsNode,
  endsNode,
  entryOf,
  holdsNode,
  runsAction,
} from '../../policy/steps/registry.js';
import type { Report, Status } from '../../reports/schema.js';
import { distinct } from '../../support/collections.js';
import { describeError } from '../../support/errors.js';
import { listSome } from '../../support/text.js';
import type { ClusterState } from '../cluster-state.js';
import type { Installation } from '../installation.js';

interface Findings {
  obstacles: (ReasonMessage | undefined)[];
  lines: string[];
}

const NOT_ASKED =
  "Not asked: AWS, Alertmanager and a NodePool's budgets. The receiver asks them before it acts.";

const quiet = (): void => undefined;

/** Watches nothing, so it is given the Nodes. */
class ListedCluster extends KubernetesCluster {
  constructor(
    { api, namespace }: Installation,
    private readonly listed: Node[],
  ) {
    super({ api, namespace, log: { debug: quiet, info: quiet, warn: quiet, error: quiet } });
  }

  override nodes(): Node[] {
    return this.listed;
  }
}

/** What the receiver would make of this request now, as lines for a person. It only reads. */
export async function rehearseRequest(
  installation: Installation,
  state: ClusterState,
  { node, report }: { node: Node; report: Report },
  request: NonNullable<Status['request']>,
): Promise<string[]> {
  const nodes = await installation.api.listAll(NODES, nodeSchema);
  const cluster = new ListedCluster(installation, nodes);
  const stored = factsOf(report, state.config, state.now);
  const facts = {
    ...stored,
    config: { ...configOf(node, state.config), dryRun: false },
    status: { ...stored.status, owner: claimOwnerOf(node), request, cordons: undefined },
  };
  const [asked] = waitingPlans(facts).filter(({ cause }) => cause.requestedAt === request.at);
  if (!asked) throw new Error('the request makes no plan');
  const plan = firstRunnable(asked, node);
  const fleet = surveyFleet({ ...state, nodes });
  const question = { ...facts, plan, node, fleet, pause: await cluster.readPause() };
  const pods = await reviewPods(question, cluster, installation.api).catch(
    (error: unknown): Findings => {
      if (!isForbidden(error)) throw error;
      return { obstacles: [], lines: [`The pods were not reviewed: ${describeError(error)}`] };
    },
  );
  const obstacles = distinct([askGuards('begin', question), ...pods.obstacles]);
  const deed = runsAction(plan.step) ? `run ${plan.step}` : plan.step;
  return [
    `${node.name}: dry run, would ${obstacles.length > 0 ? 'be blocked, and not ' : ''}${deed}`,
    ...obstacles.map(({ reason, message }) => `${reason}: ${message.replace(/\.?$/, '.')}`),
    ...pods.lines,
    ...describeHooks(plan.step, node, facts.config),
    NOT_ASKED,
  ];
}

async function reviewPods(question: Question, cluster: Cluster, api: ApiClient): Promise<Findings> {
  const { node, plan, config, now } = question;
  if (!drainsNode(plan.step)) return { obstacles: [], lines: [] };
  const losses = endsNode(plan.step) ? await describeLocalData(node, cluster) : [];
  if (isUnreachable(node) && !holdsNode(plan.step))
    return {
      obstacles: [],
      lines: ['The node is unreachable, so it would not be drained.', ...losses],
    };
  const policy = { ...podPolicyOf({ ...question, liveNode: undefined }, node, plan.repairId) };
  if (entryOf(plan.step).node === 'returns') policy.unplaceablePods = 'evict';
  const [obstacle, review, room] = await Promise.all([
    previewDrain(node, cluster, { policy, now, successorComing: true }),
    reviewDrain(node, cluster, config),
    reviewRoom(question, cluster, api),
  ]);
  return {
    obstacles: [obstacle, review.blocker, ...room.obstacles],
    lines: [...review.lines, ...room.lines, ...losses],
  };
}

async function reviewRoom(question: Question, cluster: Cluster, api: ApiClient): Promise<Findings> {
  const { node, plan, config, status } = question;
  if (endsNode(plan.step) && !status.owner && config.replace.order !== 'terminate-first')
    return { obstacles: [], lines: [] };
  const moving = (await cluster.listPods(node.name)).filter(isYetToBeMadeAgain);
  const pinned = await pinnedPods(node, moving, cluster);
  const placement = await placePods(
    node.name,
    moving.filter((pod) => !pinned.includes(pod)),
    cluster,
  );
  if (!placement.why) return { obstacles: [], lines: [] };
  const grows = status.owner
    ? !(await new KubernetesKarpenter(api).readPool(node.labels[NODE_POOL_LABEL] ?? ''))?.isStatic
    : await cluster.hasAutoscaler();
  const facts = { ...question, liveNode: undefined };
  const way = grows ? 'ask' : await wayWithoutRoom(facts, node, plan, { ...placement, cluster });
  return typeof way === 'object'
    ? { obstacles: [way], lines: [] }
    : { obstacles: [], lines: [describeWay(placement.why, way)] };
}

async function describeLocalData(node: Node, cluster: Cluster): Promise<string[]> {
  const nodes = [...cluster.nodes()];
  const [volumes, pods] = await Promise.all([
    cluster.listClaimedVolumes(),
    cluster.listPods(node.name),
  ]);
  const data = [
    ...volumes
      .filter((each) => isOnlyOn(each, node, nodes))
      .map(({ name }) => `the volume ${name}`),
    ...pods.flatMap((pod) => pinnedPaths(pod, node, nodes)),
  ];
  return data.length > 0 ? [`It would ask for approval before it destroys ${listSome(data)}.`] : [];
}
