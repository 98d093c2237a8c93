// The guards that judge what Alertmanager, AWS and the node's owner have answered.
import { HEARTBEAT_ALERT } from '../../alertmanager/port.js';
import type { Instance } from '../../cloud/port.js';
import { toMillis } from '../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../support/duration.js';
import { listSome, showTime } from '../../support/text.js';
import { isGoing, notReadySince } from '../liveness.js';
import { PREVIEW_POLL } from '../preview/preview.js';
import { cordonsNode, entryOf, type Step } from '../steps/registry.js';
import { ignore, waitFor, type Guard, type Ruling } from './types.js';

export const ALERTMANAGER_POLL = 10 * SECOND;
const ALERTMANAGER_PATIENCE = 5 * MINUTE;

/** A silence is a person's word. An inhibition or a time interval only passes by. */
export const notSilenced: Guard = ({ alert, now }) => {
  if (alert?.state !== 'suppressed') return undefined;
  const message = `The alert is suppressed by ${alert.by}.`;
  const objection = waitFor('Silenced', message, now + ALERTMANAGER_POLL);
  return alert.kind === 'silence' ? { ...objection, effect: 'cancel' } : objection;
};

export const silencesKnown: Guard = ({ alert, plan, status: { repair }, now }) => {
  if (alert?.state !== 'unreachable') return undefined;
  const since = repair?.id === plan.repairId ? repair.alertmanagerDownSince : undefined;
  const givesUpAt = since ? toMillis(since) + ALERTMANAGER_PATIENCE : Infinity;
  const span = now < givesUpAt ? '' : ` for ${formatDuration(ALERTMANAGER_PATIENCE)}`;
  const message = `Silences could not be checked${span}: ${alert.error}`;
  const objection = waitFor('AlertmanagerUnreachable', message, now + ALERTMANAGER_POLL);
  return now < givesUpAt ? { ...objection, effect: 'delay' } : objection;
};

export const alertStands: Guard = ({ alert, now }) => {
  if (alert?.state !== 'absent') return undefined;
  if (alert.trusted) return ignore('AlertResolved', 'Alertmanager no longer has the alert.');
  const message = 'Alertmanager has just started, and does not have the alert yet.';
  return waitFor('AlertmanagerUnreachable', message, now + ALERTMANAGER_POLL);
};

/** Node names repeat between clusters, so nobody could say whose alert this is. */
export const oneCluster: Guard = ({ clusters = [], plan, config, now }) => {
  if (clusters.length < 2 || config.alerts.match.text || plan.cause.requestedAt) return undefined;
  const message = `Heartbeats come from the clusters ${listSome(clusters)}. Set alerts.match to say which is ours.`;
  return waitFor('AmbiguousCluster', message, now + MINUTE);
};

/** A step that cannot be judged would leave its node cordoned. */
export const heartbeatHeard: Guard = ({ heartbeatMissing, plan, now }) => {
  if (
    !heartbeatMissing ||
    !cordonsNode(plan.step) ||
    plan.cause.requestedAt ||
    plan.cause.unalerted
  )
    return undefined;
  const message = `The alert ${HEARTBEAT_ALERT} is missing, so the outcome of ${plan.step} could not be judged.`;
  return waitFor('NoHeartbeat', message, now + ALERTMANAGER_POLL);
};

const UNALERTED_AFTER = 10 * MINUTE;

/** We stand in for a rule only while it cannot speak, and later than it would. */
export const monitoringStaysDown: Guard = ({ heartbeatMissing, plan, liveNode, status, now }) => {
  if (!plan.cause.unalerted || status.repair?.id === plan.repairId) return undefined;
  if (heartbeatMissing === false)
    return ignore('AlertResolved', 'Monitoring is back, so its rules decide.');
  const until = ((liveNode && notReadySince(liveNode)) ?? -Infinity) + UNALERTED_AFTER;
  if (now >= until) return undefined;
  const message = `Monitoring has gone with the node, which has until ${showTime(until)} to come back.`;
  return waitFor('AwaitingReturn', message, until);
};

export const instanceFit: Guard = ({ instance, spec: { instanceID = '' }, plan, now }) => {
  if (instance === undefined) return undefined;
  const objection = instanceObjection(instanceID, instance, plan.step);
  return objection && { ...objection, until: now + MINUTE };
};

export function instanceObjection(id: string, instance: Instance | null, step: Step): Ruling {
  const unknown = `EC2 does not know ${id}. It is gone, or we use the wrong account or region.`;
  if (!instance) return ignore('InstanceNotFound', unknown);
  if (instance.managed) return ignore('UnsupportedNode', `An AWS service manages ${id}.`);
  const isFit = entryOf(step).needs ? instance.state === 'running' : !isGoing(instance);
  return isFit
    ? undefined
    : ignore('NotInService', `${id} is ${instance.state}, so it gets no ${step}.`);
}

export const ownerAgrees: Guard = ({ owner, now }) => owner && { ...owner, until: now + MINUTE };

/** Protected Jobs end by themselves once no new one can arrive, so the node is cordoned and then waits. */
export const drainable: Guard = ({ obstacle, now }) =>
  obstacle && obstacle.reason !== 'AwaitingJobs'
    ? waitFor(obstacle.reason, obstacle.message, now + PREVIEW_POLL)
    : undefined;

export const nothingIsLost: Guard = ({ loss }) => loss;

export const roomCanBeHad: Guard = ({ room }) => room;

export const trafficIsKnown: Guard = ({ loadBalancers }) => loadBalancers;

export const allHaveAnswered: Guard = ({ trouble }) => trouble;
