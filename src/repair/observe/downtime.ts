import type { Instance } from '../../cloud/port.js';
import type { Node } from '../../cluster/model.js';
import { isInStandby, machineOf } from '../policy/fleet/machines.js';
import { isStopped } from '../policy/liveness.js';
import type { Pass } from '../runtime/pass.js';
import { isCordonedByOthers } from '../steps/marks.js';

/** Remembered until the node is Ready: a machine that was just started again looks like a dead one. */
export function notePlannedStop(pass: Pass, node: Node, fresh?: Instance): void {
  const { status } = pass;
  const machine = node.ready === 'True' ? undefined : machineOf(node, pass.fleet.recent().machines);
  const isSetAside = isCordonedByOthers(node) || isInStandby(machine);
  if (isSetAside && isStopped((fresh ?? machine)?.state)) status.stoppedOnPurpose = true;
  else if (node.ready === 'True') status.stoppedOnPurpose = undefined;
}
