import type { Clock, Millis } from '../support/clock.js';
import { MINUTE, SECOND } from '../support/duration.js';
import type { LoadBalancers } from './port.js';
import type { Attachments } from './sdk/attachments.js';
import type { ClassicLoadBalancers } from './sdk/classic-load-balancers.js';
import type { Page } from './sdk/page.js';
import type { TargetGroups } from './sdk/target-groups.js';
import { Service, type ServiceOptions } from './service.js';

/** The account gets ten, and the Load Balancer Controller needs them to deregister our node. */
const CALLS_PER_SECOND = 2;
const LIST_LIFETIME = MINUTE;

export class AwsLoadBalancers implements LoadBalancers {
  private readonly groups: Service<TargetGroups>;
  private readonly classic: Service<ClassicLoadBalancers>;
  private readonly attachments: Service<Attachments>;
  private readonly clock: Clock;
  /** When the latest calls were let through, whichever repair made them. */
  private turns: Millis[] = [];
  private listed: { at: Millis; names: string[] } | undefined;

  constructor(options: ServiceOptions & { clock: Clock }) {
    this.clock = options.clock;
    this.groups = new Service(
      async (to) => new (await import('./sdk/target-groups.js')).TargetGroups(to),
      options,
    );
    this.classic = new Service(
      async (to) => new (await import('./sdk/classic-load-balancers.js')).ClassicLoadBalancers(to),
      options,
    );
    this.attachments = new Service(
      async (to) => new (await import('./sdk/attachments.js')).Attachments(to),
      options,
    );
  }

  close(): void {
    for (const service of [this.groups, this.classic, this.attachments]) service.close();
  }

  async list(): Promise<string[]> {
    const at = this.clock.now();
    if (this.listed && at < this.listed.at + LIST_LIFETIME) return this.listed.names;
    const groups = await this.pages((marker) =>
      this.groups.call('DescribeTargetGroups', (sdk, send) => sdk.page(marker, send)),
    );
    const classic = await this.pages((marker) =>
      this.classic.call('DescribeLoadBalancers', (sdk, send) => sdk.page(marker, send)),
    );
    this.listed = { at, names: [...groups, ...classic] };
    return this.listed.names;
  }

  async holds(name: string, id: string): Promise<boolean> {
    await this.turn();
    // A Classic load balancer's name cannot contain a colon.
    return name.startsWith('arn:')
      ? this.groups.call('DescribeTargetHealth', (sdk, send) => sdk.holds(name, id, send))
      : this.classic.call('DescribeInstanceHealth', (sdk, send) => sdk.holds(name, id, send));
  }

  async attachedTo(id: string): Promise<string[]> {
    const members = await this.attachments.call('DescribeAutoScalingInstances', (sdk, send) =>
      sdk.memberships([id], send),
    );
    const member = new Map(members).get(id);
    if (member?.lifecycle !== 'InService') return [];
    return this.attachments.call('DescribeAutoScalingGroups', (sdk, send) =>
      sdk.of(member.group, send),
    );
  }

  private async pages(read: (marker: string | undefined) => Promise<Page>): Promise<string[]> {
    const names: string[] = [];
    let marker: string | undefined;
    do {
      await this.turn();
      const page = await read(marker);
      names.push(...page.names);
      marker = page.next;
    } while (marker);
    return names;
  }

  private async turn(): Promise<void> {
    const now = this.clock.now();
    const at = Math.max(now, (this.turns.at(-CALLS_PER_SECOND) ?? -Infinity) + SECOND);
    this.turns = [...this.turns, at].slice(-CALLS_PER_SECOND);
    if (at > now) await new Promise<void>((resolve) => this.clock.after(at - now, resolve));
  }
}
