import { CloudError, tryReads } from '../../../cloud/port.js';
import type { Ruling } from '../../../policy/guards/types.js';
import { EXCLUSION_LABEL } from '../../../policy/marks.js';
import type { Exclusion } from '../../../reports/schema.js';
import { deadline, type Millis } from '../../../support/clock.js';
import { formatDuration, MINUTE, SECOND } from '../../../support/duration.js';
import { showTime } from '../../../support/text.js';
import { placeMarks, releaseMarks } from '../../marks/sync.js';
import { instanceId } from '../../observe/node.js';
import { actionTaken } from '../../reporting/events.js';
import type { Pass } from '../../runtime/pass.js';
import {
  ADVANCE,
  cancel,
  suspend,
  type Context,
  type NodeContext,
  type Outcome,
  type Stage,
} from '../types.js';
import { deniedRead, waitUntil } from '../waits.js';
import { cannotDrain } from './remaining.js';

const LONGEST_POLL = 15 * SECOND;
/** A look ends after this many, so that a large account does not keep a pass from its checks. */
const MOST_PER_LOOK = 10;
/** An API that has not answered once in this time is taken to be out of reach, as in a private VPC. */
const FIRST_ANSWER_WITHIN = MINUTE;
const PERMISSIONS = ['TargetGroups', 'TargetHealth', 'LoadBalancers', 'InstanceHealth']
  .map((what) => `elasticloadbalancing:Describe${what}`)
  .join(', ');

type Found = 'holder' | 'more' | 'none';

/** Says what else is still draining the instance's connections, if anything. */
export type StillDraining = (context: NodeContext) => Promise<string | undefined>;

/** The wait for load balancers starts again if someone had taken the label off. */
export async function leaveLoadBalancers({ pass, node, run }: NodeContext): Promise<Exclusion> {
  if (!(EXCLUSION_LABEL in (pass.liveNode ?? node).labels)) run.progress.exclusion = undefined;
  const exclusion = (run.progress.exclusion ??= { at: pass.timestamp() });
  await placeMarks(pass, 'exclusion');
  return exclusion;
}

export function rejoinLoadBalancers({ pass, run }: Context): Promise<void> {
  run.progress.exclusion = undefined;
  return releaseMarks(pass);
}

/** Finds before the cordon what would hold the step after its drain. */
export async function unreadableLoadBalancers(pass: Pass): Promise<Ruling> {
  if (pass.config.drain.loadBalancerTimeout === 0) return undefined;
  try {
    await tryReads(pass.services.loadBalancers, instanceId(pass));
    return undefined;
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    const objection = deniedRead(error, PERMISSIONS);
    return objection && { ...objection, until: pass.now + MINUTE };
  }
}

export function awaitLoadBalancers(stillDraining?: StillDraining): Stage {
  return {
    async run(context) {
      const { config, run, now } = context;
      const { loadBalancerWait, loadBalancerTimeout } = config.drain;
      const exclusion = await leaveLoadBalancers(context);
      // Health checks have long dropped a node that is taken for dead.
      const isDead = cannotDrain(context);
      const ends = deadline(exclusion.at, loadBalancerTimeout);
      const poll = Math.min(LONGEST_POLL, loadBalancerTimeout / 4);

      if (!isDead && loadBalancerTimeout > 0) {
        const wait = (holder: string, poll: number): Outcome =>
          waitUntil(context, `${holder} to let go of the instance`, {
            reason: 'Draining',
            ends,
            poll,
          });
        const nextLook = await followTargets(context, exclusion, ends, poll);
        if (typeof nextLook === 'object')
          return context.pass.status.detached ? suspend(nextLook) : cancel(nextLook);
        if (nextLook !== undefined) return wait(exclusion.next ?? 'load balancers', nextLook - now);
        const other = now < ends ? await stillDraining?.(context) : undefined;
        if (other) return wait(other, poll);
      }
      const since = isDead ? (run.progress.cordon?.at ?? run.startedAt) : exclusion.at;
      const until = deadline(since, loadBalancerWait);
      if (context.pass.now >= until) return ADVANCE;
      const message = `Load balancers have until ${showTime(until)} to drop the node.`;
      return { kind: 'wait', reason: 'Draining', message, until };
    },
  };
}

/** Returns when to look again, why it cannot look, or nothing once the wait has its result. */
async function followTargets(
  context: NodeContext,
  exclusion: Exclusion,
  ends: Millis,
  poll: number,
): Promise<Millis | Ruling> {
  const { pass, config, run, now } = context;
  if (exclusion.result) return undefined;
  if (now >= ends) {
    exclusion.result = 'TimedOut';
    const span = formatDuration(config.drain.loadBalancerTimeout);
    const news = `Going on, although ${exclusion.next ?? ''} was not seen to let go in ${span}.`;
    if (exclusion.next) pass.emit(actionTaken(news));
    return undefined;
  }
  const due = exclusion.checkedAt ? deadline(exclusion.checkedAt, poll) : now;
  if (now < due) return due;
  try {
    const found = await passFreeTargets(pass, exclusion);
    if (found === 'more') return now;
    if (found === 'none') exclusion.result = 'LetGo';
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    const denial = deniedRead(error, PERMISSIONS);
    if (denial) return denial;
    const isOutOfReach = !exclusion.next && now >= deadline(run.stageSince, FIRST_ANSWER_WITHIN);
    if (isOutOfReach) {
      exclusion.result = 'Unknown';
      pass.emit(actionTaken(`Waiting for load balancers by the timer alone. ${error.message}`));
    }
  }
  exclusion.checkedAt = pass.timestamp();
  return exclusion.result ? undefined : pass.now + poll;
}

/**
 * No call finds an instance's target groups. All must let go, so they are walked in order, and only
 * the first that holds it is polled: each of the others costs one call.
 */
async function passFreeTargets(pass: Pass, exclusion: Exclusion): Promise<Found> {
  const { loadBalancers } = pass.services;
  const id = instanceId(pass);
  const ahead = (await loadBalancers.list())
    .filter((each) => each >= (exclusion.next ?? ''))
    .sort();
  for (const [index, name] of ahead.entries()) {
    exclusion.next = name;
    if (index === MOST_PER_LOOK) return 'more';
    if (!(await loadBalancers.holds(name, id))) continue;
    if (!(await loadBalancers.attachedTo(id)).includes(name)) return 'holder';
  }
  exclusion.next = undefined;
  return 'none';
}
