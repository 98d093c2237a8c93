import type {
  AutoScalingGroup,
  DescribeAutoScalingGroupsCommandInput,
} from '@aws-sdk/client-auto-scaling';
import type { InstanceStatus } from '@aws-sdk/client-ec2';
import { distinct } from '../support/collections.js';
import type { GroupMember, Health, ScheduledEvent, StatusCheck } from './health.js';
import type { AutoScaling } from './sdk/auto-scaling.js';
import type { Ec2 } from './sdk/ec2.js';
import type { Page } from './sdk/health.js';
import { Service, type ServiceOptions } from './service.js';

const EVENT_CODES = [
  'instance-reboot',
  'system-reboot',
  'system-maintenance',
  'instance-retirement',
  'instance-stop',
];
/** An event has no state, and stays listed for a week after its end. */
const FINISHED = /^\[(Completed|Cancell?ed)\]/;
const CLUSTER_TAG = 'kubernetes.io/cluster/';
/** The most names that Auto Scaling takes. */
const GROUPS_PER_CALL = 100;

async function allPages<T>(read: (token: string | undefined) => Promise<Page<T>>): Promise<T[]> {
  const items: T[] = [];
  let token: string | undefined;
  do {
    const page = await read(token);
    items.push(...page.items);
    token = page.next;
  } while (token);
  return items;
}

/** EC2 filters for the few sick instances, so the calls do not grow with the fleet. */
export class AwsHealth implements Health {
  private readonly ec2: Service<Ec2>;
  private readonly autoScaling: Service<AutoScaling>;

  constructor(options: ServiceOptions) {
    this.ec2 = new Service(async (to) => new (await import('./sdk/ec2.js')).Ec2(to), options);
    this.autoScaling = new Service(
      async (to) => new (await import('./sdk/auto-scaling.js')).AutoScaling(to),
      options,
    );
  }

  async listEvents(): Promise<ScheduledEvent[]> {
    const statuses = await this.statuses('event.code', EVENT_CODES);
    return statuses.flatMap(({ InstanceId: instanceId, Events: events = [] }) =>
      events.flatMap(({ InstanceEventId: id = '', Code: code, Description = '', NotBefore }) =>
        instanceId && code && NotBefore && !FINISHED.test(Description)
          ? [{ instanceId, id, code, startsAt: NotBefore.getTime() }]
          : [],
      ),
    );
  }

  async listImpaired(check: StatusCheck): Promise<string[]> {
    const statuses = await this.statuses(`${check}-status.status`, ['impaired']);
    return statuses.flatMap(({ InstanceId }) => InstanceId ?? []);
  }

  async listMembers(names: string[]): Promise<GroupMember[]> {
    const named: AutoScalingGroup[] = [];
    for (let from = 0; from < names.length; from += GROUPS_PER_CALL) {
      const AutoScalingGroupNames = names.slice(from, from + GROUPS_PER_CALL);
      named.push(...(await this.groups({ AutoScalingGroupNames })));
    }
    const tags = distinct(named.flatMap(({ Tags = [] }) => Tags.map(({ Key }) => Key))).filter(
      (key) => key.startsWith(CLUSTER_TAG),
    );
    const tagged =
      tags.length > 0 ? await this.groups({ Filters: [{ Name: 'tag-key', Values: tags }] }) : [];
    const groups = new Map([...named, ...tagged].map((each) => [each.AutoScalingGroupName, each]));
    return [...groups].flatMap(([group, { Instances = [] }]) =>
      Instances.flatMap(({ InstanceId: instanceId, LifecycleState }) =>
        group && instanceId && LifecycleState === 'InService' ? [{ instanceId, group }] : [],
      ),
    );
  }

  private statuses(Name: string, Values: string[]): Promise<InstanceStatus[]> {
    return allPages((token) =>
      this.ec2.call('DescribeInstanceStatus', async (ec2, send) =>
        (await import('./sdk/health.js')).statusPage(ec2, { Name, Values }, token, send),
      ),
    );
  }

  private groups(which: DescribeAutoScalingGroupsCommandInput): Promise<AutoScalingGroup[]> {
    return allPages((token) =>
      this.autoScaling.call('DescribeAutoScalingGroups', async (groups, send) =>
        (await import('./sdk/health.js')).groupPage(groups, which, token, send),
      ),
    );
  }
}
