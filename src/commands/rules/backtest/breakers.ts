import { breakerKey, type Breaker } from '../../../policy/fleet/breakers.js';
import type { Survey } from '../../../policy/fleet/survey.js';

/** One stretch in which a breaker was open, with its figures at their worst. */
export interface Opening extends NonNullable<Breaker['count']> {
  problem: string;
  scope: Breaker['scope'];
  name: string;
  from: number;
  /** Infinity while it is open. */
  to: number;
}

export class BreakerLog {
  readonly openings: Opening[] = [];
  private readonly open = new Map<string, Opening>();

  note({ breakers, at }: Survey): void {
    const keys = new Set(breakers.map(breakerKey));
    for (const [key, opening] of this.open) {
      if (keys.has(key)) continue;
      opening.to = at;
      this.open.delete(key);
    }
    for (const breaker of breakers) {
      const { signal: problem, scope, name, count } = breaker;
      const known = this.open.get(breakerKey(breaker));
      if (count && known && count.unhealthy > known.unhealthy) Object.assign(known, count);
      if (!count || known) continue;
      const opening = { problem, scope, name, ...count, from: at, to: Infinity };
      this.open.set(breakerKey(breaker), opening);
      this.openings.push(opening);
    }
  }
}
