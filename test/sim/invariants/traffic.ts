import { millis } from '../world/clock.js';
import { EXCLUDED } from '../world/load-balancers.js';
import type { Machine } from '../world/machine.js';
import type { Witness } from './witness.js';

/** A refused eviction shows only after the label is on, and the pass that follows may back off. */
const TIME_TO_UNDO = millis('1m');

/** With `externalTrafficPolicy: Local`, a pod on an excluded node gets no traffic. */
export function watchTraffic(witness: Witness) {
  const { world } = witness;
  const labelled = new Set<Machine>();
  const cutSince = new Map<string, number>();

  /** Its pods are to go down with it, by configuration or because it was taken for dead. */
  const wasSilent = witness.lately(({ node }) => node?.ready === 'Unknown');
  function isUndrained(machine: Machine) {
    const { onTimeout, timeout } = witness.configOf(machine).drain;
    const runsFor = world.now - Date.parse(machine.status?.repair?.startedAt);
    return wasSilent(machine, runsFor) || (onTimeout === 'proceed' && runsFor >= timeout);
  }
  const isCutOff = (pod) =>
    labelled.has(pod.machine) &&
    pod.machine.node?.labels[EXCLUDED] === 'true' &&
    !isUndrained(pod.machine) &&
    !world.workloads.latecomers.has(pod);

  world.timeline.onAction.push(({ kind, detail, machine }) => {
    if (detail === EXCLUDED) labelled[kind === 'label' ? 'add' : 'delete'](machine);
  });
  // Only time in which the receiver could have taken the label off counts.
  world.onMishap.push(() => cutSince.clear());
  world.afterStep.push(() => {
    if (labelled.size === 0 || world.outages.size > 0 || !world.leader?.serving)
      return cutSince.clear();
    for (const { name, local } of world.targetGroups.all) {
      if (!local) continue;
      const serving = world.workloads.of(local).filter((pod) => pod.ready && !pod.deleteBy);
      if (serving.length === 0 || !serving.every(isCutOff)) {
        cutSince.delete(name);
        continue;
      }
      if (!cutSince.has(name)) cutSince.set(name, world.now);
      const lasts = witness.longAgo(cutSince.get(name) + TIME_TO_UNDO);
      witness.require(
        !lasts,
        'traffic/last-target',
        serving[0].machine,
        `${name} has no target left`,
      );
    }
  });
}
