import { Gauge, type Registry } from 'prom-client';
import type { Config } from '../config/schema.js';
import { increase } from '../history/sums.js';
import { factsOf, openAlerts } from '../policy/facts.js';
import type { Survey } from '../policy/fleet/survey.js';
import { standingOf } from '../policy/state.js';
import { touchesNode } from '../policy/steps/registry.js';
import { repairsOf } from '../reports/history.js';
import type { Report } from '../reports/schema.js';
import { PHASES, type Need, type Phase } from '../reports/status.js';
import { toMillis, type Millis } from '../support/clock.js';
import { distinct } from '../support/collections.js';
import { DAY, HOUR } from '../support/duration.js';
import { addReadGauge, type Sample } from '../support/gauge.js';
import { addBootMetrics } from './boots.js';
import { addCauseMetrics, type ArchiveFigures } from './causes.js';
import { PREFIX } from './counters.js';

/** What the leader knows at the moment of a scrape. */
export interface LeaderState {
  now: Millis;
  fleet: Survey;
  reports: Report[];
  archive: ArchiveFigures & { phases(): Map<Phase, number> };
  paused: boolean;
  config: Config;
}

interface Definition {
  name: string;
  help: string;
  labelNames: string[];
  read(state: LeaderState): Sample[];
}

/** Problems and nodes come from outside, so no gauge may have more series than this. */
const MAX_SERIES = 100;

function single(name: string, help: string, read: (state: LeaderState) => number): Definition {
  return { name, help, labelNames: [], read: (state) => [[{}, read(state)]] };
}

function tally(
  name: string,
  help: string,
  label: string,
  always: readonly string[],
  read: (state: LeaderState) => string[],
): Definition {
  const samples = (state: LeaderState): Sample[] => {
    const counts = new Map(always.map((value) => [value, 0]));
    for (const value of read(state)) counts.set(value, (counts.get(value) ?? 0) + 1);
    return [...counts]
      .sort((a, b) => b[1] - a[1])
      .map(([value, count]) => [{ [label]: value }, count]);
  };
  return { name, help, labelNames: [label], read: samples };
}

function problemsOfNodes({ reports, config, now }: LeaderState): string[] {
  return reports.flatMap((report) =>
    distinct(openAlerts(factsOf(report, config, now)).map(({ problem }) => problem)),
  );
}

function recentSteps(state: LeaderState): Sample[] {
  return state.reports
    .flatMap(({ spec: { nodeName: node }, status }) =>
      repairsOf(status).flatMap(({ cause: { problem }, steps }) =>
        steps.map(({ step, startedAt }): Sample => [
          { node, problem, step },
          toMillis(startedAt) / 1000,
        ]),
      ),
    )
    .filter(([, started]) => state.now - started * 1000 < HOUR)
    .sort((a, b) => a[1] - b[1])
    .slice(-MAX_SERIES);
}

/** Read from the reports, so a restart forgets nothing. */
function repairsInWeek({ reports, now }: LeaderState): Sample[] {
  return reports
    .filter(({ status }) => !status?.nodeGoneAt)
    .map(({ spec, status }): Sample => {
      const repairs = repairsOf(status).filter(
        ({ cause, startedAt, steps }) =>
          !cause.requestedAt &&
          now - toMillis(startedAt) < 7 * DAY &&
          steps.some(({ step, outcome }) => touchesNode(step) && outcome !== 'Skipped'),
      );
      return [{ node: spec.nodeName }, repairs.length];
    })
    .filter(([, count]) => count > 0)
    .sort((a, b) => b[1] - a[1]);
}

function dueNeeds({ status }: Report): Need[] {
  return status?.needs?.filter(({ due }) => due) ?? [];
}

