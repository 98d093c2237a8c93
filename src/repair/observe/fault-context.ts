import type { Node } from '../../cluster/model.js';
import { latestFaultAt } from '../../history/faults.js';
import type { Victim } from '../../reports/fault-context.js';
import type { DetectorMessage } from '../../reports/schema.js';
import { toTimestamp } from '../../support/clock.js';
import { fairShare, groupBy } from '../../support/collections.js';
import { hideCredentials } from '../../support/secrets.js';
import { oneLine } from '../../support/text.js';
import type { Pass } from '../runtime/pass.js';
import { victimUidOf } from '../watches/victim-watch.js';

// What `history` will need once the Node, its pods and its Events are gone.

const MAX_VICTIMS = 12;

/** Only a new fault renews it, so the kernel that a reboot brings is not blamed for the last one. */
export function recordMachine(pass: Pass, node: Node): void {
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
export function recordVictims(pass: Pass, node: Node): void {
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
  const kindOf = ({ reason, workload = '' }: Victim): string => `${reason} ${workload}`;
  status.victims = fairShare(newestFirst, kindOf, MAX_VICTIMS);
}

/** Two of these at full length would push the victim's name off the end of an oom-kill line. */
const CONTAINER_ID = /\b([\da-f]{12})[\da-f]{52}\b/g;
const MAX_MESSAGES = 24;
const MAX_MESSAGES_PER_REASON = 6;

/** Events live for an hour, so the detector's words are copied to the report. */
export function copyDetectorMessages({ status, services }: Pass, node: Node): void {
  const events = services.cluster.detectorEvents(node.name);
  const fresh = events
    .filter((event) => event.lastSeen >= node.createdAt)
    .map((event) => ({
      reason: oneLine(event.reason, 100),
      message: oneLine(hideCredentials(event.message).replace(CONTAINER_ID, '$1'), 400),
      count: event.count,
      firstSeen: toTimestamp(event.firstSeen),
      lastSeen: toTimestamp(event.lastSeen),
    }));
  if (fresh.length === 0) return;

  const unique = new Map<string, DetectorMessage>();
  for (const each of [...(status.detectorMessages ?? []), ...fresh]) {
    unique.set(`${each.firstSeen} ${each.reason} ${each.message}`, each);
  }
  const newestFirst = [...unique]
    .sort(
      ([one, a], [other, b]) => b.lastSeen.localeCompare(a.lastSeen) || one.localeCompare(other),
    )
    .map(([, message]) => message);
  const byReason = [...groupBy(newestFirst, ({ reason }) => reason).values()];
  const kept = new Set(byReason.flatMap((messages) => messages.slice(0, MAX_MESSAGES_PER_REASON)));
  const candidates = newestFirst.filter((message) => kept.has(message));
  status.detectorMessages = fairShare(candidates, ({ reason }) => reason, MAX_MESSAGES);
}
