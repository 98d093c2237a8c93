import type { Device, DeviceClaim, DeviceInventory, Node, Pod } from '../../cluster/model.js';
import { groupBy } from '../../support/collections.js';
import { meetsTerms } from './scheduling.js';

/**
 * Finds devices for pods with ResourceClaims, without evaluating a selector: one that took a
 * device takes any other that is equal in every trait that it names. What cannot be shown so
 * counts as no room.
 */
export class DevicePlan {
  private readonly byId: Map<string, Device>;
  private readonly byNode: Map<string, Device[]>;
  private readonly claimsByPod: Map<string, { claim: DeviceClaim }[]>;
  private readonly taken: Set<string>;

  constructor({ devices, claims }: DeviceInventory) {
    this.byId = new Map(devices.map((device) => [device.id, device]));
    this.byNode = groupBy(devices, (device) => device.nodeName);
    const uses = claims.flatMap((claim) => claim.users.map((uid) => ({ uid, claim })));
    this.claimsByPod = groupBy(uses, ({ uid }) => uid);
    const allocated = claims.flatMap((claim) => claim.deviceIds);
    this.taken = new Set(allocated.flatMap((id) => this.byId.get(id)?.occupies ?? []));
  }

  canPlace(pod: Pod, node: Node): boolean {
    return this.choose(pod, node) !== undefined;
  }

  place(pod: Pod, node: Node): void {
    for (const part of this.choose(pod, node) ?? []) this.taken.add(part);
  }

  /** What the pod would occupy on that node. */
  private choose(pod: Pod, node: Node): Set<string> | undefined {
    const claims = (this.claimsByPod.get(pod.uid) ?? []).map(({ claim }) => claim);
    if (claims.length < (pod.deviceClaims ?? 0)) return undefined;
    const offered = this.byNode.get(node.name) ?? [];
    const chosen = new Set<string>();
    const isFree = ({ tainted, occupies }: Device): boolean =>
      !tainted && occupies.every((part) => !this.taken.has(part) && !chosen.has(part));

    for (const claim of claims.filter(({ nodeTerms }) => !meetsTerms(node, nodeTerms))) {
      // It stays allocated for as long as another pod uses it, and draws this one back.
      if (claim.users.length > 1) return undefined;
      const held = claim.deviceIds.map((id) => this.byId.get(id));
      const kin = offered.filter(({ driver }) => held.some((each) => each?.driver === driver));
      if (claim.takesAll && !kin.every(isFree)) return undefined;
      for (const device of held) {
        const twin = device && kin.find((each) => isFree(each) && isAlike(each, device, claim));
        if (!twin) return undefined;
        for (const part of twin.occupies) chosen.add(part);
      }
      if (claim.takesAll) for (const part of kin.flatMap((each) => each.occupies)) chosen.add(part);
    }
    return chosen;
  }
}

function isAlike(a: Device, b: Device, { criteria }: DeviceClaim): boolean {
  const words = criteria.split(/\W+/);
  // A name may have a domain before its slash, which a selector writes apart.
  const isNamed = (trait: string): boolean => words.includes(trait.replace(/.*\//, ''));
  const named = Object.keys({ ...a.traits, ...b.traits }).filter(isNamed);
  return a.driver === b.driver && named.every((trait) => a.traits[trait] === b.traits[trait]);
}
