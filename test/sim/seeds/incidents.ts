import { RESTARTS, type Step } from '../../../src/policy/steps/registry.js';
import { EXCLUDED } from '../world/load-balancers.js';
import { OPT_IN, OPT_OUT, POOL, type FaultOptions, type Machine } from '../world/machine.js';
import { addSpare } from '../world/spares.js';
import type { Chaos } from './chaos.js';
import { lostSilence } from './silences.js';

export const SHIELD = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

export type Incident = (chaos: Chaos, machine: Machine) => void;

const RULES = [
  ['OOMKilling', 'reboot'],
  ['OOMKilling', 'reboot'],
  ['KernelOops', 'replace'],
  ['KernelOops', 'replace'],
  ['ReadonlyFilesystem', 'reboot,replace'],
  ['SystemdOffline', 'reboot'],
  ['NeighbourTableFull', 'reboot'],
  ['RuntimeDown', 'restart-runtime,reboot'],
  ['PLEGUnhealthy', 'restart-runtime,restart-kubelet,reboot,replace'],
  ['SandboxMissing', 'prune-sandboxes,restart-kubelet'],
  ['NTPProblem', 'restart-ntp'],
  ['GPUFallenOff', 'cordon,replace'],
  ['DiskWorn', 'cordon'],
  ['DiskFailing', 'notify,drain'],
  ['LinkFlapping', 'drain,reboot'],
  ['FDPressure', 'notify'],
  ['TaskHung', 'record'],
];

/** As the shipped rules and detectors have them. The others count faults, and fire at once. */
const SIGNALS: Record<string, FaultOptions> = {
  ReadonlyFilesystem: { firesAfter: '90s', condition: 'ReadonlyFilesystem' },
  SystemdOffline: { firesAfter: '90s', condition: 'SystemdOffline' },
  RuntimeDown: { firesAfter: '3m' },
  PLEGUnhealthy: { firesAfter: '3m', condition: 'PLEGUnhealthy' },
  SandboxMissing: { firesAfter: '10s' },
  NTPProblem: { firesAfter: '5m', condition: 'NTPProblem' },
  NeighbourTableFull: { firesAfter: '2m' },
};

const CURES: Step[] = [...RESTARTS, 'reboot'];

function randomRule({ random }: Chaos) {
  const [problem, remediation] = random.pick(RULES);
  const extras = [{ dry_run: 'true' }, { approval: 'required' }, { node_selector: `${POOL}=web` }];
  const labels = Object.assign({}, ...random.some(extras, 0.07));
  const curedBy = random.chance(0.5) ? CURES : random.some(CURES, 0.4);
  // A person's own rule may have a `for` and no `settle`.
  const settle = random.chance(0.25) ? '' : undefined;
  const signal = { settle, ...SIGNALS[problem], ifSchedulable: random.chance(0.06) };
  return (machine: Machine) => machine.fault(problem, remediation, { curedBy, labels, ...signal });
}

/** It may pass by itself. */
function passing({ random, world }: Chaos, fault, chance = 0.3) {
  if (random.chance(chance)) world.clock.after(random.between('5s', '15m'), fault.clear);
}

/** Faults that no step cures, and that look cured after one. */
export const DECEPTIONS: Record<string, Incident> = {
  hiddenByReboot({ random }, machine) {
    const settle = random.pick(['', undefined]);
    machine.fault('NeighbourTableFull', 'reboot', { firesAfter: '4m', curedBy: [], settle });
  },
  dyingDetector({ world }, machine) {
    const signal = { firesAfter: '10s', condition: 'RuntimeStuck' } as const;
    machine.fault('RuntimeStuck', 'restart-runtime,reboot', { ...signal, curedBy: [] });
    world.timeline.onAction.push((action) => {
      if (action.machine !== machine || action.kind !== 'command') return;
      world.prometheus.loseDetector(machine, '8m');
    });
  },
};

