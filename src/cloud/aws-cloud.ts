import { SECOND } from '../support/duration.js';
import type {
  Cloud,
  CommandRequest,
  CommandResult,
  Group,
  Instance,
  Membership,
  NodeGroup,
  Reservation,
} from './port.js';
import type { AutoScaling } from './sdk/auto-scaling.js';
import type { Ec2, Picker } from './sdk/ec2.js';
import type { Eks } from './sdk/eks.js';
import type { Ssm } from './sdk/ssm.js';
import { Service, unless, type ServiceOptions } from './service.js';

export interface AwsCloudOptions extends ServiceOptions {
  /** The SSM document that runs the restarts. */
  document: string;
  /** Asks for Auto Mode's instances, which an account can hide. */
  includeManaged?: boolean;
}

/** The console is only evidence, and a repair waits for it. */
const CONSOLE_TIMEOUT = 3 * SECOND;
/** A private cluster may have no way to EKS's API, and a repair waits for it too. */
const EKS_TIMEOUT = 3 * SECOND;
/** The most values that a filter of EC2 takes. */
const INSTANCES_PER_CALL = 200;
/** The most that Auto Scaling takes. */
const MEMBERS_PER_CALL = 50;

export class AwsCloud implements Cloud {
  private readonly ec2: Service<Ec2>;
  private readonly autoScaling: Service<AutoScaling>;
  private readonly ssm: Service<Ssm>;
  private readonly eks: Service<Eks>;

  constructor(private readonly options: AwsCloudOptions) {
    this.ec2 = new Service(
      async (to) => new (await import('./sdk/ec2.js')).Ec2(to, options.includeManaged),
      options,
    );
    this.ssm = new Service(async (to) => new (await import('./sdk/ssm.js')).Ssm(to), options);
    this.eks = new Service(async (to) => new (await import('./sdk/eks.js')).Eks(to), options);
    this.autoScaling = new Service(
      async (to) => new (await import('./sdk/auto-scaling.js')).AutoScaling(to),
      options,
    );
  }

  close(): void {
    for (const service of [this.ec2, this.autoScaling, this.eks, this.ssm]) service.close();
  }

  async describeInstance(id: string): Promise<Instance | undefined> {
    const instance = await this.ec2.call('DescribeInstances', (ec2, send) =>
      ec2.describe(id, send),
    );
    if (!instance) return undefined;
    const impaired =
      instance.state === 'running' &&
      (await this.ec2.call('DescribeInstanceStatus', (ec2, send) => ec2.isImpaired(id, send)));
    return { ...instance, impaired };
  }

  async describeMembership(id: string): Promise<Membership | undefined> {
    return (await this.listMemberships([id])).get(id);
  }

  async listMemberships(ids: string[]): Promise<Map<string, Membership>> {
    const found: [string, Membership][] = [];
    for (let from = 0; from < ids.length; from += MEMBERS_PER_CALL) {
      const batch = await this.autoScaling.call('DescribeAutoScalingInstances', (groups, send) =>
        groups.memberships(ids.slice(from, from + MEMBERS_PER_CALL), send),
      );
      found.push(...batch);
    }
    return new Map(found);
  }

  /** The group need not exist. */
  async checkAccess(): Promise<void> {
    await this.describeGroup('node-remediator');
  }

  listStates(ids: string[]): Promise<Map<string, Instance['state']>> {
    return this.listEach(ids, (instance) => instance.State?.Name);
  }

  listImages(ids: string[]): Promise<Map<string, string>> {
    return this.listEach(ids, (instance) => instance.ImageId);
  }

  private async listEach<T>(ids: string[], pick: Picker<T>): Promise<Map<string, T>> {
    const found: [string, T][] = [];
    for (let from = 0; from < ids.length; from += INSTANCES_PER_CALL) {
      const batch = await this.ec2.call('DescribeInstances', (ec2, send) =>
        ec2.describeEach(ids.slice(from, from + INSTANCES_PER_CALL), pick, send),
      );
      found.push(...batch);
    }
    return new Map(found);
  }

  isProtected(id: string): Promise<boolean> {
    return this.ec2.call('DescribeInstanceAttribute', (ec2, send) => ec2.isProtected(id, send));
  }

