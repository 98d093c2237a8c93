import type { Machine } from '../world/machine.js';
import { OUT_OF_SERVICE } from '../world/nodes.js';
import { marked, type Witness } from './witness.js';

const CORDON = 'its cordon';

/** Returns what is on a machine's Node that the receiver put there, and what people did. */
export function watchOwnership(witness: Witness) {
  const { world } = witness;
  const marks = new Map<Machine, { ours: Set<string>; theirs: Map<string, unknown> }>();
  const lastEdits = new Map<string, unknown>();
  const marksOf = (machine: Machine) => {
    if (!marks.has(machine)) marks.set(machine, { ours: new Set(), theirs: new Map() });
    return marks.get(machine);
  };

  world.onEdit.push((machine, { unschedulable, labels, annotations }) => {
    const { ours, theirs } = marksOf(machine);
    const edits = { ...labels, ...annotations };
    if (unschedulable !== undefined) edits[CORDON] = unschedulable ? 'true' : null;
    for (const [key, value] of Object.entries(edits)) {
      // Under a repair's marks, a person's like change cannot be told from ours.
      const hidden = marked(machine) && machine.actions.some((each) => keyOf(each) === key);
      if (value !== valueOf(machine, key)) {
        lastEdits.set(machine.uid + key, value);
        ours.delete(key);
      }
      if (value === null || ours.has(key) || hidden) theirs.delete(key);
      else theirs.set(key, value);
    }
  });

  world.timeline.onAction.push((action) => {
    const { kind, machine } = action;
    const { ours, theirs } = marksOf(machine);
    const key = keyOf(action);
    if (['cordon', 'label', 'annotate', 'taint'].includes(kind) && !theirs.has(key)) ours.add(key);
    if (kind === 'annotate' && action.value === lastEdits.get(machine.uid + key)) ours.delete(key);
    if (!['uncordon', 'unlabel', 'unannotate', 'untaint'].includes(kind)) return;
    const placed = machine.actions.some((each) => keyOf(each) === key);
    const mayGo = placed && !theirs.has(key) && (kind !== 'untaint' || key === OUT_OF_SERVICE);
    witness.require(mayGo, 'ownership/removed', machine, `${key} is removed, and was not ours`);
    ours.delete(key);
  });

  return marksOf;
}

export function valueOf({ node }: Machine, key: string) {
  if (key === CORDON) return node.unschedulable ? 'true' : null;
  return node.labels[key] ?? node.annotations[key] ?? null;
}

function keyOf({ kind, detail }) {
  return kind.endsWith('cordon') ? CORDON : detail;
}
