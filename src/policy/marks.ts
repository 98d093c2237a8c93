// The marks that we put on a Node: what it carries, and whose they are.
// Each annotation goes in the same write as the change that it describes, so no crash can leave a
// mark whose owner is in doubt.
import { z } from 'zod';
import type { Node } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import { shieldNote, type ShieldNote } from '../reports/migration/names.js';
import type { Fence } from '../reports/schema.js';
import { deadline, type Millis } from '../support/clock.js';
import { distinct } from '../support/collections.js';
import type { Facts } from './facts.js';
import { DO_NOT_DISRUPT } from './ownership.js';
import { holdsNode } from './steps/registry.js';

export const CORDON_ANNOTATION = 'node-remediator.dev/hold';
export const SHIELD_ANNOTATION = 'node-remediator.dev/shield';
/** The finalizer, and the annotation that names the report behind it and the taint. */
export const FENCE = 'node-remediator.dev/fence';

export const EXCLUSION_LABEL = 'node.kubernetes.io/exclude-from-external-load-balancers';
export const AUTOSCALER_SHIELD = ['cluster-autoscaler.kubernetes.io/scale-down-disabled'];
export const KARPENTER_SHIELD = [DO_NOT_DISRUPT, 'karpenter.sh/do-not-repair'];

export interface Marks {
  cordon: boolean;
  /** Asks load balancers to drop the node. */
  exclusion: boolean;
  /** Keeps the node's owner from removing a node that is empty because of us. */
  shield: boolean;
  /** Keeps the Node. Kubernetes detaches a volume at once only while it can read the taint. */
  finalizer: boolean;
  /** Tells Kubernetes that the machine is off. */
  taint: boolean;
}

/** `cordon` and `label` say whether the cordon and the exclusion are ours. */
const cordonNote = z.object({ report: z.string(), cordon: z.boolean(), label: z.boolean() });

/** Anyone can edit an annotation, and one that cannot be read counts as absent. */
function read<T>(node: Node, key: string, schema: z.ZodType<T>): T | undefined {
  const text = node.annotations[key];
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

export function cordonNoteOn(node: Node): z.infer<typeof cordonNote> | undefined {
  return read(node, CORDON_ANNOTATION, cordonNote);
}

export function shieldOn(node: Node): ShieldNote {
  return read(node, SHIELD_ANNOTATION, shieldNote) ?? { reports: [], earlier: {} };
}

/** Also if a person has lifted it since, or had cordoned the node before us. */
export function hasOurCordon(node: Node): boolean {
  return cordonNoteOn(node) !== undefined;
}

export function isCordonedByOthers(node: Node): boolean {
  return node.unschedulable && cordonNoteOn(node)?.cordon !== true;
}

/** The reports that have marked this node. */
export function markOwners(node: Node): string[] {
  return distinct([cordonNoteOn(node)?.report, node.annotations[FENCE], ...shieldOn(node).reports]);
}

/** Whether the annotation would be "true" without our shield. */
export function isSetByOthers(node: Node, key: string): boolean {
  if (node.annotations[key] !== 'true') return false;
  const { earlier } = shieldOn(node);
  return !(key in earlier) || earlier[key] === 'true';
}

export function volumeTimeout({ drain }: Config): number {
  return Math.min(drain.volumeDetachTimeout, drain.timeout);
}

export function fenceEnd({ since }: Fence, config: Config): Millis {
  return deadline(since, volumeTimeout(config));
}

/** A person has cordoned the node, themselves or by asking us to, and may be working on it. */
export function isSetAside({ status: { repair, request } }: Facts, node: Node): boolean {
  const asked = repair?.cause.requestedAt ? repair.cause.ladder[repair.rung] : request?.steps[0];
  return (
    isCordonedByOthers(node) || (node.unschedulable && asked !== undefined && holdsNode(asked))
  );
}