  describeGroup(name: string): Promise<Group | undefined> {
    return this.autoScaling.call('DescribeAutoScalingGroups', (groups, send) =>
      groups.group(name, send),
    );
  }

  isRefreshing(group: string): Promise<boolean> {
    return this.autoScaling.call('DescribeInstanceRefreshes', (groups, send) =>
      groups.isRefreshing(group, send),
    );
  }

  isUpdating(nodeGroup: NodeGroup): Promise<boolean> {
    const timeout = Math.min(EKS_TIMEOUT, this.options.timeout ?? Infinity);
    return this.eks.call(
      'DescribeNodegroup',
      (eks, send) => eks.isUpdating(nodeGroup, send),
      timeout,
    );
  }

  listTerminationHooks(group: string): Promise<string[]> {
    return this.autoScaling.call('DescribeLifecycleHooks', (groups, send) =>
      groups.terminationHooks(group, send),
    );
  }

  async checkPermission(action: 'reboot' | 'terminate', id: string): Promise<void> {
    const operation = action === 'reboot' ? 'RebootInstancesDryRun' : 'TerminateInstancesDryRun';
    await this.ec2.call(operation, (ec2, send) =>
      unless('DryRunOperation', ec2[action](id, send, { DryRun: true })),
    );
  }

  consoleOutput(id: string): Promise<string> {
    const timeout = Math.min(CONSOLE_TIMEOUT, this.options.timeout ?? Infinity);
    return this.ec2.call('GetConsoleOutput', (ec2, send) => ec2.consoleOutput(id, send), timeout);
  }

  reboot(id: string): Promise<void> {
    return this.ec2.call('RebootInstances', (ec2, send) => ec2.reboot(id, send));
  }

  tagDetached(id: string, group: string | undefined): Promise<void> {
    return group === undefined
      ? this.ec2.call('DeleteTags', (ec2, send) => ec2.untag(id, send))
      : this.ec2.call('CreateTags', (ec2, send) => ec2.tag(id, group, send));
  }

  detach(id: string, group: string): Promise<void> {
    return this.autoScaling.call('DetachInstances', (groups, send) =>
      groups.detach(id, group, send),
    );
  }

  terminate(id: string, options?: { hung: boolean }): Promise<void> {
    const haste = options?.hung ? { Force: true, SkipOsShutdown: true } : {};
    return this.ec2.call('TerminateInstances', (ec2, send) => ec2.terminate(id, send, haste));
  }

  terminateInGroup(id: string): Promise<void> {
    return this.autoScaling.call('TerminateInstanceInAutoScalingGroup', (groups, send) =>
      groups.terminate(id, send),
    );
  }

  describeReservation(id: string): Promise<Reservation | undefined> {
    return this.ec2.call('DescribeCapacityReservations', (ec2, send) => ec2.reservation(id, send));
  }

  sendCommand(request: CommandRequest): Promise<string> {
    const { document } = this.options;
    return this.ssm.call('SendCommand', (ssm, send) => ssm.send(document, request, send));
  }

  findCommand(id: string, token: string): Promise<string | undefined> {
    return this.ssm.call('ListCommands', (ssm, send) => ssm.find(id, token, send));
  }

  commandResult(id: string, commandId: string): Promise<CommandResult> {
    return this.ssm.call('GetCommandInvocation', (ssm, send) => ssm.result(id, commandId, send));
  }

  /** `Online`, `ConnectionLost` or `Inactive`. Undefined if the agent has never registered. */
  ssmAgentStatus(id: string): Promise<string | undefined> {
    return this.ssm.call('DescribeInstanceInformation', (ssm, send) => ssm.agentStatus(id, send));
  }

  /** `Active` when it can be run. Undefined if it does not exist. */
  ssmDocumentStatus(document = this.options.document): Promise<string | undefined> {
    return this.ssm.call('DescribeDocument', (ssm, send) => ssm.documentStatus(document, send));
  }

  cancelCommand(id: string, commandId: string): Promise<void> {
    return this.ssm.call('CancelCommand', (ssm, send) => ssm.cancel(id, commandId, send));
  }
}
