import type { Repair } from '../../reports/schema.js';
import type { Clock } from '../../support/clock.js';
import { SECOND } from '../../support/duration.js';

interface Claim {
  slot: Repair['slot'];
  /** When its alert began. */
  since: string;
}

/** A claim that waits holds a worker, which a dead node may need. */
const PATIENCE = 2 * SECOND;

/** Waits a little for the older claims to be decided. False if there were none. */
export type YieldToOlder = () => Promise<boolean>;

/**
 * The claims to a slot that are being decided at this moment. A restart is through its guards long
 * before a reboot, and would otherwise overtake it until the reboot's alert has lapsed.
 */
export class SlotClaims {
  private readonly undecided = new Map<Claim, Promise<unknown>>();

  constructor(private readonly clock: Clock) {}

  async enter<T>(claim: Claim, decide: (yieldToOlder: YieldToOlder) => Promise<T>): Promise<T> {
    const decision = decide(() => this.yieldToOlder(claim));
    this.undecided.set(claim, decision);
    try {
      return await decision;
    } finally {
      this.undecided.delete(claim);
    }
  }

  private async yieldToOlder({ slot, since }: Claim): Promise<boolean> {
    const older = [...this.undecided]
      .filter(([other]) => slot !== undefined && other.slot === slot && other.since < since)
      .map(([, decision]) => decision);
    if (older.length === 0) return false;
    await new Promise<void>((resolve) => {
      const cancel = this.clock.after(PATIENCE, resolve);
      void Promise.allSettled(older).then(cancel).then(resolve);
    });
    return true;
  }
}
