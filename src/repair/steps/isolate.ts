// Withdraws the cards that an alert names, and leaves the node's others at work.
import type { Device, Pod } from '../../cluster/model.js';
import { isForbidden, isRefusal } from '../../cluster/port.js';
import { exclusionOf } from '../../policy/guards/scope.js';
import { waitingPlans } from '../../policy/ladder.js';
import { readBudgets } from '../../policy/preview/budgets.js';
import { mustLeave, podNames } from '../../policy/preview/pods.js';
import { badCards, cardsOf } from '../../policy/verdict.js';
import { referenceTo, type Isolation } from '../../reports/schema.js';
import { deadline } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { formatDuration, HOUR, MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { listSome } from '../../support/text.js';
import { actionTaken } from '../reporting/events.js';
import { tell } from '../reporting/outbox.js';
import type { Pass } from '../runtime/pass.js';
import { requireLeadership } from '../runtime/services.js';
import { keepTime } from './drain/drain.js';
import { evictAll, findGuarded, mayEvictAny } from './drain/evictions.js';
import { drainOf, STUCK_AFTER } from './drain/remaining.js';
import { ADVANCE, unavailable, type NodeContext, type Stage } from './types.js';
import { describeRefusal, isParked, park, unpark, waitUntil } from './waits.js';

const POLL = 5 * SECOND;
/** The scheduler may give the card out until it has seen the rule. A later pod tolerates the taint. */
const RULE_LAG = 5 * SECOND;
const BLOCKED_PATIENCE = 2 * MINUTE;

/** A device's name is not the card's index, so it is found by its UUID or, with MIG, its parent's. */
function isOfCard({ traits }: Device, cards: string[]): boolean {
  return Object.entries(traits).some(
    ([name, value]) =>
      /(^|\/)(uuid|parentUUID)$/.test(name) && cards.some((card) => value.includes(`"${card}"`)),
  );
}

export const isolate: Stage = {
  async run({ pass, services, node, repair }) {
    const { status } = pass;
    const { problem } = repair.cause;

    const cards = cardsOf(pass, problem);
    if (cards.length === 0) return unavailable('The alert names no card in its label gpu_uuid.');
    const own = (await services.cluster.readDevices()).devices.filter(
      ({ nodeName }) => nodeName === node.name,
    );
    const before = status.isolation;
    const fresh = cards.filter((card) => !before?.cards.includes(card));
    const unknown = fresh.filter((card) => !own.some((device) => isOfCard(device, [card])));
    if (unknown.length > 0)
      return unavailable(
        `No ResourceSlice of the node offers ${listSome(unknown)}, so it cannot be withdrawn.`,
      );

    const devices = own.filter((device) => isOfCard(device, cards)).map(({ id }) => id);
    // Stored first, so that no crash forgets a rule.
    status.isolation = {
      problem,
      since: pass.timestamp(),
      cards: distinct([...(before?.cards ?? []), ...cards]),
      devices: distinct([...(before?.devices ?? []), ...devices]),
    };
    await pass.save();
    for (const device of devices) {
      requireLeadership(services);
      const takeBack = (): void => {
        if (device === devices[0]) status.isolation = before;
      };
      try {
        if (await services.deviceTaints.create(device, referenceTo(pass.report))) continue;
        takeBack();
        return unavailable('This cluster serves no DeviceTaintRule. EKS does from 1.37.');
      } catch (error) {
        if (isRefusal(error)) takeBack();
        if (!isRefusal(error) || isForbidden(error)) throw error;
        return unavailable(describeError(error));
      }
    }

    pass.emit(actionTaken(`Withdrew ${listSome(cards)}.`));
    return ADVANCE;
  },

  async undo(pass) {
    const { status, services, spec } = pass;
    const { isolation } = status;
    if (!isolation || isStillNeeded(pass, isolation)) return;
    try {
      for (const device of isolation.devices) {
        requireLeadership(services);
        await services.deviceTaints.delete(device, referenceTo(pass.report));
      }
    } catch (error) {
      const detail = `${describeRefusal(error)}. It stays withdrawn until that is mended.`;
      // Also once the Node is gone, since the next machine of that name would inherit the rule.
      if (!isolation.told)
        tell(pass, { headline: `A GPU of ${spec.nodeName} cannot be given back`, detail });
      isolation.told = true;
      pass.wakeBy(pass.now + MINUTE);
      return;
    }
    status.isolation = undefined;
  },
};

/** The card stays out through the steps that follow, and for as long as a cordon would stay on. */
function isStillNeeded(pass: Pass, { problem, cards }: Isolation): boolean {
  const { node, status, config } = pass;
  if (!node || exclusionOf(node, config)) return false;
  if (status.failure && !status.failure.clearedAt) return true;
  return waitingPlans(pass).some(
    ({ cause }) =>
      cause.problem === problem ||
      badCards(pass, cause.problem).some((card) => cards.includes(card)),
  );
}

async function podsOnCards(
  { services, node, run, now }: NodeContext,
  { devices }: Isolation,
): Promise<Pod[]> {
  const [{ claims }, pods] = await Promise.all([
    services.cluster.readDevices(),
    services.cluster.listPods(node.name),
  ]);
  const users = claims
    .filter(({ deviceIds }) => deviceIds.some((id) => devices.includes(id)))
    .flatMap((claim) => claim.users);
  return pods.filter(
    (pod) =>
      users.includes(pod.uid) &&
      mustLeave(pod) &&
      now < (pod.deleteBy ?? Infinity) + STUCK_AFTER &&
      pod.createdAt < deadline(run.stageSince, RULE_LAG),
  );
}

export const freeDevices: Stage = {
  async run(context) {
    const { pass, services, config, run, now } = context;
    const { isolation } = pass.status;
    if (!isolation) return { kind: 'advance', to: 'Isolating' };
    const pods = await podsOnCards(context, isolation);
    const standing = pods.filter((pod) => !pod.deleteBy);
    const guarded = await findGuarded(context, standing);
    const due = standing.filter((pod) => !guarded.has(pod));
    const { startedAt = run.stageSince } = keepTime(context);
    const ends = deadline(startedAt, config.drain.timeout);
    const wait = { reason: 'Draining', poll: POLL, on: 'workloads' } as const;
    if (pods.length === 0) {
      const seenAt = deadline(run.stageSince, RULE_LAG);
      if (now < seenAt)
        return waitUntil(context, 'the scheduler to see the rule', { ...wait, ends: seenAt });
      return unpark(context) ?? ADVANCE;
    }

    if (due.length === 0) drainOf(run).refusal = undefined;
    else if (!isParked(context))
      await evictAll(context, due, { standing, budgets: await readBudgets(due, services.cluster) });
    else if (await mayEvictAny(pass, due)) return { kind: 'resume' };
    const { refusal } = drainOf(run);
    const obstacle = listSome(distinct([refusal?.message, ...guarded.values()]));
    if (now >= ends && (obstacle || now >= ends + HOUR)) {
      const message = `The bad card's pods did not leave in ${formatDuration(config.drain.timeout)}: ${obstacle || podNames(pods)}.`;
      return { kind: 'fail', reason: refusal ? 'EvictionBlocked' : 'DrainTimeout', message };
    }
    if (!obstacle)
      return {
        kind: 'wait',
        ...wait,
        message: `Waiting for ${podNames(pods)} to stop.`,
        until: now + POLL,
      };
    const why = { reason: 'EvictionBlocked', message: `${obstacle}.` } as const;
    if (now >= deadline(startedAt, BLOCKED_PATIENCE)) return park(context, why, now + POLL);
    return { kind: 'wait', ...why, until: now + POLL, on: 'workloads' };
  },
};
