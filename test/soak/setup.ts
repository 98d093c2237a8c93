import { startLab } from '../lab/index.js';
import { deploy, onNodePool } from '../lab/workloads.js';

export const LIMITS = { maxConcurrent: 2, maxConcurrentPerPool: 1, maxConcurrentUnreachable: 1 };

/** These get faults like the rest, and must never be touched. */
const BYSTANDERS = {
  unlisted: { size: 1, optIn: false },
  excused: { size: 1, labels: { 'npd-node-replace-disabled': 'true' } },
};
export const isBystander = (pool: string) => pool in BYSTANDERS;

/** Its one machine falls sick again and again, so that a report fills up. */
export const SCAPEGOAT = 'sickly';

export const POOLS = {
  web: { size: 6, shutdownTime: 2000 },
  queue: { size: 5, shutdownTime: 2000, joinTime: 3000 },
  [SCAPEGOAT]: { size: 1 },
  ...BYSTANDERS,
};

/** Karpenter's. Each of its nodes is full, so that every drain needs a placeholder. */
export const NODE_POOL = 'batch';
export const NODE_POOL_SIZE = 3;

// The lab divides these by 20. An outage is not sped up, so the deadlines must outlast one.
const config = {
  limits: {
    ...LIMITS,
    maxPerDay: 1000,
    maxPerNodePerDay: 1000,
    maxUnhealthy: '50%',
    minInterval: '20s',
    escalationWindow: '0s',
  },
  karpenter: { enabled: true },
  reboot: { timeout: '30m' },
  replace: { timeout: '30m' },
  verify: { timeout: '20m', restartTimeout: '5m' },
};

export function startSoakLab(progress: (message: string) => void) {
  return startLab({
    pools: POOLS,
    nodePools: { [NODE_POOL]: { terminationGracePeriod: '10m' } },
    values: { config },
    replicas: 0,
    nodeGrace: 20_000,
    progress,
  });
}

export async function deployWorkloads(kube) {
  await deploy(kube, { name: 'cart', pool: 'web', replicas: 8, minAvailable: 7 });
  await deploy(kube, {
    name: 'broker',
    kind: 'StatefulSet',
    pool: 'queue',
    replicas: 5,
    minAvailable: 3,
  });
  await deploy(kube, {
    name: 'worker',
    pool: NODE_POOL,
    spec: onNodePool(NODE_POOL, '3'),
    replicas: NODE_POOL_SIZE,
    minAvailable: NODE_POOL_SIZE - 1,
  });
  await deploy(kube, { name: 'agent', kind: 'DaemonSet', pool: 'web', replicas: POOLS.web.size });
}
