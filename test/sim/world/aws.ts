import {
  CloudError,
  type CommandRequest,
  type CommandResult,
  type Message,
} from '../../../src/cloud/port.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import type { Machine, MachineOptions } from './machine.js';

export interface AutoScalingGroup {
  suspendedProcesses: string[];
  refreshing: boolean;
  /** EKS says that its node group is `UPDATING`. */
  updating: boolean;
  /** How soon it acts on a member that has stopped. Without it, the group checks nobody's health. */
  healthChecksIn?: Span;
  /** How long a managed group holds such a member, trying to drain its dead kubelet. */
  terminationHook: Span;
  /** The owner's own termination hooks, with how long each holds a member. */
  hooks?: Record<string, Span>;
  /** Its machines run in a capacity reservation of this size, and EC2 has no others. */
  reservation?: { size: number; isTargeted: boolean };
  maxSize?: number;
  /** From a member's leaving to its successor's registration. */
  joinsIn: Span;
  successorsJoin: boolean;
  /** By default the zone of the member that left. */
  successorZone?: string;
  /** Called for each successor before it has a Node. */
  onLaunch?: (successor: Machine) => void;
  /** Called for each successor once it is Ready. */
  onJoin?: (successor: Machine) => void;
}

interface Command extends CommandRequest {
  id: string;
  sentAt: number;
  result: CommandResult;
}

/** EC2, Auto Scaling, SSM and SNS. */
export class Aws {
  groups: Record<string, AutoScalingGroup> = {};
  commands: Command[] = [];
  notices: (Message & { at: number })[] = [];
  denied = new Set<'reboot' | 'terminate' | 'detach' | 'sendCommand'>();
  /** For this long, reads do not show a launch, detach, termination or command. */
  readsLag: Span = 0;
  /** The account hides the instances of Auto Mode. */
  hidesManaged = false;
  detachesIn: Span = '5s';
  /** How often the cloud controller looks for Nodes that are not Ready and have no instance. */
  nodeCollectedIn: Span = '5s';

  constructor(private world: World) {}

  /** The cloud controller's rounds, from an instance's end until its Node is on its way. */
  collectNode(machine: Machine) {
    this.world.clock.after(this.nodeCollectedIn, () => {
      if (machine.node?.ready === 'True') this.collectNode(machine);
      else machine.deleteNode('cloud');
    });
  }

  /** Auto Scaling replaces a stopped member at its next look, and an impaired one after minutes. */
  checkHealth(machine: Machine) {
    const { clock, timeline } = this.world;
    const { healthChecksIn, terminationHook, suspendedProcesses } = this.group(machine.pool);
    const isUnhealthy = () => machine.state === 'stopped' || machine.impaired;
    if (healthChecksIn === undefined || !isUnhealthy()) return;
    clock.after(millis(healthChecksIn) + (machine.state === 'stopped' ? 0 : millis('3m')), () => {
      if (!isUnhealthy() || !machine.group || machine.lifecycle !== 'InService') return;
      if (suspendedProcesses.includes('Launch')) return;
      timeline.note('aws', `finds ${machine.name} unhealthy`);
      machine.leftAt = clock.now();
      machine.lifecycle = 'Terminating:Wait';
      clock.after('10s', () => this.launch(machine.pool, machine.zone));
      clock.after(terminationHook, () => {
        machine.lifecycle = 'Terminating:Proceed';
        machine.terminate();
        clock.after('1m', () => (machine.group = undefined));
      });
    });
  }

  /** EKS cordons the old members, and replaces none here. Returns a function that ends the update. */
  updateNodeGroup(pool: string) {
    const outdated = this.members(pool);
    this.world.timeline.note('aws', `updates the node group ${pool}`);
    this.group(pool).updating = true;
    for (const machine of outdated) {
      machine.outdated = true;
      machine.cordon();
    }
    return () => {
      this.world.timeline.note('aws', `rolls the update of ${pool} back`);
      this.group(pool).updating = false;
      for (const machine of outdated) machine.outdated = undefined;
    };
  }

