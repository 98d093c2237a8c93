import { NODE_POOL } from '../../karpenter/port.js';
import type { World, WorldOptions } from '../world.js';
import type { NodePoolOptions } from '../world/karpenter.js';
import { OPT_IN, OPT_OUT, POOL } from '../world/machine.js';
import { UNSCHEDULABLE } from '../world/nodes.js';
import { onlyOn } from '../world/workloads.js';
import type { Random } from './random.js';

/** Each list begins with the default, or a shorter stand-in for it. */
function randomConfig(random: Random, lease: boolean) {
  const pick = (...choices) => (random.chance(0.5) ? choices[0] : random.pick(choices));
  const forbidden = () => random.some(['reboot', 'replace'], 0.04);
  return {
    dryRun: random.chance(0.02),
    limits: {
      maxConcurrent: pick(1, 2, 3),
      maxConcurrentPerPool: pick(1, 2),
      maxConcurrentUnreachable: pick(1, 0, 2),
      maxPerDay: pick('10%', 2, 20),
      maxPerNodePerDay: pick(3, 1, 2),
      minInterval: pick('1m', '0s', '5m'),
      newNodeGrace: pick('2m', '0s', '10m'),
      maxUnhealthy: pick('20%', '50%', 3),
      breakerCooldown: pick('5m', '0s'),
      escalationWindow: pick('1h', '10m'),
      failedHold: pick('3h', '10m', '0s'),
    },
    notices: { overdueAfter: pick('15m', '5m') },
    forbid: { cluster: forbidden(), pools: { web: forbidden(), flex: forbidden() } },
    drain: {
      timeout: pick('5m', '2m', '30m'),
      onTimeout: pick('fail', 'proceed'),
      loadBalancerWait: pick('30s', '0s'),
      loadBalancerTimeout: pick('6m', '1m', '0s'),
      unmanagedPods: pick('wait', 'evict'),
      emptyDirPods: pick('evict', 'wait'),
      unplaceablePods: pick('wait', 'evict'),
    },
    reboot: { timeout: pick('6m', '15m') },
    replace: { timeout: pick('6m', '15m'), oldInstance: pick('terminate', 'terminate', 'keep') },
    verify: { timeout: pick('4m', '10m'), settle: pick('1m', '0s') },
    alertmanager: random.chance(0.25) ? { url: '' } : {},
    leaderElection: { leaseDuration: lease ? '1m' : pick('15s', '1m') },
  };
}

function randomNodePool(random: Random): NodePoolOptions {
  const size = random.between(2, 5);
  const kind = random.pick(['dynamic', 'dynamic', 'static', 'auto'] as const);
  const grace = random.pick(['24h', '10m', kind === 'auto' ? '24h' : undefined]);
  return {
    size,
    kind,
    consolidateAfter: random.pick([0, 0, 0, '5m']),
    budgets: random.pick([
      [],
      [{ nodes: '100%' }],
      [{ nodes: '100%' }],
      [{ nodes: '0', reasons: ['Drifted'] }],
    ]),
    limits: random.chance(0.15) ? { nodes: size + random.between(0, 1) } : undefined,
    terminationGracePeriod: grace,
  };
}

export function randomOptions(random: Random): WorldOptions {
  const pools = { web: random.between(3, 7) };
  if (random.chance(0.6)) pools['batch'] = random.between(1, 5);
  const lease = random.chance(0.15);
  const count = random.between(1, 2);
  const nodePools = random.chance(1 / 3) ? { flex: randomNodePool(random) } : undefined;
  if (nodePools) pools.web = random.between(2, 3);
  if (nodePools && random.chance(0.3)) nodePools['spare'] = randomNodePool(random);
  if (nodePools) delete pools['batch'];
  const karpenter = { enabled: nodePools !== undefined && random.chance(0.95) };
  const config = { ...randomConfig(random, lease), karpenter };
  // Only here is a percentage more than the least that it allows. Half of 13 or 15 must be rounded.
  if (!nodePools && random.chance(0.06)) {
    Object.assign(pools, { web: 7, batch: random.pick([6, 8]) });
    config.limits.maxPerDay = '50%';
  }
  return {
    config,
    pools,
    nodePools,
    lease,
    zones: random.chance(0.3) ? ['cn-north-1a'] : undefined,
    replicas: random.chance(0.15) ? ['web-1', 'web-2'].slice(0, count) : count,
  };
}

const OUT_OF_SCOPE = [
  { labels: { [OPT_IN]: null } },
  { labels: { [OPT_OUT]: 'true' } },
  { labels: { 'karpenter.sh/nodepool': 'default', [POOL]: null }, standalone: true },
  { labels: { 'eks.amazonaws.com/compute-type': 'auto', [POOL]: null }, standalone: true },
  { node: { providerId: 'eks-hybrid:///cn-north-1/sim/i-00000000000000001' }, standalone: true },
  { standalone: true },
];

