import { CloudError, DETACHED_TAG, type Group, type Membership } from '../../../../cloud/port.js';
import type { Survey } from '../../../../policy/fleet/survey.js';
import { isGoing } from '../../../../policy/liveness.js';
import { vacatedBy } from '../../../../policy/state.js';
import type { Detached } from '../../../../reports/schema.js';
import type { Vacated } from '../../../../reports/vacancy.js';
import { deadline } from '../../../../support/clock.js';
import { MINUTE, SECOND } from '../../../../support/duration.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { tell } from '../../../reporting/outbox.js';
import { Pass } from '../../../runtime/pass.js';
import { requireLeadership } from '../../../runtime/services.js';
import {
  ADVANCE,
  cancel,
  CONSISTENT_AFTER,
  INSTANCE_GONE,
  suspend,
  type Context,
  type Outcome,
  type Stage,
} from '../../types.js';
import { groupObjection, memberObjection } from './objections.js';
import { chooseOrder, spareObjection } from './order.js';

export function hasLeft(membership: Membership | undefined): boolean {
  return !membership || membership.lifecycle.startsWith('Detach');
}

/** Those of the repairs under way. */
export function vacanciesOf({ underWay }: Survey): Vacated[] {
  return underWay.flatMap((status) => vacatedBy(status) ?? []);
}

export const sendDetach: Stage = {
  undo: reviewDetached,
  async run(context) {
    const { pass, services } = context;
    const { status } = pass;
    const since = context.run.stageSince;
    const id = instanceId(pass);
    if (status.detached?.confirmed) return ADVANCE;
    const [instance, membership] = await Promise.all([
      describeInstance(pass),
      services.cloud.describeMembership(id),
    ]);
    if (status.detached && hasLeft(membership)) return ADVANCE;
    if (isGoing(instance)) return INSTANCE_GONE;
    const name = membership?.group ?? '';
    const objection =
      memberObjection(id, membership) ??
      (await groupObjection(services.cloud, name, context.run.step));
    if (objection) return cancel(objection);

    const order = (context.run.progress.order = await chooseOrder(pass, context.node));
    const unasked = order.lacksSpare && spareObjection(pass, context.repair.id);
    if (unasked) return suspend(unasked);
    if (order.terminatesFirst) return { kind: 'advance', to: 'AwaitingRoom' };

    const group = await services.cloud.describeGroup(name);
    // The detach removes the only tag that names the group, so the name is stored before it.
    status.detached ??= {
      group: name,
      cause: { ...context.repair.cause, labels: undefined },
      at: pass.timestamp(),
      members: earlierMembers(context, name, group),
    };
    status.detached.at = pass.timestamp();
    return {
      kind: 'send',
      name: 'DetachInstances',
      reason: 'Detaching',
      description: `Detaching ${id} from ${name}, which launches a successor.`,
      call: () => tagAndDetach(context, since, name),
    };
  },
};

/** What was launched for another detach, and is not claimed yet, can serve either repair. */
export function earlierMembers(
  { pass }: Context,
  name: string,
  group: Group | undefined,
): string[] {
  const others = vacanciesOf(pass.fleet.current()).filter((each) => each.group === name);
  const claimed = new Set(others.map((each) => each.successor?.instanceID));
  return (group?.members ?? [])
    .map((member) => member.instanceId)
    .filter(
      (id) =>
        claimed.has(id) || others.every((each) => each.successor ?? each.members?.includes(id)),
    );
}

async function tagAndDetach(context: Context, since: string, group: string): Promise<undefined> {
  const [{ services, now }, id] = [context, instanceId(context.pass)];
  await services.cloud.tagDetached(id, group);
  requireLeadership(services);
  try {
    await services.cloud.detach(id, group);
  } catch (error) {
    // A repeated detach is refused, and its message is no contract.
    const refused = error instanceof CloudError && error.failure === 'rejected';
    if (!refused) throw error;
    if (hasLeft(await services.cloud.describeMembership(id))) return;
    // The group's own health check may have got there first, which reads show only later.
    throw now < deadline(since, CONSISTENT_AFTER) ? new CloudError('busy', error.message) : error;
  }
}

export const confirmDetach: Stage = {
  committed: true,
  async run({ pass, services, run, now }): Promise<Outcome> {
    const { detached } = pass.status;
    if (!detached) return { kind: 'advance', to: 'Detaching' };
    const isKnown = detached.confirmed ?? run.calls.DetachInstances?.accepted;
    if (isKnown ?? hasLeft(await services.cloud.describeMembership(instanceId(pass)))) {
      detached.confirmed = true;
      return ADVANCE;
    }
    if (now >= deadline(run.stageSince, CONSISTENT_AFTER))
      return { kind: 'advance', to: 'Detaching' };
    const message = `It is not known whether the detach reached AWS; watching ${detached.group}.`;
    return { kind: 'wait', reason: 'Detaching', message, until: now + 2 * SECOND };
  },
};

const DETACHED_POLL = 5 * MINUTE;

/** Forgets a detach only when AWS shows the instance gone, or in a group after all. */
export async function reviewDetached(pass: Pass): Promise<void> {
  const { detached } = pass.status;
  if (!detached) return;

  try {
    if (await isAccountedFor(pass, detached)) pass.status.detached = undefined;
  } catch (error) {
    // The instance stays on the report, and the repair must still be able to end.
    if (!(error instanceof CloudError)) throw error;
  }
  if (pass.status.detached) pass.wakeBy(pass.now + DETACHED_POLL);
}

async function isAccountedFor(pass: Pass, detached: Detached): Promise<boolean> {
  const { services, status } = pass;
  const mayHaveBeenSent = status.repair?.steps.some(({ calls }) => calls.DetachInstances) ?? true;
  if (isGoing(await describeInstance(pass))) return true;
  if (hasLeft(await services.cloud.describeMembership(instanceId(pass)))) {
    const isNews = !detached.confirmed && !pass.status.repair;
    detached.confirmed = true;
    if (isNews) {
      const detail = describeDetached(pass, detached);
      tell(pass, { headline: `${pass.spec.nodeName} was detached after all`, detail });
    }
    return false;
  }
  const trustedFrom = deadline(detached.at, CONSISTENT_AFTER);
  if ((mayHaveBeenSent || detached.confirmed) && !pass.hasReached(trustedFrom)) return false;
  requireLeadership(services);
  await services.cloud.tagDetached(instanceId(pass), undefined).catch((error: unknown) => {
    if (!(error instanceof CloudError && error.isRefusal)) throw error;
  });
  return true;
}

/** What is left of the machine, and what a person can do about it. */
export function describeDetached({ spec, node }: Pass, detached: Detached): string {
  const [{ instanceID = '', nodeName }, { confirmed, kept, group: from }] = [spec, detached];
  if (!confirmed) {
    return `It is not known yet whether ${instanceID} was detached from ${from}; the report keeps track.`;
  }
  const next =
    node && !kept
      ? `\`node-remediator retry ${nodeName}\` resumes at the drain`
      : 'terminate it by hand';
  return `${instanceID} is left outside ${from}, tagged ${DETACHED_TAG}: ${next}.`;
}
