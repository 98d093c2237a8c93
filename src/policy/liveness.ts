import type { Instance } from '../cloud/port.js';
import type { LiveNode, Node } from '../cluster/model.js';
import type { Config } from '../config/schema.js';
import { asksForRepair, NOT_READY } from '../reports/alerts.js';
import type { StepRun } from '../reports/schema.js';
import type { Millis } from '../support/clock.js';
import { MINUTE } from '../support/duration.js';
import { openAlerts, type Facts } from './facts.js';
import { isCordonedByOthers } from './marks.js';
import { runningStep } from './state.js';
import { endsNode, isRestart } from './steps/registry.js';

// Is the machine dead?

const LOST_AFTER = 3 * MINUTE;

export function isUnreachable(node: Node): boolean {
  return node.ready === 'Unknown';
}

export function isSound(instance: Instance | undefined): boolean {
  return instance?.state === 'running' && !instance.impaired;
}

/** EC2 itself says that nothing there can be serving. */
export function isDown(instance: Instance | undefined): boolean {
  return instance?.state === 'stopped' || instance?.impaired === true;
}

/** Unlike an impaired machine, it cannot be writing to a disk. */
export function isOff(state: Instance['state'] | undefined): boolean {
  return state === 'stopped' || state === 'terminated';
}

export function isStopped(state: Instance['state'] | undefined): boolean {
  return state === 'stopping' || state === 'stopped';
}

export function isOn(state: Instance['state'] | undefined): boolean {
  return state === 'pending' || state === 'running';
}

/** For an instance that has been seen before: only then does "not found" mean gone. */
export function isGone(instance: Instance | undefined): boolean {
  return !instance || instance.state === 'terminated';
}

export function isGoing(instance: Instance | undefined): boolean {
  return isGone(instance) || instance?.state === 'shutting-down';
}

/** When a silent node has been away for too long to be expected back. */
export function lostAt(
  node: LiveNode,
  config: Config,
  now: Millis,
  isPlanned = isCordonedByOthers(node),
): Millis {
  const silentSince = node.conditions.find((each) => each.type === 'Ready')?.since ?? now;
  const { timeout } = config.reboot;
  // Whoever has cordoned it may be rebooting it.
  if (isPlanned) return silentSince + bootTimeout({ bareMetal: isBareMetal(node) }, timeout);
  return silentSince + Math.min(LOST_AFTER, timeout);
}

/** For a node that is not Ready: whether that is more than a blip, by the clock or by a rule. */
export function isLost(facts: Facts, node: LiveNode): boolean {
  return (
    facts.now >= lostAt(node, facts.config, facts.now) ||
    openAlerts(facts).some((alert) => alert.problem === NOT_READY && asksForRepair(alert))
  );
}

/**
 * Keeps `run.unreachable`, which lets a step skip its drain and so every budget. A node that falls
 * silent in the middle of a step may be back in seconds, so that alone does not set it.
 */
export function trackReachability({ status, config, now }: Facts, node: LiveNode): void {
  const [repair, run] = [status.repair, runningStep(status)];
  if (!repair || !run) return;
  const hasBeenNotReady = repair.cause.problem === NOT_READY && run.unreachable !== false;
  if (!isUnreachable(node)) {
    if (node.ready === 'True' && hasBeenNotReady) run.unreachable = false;
    run.unreachable &&= false;
    return;
  }
  // A plain reboot is no cure for a dead node, and is left for its NotReady alert to take over.
  const goesOnAlone = endsNode(run.step) || isRestart(repair.cause.ladder[0]);
  if (hasBeenNotReady || (goesOnAlone && now >= lostAt(node, config, now))) run.unreachable = true;
}

/** How long AWS says that bare metal may take before its system starts. */
const FIRMWARE_TIME = 20 * MINUTE;

export function isBareMetal({ labels }: Node): boolean {
  return /[.-]metal\b/.test(labels['node.kubernetes.io/instance-type'] ?? '');
}

/** A configured time for the machine, or its successor, to come up or go down. */
export function bootTimeout(run: Pick<StepRun, 'bareMetal'>, configured: number): number {
  return configured + (run.bareMetal ? FIRMWARE_TIME : 0);
}

export function notReadySince({ ready, conditions, createdAt }: LiveNode): Millis | undefined {
  if (ready === 'True') return undefined;
  return Math.max(createdAt, conditions.find(({ type }) => type === 'Ready')?.since ?? createdAt);
}
