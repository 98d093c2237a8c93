import type { World } from '../world.js';
import {
  checkNoActionLeft,
  watchActions,
  watchCards,
  watchProof,
  watchTimeouts,
} from './actions.js';
import { watchCaps } from './caps.js';
import { watchDowntime } from './downtime.js';
import { checkNoneMerelyReported, checkPodsOwned, watchFailedDrains } from './finishing.js';
import { checkNoShields, watchConsolidation, watchKarpenterScope } from './karpenter.js';
import { checkNothingLeft, checkRepairsEnded } from './leftovers.js';
import { watchLimits } from './limits.js';
import { checkNoFinalizers, watchLocalData } from './machines.js';
import { watchMoves } from './moves.js';
import { watchOnce, watchRepairRate } from './once.js';
import { watchOwnership } from './ownership.js';
import { watchNoticeRate, watchProgress } from './people.js';
import { watchBudgets, watchRelease } from './pods.js';
import { watchQuarantines } from './quarantine.js';
import { watchRoom } from './room.js';
import { watchScope } from './scope.js';
import { watchLostSilences } from './silences.js';
import { watchTruth } from './truth.js';
import { watchTraffic } from './traffic.js';
import { watchVerdicts } from './verdicts.js';
import { watchConditions } from './conditions.js';
import { watchWholeNodes } from './whole.js';
import { Witness } from './witness.js';

export { CHECKS, type Check } from './checks.js';
export { INVARIANTS, invariantOf, Violation, type Invariant } from './witness.js';

/** Checks the invariants at every effect from now on, but for those that are for when the dust has settled. */
export function watchInvariants(world: World) {
  const witness = new Witness(world);
  watchQuarantines(witness);
  watchScope(witness);
  watchConditions(witness);
  watchLostSilences(witness);
  watchLimits(witness);
  watchOnce(witness);
  watchBudgets(witness);
  watchRelease(witness);
  watchTraffic(witness);
  watchVerdicts(witness);
  watchLocalData(witness);
  watchDowntime(witness);
  watchTruth(witness);
  watchCaps(witness);
  watchRepairRate(witness);
  watchProgress(witness);
  watchNoticeRate(witness);
  watchMoves(witness);
  watchRoom(witness);
  watchFailedDrains(witness);
  watchWholeNodes(witness);
  watchActions(witness);
  watchTimeouts(witness);
  watchProof(witness);
  watchCards(witness);
  if (world.karpenter.pools.size > 0) {
    watchKarpenterScope(witness);
    watchConsolidation(witness);
  }
  const marksOf = watchOwnership(witness);
  return {
    witness,
    async checkRepairsEnded() {
      checkRepairsEnded(witness);
      checkNoneMerelyReported(witness);
      checkPodsOwned(witness);
      await world.run(0);
    },
    async checkNothingLeft() {
      checkNoFinalizers(witness);
      checkNoShields(witness);
      checkNoActionLeft(witness);
      checkPodsOwned(witness);
      checkNothingLeft(witness, marksOf);
      await world.run(0);
    },
  };
}
