import { NODE_CLAIMS, NODE_POOLS, type ApiClient } from './api/index.js';
import { unlessConflict } from './conflict.js';
import type { NodeClaim, NodePool } from './model.js';
import type { Karpenter } from './port.js';
import { nodeClaimSchema, nodePoolSchema } from './wire/index.js';

export class KubernetesKarpenter implements Karpenter {
  constructor(private readonly api: ApiClient) {}

  readClaim(name: string): Promise<NodeClaim | undefined> {
    return this.api.get({ ...NODE_CLAIMS, name }, nodeClaimSchema);
  }

  readPool(name: string): Promise<NodePool | undefined> {
    return this.api.get({ ...NODE_POOLS, name }, nodePoolSchema);
  }

  deleteClaim(
    { name, uid }: Pick<NodeClaim, 'name' | 'uid'>,
    how?: { dryRun: true },
  ): Promise<void> {
    return unlessConflict(this.api.delete({ ...NODE_CLAIMS, name }, { uid }, how));
  }
}
