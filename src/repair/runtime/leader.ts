import type { Leadership } from '../../cluster/port.js';
import { SECOND } from '../../support/duration.js';
import { describeError } from '../../support/errors.js';
import { Controller } from './controller.js';
import type { Services } from './services.js';

/** Runs a fresh controller for each term as leader, so that nothing in memory outlives its term. */
export class Leader {
  controller: Controller | undefined;
  private term = 0;
  private intakeBusy = false;
  private cancelRetry: (() => void) | undefined;
  private stopped = false;

  constructor(
    private readonly services: Services & { leadership: Leadership },
    private readonly onTermStart: () => void,
  ) {}

  start(): void {
    const { leadership, reports, cluster, boots, victims, inventory } = this.services;
    boots.start();
    inventory.recount();
    reports.onChange((name) => this.controller?.reportChanged(name));
    cluster.onChange((change) => {
      if (change.kind === 'node') {
        const booted = boots.nodeChanged(change.name);
        if (booted) this.controller?.wake(booted);
        victims.nodeChanged(change.name);
        inventory.nodeChanged(change.name);
      }
      if (change.kind === 'detectorEvent' && this.controller) victims.look(change.name);
      this.controller?.clusterChanged(change);
    });
    leadership.onChange((held) => this.leadershipChanged(held));
    if (leadership.held()) this.leadershipChanged(true);
  }

  intakeChanged(busy: boolean): void {
    this.intakeBusy = busy;
    this.controller?.intakeChanged(busy);
  }

  /** Lets the passes under way finish, so that a call to AWS gets its answer recorded. */
  async stop(): Promise<void> {
    this.stopped = true;
    this.cancelRetry?.();
    await this.controller?.stop();
  }

  private leadershipChanged(held: boolean): void {
    if (this.stopped) return;
    this.services.log.info({ leader: held }, held ? 'leading' : 'no longer leading');
    this.term++;
    this.cancelRetry?.();
    void this.controller?.stop();
    this.controller = undefined;
    if (held) void this.beginTerm(this.term);
  }

  private async beginTerm(term: number): Promise<void> {
    const { reports, leadership, clock, log } = this.services;
    // The last leader's final writes may not have reached our cache, and the limits depend on them.
    const isCurrent = await reports.refresh().then(
      () => true,
      (error: unknown) => {
        log.error({ error: describeError(error) }, 'could not list the reports; will try again');
        return false;
      },
    );
    if (term !== this.term || this.stopped) return;
    if (!isCurrent) {
      this.cancelRetry = clock.after(SECOND, () => void this.beginTerm(term));
      return;
    }
    const held = (): boolean => term === this.term && leadership.held();
    this.controller = new Controller({ ...this.services, leadership: { held } });
    this.controller.intakeChanged(this.intakeBusy);
    this.controller.start();
    this.onTermStart();
  }
}
