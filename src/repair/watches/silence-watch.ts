import type { Alertmanager, Silence } from '../../alertmanager/port.js';
import { unended } from '../../reports/silences.js';
import { toTimestamp, type Clock } from '../../support/clock.js';

export interface SeenSilence extends Silence {
  seenAt: string;
}

/** Remembers every silence that has not ended, since its node may have no alert and no report yet. */
export class SilenceWatch {
  /** What Alertmanager last listed, and those that it has lost. */
  remembered: SeenSilence[] = [];

  constructor(
    private readonly alertmanager: Pick<Alertmanager, 'silences'>,
    private readonly clock: Clock,
  ) {}

  /** What Alertmanager knows now. */
  async read(): Promise<Silence[]> {
    const askedAt = this.clock.now();
    const known = await this.alertmanager.silences();
    const ids = new Set(known.map(({ id }) => id));
    const lost = this.remembered.filter(({ id }) => !ids.has(id));
    const seenAt = toTimestamp(askedAt);
    this.remembered = [
      ...unended(lost, [], askedAt),
      ...known.map((each) => ({ ...each, seenAt })),
    ];
    return known;
  }
}