  group(name: string) {
    return (this.groups[name] ??= {
      suspendedProcesses: [],
      refreshing: false,
      updating: false,
      terminationHook: '15m',
      joinsIn: '90s',
      successorsJoin: true,
    });
  }

  find(instanceId: string) {
    return this.world.machines.find((machine) => machine.instanceId === instanceId);
  }

  visible(since: number) {
    return this.world.clock.now() >= since + millis(this.readsLag);
  }

  hides(instanceId: string) {
    return this.hidesManaged && this.find(instanceId)?.managed;
  }

  /** As a read shows it. */
  describe(instanceId: string) {
    const machine = this.find(instanceId);
    if (!machine || !this.visible(machine.launchedAt) || this.hides(instanceId)) return undefined;
    const { impaired, managed, shutDownAt = -Infinity, shutDownFrom } = machine;
    const state = this.visible(shutDownAt) ? machine.state : shutDownFrom;
    const reservationId = this.groups[machine.pool]?.reservation && machine.pool;
    return {
      state,
      impaired: impaired && state === 'running',
      managed,
      ...(reservationId && { reservationId }),
    };
  }

  describeReservation(pool: string) {
    const { size, isTargeted } = this.group(pool).reservation;
    const used = this.world.pool(pool).filter(({ state }) => state !== 'terminated');
    return { isFull: used.length >= size, isTargeted };
  }

  terminateInGroup(instanceId: string) {
    const machine = this.target('terminate', instanceId);
    if (!machine.group || machine.lifecycle !== 'InService')
      throw new CloudError('rejected', `ValidationError: ${instanceId} is not InService`);
    const { clock, timeline } = this.world;
    const hooks = Object.entries(this.group(machine.pool).hooks ?? {});
    timeline.act('terminate', machine, 'through its group');
    machine.leftAt = clock.now();
    machine.lifecycle = 'Terminating:Wait';
    clock.after('10s', () => this.launch(machine.pool, machine.zone));
    clock.after(Math.max(0, ...hooks.map(([, span]) => millis(span))), () => {
      for (const [name] of hooks)
        timeline.note('aws', `has run the hook ${name} on ${machine.name}`);
      machine.lifecycle = 'Terminating:Proceed';
      machine.terminate();
      clock.after('1m', () => (machine.group = undefined));
    });
  }

  /** As a read shows it. */
  membership({ group, lifecycle, pool, leftAt = -Infinity }: Machine) {
    if (!this.visible(leftAt)) return { group: pool, lifecycle: 'InService' };
    return group && { group, lifecycle };
  }

  members(group: string) {
    return this.world.machines.filter((machine) => machine.group === group);
  }

  /** The instance that a change is aimed at, if the change is allowed. */
  target(action, instanceId: string) {
    if (this.denied.has(action) || this.find(instanceId)?.nodePool?.kind === 'auto') {
      throw new CloudError('denied', `UnauthorizedOperation: not authorized to ${action}`);
    }
    const machine = this.find(instanceId);
    if (!machine) throw new CloudError('rejected', `InvalidInstanceID.NotFound: ${instanceId}`);
    return machine;
  }

  reboot(instanceId: string) {
    const machine = this.target('reboot', instanceId);
    if (machine.state === 'stopped') throw new CloudError('rejected', 'IncorrectState');
    this.world.timeline.act('reboot', machine);
    machine.reboot();
  }

  terminate(instanceId: string, hung = false) {
    const machine = this.target('terminate', instanceId);
    if (machine.state === 'terminated' || machine.state === 'shutting-down') return;
    if (machine.protected) throw new CloudError('denied', 'OperationNotPermitted: it is protected');
    this.world.timeline.act('terminate', machine);
    machine.terminate({ skipShutdown: hung });
  }

