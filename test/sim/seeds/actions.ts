import type { World, WorldOptions } from '../world.js';
import type { Script } from '../world/actions.js';
import { breakCard } from '../world/gpus.js';
import type { Machine } from '../world/machine.js';
import type { Chaos } from './chaos.js';
import { BREAKDOWNS, MEDDLINGS } from './incidents.js';
import { COMMANDS } from './people.js';
import { Random } from './random.js';

/** One seed in five has actions, hooks and GPUs, which it draws apart from all else. */
export const randomForActions = (seed: number) => (seed % 5 === 4 ? new Random(~seed) : undefined);

export const ACTION_STEPS = ['mend', 'script', 'restart-cni', 'reset'];

const LADDERS = [
  'mend',
  'mend,reboot',
  'script,reset',
  'restart-cni,reboot,replace',
  'reset',
  'reset,reboot,replace',
  'reboot,restart-cni',
  'reboot,notify',
  'canary,mend',
];
const GPU_LADDERS = ['isolate-gpu', 'isolate-gpu,reset', 'isolate-gpu,reset,reboot,replace'];
const CONDUCTS = [
  'fails',
  'fails',
  'hangs',
  'hangs',
  'unadmitted',
  'unpullable',
  'noTemplate',
] as const;

function randomHooks(random: Random) {
  return {
    beforeUncordon: random.pick([[], ['canary'], ['canary'], ['diagnose', 'canary'], ['collect']]),
    beforeTermination: random.pick([[], ['collect'], ['collect', 'diagnose'], ['restart-cni']]),
  };
}

export function addActionSettings({ config }: WorldOptions, random: Random) {
  const timeout = () => random.pick(['1m', '3m', '10m']);
  const job = { podTemplate: 'tools' };
  const ssm = { document: 'tools' };
  const evictPod = { namespace: 'kube-system', selector: 'app=aws-node' };
  config.actions = {
    mend: { job, timeout: timeout() },
    script: { ssm, timeout: timeout() },
    'restart-cni': { evictPod, timeout: timeout() },
    reset: { ...random.pick([{ job }, { job }, { ssm }]), drain: true, timeout: timeout() },
    diagnose: { job, drain: random.chance(0.3), timeout: timeout() },
    collect: { ssm, timeout: timeout() },
  };
  config.hooks = randomHooks(random);
  const { cluster } = config.forbid as { cluster: string[] };
  cluster.push(...random.some(['mend', 'collect', 'canary'], 0.12));
}

export function furnishGpus(world: World, random: Random) {
  const { gpus, nodes, workloads } = world;
  const install = (machine: Machine) =>
    gpus.devices.some((each) => each.machine === machine) || gpus.install(machine, 3);
  world.machines.forEach(install);
  nodes.onChange.unshift((name) => install(world.machine(name)));
  gpus.servesRules = random.chance(0.9);
  workloads.add({
    name: 'train',
    on: ['web-1', 'web-1', 'web-2'],
    minAvailable: random.pick([undefined, 2, 2, 3]),
    pod: { deviceClaims: 1 },
  });
}

/** The change lasts for a few minutes. */
function configure(chaos: Chaos, values: object) {
  const { fleet, config } = chaos.world;
  const before = Object.fromEntries(Object.keys(values).map((key) => [key, config[key]]));
  fleet.reconfigure(config, values);
  chaos.forAWhile(() => fleet.reconfigure(config, before), '5m');
}

