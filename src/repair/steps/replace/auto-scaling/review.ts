import { CloudError, DETACHED_TAG } from '../../../../cloud/port.js';
import { isGoing } from '../../../../policy/liveness.js';
import type { Detached } from '../../../../reports/status.js';
import { deadline } from '../../../../support/clock.js';
import { MINUTE } from '../../../../support/duration.js';
import { describeInstance, instanceId } from '../../../observe/node.js';
import { tell } from '../../../reporting/outbox.js';
import type { Pass } from '../../../runtime/pass.js';
import { requireLeadership } from '../../../runtime/services.js';
import { CONSISTENT_AFTER } from '../../types.js';
import { hasLeft } from './detach.js';

const DETACHED_POLL = 5 * MINUTE;

/** Forgets a detach only when AWS shows the instance gone, or in a group after all. */
export async function reviewDetached(pass: Pass): Promise<void> {
  const { detached, repair } = pass.status;
  if (!detached) return;
  const mayHaveBeenSent = repair?.steps.some(({ calls }) => calls.DetachInstances) ?? true;
  try {
    if (await isAccountedFor(pass, detached, mayHaveBeenSent)) pass.status.detached = undefined;
  } catch (error) {
    // The instance stays on the report, and the repair must still be able to end.
    if (!(error instanceof CloudError)) throw error;
  }
  if (pass.status.detached) pass.wakeBy(pass.now + DETACHED_POLL);
}

async function isAccountedFor(
  pass: Pass,
  detached: Detached,
  mayHaveBeenSent: boolean,
): Promise<boolean> {
  const { services } = pass;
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
  if ((mayHaveBeenSent || detached.confirmed) && pass.now < trustedFrom) {
    pass.wakeBy(trustedFrom);
    return false;
  }
  requireLeadership(services);
  await services.cloud.tagDetached(instanceId(pass), undefined).catch((error: unknown) => {
    if (!(error instanceof CloudError && error.isRefusal)) throw error;
  });
  return true;
}

/** What is left of the machine, and what a person can do about it. */
export function describeDetached(
  { spec: { instanceID = '', nodeName }, node }: Pass,
  { confirmed, kept, group: from }: Detached,
): string {
  if (!confirmed) {
    return `It is not known yet whether ${instanceID} was detached from ${from}; the report keeps track.`;
  }
  const next =
    node && !kept
      ? `\`node-remediator retry ${nodeName}\` resumes at the drain`
      : 'terminate it by hand';
  return `${instanceID} is left outside ${from}, tagged ${DETACHED_TAG}: ${next}.`;
}
