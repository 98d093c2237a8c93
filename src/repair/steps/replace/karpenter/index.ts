import { drainUnless } from '../../drain/drain.js';
import type { Owner } from '../../types.js';
import { checkPlacement } from '../successor.js';
import { claimObjection, claimOf, lossObjection } from './objections.js';
import { awaitPods } from './pods.js';
import { awaitRemoval, checkPermissions, sendRemoval } from './removal.js';
import { awaitRoom, lookAtRoom } from './room.js';

/** Karpenter and Auto Mode. */
export const karpenter: Owner = {
  stages: {
    CheckingPermission: checkPermissions,
    AwaitingRoom: awaitRoom,
    CheckingPlacement: checkPlacement(({ room }) => room?.node?.nodeName),
    Draining: drainUnless(lookAtRoom),
    Terminating: sendRemoval,
    AwaitingTermination: awaitRemoval,
    AwaitingPods: awaitPods,
  },
  objection: claimObjection,
  lossObjection,
  expectsRunning: async (pass) => (await claimOf(pass)) !== undefined,
  // While Karpenter is down, nothing else keeps pods off a node that it will remove.
  needsCordon: async (pass) => (await claimOf(pass))?.deleting === true,
};