  tag(instanceId: string, group: string | undefined) {
    const machine = this.target('tag', instanceId);
    if (machine.detachedTag !== group) this.world.timeline.act(group ? 'tag' : 'untag', machine);
    machine.detachedTag = group;
  }

  detach(instanceId: string, group: string) {
    const machine = this.target('detach', instanceId);
    if (machine.group !== group || machine.lifecycle !== 'InService') {
      throw new CloudError('rejected', `ValidationError: ${instanceId} is not part of ${group}`);
    }
    this.world.timeline.act('detach', machine);
    this.leaveGroup(machine, 'Detaching');
  }

  /** The group keeps its capacity, so it launches a successor. */
  leaveGroup(machine: Machine, lifecycle = 'Terminating') {
    if (!machine.group || machine.lifecycle !== 'InService') return;
    machine.leftAt = this.world.clock.now();
    machine.lifecycle = lifecycle;
    this.world.clock.after(this.detachesIn, () => (machine.group = undefined));
    this.world.clock.after('10s', () => this.launch(machine.pool, machine.zone));
  }

  launch(pool: string, zone?: string, options?: MachineOptions) {
    const { clock, timeline } = this.world;
    const group = this.group(pool);
    if (group.suspendedProcesses.includes('Launch')) return undefined;
    if (group.reservation && this.describeReservation(pool).isFull)
      return void clock.after('1m', () => this.launch(pool, zone, options));
    const machine = this.world.createMachine(pool, {
      zone: group.successorZone ?? zone,
      ...options,
    });
    timeline.note('aws', `launches ${machine.name} (${machine.instanceId})`);
    machine.state = 'pending';
    machine.lifecycle = 'Pending';
    group.onLaunch?.(machine);
    clock.after(millis(group.joinsIn) / 2, () => {
      if (machine.state !== 'pending') return;
      machine.state = 'running';
      machine.lifecycle = 'InService';
    });
    if (!group.successorsJoin) return machine;
    clock.after(group.joinsIn, () => {
      if (machine.state !== 'running') return;
      machine.register();
      clock.after('10s', () => {
        machine.refresh();
        group.onJoin?.(machine);
      });
    });
    return machine;
  }

  sendCommand(request: CommandRequest) {
    const { clock, timeline } = this.world;
    const machine = this.target('sendCommand', request.instanceId);
    if (machine.ssmAgent === 'down' || machine.state !== 'running') {
      throw new CloudError('rejected', 'InvalidInstanceId: the instance is not in a valid state');
    }
    if (request.token.length > 100) throw new CloudError('rejected', 'ValidationException');
    if (!request.document) timeline.act('command', machine, request.action);
    const id = `command-${this.commands.length + 1}`;
    const command: Command = { ...request, id, sentAt: clock.now(), result: { state: 'running' } };
    this.commands.push(command);
    if (request.document) {
      this.world.actions.runDocument(id, request, machine);
      return id;
    }
    clock.after('8s', () => {
      if (!machine.reachable || machine.ssmAgent === 'stuck') return;
      if (machine.ssmAgent === 'failing') this.finish(id, 'failed', 'Job for the unit failed');
      else if (this.finish(id, 'succeeded', 'done')) machine.cure(request.action);
    });
    clock.after(2 * Math.max(30_000, request.timeout), () => this.finish(id, 'failed', 'TimedOut'));
    return id;
  }

  finish(id: string, state: 'succeeded' | 'failed', output: string) {
    const command = this.commands.find((each) => each.id === id);
    if (command?.result.state !== 'running') return false;
    command.result = { state, output, ...(output === 'Cancelled' && { unheard: true }) };
    return true;
  }

  publish(message: Message) {
    const { subject, body } = message;
    if (!/^[ -~]{1,99}$/.test(subject) || body === '' || Buffer.byteLength(body) > 262_144) {
      throw new CloudError('rejected', 'InvalidParameter: Subject or Message');
    }
    this.world.timeline.note('sns', subject);
    this.notices.push({ ...message, at: this.world.clock.now() });
  }
}