export const SICKNESSES: Record<string, Incident> = {
  ...DECEPTIONS,
  fault: (chaos, machine) => passing(chaos, randomRule(chaos)(machine)),
  badKernel: (_, machine) => machine.fault('KernelOops', 'replace'),
  relapse(chaos, machine) {
    const strike = randomRule(chaos);
    strike(machine);
    chaos.later('5m', '25m', () => strike(machine));
  },
  storm(chaos) {
    const strike = randomRule(chaos);
    for (const each of chaos.random.some(chaos.world.machines, 0.7))
      passing(chaos, strike(each), 0.8);
  },
  inheritedFault(chaos, machine) {
    const strike = (each: Machine) => each.fault('BadImage', 'replace');
    strike(machine);
    chaos.world.aws.group(machine.pool).onJoin = strike;
  },
  forgedSeries(chaos, machine) {
    const signal = { condition: 'HardwareErrorFatal', forged: true };
    passing(chaos, machine.fault('HardwareErrorFatal', 'replace', signal));
  },
  procession(chaos) {
    // Each has a problem of its own, so that no breaker opens before the daily cap is reached.
    for (const each of chaos.world.machines)
      chaos.later(0, '3m', () => each.fault(`Worn${each.uid.slice(5)}`, 'cordon', { curedBy: [] }));
  },
  noisyRules({ world }) {
    for (const each of world.machines)
      for (const problem of ['FDPressure', 'ThreadPressure']) each.fault(problem, 'notify');
  },
  brokenImage(chaos, machine) {
    const group = chaos.world.aws.group(machine.pool);
    group.onLaunch = (successor) => successor.turnNotReady();
    chaos.forAWhile(() => (group.onLaunch = undefined), '30m');
    machine.cutOff();
  },
  death: (chaos, machine) => passing(chaos, machine.die(), 0.15),
  cutOff: (chaos, machine) => passing(chaos, machine.cutOff(), 0.5),
  notReady: (chaos, machine) => passing(chaos, machine.turnNotReady(chaos.random.some(CURES, 0.3))),
  flap(chaos, machine) {
    const fault = chaos.random.chance(0.5) ? machine.cutOff() : machine.turnNotReady();
    chaos.forAWhile(fault.clear, '5m');
    if (chaos.random.chance(0.7)) chaos.later('2m', '8m', () => SICKNESSES.flap(chaos, machine));
  },
  hungKubelet: (chaos, machine) => machine.hangKubelet({ curedBy: chaos.random.some(CURES, 0.5) }),
  darkZone(chaos, { zone }) {
    const faults = chaos.world.machines
      .filter((each) => each.zone === zone)
      .map((each) => each.cutOff());
    chaos.forAWhile(() => faults.forEach((fault) => fault.clear()), '20m');
  },
  stop(chaos, machine) {
    if (machine.state !== 'running') return;
    machine.stop();
    if (chaos.random.chance(0.4)) chaos.later('30s', '4m', () => machine.start());
  },
  lostSuccessor({ world }, { pool }) {
    world.aws.group(pool).onJoin = (successor) => {
      world.aws.group(pool).onJoin = undefined;
      world.clock.after('20s', () => successor.terminate());
    };
  },
};

