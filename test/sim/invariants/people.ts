import { millis } from '../world/clock.js';
import { SHIFTED } from '../world/downtime.js';
import type { Machine } from '../world/machine.js';
import type { Witness } from './witness.js';

/** Time for a new leader, a lagging cache, a retry of SNS and a digest. */
const SLACK = millis('5m');

/** A sick node in scope is being repaired, or is named to a person within notices.overdueAfter. */
export function watchProgress(witness: Witness) {
  const { world } = witness;
  const { config } = world;
  const waitingSince = new Map<Machine, number>();
  const sickSince = new Map<Machine, number>();
  let troubledAt = -Infinity;
  world.onMishap.push(({ service }) => {
    if (service === 'kubernetes' || service === 'sns') troubledAt = world.now;
  });

  const problemsOf = (machine: Machine) => [
    ...(machine.node.ready === 'True' ? [] : ['NotReady']),
    ...witness
      .demands(machine)
      .map(({ labels }) => labels.problem)
      .filter((problem) => problem !== 'NotReady' && witness.knowsOf(machine, problem)),
  ];
  const isSick = (machine: Machine) =>
    problemsOf(machine).some((problem) => !witness.words.isVetoed(machine, problem));
  const isLeftOnPurpose = ({ name, lifecycle, status, node }: Machine) =>
    config.dryRun ||
    node.taints.some(({ key }) => key === SHIFTED) ||
    world.nodes.pause ||
    world.alertmanager.silences.meantFor({ node: name }).length > 0 ||
    /^(Warmed|Standby)/.test(lifecycle) ||
    status?.detached?.kept;
  const isInHand = ({ status }: Machine) =>
    status?.repair?.slot || status?.repair?.steps.at(-1)?.stage === 'Holding';
  // Its owner asked for that wait, so one notice is enough, unless the node can run no pods.
  const awaitsOwnersJob = (machine: Machine) =>
    machine.reason === 'AwaitingJobs' &&
    !witness.demands(machine).some(({ labels }) => labels.quarantine);
  const wasNamed = (machine: Machine) =>
    world.notices.some(
      ({ at, subject, body }) =>
        at >= sickSince.get(machine) - SLACK &&
        new RegExp(`${machine.name}\\b`).test(subject + body),
    );

  function check() {
    if (!world.leader || world.outages.has('kubernetes')) troubledAt = world.now;
    for (const machine of world.machines) {
      const sick = witness.inScope(machine) && isSick(machine);
      if (!sick) sickSince.delete(machine);
      else if (!sickSince.has(machine)) sickSince.set(machine, world.now);
      const isTolerated = sick && awaitsOwnersJob(machine) && everNamed(machine);
      if (!sick || isLeftOnPurpose(machine) || isInHand(machine) || isTolerated) {
        waitingSince.delete(machine);
        continue;
      }
      if (!waitingSince.has(machine)) waitingSince.set(machine, world.now);
      const since = Math.max(waitingSince.get(machine), troubledAt);
      if (world.now < since + config.notices.overdueAfter + SLACK) continue;
      const isPaged = machine.status?.needs?.some(({ due }) => due);
      const why = `has been sick for long, ${machine.phase}/${machine.reason}, and nobody was told`;
      witness.require(
        wasNamed(machine) || (isPaged && everNamed(machine)),
        'progress/told',
        machine,
        why,
      );
    }
    world.clock.after('30s', check);
  }

  /** A problem that goes away for less than it takes to settle is still the one that was told. */
  const everNamed = ({ name }: Machine) =>
    world.notices.some(({ subject, body }) => new RegExp(`${name}\\b`).test(subject + body));

  // Between two checks, one fault may end and another begin.
  world.reports.onChange.push(({ spec }) => {
    const machine = world.machines.find(({ node }) => node?.uid === spec.nodeUID);
    if (machine && !isSick(machine)) waitingSince.delete(machine);
  });
  check();
}

/** One process sends at most ten notices and a digest in a minute, apart from the heartbeat's. */
export function watchNoticeRate(witness: Witness) {
  const { world } = witness;
  const sent = new Map<unknown, number[]>();
  let publisher;
  world.interceptors.push(({ name, replica }) => {
    if (name === 'publish') publisher = replica;
  });
  let seen = 0;
  world.afterStep.push(() => {
    for (; seen < world.notices.length; seen++) {
      const { at, id } = world.notices[seen];
      if (id.startsWith('heartbeat-')) continue;
      // A notice whose answer was lost is sent again.
      if (world.notices.findIndex((each) => each.id === id) < seen) continue;
      const times = [...(sent.get(publisher) ?? []), at].filter(
        (each) => each > at - millis('55s'),
      );
      sent.set(publisher, times);
      witness.require(
        times.length <= 11,
        'bounds/notices',
        undefined,
        `${times.length} notices in a minute`,
      );
    }
  });
}
