import { instanceIdOf, NO_POOL, poolOf, zoneOf } from '../cluster/machine.js';
import type { Node } from '../cluster/model.js';
import type { MachineRecord } from '../reports/fault-context.js';

/** What machines can have in common. */
export const TRAITS = ['pool', 'ami', 'kernel', 'instanceType', 'zone'] as const;

export type Trait = (typeof TRAITS)[number];
export type Traits = Partial<Record<Trait, string>>;

/** How `--by` and the metrics spell each trait. */
export const GROUPING_OF = {
  pool: 'pool',
  ami: 'ami',
  kernel: 'kernel',
  instanceType: 'instance-type',
  zone: 'zone',
} as const;

export const GROUPINGS = ['problem', ...Object.values(GROUPING_OF), 'workload'] as const;

export type Grouping = (typeof GROUPINGS)[number];

/** `images` has the AMIs that only EC2 could tell, by instance ID. */
export function traitsOfNode(
  node: Node,
  poolLabels: string[],
  images: ReadonlyMap<string, string | undefined>,
): Traits {
  return {
    pool: poolOf(node, poolLabels) ?? NO_POOL,
    ami: node.ami ?? images.get(instanceIdOf(node) ?? ''),
    kernel: node.kernel,
    instanceType: node.labels['node.kubernetes.io/instance-type'],
    zone: zoneOf(node),
  };
}

/** How common each value is among some machines. Those whose value is unknown are left out. */
export class Mix {
  private readonly counts = new Map<Trait, Map<string, number>>();
  private readonly totals = new Map<Trait, number>();

  constructor(machines: Traits[] = []) {
    for (const machine of machines) this.count(machine, 1);
  }

  /** Adds a machine, or takes one out that was added. */
  count(machine: Traits, by: 1 | -1): void {
    for (const trait of TRAITS) {
      const value = machine[trait];
      if (value === undefined) continue;
      const counts = this.counts.get(trait) ?? new Map<string, number>();
      const count = (counts.get(value) ?? 0) + by;
      if (count > 0) counts.set(value, count);
      else counts.delete(value);
      this.counts.set(trait, counts);
      this.totals.set(trait, (this.totals.get(trait) ?? 0) + by);
    }
  }

  commonest(trait: Trait): [value: string, count: number] | undefined {
    return [...(this.counts.get(trait) ?? [])].sort((a, b) => b[1] - a[1])[0];
  }

  /** A value that is not in the mix is that of one machine which has only just joined. */
  shareOf(trait: Trait, value: string): number {
    const count = this.counts.get(trait)?.get(value);
    const total = this.totals.get(trait) ?? 0;
    return roundShare(count ? count / total : 1 / (total + 1));
  }

  sharesOf(machine: Traits): MachineRecord['shares'] {
    const shares: MachineRecord['shares'] = {};
    for (const trait of TRAITS) {
      const value = machine[trait];
      if (value !== undefined) shares[trait] = this.shareOf(trait, value);
    }
    return shares;
  }
}

export function roundShare(share: number): number {
  return Number(share.toPrecision(3));
}
