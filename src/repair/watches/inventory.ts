import type { Cloud } from '../../cloud/port.js';
import { instanceIdOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Cluster } from '../../cluster/port.js';
import type { Config } from '../../config/schema.js';
import { Mix, traitsOfNode, type Traits } from '../../history/traits.js';
import type { Clock, Millis } from '../../support/clock.js';
import { distinct } from '../../support/collections.js';
import { MINUTE, SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import type { Log } from '../../support/log.js';

const LEAST_GAP = 10 * SECOND;
const GAP_AFTER_FAILURE = 10 * MINUTE;

/**
 * What the fleet's machines are made of. Only a managed node group labels a Node with its AMI, so
 * EC2 is asked about all the others at once, when a fault first calls for it. No pass waits for that.
 */
export class Inventory {
  readonly mix = new Mix();
  /** What each node adds to the mix, by its name. */
  private readonly counted = new Map<string, Traits>();
  /** By instance ID. Undefined for one that EC2 does not know. */
  private images = new Map<string, string | undefined>();
  private nextAskAt: Millis = -Infinity;
  private asking = false;
  private failing = false;

  constructor(
    private readonly services: {
      clock: Clock;
      cloud: Cloud;
      cluster: Cluster;
      config: Config;
      log: Log;
    },
  ) {}

  traitsOf(node: Node): Traits {
    return traitsOfNode(node, this.services.config.nodes.poolLabels, this.images);
  }

  recount(): void {
    for (const { name } of this.services.cluster.nodes()) this.nodeChanged(name);
  }

  nodeChanged(name: string): void {
    const before = this.counted.get(name);
    if (before) this.mix.count(before, -1);
    this.counted.delete(name);
    const node = this.services.cluster.node(name);
    if (!node || !instanceIdOf(node)) return;
    const traits = this.traitsOf(node);
    this.counted.set(name, traits);
    this.mix.count(traits, 1);
  }

  /** Asks for the node's AMI if need be. Returns when to look again, if an answer is to be expected. */
  learn(node: Node): Millis {
    const id = unlabelledInstance(node);
    if (!id || this.images.has(id)) return Infinity;
    const now = this.services.clock.now();
    if (!this.asking && now >= this.nextAskAt) void this.ask(id);
    if (this.asking) return now + SECOND;
    return this.failing ? Infinity : this.nextAskAt;
  }

  private async ask(wanted: string): Promise<void> {
    const { clock, cloud, cluster, log } = this.services;
    const ids = distinct([wanted, ...[...cluster.nodes()].map(unlabelledInstance)]);
    this.asking = true;
    try {
      const found = await cloud.listImages(ids.filter((id) => !this.images.has(id)));
      this.images = new Map(ids.map((id) => [id, found.get(id) ?? this.images.get(id)]));
      this.recount();
      this.failing = false;
    } catch (error) {
      log.warn({ error: describeError(error) }, "could not ask for the nodes' AMIs");
      this.failing = true;
    }
    this.nextAskAt = clock.now() + (this.failing ? GAP_AFTER_FAILURE : LEAST_GAP);
    this.asking = false;
  }
}

function unlabelledInstance(node: Node): string | undefined {
  return node.ami ? undefined : instanceIdOf(node);
}
