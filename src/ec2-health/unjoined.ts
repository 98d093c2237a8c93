import type { GroupMember, Health } from '../cloud/health.js';
import type { Publisher } from '../cloud/port.js';
import { instanceIdOf, zoneOf } from '../cluster/machine.js';
import type { NoticeObserver } from '../notices/courier.js';
import { toMessage } from '../notices/wording.js';
import { poolName } from '../policy/fleet/census.js';
import type { Services } from '../repair/runtime/services.js';
import { shortHash } from '../reports/schema.js';
import type { Millis } from '../support/clock.js';
import { distinct, groupBy } from '../support/collections.js';
import { formatDuration } from '../support/duration.js';
import { listSome, plural } from '../support/text.js';
import { isWatched } from './relevance.js';

export interface UnjoinedServices extends Pick<Services, 'config' | 'clock' | 'cluster' | 'cloud'> {
  health: Health;
  publisher: Publisher;
  observer: NoticeObserver;
}

const MOST_NAMED = 50;

/** Finds instances that are `InService` and have no Node. No report can be about one, so it tells SNS itself. */
export class UnjoinedInstances {
  private missing = new Map<string, GroupMember & { since: Millis; told: boolean }>();

  constructor(private readonly services: UnjoinedServices) {}

  overdue(): (GroupMember & { told: boolean })[] {
    const { clock, config } = this.services;
    const latest = clock.now() - config.ec2Events.joinTimeout;
    return [...this.missing.values()].filter(({ since }) => since <= latest);
  }

  forget(): void {
    this.missing.clear();
  }

  async review(): Promise<void> {
    const { clock, cloud, cluster, health } = this.services;
    const memberships = await cloud.listMemberships(this.samples());
    const groups = [...memberships.values(), ...this.missing.values()].map(({ group }) => group);
    const members = await health.listMembers(distinct(groups));
    const joined = new Set([...cluster.nodes()].map(instanceIdOf));
    this.missing = new Map(
      members
        .filter(({ instanceId }) => !joined.has(instanceId))
        .map((member) => [
          member.instanceId,
          this.missing.get(member.instanceId) ?? { ...member, since: clock.now(), told: false },
        ]),
    );
    await this.tell(this.overdue().filter(({ told }) => !told));
  }

  /** One instance for each pool and zone, since a pool can have a group in each. */
  private samples(): string[] {
    const { cluster, config } = this.services;
    const nodes = [...cluster.nodes()].filter(isWatched);
    const places = groupBy(nodes, (node) => `${poolName(node, config)}/${zoneOf(node) ?? ''}`);
    return distinct([...places.values()].map(([node]) => instanceIdOf(node)));
  }

  private async tell(news: (GroupMember & { told: boolean })[]): Promise<void> {
    if (news.length === 0) return;
    const { config, observer, publisher } = this.services;
    const names = news.map(({ instanceId, group }) => `${instanceId} (${group})`);
    const lines = [
      `For ${formatDuration(config.ec2Events.joinTimeout)}, Auto Scaling has had ${listSome(names, MOST_NAMED)} InService with no Node.`,
      'Nothing replaces such an instance. Look at its user data, its role and its way to the API server.',
      '',
      'The console usually says why. It can hold secrets, so it is not quoted here:',
      ...news
        .slice(0, MOST_NAMED)
        .map(
          ({ instanceId }) =>
            `  aws ec2 get-console-output --output text --instance-id ${instanceId}`,
        ),
    ];
    const id = `unjoined-${shortHash(names.join())}`;
    const headline = `${plural(news.length, 'instance')} did not join the cluster`;
    try {
      await publisher.publish(toMessage(id, config.cluster, headline, lines));
    } catch (error) {
      observer.noticeTried('failed');
      throw error;
    }
    observer.noticeTried('sent');
    for (const member of news) member.told = true;
  }
}
