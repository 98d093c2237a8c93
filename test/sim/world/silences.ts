import type { Silence } from '../../../src/alertmanager/port.js';
import { toTimestamp } from '../../../src/support/clock.js';
import type { World } from '../world.js';
import { millis, type Span } from './clock.js';
import type { Replica } from './replica.js';

type Labels = Record<string, string>;

export interface Made {
  id: string;
  matchers: Labels;
  /** What Alertmanager names as the cause. Anything but a silence is an inhibition. */
  by: string;
  startsAt: number;
  endsAt: number;
  lostAt?: number;
  /** When each replica last had an answer that listed it. */
  heardBy: Map<Replica, number>;
}

export const isSilence = ({ by }: Made) => by.startsWith('silence');

/** Every silence that people have made, of which Alertmanager knows those that it has not lost. */
export class Silences {
  made: Made[] = [];

  constructor(private world: World) {}

  /** Returns a function that ends it, which nobody can do once it is lost. */
  add(matchers: Labels, by: string, lasts: Span) {
    const { clock, timeline, now } = this.world;
    timeline.note('person', `silences ${JSON.stringify(matchers)}`);
    const id = `1f0c${this.made.length || ''}`;
    const made: Made = {
      id,
      matchers,
      by,
      startsAt: now,
      endsAt: now + millis(lasts),
      heardBy: new Map(),
    };
    this.made.push(made);
    const end = (words: string) => {
      if (made.lostAt || made.endsAt < clock.now()) return;
      timeline.note('person', `${words} the silence of ${JSON.stringify(matchers)}`);
      made.endsAt = clock.now();
    };
    clock.after(millis(lasts) - 1, () => end('outlasts'));
    return () => end('ends');
  }

  lose() {
    for (const made of this.made.filter(isSilence)) made.lostAt ??= this.world.now;
  }

  /** Those that were meant to hold this alert now, lost or not. */
  meantFor(labels: Labels) {
    return this.made.filter(
      ({ matchers, endsAt }) =>
        this.world.now < endsAt &&
        Object.entries(matchers).every(([key, value]) => labels[key] === value),
    );
  }

  noteHeard(replica: Replica, listed: Silence[]) {
    for (const { id, heardBy } of this.made) {
      if (listed.some((each) => each.id === id)) heardBy.set(replica, this.world.now);
    }
    return listed;
  }

  list(): Silence[] {
    return this.made
      .filter((made) => isSilence(made) && !made.lostAt)
      .map(({ id, matchers, startsAt, endsAt }) => ({
        id,
        startsAt: toTimestamp(startsAt),
        endsAt: toTimestamp(endsAt),
        matchers: Object.entries(matchers).map(([name, value]) => ({
          name,
          value,
          isRegex: false,
          isEqual: true,
        })),
      }));
  }
}
