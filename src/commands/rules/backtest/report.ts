import type { Step } from '../../../policy/steps/registry.js';
import { formatDuration } from '../../../support/duration.js';
import { plural, showTime } from '../../../support/text.js';
import { table } from '../../../terminal/text.js';
import type { Backtest } from './backtest.js';
import type { Opening } from './breakers.js';
import type { Decision } from './replay.js';

const ALERT_COLUMNS = ['FIRED', 'NODE', 'PROBLEM', 'LASTED', 'OUTCOME'];
const BREAKER_COLUMNS = ['BREAKER OPENED', 'CLOSED', 'PROBLEM', 'SCOPE', 'SICK'];

interface AlertRow {
  node: string;
  alert: string;
  problem: string;
  remediation: string;
  firedAt: string;
  resolvedAt: string | null;
  outcome: Decision['outcome'];
  step?: Step;
  startedAt?: string;
  reason?: string;
}

interface BreakerRow {
  problem: string;
  scope: Opening['scope'];
  pool?: string;
  zone?: string;
  openedAt: string;
  closedAt: string | null;
  unhealthy: number;
  size: number;
  limit: number;
}

/** What `-o json` prints. A null time lies beyond the range. */
export interface Report {
  from: string;
  to: string;
  step: string;
  rules: number;
  nodes: number;
  repairs: number;
  alerts: AlertRow[];
  breakers: BreakerRow[];
  unknowns: string[];
}

export function toReport({ range, decisions, breakers, ...rest }: Backtest): Report {
  const ended = (time: number): string | null => (time > range.to ? null : showTime(time));
  return {
    from: showTime(range.from),
    to: showTime(range.to),
    step: formatDuration(range.step),
    rules: rest.rules,
    nodes: rest.nodes,
    repairs: decisions.filter(({ outcome }) => outcome === 'Repair').length,
    alerts: decisions.map((each) => ({
      node: each.nodeName,
      alert: each.demand.alertname,
      problem: each.demand.problem,
      remediation: each.demand.ladder.join(','),
      firedAt: showTime(each.from),
      resolvedAt: ended(each.to),
      outcome: each.outcome,
      ...('step' in each
        ? { step: each.step, startedAt: showTime(each.at) }
        : { reason: each.reason }),
    })),
    breakers: breakers.map(({ problem, scope, name, from, to, unhealthy, size, limit }) => ({
      problem,
      scope,
      ...(scope === 'cluster' ? {} : { [scope]: name }),
      openedAt: showTime(from),
      closedAt: ended(to),
      unhealthy,
      size,
      limit,
    })),
    unknowns: rest.unknowns,
  };
}

export function formatReport(report: Report): string {
  const { from, to, rules, nodes, repairs, alerts, breakers, unknowns } = report;
  const repaired = new Set(alerts.filter((a) => a.outcome === 'Repair').map(({ node }) => node));
  const summary =
    `From ${from} to ${to}, ${plural(rules, 'rule')} would have started ` +
    `${plural(repairs, 'repair')} on ${repaired.size} of ${plural(nodes, 'node')}.`;
  const sections = [
    summary,
    alerts.length === 0
      ? 'No alert would have fired.'
      : table([ALERT_COLUMNS, ...alerts.map(alertCells)]).join('\n'),
    breakers.length === 0
      ? 'No breaker would have opened.'
      : table([BREAKER_COLUMNS, ...breakers.map(breakerCells)]).join('\n'),
    ['What this cannot know:', ...unknowns.map((line) => `- ${line}`)].join('\n'),
  ];
  return sections.join('\n\n');
}

function alertCells(alert: AlertRow): string[] {
  const { firedAt, resolvedAt, node, problem } = alert;
  const lasted = resolvedAt && formatDuration(Date.parse(resolvedAt) - Date.parse(firedAt));
  return [firedAt, node, problem, lasted ?? 'to the end', outcomeOf(alert)];
}

function outcomeOf({ outcome, step, startedAt = '', firedAt, reason = '' }: AlertRow): string {
  if (outcome === 'Notify') return 'notify';
  if (!step) return `${outcome.toLowerCase()}: ${reason}`;
  const action = startedAt === firedAt ? step : `${step} at ${startedAt}`;
  if (outcome === 'Repair') return action;
  return `${action} (${outcome === 'DryRun' ? 'dry run' : 'if approved'})`;
}

function breakerCells(breaker: BreakerRow): string[] {
  const { openedAt, closedAt, problem, pool, zone, unhealthy, size, limit } = breaker;
  const scope = `${breaker.scope} ${pool ?? zone ?? ''}`.trim();
  const sick = `${unhealthy} of ${size}, limit ${limit}`;
  return [openedAt, closedAt ?? 'still open', problem, scope, sick];
}
