import { millis } from '../world/clock.js';
import type { Machine } from '../world/machine.js';
import { isSilence, type Made } from '../world/silences.js';
import { CHECKED_LIVE, type Witness } from './witness.js';

/**
 * A lost silence of a whole node holds until its end or a retry. It binds once Alertmanager has told
 * of it: to a replica that is still alive, or to the leader, which then wrote `Silenced` on the report.
 */
export function watchLostSilences(witness: Witness) {
  const { world } = witness;
  const { silences } = world.alertmanager;
  const meantFor = ({ name }: Machine) => silences.meantFor({ node: name }).filter(isSilence);
  const machineOf = (uid: string) => world.machines.find((machine) => machine.uid === uid);
  const acknowledged = new Map<Machine, Set<Made>>();
  const retriedAt = new Map<Machine, number>();

  world.reports.onChange.push(({ spec, status }, before) => {
    const machine = machineOf(spec.nodeUID);
    if (!machine) return;
    const isRetried = spec.requests?.retry !== before?.spec.requests?.retry;
    if (isRetried || status?.lastRetryAt !== before?.status?.lastRetryAt) {
      retriedAt.set(machine, world.now);
      acknowledged.delete(machine);
    }
    if (status?.reason !== 'Silenced' || before?.status?.reason === 'Silenced') return;
    const known = meantFor(machine).filter(({ lostAt, heardBy }) => !lostAt && heardBy.size > 0);
    if (known.length === 1) acknowledged.set(machine, new Set(known));
  });

  world.timeline.onAction.push(({ kind, machine }) => {
    if (!CHECKED_LIVE.includes(kind) || !machine.node) return;
    if (machine.status?.repair?.cause.requestedAt) return;
    const binds = (made: Made) =>
      acknowledged.get(machine)?.has(made) ||
      made.heardBy.get(world.leader) > (retriedAt.get(machine) ?? 0) + millis('1m');
    if (!silences.made.some(({ lostAt, matchers }) => lostAt && matchers.node === machine.name))
      return;
    const lost = meantFor(machine).find(
      (made) => made.lostAt && witness.longAgo(made.startsAt) && binds(made),
    );
    witness.require(!lost, 'silences/lost', machine, `${kind} under the lost silence ${lost?.id}`);
  });
}
