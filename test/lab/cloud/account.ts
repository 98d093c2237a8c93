import { EventEmitter } from 'node:events';
import type { Moto } from './moto.js';
import { valuesOf } from './wire.js';

export interface Instance {
  id: string;
  /** The group or NodePool that launched it. */
  group: string;
  inGroup: boolean;
  zone: string;
  state: 'running' | 'stopped' | 'shutting-down' | 'terminated';
  /** Set these three to change what AWS reports. */
  impaired: boolean;
  console: string;
  /** Runs an SSM command and resolves to its output. Absent while the agent is offline. */
  agent?: (action: string) => Promise<string>;
  /** When the machine went off, in epoch milliseconds. */
  offAt?: number;
  /** Its group's termination hook, which holds it in `Terminating:Wait` while it runs. */
  hook?: 'running' | 'done';
}

export interface Group {
  zones: string[];
  /** Set this to have DescribeInstanceRefreshes report one in progress. */
  refreshing: boolean;
  /** Milliseconds for which a terminated instance is `shutting-down`. */
  shutdownTime: number;
  /** It launches only into a targeted capacity reservation with this many places. */
  reserved?: number;
  /** A termination hook, and the milliseconds until its owner lets the instance go. */
  hook?: { name: string; takes: number };
  maxSize: number;
}

export interface GroupOptions extends Partial<Group> {
  size: number;
  tags?: Record<string, string>;
}

const IMAGE = 'ami-0123456789abcdef0';

type Events = Record<'launch' | 'reboot' | 'off', [Instance]>;

/** What the lab knows about moto's groups and instances, beyond what moto models. */
export class Account extends EventEmitter<Events> {
  readonly instances = new Map<string, Instance>();
  readonly groups = new Map<string, Group>();
  /** What moto has launched, and AWS could not have: the reservation is full. */
  readonly unlaunched = new Set<string>();

  constructor(
    private readonly moto: Moto,
    readonly region: string,
  ) {
    super();
  }

  async createGroup(name: string, { size, tags = {}, ...options }: GroupOptions) {
    const zones = options.zones ?? [`${this.region}a`, `${this.region}b`];
    const { maxSize = 2 * size + 10 } = options;
    this.groups.set(name, { refreshing: false, shutdownTime: 0, ...options, zones, maxSize });
    await this.moto.ask('autoscaling', 'CreateLaunchConfiguration', {
      LaunchConfigurationName: name,
      ImageId: IMAGE,
      InstanceType: 'm5.xlarge',
    });
    const tagFields = Object.entries(tags).flatMap(([key, value], index) => [
      [`Tags.member.${index + 1}.Key`, key],
      [`Tags.member.${index + 1}.Value`, value],
      [`Tags.member.${index + 1}.PropagateAtLaunch`, 'true'],
    ]);
    await this.moto.ask('autoscaling', 'CreateAutoScalingGroup', {
      AutoScalingGroupName: name,
      LaunchConfigurationName: name,
      MinSize: 0,
      MaxSize: maxSize,
      DesiredCapacity: size,
      'AvailabilityZones.member.1': `${this.region}a`,
      ...Object.fromEntries(tagFields),
    });
    await this.readMembers(name);
    return this.members(name);
  }

  /** An instance in no Auto Scaling group, as Karpenter launches them. */
  async runInstance(pool: string, zone: string) {
    const fields = { ImageId: IMAGE, InstanceType: 'm5.xlarge', MinCount: 1, MaxCount: 1 };
    const [id] = valuesOf('instanceId', await this.moto.ask('ec2', 'RunInstances', fields));
    return this.noteLaunched({ id, group: pool, zone, inGroup: false });
  }

  members(group: string) {
    return [...this.instances.values()].filter((each) => each.group === group && each.inGroup);
  }

  /** A detached instance keeps its place in the reservation until it is off. */
  freePlaces(group: string) {
    const { reserved = Infinity } = this.groups.get(group) ?? {};
    const on = [...this.instances.values()].filter((each) => each.group === group && !each.offAt);
    return reserved - on.length;
  }

  async resize(group: string, size: number) {
    const fields = { AutoScalingGroupName: group, DesiredCapacity: size };
    await this.moto.ask('autoscaling', 'SetDesiredCapacity', fields);
    await this.readMembers(group);
  }

  /** Learns what moto has launched. Like Auto Scaling, it fills the emptiest zone. */
  async readMembers(group: string) {
    const fields = { 'AutoScalingGroupNames.member.1': group };
    const answer = await this.moto.ask('autoscaling', 'DescribeAutoScalingGroups', fields);
    const ids = valuesOf('InstanceId', answer);
    for (const member of this.members(group)) member.inGroup = ids.includes(member.id);
    for (const id of ids.filter((each) => !this.instances.has(each))) {
      this.unlaunched.add(id);
      if (this.freePlaces(group) <= 0) continue;
      this.unlaunched.delete(id);
      const load = (zone: string) => this.members(group).filter((m) => m.zone === zone).length;
      const zone = this.groups.get(group)!.zones.toSorted((a, b) => load(a) - load(b))[0]!;
      this.noteLaunched({ id, group, zone, inGroup: true });
    }
  }

  /** Terminates an instance as somebody else would. */
  async terminate(id: string) {
    await this.moto.ask('ec2', 'TerminateInstances', { 'InstanceId.1': id });
    await this.noteTerminated(this.instances.get(id)!);
  }

  async stopInstance(id: string) {
    await this.moto.ask('ec2', 'StopInstances', { 'InstanceId.1': id });
    this.turnOff(this.instances.get(id)!, 'stopped');
  }

  async noteTerminated(instance: Instance) {
    if (instance.state === 'shutting-down' || instance.state === 'terminated') return;
    const { shutdownTime = 0 } = this.groups.get(instance.group) ?? {};
    instance.state = 'shutting-down';
    if (shutdownTime === 0) this.turnOff(instance, 'terminated');
    else setTimeout(() => this.turnOff(instance, 'terminated'), shutdownTime).unref();
    if (instance.inGroup) await this.readMembers(instance.group);
  }

  private noteLaunched(facts: Pick<Instance, 'id' | 'group' | 'zone' | 'inGroup'>) {
    const instance: Instance = { ...facts, state: 'running', impaired: false, console: '' };
    this.instances.set(instance.id, instance);
    this.emit('launch', instance);
    return instance;
  }

  private turnOff(instance: Instance, state: Instance['state']) {
    instance.state = state;
    instance.offAt ??= Date.now();
    this.emit('off', instance);
    // It fails only if the lab has stopped meanwhile.
    if (this.groups.get(instance.group)?.reserved) this.readMembers(instance.group).catch(() => {});
  }
}
