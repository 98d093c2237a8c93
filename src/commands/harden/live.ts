import { connect, hasCode } from '../../cluster/api/index.js';
import { loadConfig } from '../../config/load.js';
import { distinct } from '../../support/collections.js';
import { UserError } from '../../support/errors.js';
import { poolNameOf } from '../audit/machines.js';
import { readNodes, readPods } from '../audit/read/cluster.js';
import type { LiveCluster } from './pools.js';

export interface LiveOptions {
  kubeconfig?: string;
  context?: string;
  config?: string;
  pool?: string;
}

export async function readLiveCluster(options: LiveOptions): Promise<LiveCluster> {
  const { pool } = options;
  const { poolLabels } = loadConfig(options.config).nodes;
  const api = connect(options);
  const all = await readNodes(api);
  const nodes = all.filter((node) => pool === undefined || poolNameOf(node, poolLabels) === pool);
  if (pool !== undefined && nodes.length === 0) {
    const pools = distinct(all.map((node) => poolNameOf(node, poolLabels))).join(', ') || 'none';
    throw new UserError(`no node is in pool ${JSON.stringify(pool)}; the pools are: ${pools}`);
  }
  const pods = await readPods(api).catch((error: unknown) => {
    if (hasCode(error, 403)) return undefined;
    throw error;
  });
  return { nodes, pods, poolLabels };
}
