import { describe } from 'vitest';
import { cloudPort } from '../sim/ports/services.js';
import { World } from '../sim/world.js';
import { Replica } from '../sim/world/replica.js';
import { cloudContract } from './cloud.js';
import { clusterContract } from './cluster.js';
import { reportStoreContract } from './report-store.js';
import type { Stage } from './stage.js';

async function open(): Promise<Stage> {
  const world = new World({ pools: { web: 2 }, empty: true });
  world.replicas = [new Replica(world, 'one'), new Replica(world, 'other')];
  const [one, other] = world.replicas;
  /** Virtual time passes only while someone waits for it. */
  const driven = (port) =>
    new Proxy(port, {
      get:
        (_, method) =>
        (...args) => {
          const result = port[method](...args);
          return result instanceof Promise ? world.await(result) : result;
        },
    });

  return {
    cluster: driven(one.cluster),
    reports: driven(one.reports),
    otherReports: driven(other.reports),
    cloud: driven(cloudPort(one)),
    pool: 'web',
    nodes: [...world.machines],
    async eventually(check) {
      for (let second = 0; second < 600; second++) {
        const result = await check();
        if (result) return result;
        await world.run('1s');
      }
      throw new Error(`Never: ${check}`);
    },
    async deploy(options) {
      world.workloads.add({ name: 'web', kind: 'StatefulSet', on: ['web-1', 'web-2'], ...options });
    },
    async deployOne(strategy) {
      const deployment = strategy === 'Recreate' ? 'recreate' : 'rolling';
      world.workloads.add({ name: 'web', on: ['web-1'], minAvailable: 1, deployment });
    },
    die: ({ name }) => world.machine(name).die(),
    stopAgent: ({ name }) => (world.machine(name).ssmAgent = 'down'),
    denyReboots: () => world.aws.denied.add('reboot'),
    pause: async (reason) => world.nodes.setPause(reason && { reason }),
  };
}

describe('the simulator', () => {
  clusterContract(open);
  reportStoreContract(open);
  cloudContract(open);
});
