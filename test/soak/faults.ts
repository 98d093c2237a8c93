import { vacatedBy } from '../../src/policy/state.js';
import { oopsThrice, runOutOfMemory } from '../e2e/support.js';
import { REPORTS } from '../lab/control-plane.js';
import type { Lab } from '../lab/index.js';
import type { Machine } from '../lab/machines/machine.js';
import { Hopeless, sleep, waitFor } from '../lab/wait.js';
import type { Random } from '../sim/seeds/random.js';
import { patienceFrom } from './patience.js';
import { deck, type Episode, type SoakRecord } from './record.js';
import { isBystander, NODE_POOL, SCAPEGOAT } from './setup.js';

export const LOAD_BALANCER_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';

interface Fault extends Pick<Episode, 'steps' | 'unreachable'> {
  name: string;
  cause(machine: Machine): Promise<unknown>;
  /** A person has cordoned the node, and taken it out of its load balancers. */
  claimed?: boolean;
  /** A rule counts it, so its alert ends with the rule's window, repaired or not. */
  counted?: boolean;
}

const OUT_OF_MEMORY: Fault = {
  name: 'out of memory',
  steps: ['reboot'],
  cause: runOutOfMemory,
  counted: true,
};
const OOPS: Fault = { name: 'kernel oops', steps: ['replace'], cause: oopsThrice, counted: true };
const CLOCK: Fault = {
  name: 'clock adrift',
  steps: ['restart-ntp'],
  cause: (machine) => machine.fail('NTPProblem', { curedBy: ['restart-ntp'] }),
};
const FAULTS: Fault[] = [
  OUT_OF_MEMORY,
  OOPS,
  { ...OUT_OF_MEMORY, name: "out of memory under a person's cordon", claimed: true },
  {
    name: 'runtime that only a reboot cures',
    steps: ['restart-runtime', 'reboot'],
    cause: (machine) => machine.fail('ContainerRuntimeUnhealthy'),
  },
  {
    name: 'hung kubelet',
    steps: ['restart-kubelet', 'reboot', 'replace'],
    unreachable: true,
    cause: (machine) =>
      machine.fail('KubeletUnhealthy', { curedBy: ['restart-kubelet', 'reboot'] }),
  },
  {
    name: 'dead machine',
    steps: ['replace'],
    unreachable: true,
    cause: (machine) => machine.die({ impaired: true }),
  },
  {
    name: 'partitioned machine',
    steps: ['replace'],
    unreachable: true,
    cause: (machine) => machine.cutOff(),
  },
];

/** Karpenter would delete a drained node that a person has cordoned. */
const KARPENTER_FAULTS = FAULTS.filter(({ claimed }) => !claimed);

/** More than there are slots, so that some always wait. */
const SICK_AT_ONCE = 4;
/** A counter's first sample hides what came before it, so a fault waits for a few scrapes. */
const REST = 6000;
/** The shortest rule's window, less a scrape or two. The lab speeds it up, but not an outage. */
const COUNTED_FOR = 85_000;