function addWorkloads(world: World, random: Random) {
  const on = (count: number) =>
    Array.from({ length: count }, () => random.pick(world.machines).name);
  const add = (chance: number, workload) => random.chance(chance) && world.workloads.add(workload);
  const dns = { namespace: 'kube-system', pod: { labels: { 'k8s-app': 'kube-dns' } } };
  const volumeDetachesIn = random.pick(['5s', '30s', '10m']);
  const unready = random.between(0, 1);
  add(0.6, { name: 'cart', on: on(3), minAvailable: random.pick([2, 2, 3]), unready });
  add(0.5, { name: 'db', kind: 'StatefulSet', on: on(2), minAvailable: 1, volumeDetachesIn });
  add(0.3, { name: 'shard', kind: 'StatefulSet', on: on(2), volumeDetachesIn, local: true });
  add(0.12, { name: 'ledger', kind: 'StatefulSet', on: on(1), hostPath: true });
  const [home] = on(1);
  const pinned = { hostPaths: ['/data/pg'], nodeTerms: onlyOn(home) };
  add(0.12, { name: 'postgres', kind: 'StatefulSet', on: [home], pod: pinned });
  add(0.3, { name: 'coredns', on: on(2), ...dns });
  add(0.3, { name: 'slow', on: on(2), stopsIn: '90s' });
  add(0.2, { name: 'proxy', kind: 'Mirror', on: on(2) });
  add(0.2, { name: 'backup', kind: 'Job', on: on(2) });
  add(0.1, { name: 'debug', kind: 'Bare', on: on(1) });
  add(0.1, { name: 'cache', on: on(1), pod: { usesEmptyDir: true } });
  add(0.1, { name: 'training', on: on(1), pod: { doNotDisrupt: 'true' } });
  add(0.1, { name: 'big', on: on(1), pod: { requests: { cpu: 3700 } } });
  const tolerant = { tolerations: [{ key: UNSCHEDULABLE }] };
  const hosts = on(2);
  const gateway = { on: [...hosts, ...hosts], minAvailable: 3, returns: random.chance(0.7) };
  add(0.3, { name: 'gateway', ...gateway, pod: tolerant });
  add(0.2, { name: 'mount', kind: 'Helper', on: on(2) });
  const runsFor = random.pick(['10m', '40m']);
  add(0.2, { name: 'batch', kind: 'Job', on: on(2), runsFor, pod: { safeToEvict: 'false' } });
  add(0.05, { name: 'broker', on: on(1), stopsIn: '45m', grace: '1h' });
}

function addLoadBalancers(world: World, random: Random) {
  const { targetGroups, workloads, machines } = world;
  if (random.chance(0.15)) targetGroups.all.push({ name: 'legacy', attachedTo: 'web' });
  if (!random.chance(0.5)) return;
  const budget = random.pick([{}, { minAvailable: 1 }, { minAvailable: 1, unready: 1 }]);
  workloads.add({ name: 'ingress', on: [random.pick(machines).name], ...budget });
  const drainsIn = random.pick(['0s', '30s', '5m', '1h']);
  targetGroups.all.push({ name: 'ingress', local: 'ingress', drainsIn });
}

/** Most NodePools are full, as Karpenter keeps them. */
function furnishNodePools(world: World, random: Random) {
  const { karpenter, aws, workloads } = world;
  karpenter.pollsStatus = random.chance(0.5);
  karpenter.hasQueue = random.chance(0.3);
  karpenter.placeholders.bindIn = random.pick([0, 0, '8s']);
  aws.hidesManaged = random.chance(0.5);
  for (const name of karpenter.pools.keys()) {
    aws.group(name).successorsJoin = true;
    if (!random.chance(0.6)) continue;
    const nodeTerms = [[{ key: NODE_POOL, operator: 'In' as const, values: [name] }]];
    const on = world.pool(name).map((machine) => machine.name);
    workloads.add({ name: `${name}-worker`, on, pod: { requests: { cpu: 2200 }, nodeTerms } });
  }
  if (random.chance(0.2)) karpenter.runOn(random.pick(world.pool('flex')).name);
}

/** Nodes that must be left alone, machines with quirks, workloads and a cloud of some temper. */
export function furnish(world: World, random: Random) {
  for (const options of random.some(OUT_OF_SCOPE, 0.15)) world.addMachine('other', options);
  for (const machine of world.machines) {
    machine.bootsIn = random.pick(['20s', '60s', '60s', '5m', '20m']);
    machine.terminatesIn = random.chance(0.06) ? '20m' : random.pick(['10s', '30s', '1m']);
    machine.protected = random.chance(0.03);
    machine.ignoresReboot = random.chance(0.08);
    if (random.chance(0.2)) machine.ssmAgent = random.pick(['down', 'stuck', 'failing'] as const);
  }
  if (random.chance(0.1)) for (const machine of world.machines) machine.ssmAgent = 'down';
  for (const group of Object.values(world.aws.groups)) {
    group.joinsIn = random.pick(['40s', '90s', '4m']);
    group.healthChecksIn = random.pick([undefined, '20s', '1m', '2m']);
    group.terminationHook = random.pick([0, '15m']);
    group.successorsJoin = random.chance(0.92);
    if (random.chance(0.3)) group.successorZone = random.pick(world.zones);
  }
  world.aws.readsLag = random.pick([0, 0, '5s', '20s']);
  world.aws.detachesIn = random.pick(['1s', '5s', '1m']);
  world.aws.nodeCollectedIn = random.pick(['2s', '5s', '5s', '10m']);
  world.prometheus.resolvesIn = random.pick(['5s', '15s', '1m']);
  if (random.chance(0.15)) world.prometheus.twinLags = random.pick(['2s', '20s']);
  world.prometheus.detectorStartsIn = random.pick([0, '10s', '45s']);
  world.prometheus.skew = random.pick([0, 0, 0, -160_000, -20_000, 20_000, 160_000]);
  world.fleet.restartsIn = random.pick(['1s', '10s', '2m']);
  addWorkloads(world, random);
  addLoadBalancers(world, random);
  if (world.karpenter.pools.size > 0) furnishNodePools(world, random);
}
