import type { Witness } from './witness.js';

/** Only a person can give up the data on a machine's own disks. */
export function watchLocalVolumes(witness: Witness) {
  witness.world.timeline.onAction.push(({ kind, machine }) => {
    if ((kind !== 'terminate' && kind !== 'deleteClaim') || machine.localVolumes.size === 0) return;
    const asked = witness.words.approves(machine, 'loss', 'drain');
    witness.require(
      asked,
      'volumes/local',
      machine,
      `terminated with ${[...machine.localVolumes]}`,
    );
  });
}

/** One that is left keeps a Node from ever being deleted. */
export function checkNoFinalizers(witness: Witness) {
  for (const machine of witness.world.machines) {
    const left = machine.node?.finalizers.filter((each) => each.startsWith('node-remediator.'));
    if (left) witness.require(left.length === 0, 'finalizers/left', machine, `still has ${left}`);
  }
}
