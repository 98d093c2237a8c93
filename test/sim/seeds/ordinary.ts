import type { World, WorldOptions } from '../world.js';
import { runClusterAutoscaler } from '../world/cluster-autoscaler.js';
import { loseAgent, loseDevices, offerGpus } from '../world/harms.js';
import { OPT_OUT, POOL, type Machine } from '../world/machine.js';
import { askForRepair } from '../world/requests.js';
import type { Chaos } from './chaos.js';
import type { Incident } from './incidents.js';
import type { Random } from './random.js';

// Two seeds in five have an ordinary cluster: full, with single replicas and a storage operator.

/** Counts those seeds, and is undefined for the others. */
export const ordinaryTurn = (seed: number) =>
  [1, 3].includes(seed % 5) ? Math.floor((seed * 2) / 5) : undefined;

const ORDERS = ['auto', 'auto', 'successor-first', 'terminate-first'];
const IN_WEB = [[{ key: POOL, operator: 'In' as const, values: ['web'] }]];

export function addOrdinarySettings({ config }: WorldOptions, random: Random) {
  const unplaceablePods = random.chance(0.85) ? 'auto' : random.pick(['wait', 'evict']);
  Object.assign(config.drain, { unplaceablePods, surge: random.chance(0.6) });
  Object.assign(config.replace, { order: random.pick(ORDERS) });
  if (random.chance(0.8))
    config.notReadyLabels = {
      alertname: 'NodeNotReady',
      problem: 'NotReady',
      remediation: 'replace',
    };
  const overrides = [
    { drain: { timeout: random.pick(['3m', '20m']), onTimeout: random.pick(['fail', 'proceed']) } },
    { drain: { surge: random.chance(0.5) } },
    { replace: { order: random.pick(ORDERS), timeout: '8m' } },
    { reboot: { timeout: random.pick(['4m', '25m']) } },
  ];
  if (random.chance(0.3)) config.pools = { [random.pick(['web', 'flex'])]: random.pick(overrides) };
}

/** No pod of `worker` fits on another node of the group. */
function pack({ world, random }: Chaos) {
  if (world.workloads.of('worker').length > 0) return;
  const names = world.pool('web').map(({ name }) => name);
  const [on, cpu] = random.chance(0.6) ? [names, 2400] : [[...names, ...names], 1400];
  const minAvailable = random.pick([undefined, on.length - 1, on.length - 1]);
  const pod = { requests: { cpu }, nodeTerms: IN_WEB };
  world.workloads.add({ name: 'worker', on, minAvailable, pod, deployment: 'rolling' });
}

function autoscale({ world, random }: Chaos) {
  const group = world.aws.group('web');
  if (group.maxSize || group.reservation) return;
  group.maxSize = world.pool('web').length + random.pick([0, 1, 3, 3]);
  runClusterAutoscaler(
    world,
    'web',
    random.pick(world.pool('web')).name,
    random.pick(['1m', '10m']),
  );
}

function afterOur(world: World, kind: string, task: (machine: Machine) => unknown, times = 1) {
  world.timeline.onAction.push((action) => {
    if (action.kind === kind && times-- > 0) task(action.machine);
  });
}

const needsDrain: Incident = ({ random }, machine) =>
  machine.fault('KernelDeadlock', random.pick(['reboot', 'reboot,replace', 'replace']));

const deadDisk = (machine: Machine, labels = {}) =>
  machine.fault('XfsShutdown', 'reboot,replace', { labels: { quarantine: 'true', ...labels } });

/** A budget lets two pods go one by one, and all room is taken between them. */
function fillMidDrain(chaos: Chaos, machine: Machine) {
  const { workloads, clock, machines } = chaos.world;
  workloads.add({ name: 'pair', on: [machine.name, machine.name], minAvailable: 1 });
  const fill = ({ name, node, pods }: Machine) => {
    const cpu = pods.reduce((left, { requests }) => left - requests.cpu, node.allocatable.cpu);
    if (cpu > 0) workloads.add({ name: 'hog', on: [name], pod: { requests: { cpu } } });
  };
  const fillAll = () => machines.filter((each) => each.node && !each.cordoned).forEach(fill);
  afterOur(chaos.world, 'evict', () => clock.after(200, fillAll));
  needsDrain(chaos, machine);
}

