import type { Step } from '../../src/policy/steps/registry.js';
import type { Machine } from '../lab/machines/machine.js';
import { INVARIANTS, type Invariant } from '../sim/invariants/witness.js';
import type { Random } from '../sim/seeds/random.js';

/** One fault on one machine, as the soak caused it. */
export interface Episode {
  machine: Machine;
  /** What its rules may ask for. */
  steps: Step[];
  /** The kubelet is silent, so nothing can drain the node. */
  unreachable?: boolean;
  at: number;
}

const CHECKS = {
  ...INVARIANTS,
  level: 'memory, sockets and reports level off',
  progress: 'the replicas stay up, and repairs go on',
};

/** What the soak did and found, told as it happens. */
export class SoakRecord {
  readonly episodes: Episode[] = [];
  readonly violations = new Set<string>();
  readonly counts = new Map<string, number>();
  /** Nodes that a person has cordoned and labelled, with the revision that did it. */
  readonly claims = new Map<string, number>();
  private readonly started = Date.now();

  say(text: string) {
    console.error(`${new Date(Date.now() - this.started).toISOString().slice(11, 19)} ${text}`);
  }

  did(what: string, subject = '') {
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
    this.say(subject ? `${what}: ${subject}` : what);
  }

  require(holds: unknown, check: Invariant | 'level' | 'progress', detail: string) {
    const violation = `Broken: ${CHECKS[check]}. ${detail}`;
    if (holds || this.violations.has(violation)) return;
    this.violations.add(violation);
    this.say(violation);
  }
}

/** Returns a function that draws each item once before it draws any again. */
export function deck<T>(random: Random, items: T[]) {
  const left: T[] = [];
  return () => {
    if (left.length === 0) left.push(...items);
    return left.splice(random.between(0, left.length - 1), 1)[0];
  };
}
