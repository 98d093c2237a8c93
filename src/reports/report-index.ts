import type { Archived } from './archive.js';
import type { Report } from './schema.js';

/** The archived reports, as those who only read them see them. */
export interface Archive {
  readonly size: number;
  has(name: string): boolean;
  values(): Iterable<Archived>;
  /** The report of the machine that this instance replaced. */
  predecessorOf(instanceID: string): Archived | undefined;
}

/** Keeps the archived reports apart, so that a walk over the others does not grow with history. */
export class ReportIndex implements Archive {
  readonly whole = new Map<string, Report>();
  private readonly archived = new Map<string, Archived>();
  private readonly bySuccessor = new Map<string, Archived>();

  get size(): number {
    return this.archived.size;
  }

  has(name: string): boolean {
    return this.archived.has(name);
  }

  values(): Iterable<Archived> {
    return this.archived.values();
  }

  predecessorOf(instanceID: string): Archived | undefined {
    return this.bySuccessor.get(instanceID);
  }

  /** True if the report is whole, or was. */
  set(name: string, kept: Report | Archived | undefined): boolean {
    const before = this.archived.get(name);
    // On Karpenter, two nodes can have the same successor.
    if (before?.successorID && this.bySuccessor.get(before.successorID) === before) {
      this.bySuccessor.delete(before.successorID);
    }
    this.archived.delete(name);
    if (kept && 'spec' in kept) {
      this.whole.set(name, kept);
      return true;
    }
    if (kept) this.archived.set(name, kept);
    if (kept?.successorID) this.bySuccessor.set(kept.successorID, kept);
    return this.whole.delete(name);
  }
}
