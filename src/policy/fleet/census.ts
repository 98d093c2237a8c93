import { instanceIdOf, NO_POOL, poolOf, zoneOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import { appliesTo, asksForRepair, NOT_READY, openUntil, signalOf } from '../../reports/alerts.js';
import type { Report, Status } from '../../reports/schema.js';
import type { Millis } from '../../support/clock.js';
import { isOfAnotherKind, markStaleAt, remover } from '../ownership.js';
import { sentStep } from '../state.js';
import { isDisproved } from '../verdict.js';
import { isLeavingGroup, isOffOnPurpose, isUnasked, machineOf } from './machines.js';
import type { NodeFacts, Successor } from './successors.js';

/** How large the cluster, each pool and each zone is. */
export interface Sizes {
  size: number;
  poolSizes: Map<string, number>;
  zoneSizes: Map<string, number>;
}

/** Who is unhealthy, among how many. */
export interface Census extends Sizes {
  /** By `signalOf`. */
  unhealthy: Map<string, Set<Node>>;
  /** Those of the unhealthy that AWS has not been asked about yet. */
  unasked: Set<Node>;
}

export interface CensusFacts extends NodeFacts {
  successors: Map<string, Successor>;
  /** Those of the quiet nodes, if they are left out of `nodes`. */
  quiet?: Sizes;
}

export function poolName(node: Node, config: Config): string {
  return poolOf(node, config.nodes.poolLabels) ?? NO_POOL;
}

/** It counts only what could be a shared fault. */
export function takeCensus(facts: CensusFacts): Census {
  const { nodes, reportsByUid, config, now, machines, quiet } = facts;
  const census: Census = {
    size: quiet?.size ?? 0,
    poolSizes: new Map(quiet?.poolSizes),
    zoneSizes: new Map(quiet?.zoneSizes),
    unhealthy: new Map(),
    unasked: new Set(),
  };
  for (const node of nodes) {
    if (isOfAnotherKind(node) || isOffOnPurpose(machineOf(node, machines))) continue;
    census.size++;
    increment(census.poolSizes, poolName(node, config));
    const report = reportsByUid.get(node.uid);
    if (isComingOrGoing(node, report?.status, facts)) continue;
    if (isUnasked(node, machines)) census.unasked.add(node);
    if (instanceIdOf(node)) increment(census.zoneSizes, zoneOf(node) ?? '');
    for (const signal of signalsOf(node, report, config, now)) {
      census.unhealthy.set(signal, (census.unhealthy.get(signal) ?? new Set<Node>()).add(node));
    }
  }
  return census;
}

/** With no report, such a node adds to the sizes and to nothing else, until the Node changes. */
export function isQuiet(node: Node, config: Config, now: Millis): boolean {
  const isOld = now - node.createdAt >= config.limits.newNodeGrace;
  return isOld && node.ready === 'True' && !remover(node) && !isOfAnotherKind(node);
}

/** Adds a quiet node to the sizes, or takes it out. */
export function countQuiet(sizes: Sizes, node: Node, config: Config, by: 1 | -1): void {
  sizes.size += by;
  increment(sizes.poolSizes, poolName(node, config), by);
  if (instanceIdOf(node)) increment(sizes.zoneSizes, zoneOf(node) ?? '', by);
}

function isComingOrGoing(node: Node, status: Status | undefined, facts: CensusFacts): boolean {
  const { config, now, machines, successors } = facts;
  const isNew = now - node.createdAt < config.limits.newNodeGrace;
  if (isNew || successors.get(node.uid)?.expected || status?.detached?.kept) return true;
  if (!remover(node)) return false;
  return now < markStaleAt(node, status) || isLeavingGroup(machineOf(node, machines));
}

function signalsOf(node: Node, report: Report | undefined, config: Config, now: Millis): string[] {
  const signals = (report?.spec.alerts ?? [])
    .filter(
      (alert) =>
        asksForRepair(alert) &&
        !isDisproved(alert, node) &&
        now < openUntil(alert, report?.status, config.alertmanager.alertExpiry) &&
        appliesTo(alert, node.labels),
    )
    .map(signalOf);
  // A silence or a closed window cures nothing: the problem is as widespread as before.
  const held = report?.status?.held?.filter((alert) => !isDisproved(alert, node)) ?? [];
  signals.push(...held.map(signalOf));
  if (node.ready !== 'True') signals.push(NOT_READY);
  return isDownByOurHand(report?.status) ? signals.filter((each) => each !== NOT_READY) : signals;
}

function isDownByOurHand(status: Status | undefined): boolean {
  const result = sentStep(status)?.progress.drain?.result;
  return (
    status?.repair?.cause.problem !== NOT_READY && (result === 'Finished' || result === 'TimedOut')
  );
}

function increment(counts: Map<string, number>, key: string, by = 1): void {
  const count = (counts.get(key) ?? 0) + by;
  if (count > 0) counts.set(key, count);
  else counts.delete(key);
}
