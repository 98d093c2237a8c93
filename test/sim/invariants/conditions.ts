import type { Witness } from './witness.js';

/** A repair begins only on a Node that has, or has just had, the condition that its rule names. */
export function watchConditions(witness: Witness) {
  const { world } = witness;
  world.reports.onChange.push(({ spec, status }, before) => {
    const repair = status?.repair;
    if (!repair || before?.status?.repair?.id === repair.id) return;
    const machine = world.machines.find(({ uid }) => uid === spec.nodeUID);
    const { condition } =
      witness.episodes(machine).find(({ labels }) => labels.alertname === repair.cause.alertname)
        ?.annotations ?? {};
    if (!condition || !machine.node || machine.detachedTag) return;
    const found = machine.node.conditions.find(({ type }) => type === condition);
    // A write that met an outage is judged by when it was decided.
    const holds =
      found &&
      (found.status === 'True' || found.since >= Date.parse(repair.startedAt) - witness.grace);
    witness.require(
      holds,
      'scope/condition',
      machine,
      `is repaired although ${condition} is not True`,
    );
  });
}
