// What the report must remember of its machine.
import type { Instance } from '../../cloud/port.js';
import { NODE_POOL_LABEL } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import { isInStandby, machineOf } from '../../policy/fleet/machines.js';
import { isStopped } from '../../policy/liveness.js';
import { isSetAside } from '../../policy/marks.js';
import { claimOwnerOf, markStaleAt, removalTaints } from '../../policy/ownership.js';
import type { Pass } from '../runtime/pass.js';

export function noteNode(pass: Pass, node: Node): void {
  noteOwner(pass, node);
  noteRemovalMark(pass, node);
  notePlannedStop(pass, node);
}

/** A repair outlives its Node, and must end with the owner that it began with. */
function noteOwner({ status }: Pass, node: Node): void {
  if (status.repair ?? status.room ?? status.detached) return;
  status.owner = claimOwnerOf(node);
  status.nodePool = status.owner && node.labels[NODE_POOL_LABEL];
}

/** Few taints say when they were placed, so the report remembers when they were first seen. */
function noteRemovalMark(pass: Pass, node: Node): void {
  const { status } = pass;
  const taints = removalTaints(node);
  if (taints !== (status.removalMark?.taints ?? '')) {
    status.removalMark = taints ? { taints, seenAt: pass.timestamp() } : undefined;
  }
  pass.hasReached(markStaleAt(node, status));
}

/** Remembered until the node is Ready: a machine that was just started again looks like a dead one. */
export function notePlannedStop(pass: Pass, node: Node, fresh?: Instance): void {
  const { status } = pass;
  const machine = node.ready === 'True' ? undefined : machineOf(node, pass.fleet.recent().machines);
  const isPlanned = isSetAside(pass, node) || isInStandby(machine);
  if (isPlanned && isStopped((fresh ?? machine)?.state)) status.stoppedOnPurpose = true;
  else if (node.ready === 'True') status.stoppedOnPurpose = undefined;
}

/** No repair begins on a node without one. */
export function instanceId({ spec, name }: Pass): string {
  if (!spec.instanceID) throw new Error(`${name} names no instance`);
  return spec.instanceID;
}

export async function describeInstance(pass: Pass): Promise<Instance | undefined> {
  const instance = await pass.services.cloud.describeInstance(instanceId(pass));
  if (pass.status.owner !== 'AutoMode') return instance;
  // Its manager is its owner. An account can hide it, so absence must not pass for termination.
  return { state: 'running', impaired: false, ...instance, managed: false };
}
