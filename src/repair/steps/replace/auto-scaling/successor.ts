import { instanceIdOf } from '../../../../cluster/machine.js';
import { vacancyOf } from '../../../../policy/fleet/successors.js';
import { bootTimeout } from '../../../../policy/liveness.js';
import { isInService } from '../../../../policy/ownership.js';
import type { ReasonMessage } from '../../../../policy/reasons/index.js';
import { mustFinish } from '../../../../policy/state.js';
import type { Repair } from '../../../../reports/schema.js';
import type { Detached } from '../../../../reports/status.js';
import { deadline, toMillis } from '../../../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../../../support/duration.js';
import { shieldWhileServing, unmark } from '../../../marks/sync.js';
import type { Pass } from '../../../runtime/pass.js';
import { drainOf } from '../../drain/remaining.js';
import { ADVANCE, type Context, type NodeContext, type Outcome, type Stage } from '../../types.js';
import { unlessTrouble, waitUntil } from '../../waits.js';
import { machineTime, mayTerminateAtOnce } from '../termination.js';
import { detachesOf } from './detach.js';

const GROUP_POLL = 5 * SECOND;

export const awaitSuccessor: Stage = {
  async undo({ status, services, name }) {
    const successor = status.repair && status.detached?.successor?.nodeName;
    if (successor) await unmark(services, successor, name);
  },
  async run(context) {
    if (await mayTerminateAtOnce(context)) {
      drainOf(context.run).result = 'Skipped';
      return { kind: 'advance', to: 'KeepingEvidence' };
    }
    const isReady = (await claimSuccessor(context.pass)) && (await shieldSuccessor(context));
    return isReady ? ADVANCE : waitForSuccessor(context);
  },
};

/** For the moments that count on the successor. If it is lost, another is awaited. */
export async function lookAtSuccessor(context: NodeContext): Promise<Outcome | undefined> {
  if ((await shieldSuccessor(context)) || (await mayTerminateAtOnce(context))) return undefined;
  // The wait for the next one is not the drain's time.
  drainOf(context.run).startedAt = undefined;
  return { kind: 'advance', to: 'AwaitingSuccessor' };
}

/** After a termination that did not wait: a group that launches nothing must still be found out. */
export const awaitLateSuccessor: Stage = {
  committed: true,
  outlivesNode: true,
  async run(context) {
    if (!(await claimSuccessor(context.pass))) return waitForSuccessor(context);
    const { spec, status } = context.pass;
    const { nodeName = '', instanceID = '' } = status.detached?.successor ?? {};
    const message = `Replaced by ${nodeName} (${instanceID}); ${spec.instanceID ?? ''} is terminated and its Node deleted.`;
    return { kind: 'succeed', reason: 'Replaced', message };
  },
};

/** No answer from AWS names the successor: it is a new member of that group, with a Ready Node. */
async function claimSuccessor(pass: Pass): Promise<boolean> {
  const { detached, repair } = pass.status;
  if (!detached || !repair) throw new Error('a successor is awaited, but nothing was detached');
  if (!detached.successor) {
    const earlier = new Set(detached.members);
    const newcomers = new Set(
      (await pass.services.cloud.describeGroup(detached.group))?.members
        .filter((member) => member.lifecycle === 'InService' && !earlier.has(member.instanceId))
        .map((member) => member.instanceId),
    );
    detached.successor = unclaimedNode(pass, newcomers);
    if (!detached.successor) return false;
    // Stored at once, so that no other repair claims it and its shield is never forgotten.
    await pass.save();
  }
  repair.successorID = detached.successor.instanceID;
  return true;
}

/** False, and the claim is dropped, if it has gone since: a retry can come days later. */
async function shieldSuccessor(context: Context): Promise<boolean> {
  const { repair } = context;
  const { detached } = context.pass.status;
  if (!detached?.successor) return false;
  const { instanceID, nodeName } = detached.successor;
  if (await shieldWhileServing(context.pass, nodeName, instanceID)) return true;
  detached.successor = repair.successorID = undefined;
  detached.lostSuccessor = instanceID;
  return false;
}

function unclaimedNode(pass: Pass, newcomers: Set<string>): Detached['successor'] {
  const { fleet, services, status } = pass;
  if (newcomers.size === 0) return undefined;
  const survey = fleet.current();
  const detaches = detachesOf(survey);
  for (const node of services.cluster.nodes()) {
    const instanceID = instanceIdOf(node);
    if (!instanceID || !newcomers.has(instanceID) || !isInService(node)) continue;
    const isClaimed = detaches.some((each) => each.successor?.instanceID === instanceID);
    // One that has replaced our lost successor takes its place here too.
    const replaced = survey.replacedBy(instanceID);
    if (!isClaimed && (!replaced || replaced.instanceId === status.detached?.lostSuccessor))
      return { instanceID, nodeName: node.name };
  }
  return undefined;
}

function waitForSuccessor(context: Context): Outcome {
  const { pass, run, now } = context;
  const group = pass.status.detached?.group ?? '';
  const timeout = machineTime(context);
  const ends = deadline(run.stageSince, timeout);
  if (now >= ends) {
    const message = `No new member of ${group} was Ready within ${formatDuration(timeout)}.`;
    return { kind: 'fail', reason: 'NoSuccessor', message };
  }
  const wait = { reason: 'AwaitingSuccessor', ends, poll: GROUP_POLL, on: 'newNodes' } as const;
  return waitUntil(context, `a new member of ${group} to be Ready`, wait);
}

/** A breaker or a pause holds back what we do. It must not hide that the group launches nothing. */
export async function missingSuccessor(
  pass: Pass,
  repair: Repair,
): Promise<ReasonMessage | undefined> {
  const { config } = pass;
  const vacancy = vacancyOf(pass.status);
  if (!vacancy?.group || !mustFinish(pass.status)) return undefined;
  const timeout = bootTimeout(repair.steps.at(-1) ?? {}, config.replace.timeout);
  // A retry waits anew.
  const ends = Math.max(vacancy.since, toMillis(repair.startedAt)) + timeout;
  if (!pass.hasReached(ends)) return undefined;
  pass.wakeBy(pass.now + MINUTE);
  if ((await claimSuccessor(pass).catch(unlessTrouble)) !== false) return undefined;
  const message = `No new member of ${vacancy.group} was Ready within ${formatDuration(timeout)}.`;
  return { reason: 'NoSuccessor', message };
}
