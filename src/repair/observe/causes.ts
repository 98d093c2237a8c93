import type { Node } from '../../cluster/model.js';
import { latestFaultAt } from '../../history/faults.js';
import type { Victim } from '../../reports/causes.js';
import { toTimestamp } from '../../support/clock.js';
import { fairShare } from '../../support/collections.js';
import { oneLine } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';
import { victimUidOf } from '../watches/victim-watch.js';

const MAX_VICTIMS = 12;

/** Notes what `history` will need once the Node, its pods and its Events are gone. */
export function recordCauses(pass: Pass, node: Node): void {
  recordMachine(pass, node);
  recordVictims(pass, node);
}

/** Only a new fault renews it, so the kernel that a reboot brings is not blamed for the last one. */
function recordMachine(pass: Pass, node: Node): void {
  const { status, services } = pass;
  const faultAt = latestFaultAt(pass);
  if (!faultAt) return;
  const known = status.machine && status.machine.faultAt >= faultAt ? status.machine : undefined;
  if (known?.ami) return;

  const { inventory } = services;
  pass.wakeBy(inventory.learn(node));
  const traits = inventory.traitsOf(node);
  const { ami, kernel, instanceType, zone } = traits;
  if (!known) {
    const shares = inventory.mix.sharesOf(traits);
    status.machine = { faultAt, ami, kernel, instanceType, zone, shares };
  } else if (ami) {
    known.ami = ami;
    known.shares.ami = inventory.mix.shareOf('ami', ami);
  }
}

/** From the Events themselves: the report's copy of a message may end before the pod's UID. */
function recordVictims(pass: Pass, node: Node): void {
  const { status, services } = pass;
  const keyOf = ({ reason, podUID }: Victim): string => `${reason} ${podUID}`;
  const victims = new Map(status.victims?.map((victim) => [keyOf(victim), victim]));
  for (const event of services.cluster.detectorEvents(node.name)) {
    const podUID = victimUidOf(event.message);
    if (!podUID || event.lastSeen < node.createdAt) continue;
    const owner =
      status.victims?.find((each) => each.podUID === podUID) ??
      services.victims.ownerOf(node.name, podUID);
    if (!owner) {
      pass.wakeBy(services.victims.look(node.name));
      continue;
    }
    // An Event that combines similar ones quotes only the last, so its first time may be another's.
    const at = toTimestamp(event.lastSeen);
    const { workload, share } = owner;
    const reason = oneLine(event.reason, 100);
    const fresh = { reason, podUID, workload, share, firstSeen: at, lastSeen: at };
    const victim = victims.get(keyOf(fresh)) ?? fresh;
    if (at > victim.lastSeen) victim.lastSeen = at;
    victims.set(keyOf(victim), victim);
  }
  if (victims.size === 0) return;
  const newestFirst = [...victims.values()].sort((a, b) => b.lastSeen.localeCompare(a.lastSeen));
  status.victims = fairShare(
    newestFirst,
    (each) => `${each.reason} ${each.workload ?? ''}`,
    MAX_VICTIMS,
  );
}