export const ACTION_INCIDENTS = {
  ownLadder({ world }: Chaos, machine: Machine, random: Random) {
    const index = random.between(0, LADDERS.length - 1);
    const curedBy = random.some([...ACTION_STEPS, 'reboot'], 0.6);
    const fault = machine.fault(`Own${index}`, LADDERS[index], { curedBy });
    if (random.chance(0.3)) world.clock.after(random.between('5s', '15m'), fault.clear);
  },
  badCard({ world }: Chaos, _: Machine, random: Random) {
    const machine = world.machine(random.pick(['web-1', 'web-1', 'web-2']));
    const ladder = random.pick(GPU_LADDERS);
    const strike = (index: number) => {
      const fault = breakCard(machine, index, ladder, {
        curedBy: random.some(['reset', 'reboot'], 0.6),
      });
      if (random.chance(0.5)) world.clock.after(random.between('1m', '15m'), fault.clear);
    };
    strike(random.between(0, 1));
    if (random.chance(0.3)) strike(2);
  },
  brokenNetwork(chaos: Chaos, machine: Machine, random: Random) {
    chaos.untilCalm(machine.breakNetwork(random.some(['restart-cni'], 0.5)).clear);
    machine.fault('StartsNoPods', random.pick(['reboot', 'reboot,restart-cni,replace']));
  },
  pausedReboot(chaos: Chaos, machine: Machine) {
    const { world } = chaos;
    let isDue = true;
    machine.fault('OOMKilling', 'reboot');
    world.timeline.onAction.push(({ kind }) => {
      if (kind !== 'reboot' || !isDue) return;
      isDue = false;
      chaos.later('1s', '10s', () => chaos.forAWhile(world.pause('upgrade'), '30m'));
    });
  },
  refreshAtSecondStep(chaos: Chaos, machine: Machine) {
    const group = chaos.world.aws.group(machine.pool);
    let isDue = !machine.nodePool;
    chaos.untilCalm(() => (isDue = false));
    machine.fault('Stubborn', 'reboot,replace', { curedBy: [] });
    chaos.world.reports.onChange.push(() => {
      if (!isDue || machine.status?.repair?.steps.length !== 2) return;
      isDue = false;
      group.refreshing = true;
      chaos.forAWhile(() => (group.refreshing = false));
    });
  },
  deniedAction(chaos: Chaos, _: Machine, random: Random) {
    const name = random.pick(['checkJob', 'jobState', 'deleteJob', 'createRule', 'deleteRule']);
    let denied = true;
    chaos.world.on(name, () => (denied ? 'denied' : undefined), Infinity);
    chaos.forAWhile(() => (denied = false), '20m');
  },
};

export const REDEFINITIONS = {
  otherHooks: (chaos: Chaos, random: Random) => configure(chaos, { hooks: randomHooks(random) }),
  otherAction(chaos: Chaos, random: Random) {
    const { actions } = chaos.world.config;
    const [name, like] = [random.pick(['mend', 'reset']), random.pick(['mend', 'script', 'reset'])];
    configure(chaos, { actions: { ...actions, [name]: actions[like] } });
  },
  noAction(chaos: Chaos, random: Random) {
    const gone = random.pick(['mend', 'script', 'reset']);
    const kept = Object.entries(chaos.world.config.actions).filter(([name]) => name !== gone);
    configure(chaos, { actions: Object.fromEntries(kept) });
  },
};

export function unleashActions(chaos: Chaos, random: Random) {
  const { world } = chaos;
  const strike = (name: string) => {
    const machine = random.pick(world.machines.filter(({ node }) => node));
    chaos.strike({ [name]: () => ACTION_INCIDENTS[name](chaos, machine, random) }, machine);
  };
  const scriptOf = (): Script => ({
    conduct: random.chance(0.35) ? random.pick(CONDUCTS) : 'works',
    takes: random.pick(['2s', '20s', '50s']),
  });
  for (const name of [...Object.keys(world.config.actions), 'canary'])
    world.actions.scripts[name] = scriptOf();
  // A check that could never pass would keep its cordon for good, as it should.
  chaos.untilCalm(() => {
    world.actions.scripts = {};
    for (const machine of world.machines) machine.ssmAgent = 'up';
  });

  strike(random.pick(['ownLadder', 'ownLadder', 'badCard', 'brokenNetwork']));
  for (let count = random.between(2, 4); count > 0; count--)
    chaos.later(0, '20m', () =>
      strike(random.pick(['ownLadder', ...Object.keys(ACTION_INCIDENTS)])),
    );

  let mayRedefine = random.chance(0.4);
  world.timeline.onAction.push(({ kind, machine }) => {
    if (!['action', 'hook', 'withdraw'].includes(kind) || !random.chance(0.25)) return;
    const name = random.pick(Object.keys(REDEFINITIONS));
    const redefinition = { [name]: () => REDEFINITIONS[name](chaos, random) };
    const incidents = mayRedefine ? redefinition : random.pick([MEDDLINGS, COMMANDS, BREAKDOWNS]);
    mayRedefine = false;
    chaos.later(0, random.pick([50, '20s']), () => chaos.strike(incidents, machine));
  });
}