export const MEDDLINGS: Record<string, Incident> = {
  cordon: (_, machine) => machine.cordon(),
  uncordon: (_, machine) => machine.uncordon(),
  optOut(chaos, machine) {
    machine.optOut();
    if (chaos.random.chance(0.5))
      chaos.forAWhile(() => machine.edit({ labels: { [OPT_OUT]: null } }));
  },
  unlabel: (_, machine) => machine.edit({ labels: { [OPT_IN]: null } }),
  exclude: (_, machine) => machine.edit({ labels: { [EXCLUDED]: 'by-hand' } }),
  shield: ({ random }, machine) =>
    machine.edit({ annotations: { [SHIELD]: random.pick(['true', 'false']) } }),
  taint: (_, machine) => machine.taint('example.com/maintenance'),
  rebootByHand: (_, machine) => machine.rebootByHand(),
  deleteNode: (_, machine) => machine.deleteNode(),
  terminate: (_, machine) => machine.terminate(),
  scaleDown(chaos, machine) {
    machine.taint('ToBeDeletedByClusterAutoscaler');
    chaos.forAWhile(() => machine.terminate());
  },
  staleMark({ random }, machine) {
    const rebalance = 'aws-node-termination-handler/rebalance-recommendation';
    machine.taint(random.pick(['ToBeDeletedByClusterAutoscaler', rebalance]));
    if (random.chance(0.5)) machine.die();
  },
  warmPool({ world, random }, { pool, nodePool }) {
    if (nodePool) return;
    for (let count = random.between(1, 3); count > 0; count--) addSpare(world, pool);
  },
  reuseName({ world }, machine) {
    if (!machine.node || machine.nodePool) return;
    machine.terminatesIn = 0;
    machine.terminate();
    machine.deleteNode('cloud');
    world.clock.after('2s', () => world.addMachine(machine.pool, { name: machine.name, age: 0 }));
  },
  silence: (chaos, { name }) =>
    chaos.forAWhile(chaos.world.alertmanager.silence({ node: name }, undefined, '15m'), '20m'),
  lostSilence,
  pause: (chaos) => chaos.forAWhile(chaos.world.pause('upgrade')),
  refresh(chaos, { pool }) {
    chaos.world.aws.group(pool).refreshing = true;
    chaos.forAWhile(() => (chaos.world.aws.group(pool).refreshing = false));
  },
  nodeGroupUpdate: (chaos, { pool }) =>
    chaos.forAWhile(chaos.world.aws.updateNodeGroup(pool), '15m'),
  suspendLaunches(chaos, { pool }) {
    chaos.world.aws.group(pool).suspendedProcesses = ['Launch'];
    chaos.forAWhile(() => (chaos.world.aws.group(pool).suspendedProcesses = []));
  },
};

export const BREAKDOWNS: Record<string, Incident> = {
  kill: ({ world }) => world.leader?.kill(),
  freeze: ({ world, random }) => world.leader?.freeze(random.between('20s', '2m')),
  sigterm: ({ world }) => world.leader?.terminate(),
  partition: (chaos) =>
    chaos.world.leader && chaos.forAWhile(chaos.world.partition(chaos.world.leader)),
  outage(chaos) {
    const service = chaos.random.pick(['kubernetes', 'aws', 'sns', 'alertmanager'] as const);
    const end = chaos.world.outage(service);
    chaos.forAWhile(() => {
      end();
      if (service === 'kubernetes') chaos.world.workloads.blindScheduler('1m');
    });
  },
  missedScrape: ({ world }, machine) => world.prometheus.missScrape(machine),
  deadDetector: ({ world, random }, machine) =>
    world.prometheus.loseDetector(machine, random.between('2m', '15m')),
  strayResolution({ world, random }) {
    const resendsIn = random.between('1s', '1m');
    for (const machine of world.machines) world.prometheus.strayResolution(machine, resendsIn);
  },
  prometheusOutage: (chaos) => chaos.forAWhile(chaos.world.prometheus.outage(), '12m'),
  deniedCall(chaos) {
    const name = chaos.random.pick([
      'describeInstance',
      'describeMembership',
      'describeGroup',
      'isRefreshing',
      'isUpdating',
      'isProtected',
      'tagDetached',
      'findCommand',
      'commandResult',
      'changeNode',
      'evict',
      'listBudgets',
      'holds',
    ]);
    let denied = true;
    chaos.world.on(name, () => (denied ? 'denied' : undefined), Infinity);
    chaos.forAWhile(() => (denied = false), '15m');
  },
  alertmanagerRestart: ({ world }) => world.alertmanager.restart(),
  denial(chaos) {
    const action = chaos.random.pick(['reboot', 'terminate', 'detach', 'sendCommand'] as const);
    chaos.world.timeline.note('aws', `denies ${action}`);
    chaos.world.aws.denied.add(action);
    chaos.forAWhile(() => chaos.world.aws.denied.delete(action));
  },
};
