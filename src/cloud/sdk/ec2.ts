import {
  CreateTagsCommand,
  DeleteTagsCommand,
  DescribeCapacityReservationsCommand,
  DescribeInstanceAttributeCommand,
  DescribeInstancesCommand,
  DescribeInstanceStatusCommand,
  EC2Client,
  GetConsoleOutputCommand,
  type Instance as Described,
  RebootInstancesCommand,
  TerminateInstancesCommand,
  type TerminateInstancesRequest,
} from '@aws-sdk/client-ec2';
import { DETACHED_TAG, type Instance, type Reservation } from '../port.js';
import { unless, type SdkSettings, type SendOptions } from '../service.js';

const NOT_FOUND = 'InvalidInstanceID.NotFound';

export type Picker<T> = (instance: Described) => T | undefined;

export class Ec2 {
  readonly client: EC2Client;
  private readonly visible: { IncludeManagedResources?: true };

  constructor(settings: SdkSettings, includeManaged = false) {
    this.client = new EC2Client(settings);
    this.visible = includeManaged ? { IncludeManagedResources: true } : {};
  }

  async describe(id: string, send: SendOptions): Promise<Omit<Instance, 'impaired'> | undefined> {
    const command = new DescribeInstancesCommand({ InstanceIds: [id], ...this.visible });
    const answer = await unless(NOT_FOUND, this.client.send(command, send));
    const instance = answer?.Reservations?.flatMap((each) => each.Instances ?? []).find(
      (each) => each.InstanceId === id,
    );
    if (!instance) return undefined;
    if (!instance.State?.Name) throw new Error(`EC2 gave no state for ${id}`);
    const reservationId = instance.CapacityReservationId ?? instance.CapacityBlockId;
    return {
      state: instance.State.Name,
      managed: instance.Operator?.Managed === true,
      reservationId,
    };
  }

  async reservation(id: string, send: SendOptions): Promise<Reservation | undefined> {
    const command = new DescribeCapacityReservationsCommand({ CapacityReservationIds: [id] });
    const answer = await unless(
      'InvalidCapacityReservationId.NotFound',
      this.client.send(command, send),
    );
    const [found] = answer?.CapacityReservations ?? [];
    return (
      found && {
        isFull: found.AvailableInstanceCount === 0,
        isTargeted: found.InstanceMatchCriteria === 'targeted',
      }
    );
  }

  /** By a filter, since one ID that EC2 has forgotten would fail a request by IDs. */
  async describeEach<T>(ids: string[], pick: Picker<T>, send: SendOptions): Promise<[string, T][]> {
    const filters = [{ Name: 'instance-id', Values: ids }];
    const command = new DescribeInstancesCommand({ Filters: filters, ...this.visible });
    const answer = await this.client.send(command, send);
    return (answer.Reservations ?? [])
      .flatMap((each) => each.Instances ?? [])
      .flatMap((instance): [string, T][] => {
        const value = pick(instance);
        return instance.InstanceId && value ? [[instance.InstanceId, value]] : [];
      });
  }

  async isProtected(id: string, send: SendOptions): Promise<boolean> {
    const answers = await Promise.all(
      (['disableApiTermination', 'disableApiStop'] as const).map((Attribute) =>
        this.client.send(new DescribeInstanceAttributeCommand({ InstanceId: id, Attribute }), send),
      ),
    );
    return answers.some((each) =>
      [each.DisableApiTermination?.Value, each.DisableApiStop?.Value].includes(true),
    );
  }

  async isImpaired(id: string, send: SendOptions): Promise<boolean> {
    const command = new DescribeInstanceStatusCommand({ InstanceIds: [id], ...this.visible });
    const answer = await unless(NOT_FOUND, this.client.send(command, send));
    const status = answer?.InstanceStatuses?.find((each) => each.InstanceId === id);
    return [status?.InstanceStatus?.Status, status?.SystemStatus?.Status].includes('impaired');
  }

  async consoleOutput(id: string, send: SendOptions): Promise<string> {
    // Only Nitro instances have the latest output. The others have that of the last boot.
    const latest = new GetConsoleOutputCommand({ InstanceId: id, Latest: true });
    const answer =
      (await unless('UnsupportedOperation', this.client.send(latest, send))) ??
      (await this.client.send(new GetConsoleOutputCommand({ InstanceId: id }), send));
    return Buffer.from(answer.Output ?? '', 'base64').toString();
  }

  async reboot(id: string, send: SendOptions, how?: { DryRun: true }): Promise<void> {
    await this.client.send(new RebootInstancesCommand({ InstanceIds: [id], ...how }), send);
  }

  async terminate(
    id: string,
    send: SendOptions,
    how: Omit<TerminateInstancesRequest, 'InstanceIds'>,
  ): Promise<void> {
    const command = new TerminateInstancesCommand({ InstanceIds: [id], ...how });
    await this.client.send(command, send);
  }

  async tag(id: string, group: string, send: SendOptions): Promise<void> {
    const tags = [{ Key: DETACHED_TAG, Value: group }];
    await this.client.send(new CreateTagsCommand({ Resources: [id], Tags: tags }), send);
  }

  async untag(id: string, send: SendOptions): Promise<void> {
    const tags = [{ Key: DETACHED_TAG }];
    await this.client.send(new DeleteTagsCommand({ Resources: [id], Tags: tags }), send);
  }
}
