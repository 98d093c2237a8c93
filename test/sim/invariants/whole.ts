import type { Witness } from './witness.js';

/** A node that our reboot has left without its agent or devices gets no pods, unless a person says so. */
export function watchWholeNodes(witness: Witness) {
  const { world, words } = witness;
  const isDisowned = witness.lately((machine) => !witness.inScope(machine) || world.config.dryRun);

  world.timeline.onAction.push(({ kind, machine }) => {
    if (kind !== 'uncordon' || machine.state !== 'running' || !machine.timeOf('reboot')) return;
    const { at: cordonedAt } = machine.actions.findLast((each) => each.kind === 'cordon') ?? {};
    const loss = [...machine.faults].find(({ lacks, since }) => lacks && since >= cordonedAt);
    // A silence or a pause is a person's word too, and hands the node back as it is.
    const isHandedBack = /^(Silenced|Paused)$/.test(machine.status?.repair?.ending?.reason);
    const isExcused =
      isHandedBack ||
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
