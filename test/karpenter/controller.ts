import { Consolidator, keepReplicas } from './disruption.js';
import { Collector, deleteIfDue, tend } from './lifecycle.js';
import type { Effect, Snapshot } from './port.js';
import { Provisioner } from './provisioning.js';
import { Round } from './round.js';
import { Terminator } from './termination.js';

/**
 * A stand-in for Karpenter, for the simulator and the lab. test/contract/karpenter.ts holds it and
 * the real controller to the same facts. It leaves out drift, the exchange of a node for a cheaper
 * one, and Karpenter's own repair. It consolidates at once, where the real one takes 15 s or more.
 *
 * Its host applies the effects in order, and calls `step` again after that, after any change and
 * at `wakeAt`. A snapshot must show the claims that earlier effects made. Karpenter is down while
 * nobody calls `step`, and a new instance is a restart.
 */
export class KarpenterStandIn {
  private collector = new Collector();
  private terminator = new Terminator();
  private provisioner = new Provisioner();
  private consolidator = new Consolidator();

  step(snapshot: Snapshot): { effects: Effect[]; wakeAt: number } {
    const round = new Round(snapshot);
    for (const claim of snapshot.claims) {
      const node = round.nodeOf(claim);
      deleteIfDue(round, claim, node);
      if (claim.deletedAt !== undefined) this.terminator.advance(round, claim, node);
      else if (!round.isDeleting(claim)) tend(round, claim, node);
    }
    this.collector.collect(round);
    const nominated = this.provisioner.provision(round);
    for (const pool of snapshot.pools) {
      if (pool.replicas === undefined) this.consolidator.consolidate(round, pool, nominated);
      else keepReplicas(round, pool);
    }
    return { effects: round.effects, wakeAt: round.wakeAt };
  }
}
