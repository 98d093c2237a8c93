import type { Karpenter, Placeholders } from '../../../src/cluster/port.js';
import { podView } from '../world/pod-cache.js';
import type { Replica } from '../world/replica.js';

export function karpenterPort(replica: Replica): Karpenter {
  const { karpenter, timeline, config } = replica.world;
  const { claims, pools } = karpenter;
  const ask = (writes: boolean) => (name: string, subject: string, effect) =>
    replica.call<never>(
      // The chart grants these only with the setting.
      { service: 'kubernetes', name, subject, writes, denied: !config.karpenter.enabled },
      effect,
    );
  const read = ask(false);
  const write = ask(true);

  return {
    readClaim: (name) =>
      read('readClaim', name, () => {
        if (!claims.has(name)) return undefined;
        const { uid, providerId, deletedAt, pool } = claims.get(name);
        const { terminationGracePeriod } = pools.get(pool);
        return { name, uid, providerId, deleting: deletedAt !== undefined, terminationGracePeriod };
      }),
    readPool: (name) =>
      read('readPool', name, () => {
        const pool = pools.get(name);
        return pool && { name, isStatic: pool.replicas !== undefined, budgets: pool.budgets };
      }),
    deleteClaim: ({ name, uid }, how) =>
      how?.dryRun
        ? read('checkClaimDeletion', name, () => undefined)
        : write('deleteClaim', name, () => {
            const claim = claims.get(name);
            if (claim?.uid !== uid || claim.deletedAt !== undefined) return;
            timeline.act('deleteClaim', claim.machine);
            karpenter.deleteClaim(claim, 'receiver');
          }),
  };
}

export function placeholdersPort(replica: Replica): Placeholders {
  const { placeholders } = replica.world.karpenter;
  const call = <T>(name: string, subject: string, writes: boolean, effect: () => T) =>
    replica.call({ service: 'kubernetes', name, subject, writes }, effect);
  return {
    list: (report) =>
      call('listPlaceholders', report, false, () => placeholders.of(report).map(podView)),
    create: (wish) =>
      call('createPlaceholder', wish.owner.name, true, () => placeholders.create(wish)),
    delete: (pod) => call('deletePlaceholder', pod.name, true, () => placeholders.delete(pod)),
  };
}
