import { Gauge, type Registry } from 'prom-client';
import type { Node } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import { isOffOnPurpose, machineOf, type Machines } from '../policy/fleet/machines.js';
import { exclusionOf } from '../policy/guards/scope.js';
import { PREFIX } from './counters.js';

export interface InstanceFacts {
  nodes: Iterable<Node>;
  machines: Machines | undefined;
  config: Config;
}

/** A rule repairs by this, so no node is left out to bound the series. Ready nodes have none. */
export function addInstanceMetrics(
  registry: Registry,
  read: () => InstanceFacts | undefined,
): void {
  new Gauge({
    name: `${PREFIX}instance_state`,
    help: "1 for EC2's state of each opted-in node that is not Ready, unless it is in a warm pool or Standby. Leader only.",
    labelNames: ['node', 'state'],
    registers: [registry],
    collect() {
      this.reset();
      const facts = read();
      if (!facts?.machines?.size) return;
      for (const node of facts.nodes) {
        const machine = machineOf(node, facts.machines);
        if (!machine?.state || isOffOnPurpose(machine) || exclusionOf(node, facts.config)) continue;
        this.set({ node: node.name, state: machine.state }, 1);
      }
    },
  });
}
