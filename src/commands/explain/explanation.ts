import { instanceIdOf, NODE_POOL_LABEL, poolOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { factsOf } from '../../policy/facts.js';
import type { Halt } from '../../policy/fleet/activity.js';
import { surveyFleet } from '../../policy/fleet/survey.js';
import { haltFor } from '../../policy/guards/limits.js';
import { protectionOf } from '../../policy/guards/people.js';
import { exclusionOf } from '../../policy/guards/scope.js';
import { planOf, waitingPlans } from '../../policy/ladder.js';
import { claimOwnerOf } from '../../policy/ownership.js';
import { isBeingCancelled } from '../../policy/problems.js';
import { anyScene, retryCommand, type Move, type Scene } from '../../policy/reasons/advice.js';
import { adviceFor, findReason, traitsOf } from '../../policy/reasons/index.js';
import { sentStep, standingOf } from '../../policy/state.js';
import { isPending } from '../../reports/requests.js';
import type { Report } from '../../reports/schema.js';
import type { ClaimOwner, Phase, Status } from '../../reports/status.js';
import { distinct } from '../../support/collections.js';
import { listSome, showTime } from '../../support/text.js';
import { quote } from '../../terminal/text.js';
import type { ClusterState } from '../cluster-state.js';
import { describeSent, openProblems, servedAlerts, type Moment } from '../standing.js';
import type { Subject } from '../subject.js';
import { timelineOf, type Happening } from './timeline.js';

export interface Explanation {
  node: string;
  nodeState: string;
  instanceID?: string;
  pool?: string;
  /** Absent for a node of an Auto Scaling group. */
  owner?: ClaimOwner;
  nodePool?: string;
  report?: string;
  phase?: Phase;
  reason?: string;
  since?: string;
  message: string;
  waitsFor?: string;
  openProblems: string[];
  notes: string[];
  next: Move[];
  timeline: Happening[];
  evidence?: Status['evidence'];
  actions?: Status['actions'];
}

export function explain(subject: Subject, state: ClusterState): Explanation {
  const own = subject.report
    ? explainReport(subject.report, subject.node, state)
    : explainAbsence(subject.node, state);
  const { leader, pause } = state;
  const notes = [
    ...own.notes,
    ...(leader.state === 'none' ? [`Nothing moves, because the leader is ${leader.message}.`] : []),
    ...(pause.paused && own.reason !== 'Paused' ? [`Repairs are ${pause.message}.`] : []),
    ...subject.namesakes.map(
      ({ metadata }) => `Another machine of this name has the report ${metadata.name}.`,
    ),
  ];
  return { ...own, notes };
}

function describeNode(node: Node | undefined): string {
  if (!node) return 'gone';
  const ready = { True: 'Ready', False: 'NotReady', Unknown: 'unreachable' }[node.ready];
  return node.unschedulable ? `${ready}, cordoned` : ready;
}

function ownershipOf(node: Node): Pick<Explanation, 'owner' | 'nodePool'> {
  const owner = claimOwnerOf(node);
  return { owner, nodePool: owner && node.labels[NODE_POOL_LABEL] };
}

function explainAbsence(node: Node, { config, configKnown }: ClusterState): Explanation {
  const exclusion = exclusionOf(node, config) ?? protectionOf(node);
  const name = quote(node.name);
  const scene = { ...anyScene(config), node: name, target: name };
  const scope = exclusion
    ? `It would not be repaired. ${exclusion.message}`
    : 'It is in scope, so an alert could get it a repair.';
  return {
    node: node.name,
    nodeState: describeNode(node),
    instanceID: instanceIdOf(node),
    pool: poolOf(node, config.nodes.poolLabels),
    ...ownershipOf(node),
    message: `No alert about this machine has arrived, so it has no report. ${scope}`,
    openProblems: [],
    notes: configKnown ? [] : ["The receiver's configuration cannot be read; this is by default."],
    next: [
      ...(exclusion ? adviceFor(exclusion.reason, scene) : []),
      { why: 'If you expected an alert, check the chain', command: 'node-remediator doctor' },
    ],
    timeline: [],
  };
}

function explainReport(report: Report, node: Node | undefined, state: ClusterState): Explanation {
  const { metadata, spec, status } = report;
  const scene = sceneOf(report, node, state);
  const isWaiting = status?.phase === 'Waiting' || status?.phase === 'Repairing';
  // Whether a retry would do anything depends on the report, so `requestsFor` offers it.
  const advice = adviceFor(status?.reason, scene).filter(
    ({ command }) => command !== retryCommand(scene),
  );
  return {
    node: spec.nodeName,
    nodeState: describeNode(node),
    instanceID: spec.instanceID,
    pool: spec.pool,
    ...(node ? ownershipOf(node) : { owner: status?.owner, nodePool: status?.nodePool }),
    report: metadata.name,
    phase: status?.phase,
    reason: status?.reason,
    since: status?.since,
    message: status?.message ?? 'No leader has seen this report yet.',
    waitsFor: isWaiting ? findReason(status.reason)?.waitsFor : waitOfFailure(status?.failure),
    openProblems: openProblems(report, state),
    notes: notesOf(report),
    next: [...advice, ...requestsFor(report, scene, state)],
    timeline: timelineOf(report),
    evidence: status?.evidence,
    actions: status?.actions,
  };
}

function sceneOf(report: Report, node: Node | undefined, state: ClusterState): Scene {
  const { metadata, spec } = report;
  const halting = node && haltOn(report, node, state);
  return {
    node: quote(spec.nodeName),
    target: quote(node ? spec.nodeName : metadata.name),
    instance: quote(spec.instanceID ?? 'INSTANCE'),
    halting: halting && quote(halting.report),
    config: state.config,
  };
}

function haltOn(report: Report, node: Node, state: ClusterState): Halt | undefined {
  const facts = factsOf(report, state.config, state.now);
  const { repair } = facts.status;
  const plans = [repair && planOf(repair), ...waitingPlans(facts)];
  const fleet = surveyFleet({ ...state, nodes: [node, ...(state.failedNodes ?? [])] });
  return distinct(plans)
    .map((plan) => haltFor({ ...facts, plan, node, fleet }))
    .find(Boolean);
}

function waitOfFailure(failure: Status['failure']): string | undefined {
  if (!failure) return undefined;
  const clearing = failure.clearedAt ? '' : `${failure.problem} to clear and `;
  return `a retry, or for ${clearing}limits.failedHold to pass`;
}

function notesOf(report: Report): string[] {
  const { spec, status } = report;
  const sent = sentStep(report.status);
  const detached = status?.detached;
  const launched = listSome(status?.room?.hosts ?? []);
  const pending = (['cancel', 'retry'] as const).filter((request) =>
    request === 'cancel' ? isBeingCancelled(report) : isPending(report, request),
  );
  return [
    ...(sent ? [describeSent(sent)] : []),
    ...(status?.held ?? []).map((held) => held.message).filter((text) => text !== status?.message),
    ...pending.map((request) => `A ${request} has been asked for, and is not yet carried out.`),
    ...(status?.needs ?? [])
      .filter(({ due }) => due)
      .map(
        ({ problem, reason, since }) =>
          `${problem} has needed a person since ${showTime(since)} (${reason}).`,
      ),
    ...(status?.isolation
      ? [`These GPUs are withdrawn: ${status.isolation.cards.join(', ')}.`]
      : []),
    ...(status?.disproof ? [status.disproof] : []),
    ...(detached ? [`The instance is detached from ${detached.group}.`] : []),
    ...(launched ? [`Shielded from the autoscaler, as room for its pods: ${launched}.`] : []),
    ...(status?.notices?.length ? ['SNS has not yet accepted every notice about it.'] : []),
    ...(spec.droppedAlerts ? [`Older alerts left out of the report: ${spec.droppedAlerts}.`] : []),
  ];
}

/** What a person can ask of the receiver, whatever the reason. */
function requestsFor(report: Report, scene: Scene, moment: Moment): Move[] {
  const [{ status }, { target, instance }] = [report, scene];
  const retry = (why: string): Move => ({ why, command: retryCommand(scene) });
  const terminate = {
    why: 'When you are done with the instance, drain it and terminate it',
    command: `aws ec2 terminate-instances --instance-ids ${instance}`,
  };
  const canStop = !sentStep(report.status) && !isBeingCancelled(report);
  const cancel = canStop
    ? [{ why: 'Call it off', command: `node-remediator cancel ${target}` }]
    : [];
  const override = {
    why: 'Or let this one repair through',
    command: `node-remediator approve ${target} --override --reason REASON`,
  };
  if (traitsOf(status?.reason).overridable && !status?.failure && status?.phase === 'Waiting')
    return [override, ...cancel];
  if (status?.repair) return cancel;
  if (standingOf(status) === 'left' && !status?.nodeGoneAt)
    return [retry('Finish the replacement')];
  if (status?.detached) return [terminate];
  if (status?.failure) return [retry('Once the cause is mended, lift the failure')];
  if (status?.phase === 'Waiting') return cancel;
  const isGivenUp = status?.phase !== 'Repaired' && servedAlerts(report, moment).length > 0;
  return isGivenUp ? [retry('Serve the open alert again')] : [];
}
