import { type LoadBalancers } from '../../../src/cloud/port.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import type { Machine } from './machine.js';
import type { Replica } from './replica.js';

export const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';

export interface TargetGroup {
  name: string;
  /** The workload behind it, if its Service has `externalTrafficPolicy: Local`. */
  local?: string;
  /** An Auto Scaling group that registers its members itself. The label then does nothing. */
  attachedTo?: string;
  /** Holds no node of this cluster. */
  foreign?: boolean;
  /** From the label to the controller's call. */
  noticesIn?: Span;
  /** The deregistration delay. */
  drainsIn?: Span;
}

/** Instance target groups, with the controller that keeps them. */
export class TargetGroups {
  all: TargetGroup[] = [];
  private excludedAt = new Map<Machine, number>();

  constructor(private world: World) {
    world.nodes.onChange.push((name) => {
      const machine = world.machines.findLast((each) => each.name === name);
      if (machine?.node?.labels[EXCLUDED] === undefined) this.excludedAt.delete(machine);
      else if (!this.excludedAt.has(machine)) this.excludedAt.set(machine, world.now);
    });
  }

  /** Registered, or still draining. */
  holds({ foreign, attachedTo, noticesIn = '5s', drainsIn = '5m' }: TargetGroup, machine: Machine) {
    if (foreign || (attachedTo && attachedTo !== machine.pool)) return false;
    const since = attachedTo ? machine.leftAt : this.excludedAt.get(machine);
    return since === undefined || this.world.now < since + millis(noticesIn) + millis(drainsIn);
  }
}

export function loadBalancersPort(replica: Replica): LoadBalancers {
  const { aws, targetGroups } = replica.world;
  const read = <T>(name: string, subject: string, effect: () => T) =>
    replica.call({ service: 'aws', name, subject, writes: false }, effect);
  const names = (groups: TargetGroup[]) => groups.map(({ name }) => name);
  return {
    list: () => read('listLoadBalancers', '', () => names(targetGroups.all)),
    holds: (name, id) =>
      read('holds', id, () =>
        targetGroups.all.some(
          (each) => each.name === name && targetGroups.holds(each, aws.find(id)),
        ),
      ),
    attachedTo: (id) =>
      read('attachedTo', id, () => {
        const { group, lifecycle } = aws.find(id);
        if (lifecycle !== 'InService') return [];
        return names(targetGroups.all.filter(({ attachedTo }) => group && attachedTo === group));
      }),
  };
}
