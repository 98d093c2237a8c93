import { REMOVAL_TAINTS, type Witness } from './witness.js';

/** A node that our reboot has left without its agent or devices gets no pods, unless a person says so. */
export function watchWholeNodes(witness: Witness) {
  const { world, words } = witness;
  const isDisowned = witness.lately((machine) => !witness.inScope(machine) || world.config.dryRun);
  const isTainted = witness.lately(({ node }) =>
    node?.taints.some(({ key }) => REMOVAL_TAINTS.includes(key)),
  );

  world.timeline.onAction.push(({ kind, machine }) => {
    if (kind !== 'uncordon' || machine.state !== 'running' || !machine.timeOf('reboot')) return;
    const { at: cordonedAt } = machine.actions.findLast((each) => each.kind === 'cordon') ?? {};
    const loss = [...machine.faults].find(({ lacks, since }) => lacks && since >= cordonedAt);
    // A silence or a pause is a person's word too, and hands the node back as it is.
    const reason = machine.status?.repair?.ending?.reason;
    const isHandedBack = /^(Silenced|Paused)$/.test(reason);
    // The taint of whoever removes it keeps pods away in our place.
    const isHandedOver = reason === 'BeingRemoved' && isTainted(machine, witness.lag);
    const isExcused =
      isHandedBack ||
      isHandedOver ||
      isDisowned(machine, witness.lag) ||
      words.saidSince(machine, cordonedAt, 'cancel', 'retry') ||
      words.uncordonedSince(machine, cordonedAt);
    if (!isExcused)
      witness.require(
        !loss,
        'whole/uncordoned',
        machine,
        `is uncordoned without its ${loss?.lacks}`,
      );
  });
}
