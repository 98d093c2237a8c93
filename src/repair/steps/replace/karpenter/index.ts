import { drainUnless } from '../../drain/drain.js';
import type { Stages } from '../../types.js';
import { checkPlacement } from '../successor.js';
import { awaitPods } from './pods.js';
import { awaitRemoval, checkPermissions, sendRemoval } from './removal.js';
import { awaitRoom, lookAtRoom } from './room.js';

/** Karpenter and Auto Mode. */
export const karpenterStages: Stages = {
  CheckingPermission: checkPermissions,
  AwaitingRoom: awaitRoom,
  CheckingPlacement: checkPlacement(({ room }) => room?.node?.nodeName),
  Draining: drainUnless(lookAtRoom),
  Terminating: sendRemoval,
  AwaitingTermination: awaitRemoval,
  AwaitingPods: awaitPods,
};