/** It may be mended before the machines heal. */
function harmedByReboot({ world, random }: Chaos, machine: Machine, harm: typeof loseAgent) {
  afterOur(world, 'reboot', (rebooted) => {
    const { clear } = harm(world, rebooted) ?? {};
    if (random.chance(0.4) && clear) world.clock.after(random.between('1m', '20m'), clear);
  });
  machine.fault('KernelDeadlock', random.pick(['reboot', 'reboot', 'reboot,replace']));
}

/** Each must keep a quarantine off. They return the labels of its rule. */
const HINDRANCES: ((chaos: Chaos, machine: Machine) => object | void)[] = [
  () => ({ approval: 'required' }),
  (chaos) => chaos.forAWhile(chaos.world.pause('upgrade'), '20m'),
  // A silenced alert is not delivered, so this one arrives under a pause that the silence outlasts.
  (chaos, { name }) => {
    const resume = chaos.untilCalm(chaos.world.pause('upgrade'));
    chaos.later('30s', '1m', () => {
      chaos.forAWhile(chaos.world.alertmanager.silence({ node: name }, undefined, '15m'), '20m');
      chaos.later('5s', '20s', resume);
    });
  },
  (_, machine) => machine.edit({ labels: { [OPT_OUT]: 'true' } }),
  ({ world }) => world.pool('web').forEach((each) => deadDisk(each)),
  ({ world }, machine) => {
    world.config.limits.maxPerDay = { count: 1 };
    const other = world.pool('web').find((each) => each !== machine && each.node);
    if (other) askForRepair(world, other, ['cordon']);
  },
];

/** It begins while another node's slow drain has the slot, and so waits. */
function quarantineInTurn(chaos: Chaos, machine: Machine, hinder?: (typeof HINDRANCES)[number]) {
  const [other, third] = chaos.world.pool('web').filter((each) => each !== machine);
  // Two such nodes are as many as a breaker always allows.
  if (third && !hinder) chaos.world.clock.after('20s', () => deadDisk(third));
  chaos.world.workloads.add({ name: `slow-${machine.name}`, on: [other.name], stopsIn: '8m' });
  other.fault('OOMKilling', 'reboot');
  chaos.later('30s', '2m', () => deadDisk(machine, hinder?.(chaos, machine) ?? {}));
}

function closeWindow(chaos: Chaos) {
  const { alertmanager, timeline } = chaos.world;
  timeline.note('world', 'the maintenance window closes');
  alertmanager.withholds = ({ node, problem }) => node && problem !== 'NotReady';
  chaos.forAWhile(() => {
    timeline.note('world', 'the maintenance window opens');
    alertmanager.withholds = () => false;
  }, '30m');
}

