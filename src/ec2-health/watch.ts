import {
  STATUS_CHECKS,
  type Health,
  type ScheduledEvent,
  type StatusCheck,
} from '../cloud/health.js';
import type { Services } from '../repair/runtime/services.js';
import type { Millis } from '../support/clock.js';
import { SECOND } from '../support/duration.js';
import { describeError } from '../support/errors.js';

export interface HealthServices extends Pick<Services, 'config' | 'clock' | 'log'> {
  health: Health;
}

/** EC2's answers of one poll. */
export interface HealthReading {
  at: Millis;
  events: ScheduledEvent[];
  impaired: { instanceId: string; check: StatusCheck }[];
}

/** While it leads, polls EC2's scheduled events and status checks. */
export class HealthWatch {
  /** The last whole answer of this term. A failed poll leaves it, so that no alert resolves. */
  latest: HealthReading | undefined;
  private cancel: (() => void) | undefined;
  private term = 0;

  constructor(
    private readonly services: HealthServices,
    private readonly afterPoll: () => Promise<void>,
  ) {}

  leadershipChanged(held: boolean): void {
    this.cancel?.();
    this.latest = undefined;
    this.term++;
    if (held) void this.poll(this.term);
  }

  private async poll(term: number): Promise<void> {
    const { config, clock, log } = this.services;
    const warn = (error: unknown): undefined => {
      log.warn({ error: describeError(error) }, "could not poll EC2's warnings");
    };
    const answer = await this.ask().catch(warn);
    if (term !== this.term) return;
    this.latest = answer ?? this.latest;
    await this.afterPoll().catch(warn);
    if (term !== this.term) return;
    const interval = Math.max(SECOND, config.ec2Events.interval);
    this.cancel = clock.after(interval, () => void this.poll(term));
  }

  private async ask(): Promise<HealthReading> {
    const { health, clock } = this.services;
    const [events, ...impaired] = await Promise.all([
      health.listEvents(),
      ...STATUS_CHECKS.map(async (check) =>
        (await health.listImpaired(check)).map((instanceId) => ({ instanceId, check })),
      ),
    ]);
    return { at: clock.now(), events, impaired: impaired.flat() };
  }
}