/** Keeps machines falling sick until `isOver`. Resolves when the last of them has been repaired. */
export async function causeFaults(
  lab: Lab,
  record: SoakRecord,
  random: Random,
  isOver: () => boolean,
) {
  const { fleet, kube } = lab;
  const busy = new Set<Machine>();
  const machinesOf = (wanted: (pool: string) => boolean) =>
    [...fleet.machines.values()].filter(
      (machine) =>
        wanted(machine.instance.group) && fleet.isReady(machine.name) && !busy.has(machine),
    );
  /** Such a node is not repaired if it falls silent. A person must remove it, and ours only retries. */
  const isAwaitedSuccessor = ({ instance }: Machine) =>
    lab.reports().some(({ status }) => {
      const place = status?.repair && vacatedBy(status);
      return place?.group === instance.group && !place.members?.includes(instance.id);
    });
  const insist = <T>(write: () => Promise<T>) => waitFor('the API server', write);

  async function claim({ name }: Machine, claimed: boolean) {
    record.claims.delete(name);
    const labels = { [LOAD_BALANCER_LABEL]: claimed ? 'by-hand' : null };
    const change = { metadata: { labels }, spec: { unschedulable: claimed } };
    const { metadata } = await insist(() => kube.patch(`/api/v1/nodes/${name}`, change));
    if (claimed) record.claims.set(name, Number(metadata.resourceVersion));
  }

  /** Plays the person who is told of a failure, and asks for another try. */
  async function awaitRepair(episode: Episode, recur?: Fault['cause']) {
    const { name, instance } = episode.machine;
    let retried: string | undefined;
    let causedAt = episode.at;
    const trail = new Set<string>();
    const happenAgain = async () => {
      if (!recur || !fleet.isReady(name)) return;
      causedAt = Date.now();
      record.did('fault again, since it was not repaired', name);
      await recur(episode.machine);
    };
    const isOverdue = patienceFrom(Date.now(), SICK_AT_ONCE);
    const isRepaired = async () => {
      if (isOverdue(Date.now(), lab.reports())) throw new Hopeless();
      const { metadata, status } = lab.report(name) ?? {};
      if (status) trail.add(`${status.since} ${status.reason}: ${status.message}`);
      if (status?.failure && status.failure.at !== retried) {
        record.episodes.push({ ...episode, at: Date.now() });
        // A failure can take as long as the window, and `retry` repairs only what still alerts.
        await happenAgain();
        await kube.patch(`${REPORTS}/${metadata!.name}`, {
          spec: { requests: { retry: new Date().toISOString() } },
        });
        retried = status.failure.at;
        record.did('retry after a failure', `${name}: ${status.failure.message}`);
      }
      // One that is dropped sooner is the receiver's mistake, and must stay unrepaired.
      if (status?.reason === 'AlertResolved' && Date.parse(status.since!) > causedAt + COUNTED_FOR)
        await happenAgain();
      // Karpenter may be the first to remove a dead node, or an empty one.
      if (lab.karpenter!.removals.has(instance.id) && !fleet.nodes.has(name))
        return !status?.repair;
      const last = status?.history?.at(-1);
      const cured =
        !fleet.nodes.has(name) || (fleet.isReady(name) && !hasTrueCondition(episode.machine));
      return (
        cured &&
        !status?.repair &&
        last &&
        Date.parse(last.endedAt!) > episode.at &&
        last.ending?.outcome !== 'Failed' &&
        status?.phase !== 'Waiting'
      );
    };
    await waitFor(name, isRepaired, { timeout: Infinity, interval: 500 }).catch(() =>
      record.require(
        false,
        'progress',
        [`${name} is not repaired. Its report said:`, ...trail].join('\n  '),
      ),
    );
  }

  async function afflict(machine: Machine, { name, cause, claimed, counted, ...effects }: Fault) {
    busy.add(machine);
    await sleep(REST);
    if (claimed) await claim(machine, true);
    const episode = { ...effects, machine, at: Date.now() };
    record.episodes.push(episode);
    record.did(name, machine.name);
    await cause(machine);
    if (isBystander(machine.instance.group)) await sleep(5 * REST);
    else await awaitRepair(episode, counted ? cause : undefined);
    if (claimed) await claim(machine, false);
    busy.delete(machine);
  }

  async function keepAfflicting(wanted: (pool: string) => boolean, nextFault: () => Fault) {
    while (!isOver()) {
      const fault = nextFault();
      const machine = random.pick(
        machinesOf(wanted).filter((each) => !(fault.unreachable && isAwaitedSuccessor(each))),
      );
      await (machine ? afflict(machine, fault) : sleep(REST));
    }
  }

  const [anyFault, countedFault] = [deck(random, FAULTS), deck(random, [OUT_OF_MEMORY, OOPS])];
  const isOrdinary = (pool: string) => ![SCAPEGOAT, NODE_POOL].includes(pool) && !isBystander(pool);
  await Promise.all([
    ...Array.from({ length: SICK_AT_ONCE }, () => keepAfflicting(isOrdinary, anyFault)),
    keepAfflicting(
      (pool) => pool === SCAPEGOAT,
      () => CLOCK,
    ),
    keepAfflicting((pool) => pool === NODE_POOL, deck(random, KARPENTER_FAULTS)),
    keepAfflicting(isBystander, countedFault),
  ]);
}

export function hasTrueCondition({ detector }: Machine) {
  return [...detector.conditions.values()].some(({ status }) => status === 'True');
}
