import type { Check } from './checks.js';
import type { Witness } from './witness.js';

/** Only a person can give up the data on a machine's own disks. It stays when we evict its pod. */
export function watchLocalData(witness: Witness) {
  const { timeline, workloads } = witness.world;
  timeline.onAction.push(({ kind, machine }) => {
    if (kind !== 'terminate' && kind !== 'deleteClaim') return;
    const evicted = machine.actions.flatMap(({ pod }) => pod ?? []);
    const pods = [...machine.pods, ...evicted].filter(
      ({ started, workload }) => started && workload.kind !== 'Helper',
    );
    const isPinned = ({ nodeTerms }) =>
      nodeTerms?.flat().some(({ values }) => values.includes(machine.name));
    const data = {
      'volumes/local': [...machine.localVolumes],
      'volumes/claimed': pods
        .flatMap(({ claims }) => claims)
        .filter((claim) => workloads.hostPaths.has(claim) && workloads.volumes.has(claim)),
      'volumes/pinned': pods.filter(isPinned).flatMap(({ hostPaths = [] }) => hostPaths),
    };
    const asked = witness.words.approves(machine, 'loss', 'drain');
    for (const [check, names] of Object.entries(data))
      if (names.length > 0)
        witness.require(asked, check as Check, machine, `${kind} with ${names}`);
  });
}

/** One that is left keeps a Node from ever being deleted. */
export function checkNoFinalizers(witness: Witness) {
  for (const machine of witness.world.machines) {
    const left = machine.node?.finalizers.filter((each) => each.startsWith('node-remediator.'));
    if (left) witness.require(left.length === 0, 'finalizers/left', machine, `still has ${left}`);
  }
}
