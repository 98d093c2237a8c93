// The one write that makes a Node carry the marks that are named. It undoes only what its report did.
import type { LiveNode, Node, NodeChange, Taint } from '../../cluster/model.js';
import {
  CORDON_ANNOTATION,
  cordonNoteOn,
  EXCLUSION_LABEL,
  FENCE,
  SHIELD_ANNOTATION,
  shieldOn,
  type Marks,
} from '../../policy/marks.js';
import type { ShieldNote } from '../../reports/migration/names.js';
import { distinct } from '../../support/collections.js';

/** Kubernetes reads only the key, so the value can tell ours from a person's. */
const OUT_OF_SERVICE = {
  key: 'node.kubernetes.io/out-of-service',
  value: 'node-remediator',
  effect: 'NoExecute',
};

/** A mark that is not named stays as it is. `shield` names the annotations to set, or is false. */
export type MarkChange = Partial<Omit<Marks, 'shield'> & { shield: string[] | false }>;

export const MARKS = ['cordon', 'exclusion', 'shield', 'finalizer', 'taint'] as const;
export const NO_MARKS: MarkChange = Object.fromEntries(MARKS.map((name) => [name, false]));

type Values = Record<string, string | null>;

/** Undefined if the Node is as wanted. A cached Node has no finalizers, so their annotation tells. */
export function changeOf(node: Node, report: string, wanted: MarkChange): NodeChange | undefined {
  const parts = [cordonChange, shieldChange, fenceChange].map((part) => part(node, report, wanted));
  const change: NodeChange = parts.reduce((all, part) => ({
    ...all,
    ...part,
    annotations: { ...all.annotations, ...part.annotations },
  }));
  const differs = (values: Values | undefined, actual: Node['labels']): boolean =>
    Object.entries(values ?? {}).some(([key, value]) => value !== (actual[key] ?? null));
  const isNews =
    (change.unschedulable ?? node.unschedulable) !== node.unschedulable ||
    differs(change.labels, node.labels) ||
    differs(change.annotations, node.annotations) ||
    (change.taints ?? change.finalizers) !== undefined;
  return isNews ? change : undefined;
}

function cordonChange(node: Node, report: string, wanted: MarkChange): NodeChange {
  const note = cordonNoteOn(node);
  // A cordon or a label that is there already stays whoever's it is.
  const excludes = wanted.exclusion === true && !(EXCLUSION_LABEL in node.labels);
  if (note?.report !== report && !wanted.cordon && !excludes) return {};
  // Once a person has lifted our cordon, the next one on that node is theirs.
  const cordon = node.unschedulable ? note?.cordon === true : wanted.cordon === true;
  const unexcludes = wanted.exclusion === false && note?.label === true;
  const label = excludes || (note?.label === true && !unexcludes);
  const text = wanted.cordon === false ? null : JSON.stringify({ report, cordon, label });
  return {
    ...(wanted.cordon !== undefined &&
      (wanted.cordon || cordon) && { unschedulable: wanted.cordon }),
    ...((excludes || unexcludes) && { labels: { [EXCLUSION_LABEL]: label ? 'true' : null } }),
    annotations: { [CORDON_ANNOTATION]: text },
  };
}

/** A successor can be under repair itself, so a shield may have several owners. */
function shieldChange(node: Node, report: string, { shield }: MarkChange): NodeChange {
  const { reports, earlier } = shieldOn(node);
  const noted = (note: ShieldNote): Values => ({ [SHIELD_ANNOTATION]: JSON.stringify(note) });
  if (shield && shield.length > 0) {
    // A value that someone has changed under the shield is the one to give back.
    const theirs = shield.filter((key) => !(key in earlier) || node.annotations[key] !== 'true');
    const present = Object.fromEntries(theirs.map((key) => [key, node.annotations[key] ?? null]));
    const note = { reports: distinct([...reports, report]), earlier: { ...earlier, ...present } };
    return {
      annotations: { ...Object.fromEntries(shield.map((key) => [key, 'true'])), ...noted(note) },
    };
  }
  if (shield !== false || !reports.includes(report)) return {};
  const others = reports.filter((owner) => owner !== report);
  if (others.length > 0) return { annotations: noted({ reports: others, earlier }) };
  const untouched = Object.entries(earlier).filter(([key]) => node.annotations[key] === 'true');
  return { annotations: { [SHIELD_ANNOTATION]: null, ...Object.fromEntries(untouched) } };
}

export function hasOurTaint(node: Node | undefined): boolean {
  return node?.taints.some(isOurs) === true;
}

function isOurs({ key, value }: Taint): boolean {
  return key === OUT_OF_SERVICE.key && value === OUT_OF_SERVICE.value;
}

function fenceChange(node: Node | LiveNode, report: string, wanted: MarkChange): NodeChange {
  if (node.annotations[FENCE] !== report && !wanted.finalizer && !wanted.taint) return {};
  const finalizers = 'finalizers' in node ? node.finalizers : [FENCE];
  const [hasFinalizer, hasTaint] = [finalizers.includes(FENCE), hasOurTaint(node)];
  const others = node.taints.filter((each) => !isOurs(each));
  // The API server takes no finalizer once a deletion has begun, and no second taint with one key.
  const finalizer = (wanted.finalizer ?? hasFinalizer) && (hasFinalizer || !node.deleting);
  const taint = (wanted.taint ?? hasTaint) && !others.some(({ key }) => key === OUT_OF_SERVICE.key);
  const kept = finalizers.filter((each) => each !== FENCE);
  return {
    annotations: { [FENCE]: finalizer || taint ? report : null },
    ...(taint !== hasTaint && { taints: taint ? [...others, OUT_OF_SERVICE] : others }),
    ...(finalizer !== hasFinalizer && { finalizers: finalizer ? [...kept, FENCE] : kept }),
  };
}
