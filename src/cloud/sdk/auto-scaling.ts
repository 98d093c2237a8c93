import {
  AutoScalingClient,
  DescribeLifecycleHooksCommand,
  DetachInstancesCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  paginateDescribeAutoScalingGroups,
  paginateDescribeAutoScalingInstances,
  paginateDescribeInstanceRefreshes,
  type AutoScalingGroup,
  type LaunchTemplateSpecification,
} from '@aws-sdk/client-auto-scaling';
import type { Group, Membership } from '../port.js';
import type { SdkSettings, SendOptions } from '../service.js';

const ACTIVE_REFRESH = ['Pending', 'InProgress', 'Baking', 'Cancelling', 'RollbackInProgress'];

/** A member has a version's number, which cannot be compared with `$Latest` or `$Default`. */
function differs(own?: LaunchTemplateSpecification, wanted?: LaunchTemplateSpecification): boolean {
  if (!own || !wanted?.Version || wanted.Version.startsWith('$')) return false;
  return own.LaunchTemplateId !== wanted.LaunchTemplateId || own.Version !== wanted.Version;
}

export class AutoScaling {
  readonly client: AutoScalingClient;

  constructor(settings: SdkSettings) {
    this.client = new AutoScalingClient(settings);
  }

  async memberships(ids: string[], send: SendOptions): Promise<[string, Membership][]> {
    const { client } = this;
    const members = [];
    for await (const page of paginateDescribeAutoScalingInstances(
      { client },
      { InstanceIds: ids },
      send,
    ))
      members.push(...(page.AutoScalingInstances ?? []));
    return members.flatMap(
      ({ InstanceId: id, AutoScalingGroupName: group, LifecycleState: lifecycle = '' }) =>
        id && group && lifecycle !== 'Detached' ? [[id, { group, lifecycle }]] : [],
    );
  }

  /** A page can be short, or empty, and still have a successor. */
  protected async find(name: string, send: SendOptions): Promise<AutoScalingGroup | undefined> {
    const { client } = this;
    const which = { AutoScalingGroupNames: [name] };
    for await (const page of paginateDescribeAutoScalingGroups({ client }, which, send)) {
      const group = page.AutoScalingGroups?.find((each) => each.AutoScalingGroupName === name);
      if (group) return group;
    }
    return undefined;
  }

  async group(name: string, send: SendOptions): Promise<Group | undefined> {
    const group = await this.find(name, send);
    if (!group) return undefined;
    const tag = (key: string): string | undefined =>
      group.Tags?.find((each) => each.Key === key)?.Value;
    const [cluster, nodeGroup] = [tag('eks:cluster-name'), tag('eks:nodegroup-name')];
    const template =
      group.LaunchTemplate ??
      group.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
    return {
      isAtMost: (group.DesiredCapacity ?? 0) >= (group.MaxSize ?? Infinity) || undefined,
      nodeGroup: cluster && nodeGroup ? { cluster, name: nodeGroup } : undefined,
      members: (group.Instances ?? [])
        .map((each) => ({
          instanceId: each.InstanceId ?? '',
          lifecycle: each.LifecycleState ?? '',
          outdated: differs(each.LaunchTemplate, template) || undefined,
        }))
        .filter(({ lifecycle }) => !lifecycle.startsWith('Warmed:')),
      suspendedProcesses: (group.SuspendedProcesses ?? []).flatMap(
        (each) => each.ProcessName ?? [],
      ),
    };
  }

  /** The newest come first and only one runs at a time, so the first page with any tells. */
  async isRefreshing(group: string, send: SendOptions): Promise<boolean> {
    const { client } = this;
    const which = { AutoScalingGroupName: group };
    for await (const page of paginateDescribeInstanceRefreshes({ client }, which, send)) {
      const statuses = (page.InstanceRefreshes ?? []).map((each) => each.Status ?? '');
      if (statuses.length > 0) return statuses.some((each) => ACTIVE_REFRESH.includes(each));
    }
    return false;
  }

  async terminationHooks(group: string, send: SendOptions): Promise<string[]> {
    const command = new DescribeLifecycleHooksCommand({ AutoScalingGroupName: group });
    const { LifecycleHooks: hooks = [] } = await this.client.send(command, send);
    return hooks
      .filter((hook) => hook.LifecycleTransition === 'autoscaling:EC2_INSTANCE_TERMINATING')
      .flatMap((hook) => hook.LifecycleHookName ?? []);
  }

  async terminate(id: string, send: SendOptions): Promise<void> {
    const which = { InstanceId: id, ShouldDecrementDesiredCapacity: false };
    await this.client.send(new TerminateInstanceInAutoScalingGroupCommand(which), send);
  }

  async detach(id: string, group: string, send: SendOptions): Promise<void> {
    const command = new DetachInstancesCommand({
      AutoScalingGroupName: group,
      InstanceIds: [id],
      ShouldDecrementDesiredCapacity: false,
    });
    await this.client.send(command, send);
  }
}
