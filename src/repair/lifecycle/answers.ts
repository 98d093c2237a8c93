// Asks other systems what the guards need to know.
import type { Node } from '../../cluster/model.js';
import { askGuards, asksFor, type Occasion } from '../../policy/guards/table.js';
import {
  waitFor,
  type Answers,
  type Ask,
  type Question,
  type Ruling,
} from '../../policy/guards/types.js';
import { whyCannotRun, type Plan } from '../../policy/ladder.js';
import { isUnreachable } from '../../policy/liveness.js';
import { runningStep } from '../../policy/state.js';
import {
  drainsNode,
  endsNode,
  holdsNode,
  touchesNode,
  type Step,
} from '../../policy/steps/registry.js';
import { deadline, toMillis } from '../../support/clock.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { askAlertmanager } from '../observe/alerts.js';
import { describeInstance } from '../observe/node.js';
import type { Pass } from '../runtime/pass.js';
import { unreadableLoadBalancers } from '../steps/drain/load-balancers.js';
import { previewStep } from '../steps/prepare.js';
import { ownerOf } from '../steps/replace/owner.js';
import { reviewStep, roomObjection } from '../steps/room/search.js';
import { troubleOf, unlessTrouble } from '../steps/waits.js';

const CLOUD_RETRY = 15 * SECOND;
const OWNER_POLL = MINUTE;

type Asker<Name extends Ask> = (
  pass: Pass,
  question: Question,
  occasion: Occasion,
) => Promise<Answers[Name]> | Answers[Name];

const ASKERS: { [Name in Ask]: Asker<Name> } = {
  pause: ({ services }) => services.cluster.readPause(),
  clusters: ({ services }) => services.clusters.names(),
  heartbeatMissing: (pass, { plan }) =>
    plan.cause.unalerted ? pass.services.monitoring?.isSilent() : isHeartbeatMissing(pass),
  review: (pass, { plan, node }) =>
    plan.dryRun && willDrain(plan.step, node) ? reviewStep(pass, node, plan) : undefined,
  alert(pass, { plan }, occasion) {
    // A step that follows another is owed whatever the alert does. Its silences were just asked for.
    const { repair } = pass.status;
    const isOwed = occasion === 'begin' && repair?.id === plan.repairId && repair.steps.length > 0;
    return isOwed ? undefined : askAlertmanager(pass, plan.cause);
  },
  instance: async (pass, { plan }) =>
    touchesNode(plan.step) ? ((await describeInstance(pass)) ?? null) : undefined,
  owner(pass, { plan: { step } }, occasion) {
    if (occasion === 'act') return askOwnerAgain(pass);
    return touchesNode(step) ? ownerOf(pass).objection(pass, step) : undefined;
  },
  obstacle: (pass, { plan, node }) =>
    willDrain(plan.step, node) ? previewStep(pass, node, plan) : undefined,
  room: (pass, { plan, node }) =>
    willDrain(plan.step, node) ? roomObjection(pass, node, plan) : undefined,
  loss: (pass, { plan, node }) =>
    endsNode(plan.step) ? ownerOf(pass).lossObjection(pass, node, plan) : undefined,
  loadBalancers: (pass, { plan: { step }, node }) =>
    willDrain(step, node) && !holdsNode(step) ? unreadableLoadBalancers(pass) : undefined,
};

/** Those of one wave are asked side by side. A cheap answer that stops the step spares the dear ones. */
const WAVES: Record<Ask, 0 | 1 | 2> = {
  pause: 0,
  alert: 0,
  clusters: 0,
  heartbeatMissing: 0,
  instance: 1,
  owner: 1,
  obstacle: 2,
  loss: 2,
  room: 2,
  loadBalancers: 2,
  review: 2,
};

function willDrain(step: Step, node: Node): boolean {
  return drainsNode(step) && !whyCannotRun(step, node) && (holdsNode(step) || !isUnreachable(node));
}

export async function gatherAnswers(
  pass: Pass,
  node: Node,
  plan: Plan,
  occasion: Occasion,
): Promise<Answers> {
  const answers: Answers = {};
  const asks = asksFor(occasion, pass);
  for (const wave of [0, 1, 2]) {
    const question = pass.question(node, plan, answers);
    const early = occasion === 'begin' && wave > 0 ? askGuards(occasion, question) : undefined;
    // It stands for the answers that are spared, should it pass before the guards are asked again.
    if (early) return { ...answers, trouble: early };
    const ask = async (name: Ask): Promise<void> => {
      try {
        Object.assign(answers, { [name]: await ASKERS[name](pass, question, occasion) });
      } catch (error) {
        const trouble = occasion === 'begin' ? troubleOf(error) : undefined;
        if (!trouble) throw error;
        answers.trouble ??= waitFor(trouble.reason, trouble.message, pass.now + CLOUD_RETRY);
      }
    };
    await Promise.all([...asks].filter((name) => WAVES[name] === wave).map(ask));
  }
  return answers;
}

/** An update of the node's group can begin during a long drain, and shows on no Node. */
async function askOwnerAgain(pass: Pass): Promise<Ruling> {
  const run = runningStep(pass.status);
  if (!run?.progress.cordon || pass.status.detached) return undefined;
  const due = deadline(run.ownerAskedAt ?? run.startedAt, OWNER_POLL);
  const isDue = pass.now >= due;
  pass.wakeBy(isDue ? pass.now + OWNER_POLL : due);
  if (!isDue) return undefined;
  run.ownerAskedAt = pass.timestamp();
  // It is asked once more before the call, which does wait for its answer.
  return ownerOf(pass).objection(pass, run.step).catch(unlessTrouble);
}

/** Any report may remember the heartbeat. A retry says that it was taken away on purpose. */
function isHeartbeatMissing({ services, status }: Pass): boolean | undefined {
  const { reports, monitoring } = services;
  return monitoring?.isMissing(() => {
    const heardAt = [...[...reports.all()].map((each) => each.status), ...reports.archive.values()]
      .map((each) => each?.heartbeatHeardAt ?? '')
      .find((at) => at > (status.lastRetryAt ?? ''));
    return heardAt ? toMillis(heardAt) : undefined;
  });
}