const DEFINITIONS: Definition[] = [
  single('paused', '1 while repairs are paused.', ({ paused }) => Number(paused)),
  {
    name: 'reports',
    help: 'Reports, by phase.',
    labelNames: ['phase'],
    read({ reports, archive }) {
      const counts = archive.phases();
      for (const { status } of reports) increase(counts, status?.phase ?? 'Observed');
      return PHASES.map((phase) => [{ phase }, counts.get(phase) ?? 0]);
    },
  },
  tally('waiting_reports', 'Waiting reports, by reason.', 'reason', [], ({ reports }) =>
    reports.flatMap(({ status }) => (status?.phase === 'Waiting' ? [status.reason] : [])),
  ),
  tally('open_problems', 'Nodes with an open alert, by problem.', 'problem', [], problemsOfNodes),
  tally(
    'slots_in_use',
    'Concurrency slots held.',
    'slot',
    ['Ordinary', 'Unreachable'],
    ({ fleet }) => fleet.slots.map((holder) => holder.slot),
  ),
  single(
    'oldest_repair_age_seconds',
    'The longest that a repair has been holding its slot.',
    ({ reports, now }) => {
      const starts = reports.flatMap(({ status }) => {
        const repair = status?.repair;
        return repair?.slot ? [toMillis(repair.slotSince ?? repair.startedAt)] : [];
      });
      return (now - Math.min(now, ...starts)) / 1000;
    },
  ),
  single(
    'breakers_open',
    'Breakers that are open or cooling down.',
    ({ fleet }) => fleet.breakers.length,
  ),
  {
    name: 'breaker_open',
    help: '1 for each such breaker.',
    labelNames: ['problem', 'scope', 'name'],
    read: ({ fleet }) =>
      fleet.breakers.map(({ signal, scope, name }) => [{ problem: signal, scope, name }, 1]),
  },
  single(
    'daily_cordons',
    'Nodes cordoned in the last 24 hours.',
    ({ fleet }) => fleet.recentCordons.size,
  ),
  single('daily_cordon_limit', 'limits.maxPerDay, in nodes.', ({ fleet }) => fleet.dailyLimit),
  tally(
    'detached_instances',
    'Instances outside their group.',
    'state',
    ['replacing', 'left', 'kept'],
    ({ reports }) => reports.flatMap(({ status }) => standingOf(status) ?? []),
  ),
  single('notices_pending', 'Notices that SNS has not accepted yet.', ({ reports }) =>
    reports.reduce((sum, { status }) => sum + (status?.notices?.length ?? 0), 0),
  ),
  {
    name: 'needs_attention',
    help: `1 for the ${MAX_SERIES} oldest failures, approvals and overdue repairs.`,
    labelNames: ['node', 'problem', 'reason'],
    read: ({ reports }) =>
      reports
        .flatMap((report) =>
          dueNeeds(report).map((need) => ({ ...need, node: report.spec.nodeName })),
        )
        .sort((a, b) => a.since.localeCompare(b.since) || a.node.localeCompare(b.node))
        .map(({ node, problem, reason }) => [{ node, problem, reason }, 1]),
  },
  single(
    'nodes_needing_attention',
    'Nodes with a failure, an approval or an overdue repair.',
    ({ reports }) => reports.filter((report) => dueNeeds(report).length > 0).length,
  ),
  {
    name: 'node_state',
    help: `1 for up to ${MAX_SERIES} nodes that are Repairing, Failed or Waiting.`,
    labelNames: ['node', 'phase', 'reason', 'pool', 'owner'],
    read: ({ reports }) =>
      ['Repairing', 'Failed', 'Waiting'].flatMap((phase) =>
        reports
          .filter(
            ({ status }) =>
              status?.phase === phase && (status.repair ?? status.failure ?? !status.nodeGoneAt),
          )
          .slice(0, MAX_SERIES)
          .map(({ spec, status }): Sample => [
            {
              node: spec.nodeName,
              phase,
              reason: status?.reason ?? '',
              pool: spec.pool ?? '',
              owner: status?.owner ?? '',
            },
            1,
          ]),
      ),
  },
  {
    name: 'node_step_timestamp_seconds',
    help: `When each of the last hour's steps began, for up to ${MAX_SERIES}.`,
    labelNames: ['node', 'problem', 'step'],
    read: recentSteps,
  },
  {
    name: 'node_repairs_in_week',
    help: `Repairs that alerts began in 7 days, for the ${MAX_SERIES} nodes with most.`,
    labelNames: ['node'],
    read: repairsInWeek,
  },
];

/** Only the leader exports these, so a sum over the replicas is right. */
export function addLeaderGauges(registry: Registry, state: () => LeaderState | undefined): void {
  addBootMetrics(registry, () => state()?.reports ?? []);
  addCauseMetrics(registry, state);
  for (const definition of DEFINITIONS) {
    const { name, help, labelNames } = definition;
    addReadGauge(
      registry,
      { name: PREFIX + name, help: `${help} Leader only.`, labelNames },
      () => {
        const current = state();
        return current ? definition.read(current).slice(0, MAX_SERIES) : [];
      },
    );
  }
}

export function addReplicaGauges(
  registry: Registry,
  version: string,
  dryRun: boolean,
  leads: () => boolean,
): void {
  const registers = [registry];
  new Gauge({
    name: `${PREFIX}build_info`,
    help: 'Always 1.',
    labelNames: ['version'],
    registers,
  }).set({ version }, 1);
  new Gauge({ name: `${PREFIX}dry_run`, help: '1 if dryRun is set.', registers }).set(
    Number(dryRun),
  );
  new Gauge({
    name: `${PREFIX}leader`,
    help: '1 on the replica that repairs.',
    registers,
    collect() {
      this.set(Number(leads()));
    },
  });
}