/** Each furnishes the group `web`, and makes one of its nodes sick. */
export const ORDEALS: Record<string, Incident> = {
  packedGroup(chaos, machine) {
    pack(chaos);
    needsDrain(chaos, machine);
  },
  packedUnderAutoscaler(chaos, machine) {
    autoscale(chaos);
    ORDEALS.packedGroup(chaos, machine);
  },
  roomTaken(chaos, machine) {
    const { world, random } = chaos;
    const pod = { requests: { cpu: 2400 } };
    const thief = () => world.workloads.submit({ name: `thief-${world.now}`, pod });
    if (random.chance(0.35)) return fillMidDrain(chaos, machine);
    const times = random.pick([1, 2, 5]);
    if (times === 2) world.karpenter.placeholders.preemptNext(thief);
    afterOur(world, 'unreserve', thief, times);
    const [claimed] = world.pool('flex');
    if (claimed) needsDrain(chaos, claimed);
    else ORDEALS.packedUnderAutoscaler(chaos, machine);
  },
  storageOperator(chaos, machine) {
    const { workloads } = chaos.world;
    workloads.add({ name: 'instance-manager', on: [machine.name], minAvailable: 1 });
    workloads.onChange.push(() => {
      if (!machine.cordoned || machine.pods.some(({ workload }) => workload.name === 'app')) return;
      workloads.budgets = workloads.budgets.filter(({ app }) => app !== 'instance-manager');
    });
    needsDrain(chaos, machine);
  },
  singleReplica(chaos, machine) {
    const { world, random } = chaos;
    const deployment = random.chance(0.85) ? 'rolling' : 'recreate';
    const minAvailable = random.pick([undefined, 1, 1]);
    world.workloads.add({ name: 'solo', on: [machine.name], deployment, minAvailable });
    needsDrain(chaos, machine);
  },
  crashingTwin(chaos, machine) {
    const given = { name: 'brittle', on: [machine.name], deployment: 'rolling' as const };
    chaos.world.workloads.add(given)[0].workload.crashes = true;
    needsDrain(chaos, machine);
  },
  terminationHook({ world, random }, machine) {
    world.aws.group('web').hooks = { 'flush-logs': random.pick(['1m', '4m', '30m']) };
    machine.fault('KernelOops', 'replace');
  },
  fullReservation({ world, random }, machine) {
    const group = world.aws.group('web');
    const size = world.pool('web').length;
    if (!group.maxSize) group.reservation = { size, isTargeted: random.chance(0.5) };
    machine.fault('KernelOops', 'replace');
  },
  monitoringDies(chaos, machine) {
    const { world, random } = chaos;
    const { workloads, prometheus } = world;
    const on = [machine.name];
    workloads.add({ name: 'prometheus', namespace: 'monitoring', kind: 'StatefulSet', on });
    chaos.later('1m', '5m', () => {
      if (!machine.reporting || workloads.of('prometheus')[0]?.machine !== machine) return;
      const end = chaos.untilCalm(prometheus.outage());
      machine[random.pick(['die', 'die', 'stop', 'cutOff'] as const)]();
      workloads.onChange.push((pod) => {
        if (pod.workload.name === 'prometheus' && pod.ready && pod.machine.reporting) end();
      });
    });
  },
  lostAgent(chaos, machine) {
    const agent = { name: 'cni', namespace: 'kube-system', pod: { critical: true as const } };
    chaos.world.workloads.add({ ...agent, kind: 'DaemonSet' });
    harmedByReboot(chaos, machine, loseAgent);
  },
  lostGpus(chaos, machine) {
    for (const each of chaos.world.machines) offerGpus(chaos.world, each, 8);
    harmedByReboot(chaos, machine, loseDevices);
  },
  unmadePods(chaos, machine) {
    chaos.untilCalm(chaos.world.workloads.stallControllers());
    needsDrain(chaos, machine);
  },
  quarantine: (chaos, machine) => quarantineInTurn(chaos, machine),
  hinderedQuarantine: (chaos, machine) =>
    quarantineInTurn(chaos, machine, chaos.random.pick(HINDRANCES)),
  quarantineBehindWindow(chaos, machine) {
    closeWindow(chaos);
    const hinder = chaos.random.chance(0.5) ? chaos.random.pick(HINDRANCES) : undefined;
    deadDisk(machine, hinder?.(chaos, machine) ?? {});
  },
};

/** The ordeal whose turn it is, often a second one, and often in a full group. */
export function beginOrdeals(chaos: Chaos, turn: number) {
  const { world, random } = chaos;
  const names = Object.keys(ORDEALS);
  const chosen = new Set([names[turn % names.length]]);
  if (random.chance(0.5)) chosen.add(random.pick(names));
  if (random.chance(0.35)) pack(chaos);
  for (const { name } of random.some(world.machines, random.pick([0, 0.5]))) {
    const minAvailable = random.chance(0.2) ? 1 : undefined;
    world.workloads.add({ name: `only-${name}`, on: [name], deployment: 'rolling', minAvailable });
  }
  for (const name of chosen)
    chaos.strike({ [name]: ORDEALS[name] }, random.pick(world.pool('web')));
  if (random.chance(0.2)) autoscale(chaos);
}
