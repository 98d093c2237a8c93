import type { Instance, Membership } from '../../cloud/port.js';
import { instanceIdOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';

/** What AWS last said of a NotReady node's machine. A field is absent if it has never answered. */
export interface MachineFacts {
  membership?: Membership;
  state?: Instance['state'];
}

/** By instance ID. A machine that AWS has not been asked about yet has no entry. */
export type Machines = ReadonlyMap<string, MachineFacts>;

export function machineOf(node: Node, machines: Machines | undefined): MachineFacts | undefined {
  return machines?.get(instanceIdOf(node) ?? '');
}

/** The ID of a machine that is worth asking about. */
export function doubtfulInstance(node: Node): string | undefined {
  return node.ready === 'True' ? undefined : instanceIdOf(node);
}

/** Its answer is moments away. Without `machines`, nobody asks. */
export function isUnasked(node: Node, machines: Machines | undefined): boolean {
  const id = doubtfulInstance(node);
  return id !== undefined && machines?.has(id) === false;
}

export function isInStandby(machine: MachineFacts | undefined): boolean {
  return machine?.membership?.lifecycle.endsWith('Standby') === true;
}

/** A spare in a warm pool, or an instance that a person has put in Standby. */
export function isOffOnPurpose(machine: MachineFacts | undefined): boolean {
  return isInStandby(machine) || machine?.membership?.lifecycle.startsWith('Warmed:') === true;
}

export function isLeavingGroup(machine: MachineFacts | undefined): boolean {
  return /^(Terminat|Detach)/.test(machine?.membership?.lifecycle ?? '');
}
