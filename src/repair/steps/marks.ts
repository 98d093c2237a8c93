import { z } from 'zod';
import type { LiveNode, Node, NodeChange } from '../../cluster/model.js';
import { requireLeadership, type Services } from '../runtime/services.js';
import { readMark } from './mark-text.js';
import { fenceOwner, fenceTo, UNFENCED } from './replace/fence-marks.js';
import { shield, shieldOwners, unshield } from './shield.js';

const LOAD_BALANCER_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';

// This says what we added to a Node. It goes in the same write as the change that it describes,
// so no crash can leave a cordon whose owner is in doubt.
const HOLD_ANNOTATION = 'node-remediator.dev/hold';

const holdSchema = z.object({ report: z.string(), cordon: z.boolean(), label: z.boolean() });

export function hasOurCordon(node: Node): boolean {
  return readMark(node, HOLD_ANNOTATION, holdSchema) !== undefined;
}

export function isCordonedByOthers(node: Node): boolean {
  return node.unschedulable && readMark(node, HOLD_ANNOTATION, holdSchema)?.cordon !== true;
}

/** The reports that have marked this node. */
export function markOwners(node: Node): string[] {
  const hold = readMark(node, HOLD_ANNOTATION, holdSchema);
  return [hold?.report, fenceOwner(node), ...shieldOwners(node)].filter(
    (report) => report !== undefined,
  );
}

/** Cordons the node, and in the same write sets the annotations of its owner's shield. */
export function cordonFor(node: Node, report: string, shielding: string[] = []): NodeChange {
  const held = readMark(node, HOLD_ANNOTATION, holdSchema);
  const cordon = held?.cordon === true || !node.unschedulable;
  return {
    unschedulable: true,
    annotations: {
      ...shield(node, report, shielding).annotations,
      [HOLD_ANNOTATION]: JSON.stringify({ report, cordon, label: held?.label === true }),
    },
  };
}

/** Asks load balancers to drop the node. A label that is there already stays whoever's it is. */
export function exclude(node: Node, report: string): NodeChange {
  if (LOAD_BALANCER_LABEL in node.labels) return {};
  const held = readMark(node, HOLD_ANNOTATION, holdSchema);
  const hold = { report, cordon: held?.cordon === true, label: true };
  return {
    labels: { [LOAD_BALANCER_LABEL]: 'true' },
    annotations: { [HOLD_ANNOTATION]: JSON.stringify(hold) },
  };
}

/** Takes that label off again, if it is this report's. */
export function unexclude(node: Node, report: string): NodeChange {
  const held = readMark(node, HOLD_ANNOTATION, holdSchema);
  if (held?.report !== report || !held.label) return {};
  return {
    labels: { [LOAD_BALANCER_LABEL]: null },
    annotations: { [HOLD_ANNOTATION]: JSON.stringify({ ...held, label: false }) },
  };
}

/** Undoes what this report added, and nothing else. */
export function release(
  node: Node,
  report: string,
  keep: { cordon?: boolean; shield?: boolean } = {},
): NodeChange {
  const annotations = keep.shield ? {} : unshield(node, report);
  const held = readMark(node, HOLD_ANNOTATION, holdSchema);
  if (held?.report !== report) return { annotations };
  const stays = keep.cordon && held.cordon && node.unschedulable;
  return {
    ...(held.cordon && !stays ? { unschedulable: false } : {}),
    labels: held.label ? { [LOAD_BALANCER_LABEL]: null } : {},
    annotations: {
      ...annotations,
      [HOLD_ANNOTATION]: stays ? JSON.stringify({ ...held, label: false }) : null,
    },
  };
}

/** Once a person has lifted our cordon, the next one on that node is theirs. */
export function disownLiftedCordon(node: Node): NodeChange {
  const held = readMark(node, HOLD_ANNOTATION, holdSchema);
  if (!held?.cordon || node.unschedulable) return {};
  return { annotations: { [HOLD_ANNOTATION]: JSON.stringify({ ...held, cordon: false }) } };
}

export function changesAnything(node: Node, change: NodeChange): boolean {
  const differs = (wanted: NodeChange['labels'], actual: Node['labels']): boolean =>
    Object.entries(wanted ?? {}).some(([key, value]) => value !== (actual[key] ?? null));
  return (
    (change.unschedulable ?? node.unschedulable) !== node.unschedulable ||
    differs(change.labels, node.labels) ||
    differs(change.annotations, node.annotations) ||
    change.taints !== undefined ||
    change.finalizers !== undefined
  );
}

export async function apply(
  services: Services,
  node: LiveNode,
  change: NodeChange,
): Promise<LiveNode> {
  if (!changesAnything(node, change)) return node;
  requireLeadership(services);
  return services.cluster.changeNode(node, change);
}

/** For a node that the report is not about: its successor, or any after the report was deleted. */
export async function releaseByName(
  services: Services,
  nodeName: string,
  report: string,
): Promise<void> {
  const node = await services.cluster.readNode(nodeName);
  if (!node) return;
  const released = await apply(services, node, release(node, report));
  if (fenceOwner(node) === report)
    await apply(services, released, fenceTo(released, report, UNFENCED));
}
