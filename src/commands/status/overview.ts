import { parseBreakerKey } from '../../policy/fleet/breakers.js';
import { standingOf, stateOf } from '../../policy/state.js';
import type { Report } from '../../reports/schema.js';
import type { ClaimOwner, Phase } from '../../reports/status.js';
import { distinct } from '../../support/collections.js';
import type { Leader } from '../leader.js';
import type { PauseState } from '../pause-state.js';
import { openProblems, type Moment } from '../standing.js';

export interface Row {
  node: string;
  report: string;
  instanceID?: string;
  pool?: string;
  /** Absent for a node of an Auto Scaling group. */
  owner?: ClaimOwner;
  nodePool?: string;
  phase: Phase;
  reason: string;
  message: string;
  since?: string;
  /** Open, or being repaired, or not cured. */
  problems: string[];
  step?: string;
  detached?: 'replacing' | 'left' | 'kept';
  nodeGone: boolean;
}

export interface OpenBreaker {
  problem: string;
  scope: string;
  name: string;
  /** How many nodes wait for it. */
  holding: number;
}

export interface Overview {
  namespace: string;
  leader: Leader;
  pause: PauseState;
  /** The leader's, or else the ConfigMap's. Absent if neither can be read. */
  dryRun?: boolean;
  breakers: OpenBreaker[];
  nodes: Row[];
  /** Reports left out because they need no attention. */
  quietReports: number;
}

const MOST_URGENT_FIRST: Phase[] = ['Failed', 'Repairing', 'Waiting', 'Observed', 'Repaired'];

export function summarize(
  reports: Report[],
  moment: Moment,
  all: boolean,
): Pick<Overview, 'breakers' | 'nodes' | 'quietReports'> {
  const rank = ({ phase }: Row): number => MOST_URGENT_FIRST.indexOf(phase);
  const nodes = reports
    .filter((report) => all || needsAttention(report, moment))
    .map((report) => toRow(report, moment))
    .sort((a, b) => rank(a) - rank(b) || a.report.localeCompare(b.report, 'en', { numeric: true }));
  return { breakers: breakersOf(reports), nodes, quietReports: reports.length - nodes.length };
}

function needsAttention(report: Report, moment: Moment): boolean {
  const { status } = report;
  const isBusy = stateOf(status) !== 'Idle' || status?.needs !== undefined;
  return isBusy || status?.detached !== undefined || openProblems(report, moment).length > 0;
}

function toRow(report: Report, moment: Moment): Row {
  const { metadata, spec, status } = report;
  const { repair, failure } = status ?? {};
  const problems = [
    repair?.cause.problem,
    failure?.problem,
    ...openProblems(report, moment),
    ...(status?.needs ?? []).map(({ problem }) => problem),
  ];
  return {
    node: spec.nodeName,
    report: metadata.name,
    instanceID: spec.instanceID,
    pool: spec.pool,
    owner: status?.owner,
    nodePool: status?.nodePool,
    phase: status?.phase ?? 'Observed',
    reason: status?.reason ?? 'Unseen',
    message: status?.message ?? 'No leader has seen this report yet.',
    since: status?.since,
    problems: distinct(problems),
    step: repair?.cause.ladder[repair.rung] ?? failure?.step,
    detached: standingOf(status),
    nodeGone: status?.nodeGoneAt !== undefined,
  };
}

/** A breaker is in the leader's memory, and on the reports once it has held something back. */
function breakersOf(reports: Report[]): OpenBreaker[] {
  const holding = new Map<string, number>();
  for (const { status } of reports) {
    for (const key of status?.announced ?? []) holding.set(key, holding.get(key) ?? 0);
    const breaker = status?.waiting?.breaker;
    if (breaker) holding.set(breaker, (holding.get(breaker) ?? 0) + 1);
  }
  return [...holding]
    .sort(([a], [b]) => a.localeCompare(b))
    .flatMap(([key, count]) => {
      const breaker = parseBreakerKey(key);
      if (!breaker) return [];
      return { problem: breaker.signal, scope: breaker.scope, name: breaker.name, holding: count };
    });
}
