import type { DeviceInventory, OwnerReference } from '../../../src/cluster/model.js';
import type { World } from '../world.js';
import type { FaultOptions, Machine } from './machine.js';
import { onlyOn, type StoredPod } from './workloads.js';

interface Gpu {
  id: string;
  machine: Machine;
  card: string;
  /** It is one of a card's MIG partitions. */
  isPart: boolean;
}

const DRIVER = 'gpu.nvidia.com';

export const cardOf = ({ uid }: Machine, index: number) => `GPU-${uid}-${index}`;

/** A fault whose alert names one card. */
export function breakCard(
  machine: Machine,
  index: number,
  ladder: string,
  more: FaultOptions = {},
) {
  const labels = { gpu_uuid: cardOf(machine, index), ...more.labels };
  return machine.fault('GPUNeedsReset', ladder, { curedBy: [], ...more, labels });
}

/** Cards that DRA gives out: their slices, the claims of pods with `deviceClaims`, and taint rules. */
export class Gpus {
  /** Whether the API server has DeviceTaintRule. */
  servesRules = true;
  devices: Gpu[] = [];
  /** The owner of each tainted device's rule. */
  rules = new Map<string, OwnerReference>();
  private claims = new Map<StoredPod, Gpu>();

  constructor(private world: World) {
    world.workloads.onChange.push((pod) => {
      if (pod.finished || !world.workloads.pods.has(pod)) this.claims.delete(pod);
      else if (pod.deviceClaims && pod.machine && !this.claims.has(pod))
        this.claims.set(pod, this.freeOn(pod.nodeName));
    });
  }

  /** A device is named by its minor number, which is not its index. */
  install(machine: Machine, cards: number, partitions = 1) {
    for (let count = 0; count < cards * partitions; count++) {
      const id = `${DRIVER}/${machine.name}/gpu-${cards * partitions - 1 - count}`;
      const card = cardOf(machine, Math.floor(count / partitions));
      this.devices.push({ id, machine, card, isPart: partitions > 1 });
    }
  }

  usedBy(pod: StoredPod) {
    return this.claims.get(pod);
  }

  freeOn(nodeName: string) {
    const taken = [...this.claims.values()];
    return this.offered.find(
      (each) => each.machine.name === nodeName && !taken.includes(each) && !this.rules.has(each.id),
    );
  }

  /** The cards that have a rule. */
  get withdrawn() {
    return [
      ...new Set(this.devices.filter(({ id }) => this.rules.has(id)).map(({ card }) => card)),
    ];
  }

  inventory(): DeviceInventory {
    return {
      devices: this.offered.map(({ id, machine, card, isPart }) => ({
        id,
        driver: DRIVER,
        nodeName: machine.name,
        traits: { [isPart ? 'parentUUID' : 'uuid']: JSON.stringify({ string: card }) },
        occupies: [id],
        tainted: this.rules.has(id),
      })),
      claims: [...this.claims].map(([{ uid, nodeName }, { id }]) => ({
        users: [uid],
        deviceIds: [id],
        nodeTerms: onlyOn(nodeName),
        criteria: '',
        takesAll: false,
      })),
    };
  }

  createRule(id: string, owner: OwnerReference) {
    if (!this.servesRules || this.rules.has(id)) return this.servesRules;
    const { machine, card } = this.devices.findLast((each) => each.id === id);
    this.world.timeline.act('withdraw', machine, card);
    this.rules.set(id, owner);
    return true;
  }

  deleteRule(id: string) {
    if (!this.rules.has(id)) return;
    const { machine, card } = this.devices.findLast((each) => each.id === id);
    this.world.timeline.act('unwithdraw', machine, card);
    this.rules.delete(id);
    this.world.workloads.schedule();
  }

  /** The garbage collector, once a report is gone. */
  collect(report: string) {
    for (const [id, { name }] of this.rules) if (name === report) this.rules.delete(id);
  }

  private get offered() {
    return this.devices.filter(({ machine }) => machine.node);
  }
}
