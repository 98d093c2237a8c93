import { poolOf } from '../../cluster/machine.js';
import type { Node } from '../../cluster/model.js';
import type { Config } from '../../config/schema.js';
import type { Report, Status } from '../../reports/schema.js';
import { toMillis, type Millis } from '../../support/clock.js';
import { vacatedBy } from '../state.js';
import { doubtfulInstance, isOffOnPurpose, machineOf, type Machines } from './machines.js';

/** A node that is not Ready, and may have been launched to replace another. */
export interface Successor {
  replaces: string;
  /** False once that replacement has failed or been stopped. */
  underWay: boolean;
  /** One node for each replacement that waits for it is expected to be NotReady. More are a fault. */
  expected: boolean;
}

/**
 * Only a repair looks for its successor, so once it has ended the report cannot say that none came.
 * The exception is a failure that still stands, and a node that looks as if it had never joined.
 */
function isAwaited(node: Node, status: Status | undefined): boolean {
  return status?.repair !== undefined || (status?.failure !== undefined && node.ready === 'False');
}

export interface NodeFacts {
  nodes: Node[];
  reportsByUid: Map<string, Report>;
  config: Config;
  now: Millis;
  machines: Machines | undefined;
}

/** By the Node's UID. */
export function findSuccessors(facts: NodeFacts): Map<string, Successor> {
  const { nodes, reportsByUid, config, machines } = facts;
  const successors = new Map<string, Successor>();
  for (const { spec, status } of reportsByUid.values()) {
    const vacancy = vacancyOf(status);
    if (!vacancy) continue;
    const mayFill = (node: Node): boolean => {
      const id = doubtfulInstance(node);
      const machine = machineOf(node, machines);
      if (!id || vacancy.members.includes(id) || isOffOnPurpose(machine)) return false;
      if (reportsByUid.get(node.uid)?.status?.detached) return false;
      if (machine?.membership) return machine.membership.group === vacancy.group;
      return poolOf(node, config.nodes.poolLabels) === spec.pool && node.createdAt >= vacancy.since;
    };
    const candidates = nodes.filter(mayFill).sort((a, b) => a.createdAt - b.createdAt);
    const first = candidates.find(
      (node) => isAwaited(node, status) && !successors.get(node.uid)?.expected,
    );
    for (const node of candidates) {
      const known = successors.get(node.uid);
      successors.set(node.uid, {
        replaces: known?.underWay ? known.replaces : spec.nodeName,
        underWay: known?.underWay === true || status?.repair !== undefined,
        expected: known?.expected === true || node === first,
      });
    }
  }
  return successors;
}

/** A place for which a replacement has had a node launched, and no Ready node has filled. */
export interface Vacancy {
  /** Absent in a NodePool. */
  group?: string;
  since: Millis;
  /** The group's instances from before, none of which can fill it. */
  members: string[];
}

export function vacancyOf(status: Status | undefined): Vacancy | undefined {
  const { detached, room, repair } = status ?? {};
  if (room?.asking && repair) return { since: toMillis(room.since), members: [] };
  const place = vacatedBy(status);
  if (!place || place.successor || detached?.kept) return undefined;
  return { group: place.group, since: toMillis(place.at), members: place.members ?? [] };
}
