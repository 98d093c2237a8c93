import { instanceIdOf } from '../../../../cluster/machine.js';
import { vacancyOf } from '../../../../policy/fleet/successors.js';
import { bootTimeout } from '../../../../policy/liveness.js';
import { isInService } from '../../../../policy/ownership.js';
import type { ReasonMessage } from '../../../../policy/reasons/index.js';
import { mustFinish, vacatedBy } from '../../../../policy/state.js';
import type { Repair } from '../../../../reports/schema.js';
import type { Detached } from '../../../../reports/vacancy.js';
import { deadline, toMillis } from '../../../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../../../support/duration.js';
import { listSome } from '../../../../support/text.js';
import { shieldWhileServing, unmark } from '../../../marks/sync.js';
import { describeInstance } from '../../../observe/node.js';
import type { Pass } from '../../../runtime/pass.js';
import { drainOf } from '../../drain/remaining.js';
import { ADVANCE, type Context, type NodeContext, type Outcome, type Stage } from '../../types.js';
import { park, unlessTrouble, unpark, waitUntil } from '../../waits.js';
import { machineTime, mayTerminateAtOnce } from '../termination.js';
import { vacanciesOf } from './detach.js';
import { reservationOf, spareObjection } from './order.js';

const GROUP_POLL = 5 * SECOND;

export const awaitSuccessor: Stage = {
  async undo({ status, services, name }) {
    const successor = status.repair && status.detached?.successor?.nodeName;
    if (successor) await unmark(services, successor, name);
    status.vacancy = undefined;
  },
  async run(context) {
    const { pass, repair, run, now } = context;
    if (await mayTerminateAtOnce(context)) {
      drainOf(run).result = 'Skipped';
      return unpark(context) ?? { kind: 'advance', to: 'KeepingEvidence' };
    }
    if ((await claimSuccessor(pass)) && (await shieldSuccessor(context))) return ADVANCE;
    const outcome = waitForSuccessor(context);
    if (outcome.kind !== 'fail' || pass.config.replace.oldInstance === 'keep') return outcome;
    if (!(await reservationOf(pass, await describeInstance(pass)))?.isFull) return outcome;
    const { group = '', members = [] } = pass.status.detached ?? {};
    const launched = (await pass.services.cloud.describeGroup(group))?.members ?? [];
    if (launched.some((member) => !members.includes(member.instanceId))) return outcome;
    // An open reservation shows only now that EC2 has nothing besides it.
    const unasked = spareObjection(pass, repair.id);
    if (unasked) return park(context, unasked, now + MINUTE);
    run.progress.order = {
      hooks: [],
      ...run.progress.order,
      terminatesFirst: true,
      lacksSpare: true,
    };
    return ADVANCE;
  },
};

/** For the moments that count on the successor. If it is lost, another is awaited. */
export async function lookAtSuccessor(context: NodeContext): Promise<Outcome | undefined> {
  if (context.run.progress.order?.terminatesFirst) return undefined;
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
    const { nodeName = '', instanceID = '' } = vacatedBy(status)?.successor ?? {};
    const message = `Replaced by ${nodeName} (${instanceID}); ${spec.instanceID ?? ''} is terminated and its Node deleted.`;
    const hooks = status.vacancy ? [] : (context.run.progress.order?.hooks ?? []);
    const skipped =
      hooks.length > 0
        ? ` It was detached, so the termination hook ${listSome(hooks)} did not run.`
        : '';
    return { kind: 'succeed', reason: 'Replaced', message: message + skipped };
  },
};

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
  const detaches = vacanciesOf(survey);
  for (const node of services.cluster.nodes()) {
    const instanceID = instanceIdOf(node);
    if (!instanceID || !newcomers.has(instanceID) || !isInService(node)) continue;
    const isClaimed = detaches.some((each) => each.successor?.instanceID === instanceID);
    // One that has replaced our lost successor takes its place here too.
    const replaced = survey.replacedBy(instanceID);
    if (!isClaimed && (!replaced || replaced.instanceId === vacatedBy(status)?.lostSuccessor))
      return { instanceID, nodeName: node.name };
  }
  return undefined;
}

function waitForSuccessor(context: Context): Outcome {
  const { pass, run, now } = context;
  const group = vacatedBy(pass.status)?.group ?? '';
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

/** No answer from AWS names the successor: it is a new member of that group, with a Ready Node. */
export async function claimSuccessor(pass: Pass): Promise<boolean> {
  const [place, { repair }] = [vacatedBy(pass.status), pass.status];
  if (!place || !repair) throw new Error('a successor is awaited, but no place was vacated');
  if (!place.successor) {
    const earlier = new Set(place.members);
    const newcomers = new Set(
      (await pass.services.cloud.describeGroup(place.group))?.members
        .filter((member) => member.lifecycle === 'InService' && !earlier.has(member.instanceId))
        .map((member) => member.instanceId),
    );
    place.successor = unclaimedNode(pass, newcomers);
    if (!place.successor) return false;
    // Stored at once, so that no other repair claims it and its shield is never forgotten.
    await pass.save();
  }
  repair.successorID = place.successor.instanceID;
  return true;
}
