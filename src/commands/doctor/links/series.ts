import { parseLadder, touchesNode } from '../../../policy/steps/registry.js';
import { distinct } from '../../../support/collections.js';
import type { Labels } from '../../../support/selector.js';
import { listSome, plural } from '../../../support/text.js';
import { childrenOf, selectorsIn, type Expression } from '../../rules/promql/expression.js';
import { whereLost } from '../../rules/promql/labels.js';
import { parsePromql } from '../../rules/promql/parse.js';
import { DETECTOR_COUNTER, RECORDED_FAULTS } from '../../rules/promql/recorded.js';
import { broken, notChecked, ok, warning, type Finding } from '../finding.js';
import type { Inspection } from '../inspection.js';
import type { Prometheus, Rule } from '../prometheus.js';
import { nodeOf } from './detector.js';
import { TEMPERATURE, XID } from './gpus.js';

/** Most of the receiver's series exist only while something is wrong, so this one stands in. */
const RECEIVER = 'node_remediator_build_info';

/** A healthy cluster has none of these that a rule selects, so their job's `up` stands in. */
const ONLY_WITH_A_FAULT = [
  'kube_pod_info',
  'kube_pod_container_status_waiting_reason',
  'kubelet_run_podsandbox_errors_total',
];

/** What the series behind an expression allow. */
interface Supply {
  /** Selectors that have no series, and without which it has no result. */
  missing: string[];
  /** A series names one of our Nodes, or the rule makes that label in a way that we cannot follow. */
  namesNode: boolean;
}

interface Parsed {
  rule: Rule;
  expression: Expression;
}

/** A rule over series that are not there, or that name no node, is healthy and never repairs. */
export async function checkSeries(inspection: Inspection): Promise<Finding> {
  const prometheus = await inspection.prometheus();
  const repairing = prometheus.remediating.filter(mayRepair);
  const parsed = repairing.flatMap(parse);
  if (parsed.length === 0) return notChecked('there is no repair rule whose query can be read');
  const mixed = parsed.map((each) => mixingOf(each, prometheus)).find(Boolean);
  if (mixed) {
    const fix =
      'Set monitoring.clusterLabels in the values. In a rule of yours, put those labels in every selector and in its `labels`.';
    return broken(mixed, fix);
  }

  const sources = new Sources(
    prometheus,
    new Set((await inspection.nodes()).map(({ name }) => name)),
  );
  const starved: { name: string; missing: string[] }[] = [];
  for (const { rule, expression } of parsed) {
    const { missing, namesNode } = await sources.supplyOf(expression, rule.query);
    const isLost = ['node', 'exported_node'].every((label) => whereLost(expression, label));
    if (!nodeOf(rule.labels) && isLost) {
      return broken(`${rule.name} drops the label node`, 'Aggregate with `by (node)`.');
    }
    if (missing.length > 0) starved.push({ name: rule.name, missing });
    else if (!namesNode && !nodeOf(rule.labels)) {
      return broken(
        `no series of ${rule.name} has a node label that names a Node, so its alerts repair nothing`,
        'In their scrape job, relabel __meta_kubernetes_pod_node_name to node.',
      );
    }
  }
  if (starved.length > 0) {
    return warning(
      `${listSome(distinct(starved.map(({ name }) => name)))} cannot fire now: there is no series ` +
        listSome(distinct(starved.flatMap(({ missing }) => missing))),
      'Unless they appear only with a fault, scrape their exporter or disable those rules.',
    );
  }
  const unread = repairing.length - parsed.length;
  const detail = `the series of ${plural(parsed.length, 'repair rule')} exist and name nodes`;
  return unread > 0 ? notChecked(`${detail}, but ${unread} more cannot be read`) : ok(detail);
}

function mayRepair({ labels: { remediation = '' } }: Rule): boolean {
  const steps = parseLadder(remediation);
  return !('ladder' in steps) || steps.ladder.some(touchesNode);
}

/** Some servers take more than PromQL. */
function parse(rule: Rule): Parsed[] {
  try {
    return [{ rule, expression: parsePromql(rule.query) }];
  } catch {
    return [];
  }
}

/** On a central server, a rule may keep the cluster's label, or select by it and set it again. */
function mixingOf({ rule, expression }: Parsed, { scope }: Prometheus): string | undefined {
  for (const { key, operator } of scope) {
    if (operator !== 'In' && operator !== 'Exists') continue;
    if (!rule.labels[key]) {
      if (whereLost(expression, key)) return `${rule.name} drops the label ${key} of alerts.match`;
    } else if (!rule.labels[key].includes('{{')) {
      const open = selectorsIn(expression).find(
        ({ matchers }) => !matchers.some(({ label }) => label === key),
      );
      const selector = open && rule.query.slice(open.from, open.to);
      if (selector)
        return `${rule.name} calls its alerts ours, but reads every ${key}'s ${selector}`;
    }
  }
  return undefined;
}

/** Follows expressions through recording rules to scraped series, and asks for each only once. */
class Sources {
  private readonly known = new Map<string, Supply>();

  constructor(
    private readonly prometheus: Prometheus,
    private readonly nodes: Set<string>,
  ) {}

  async supplyOf(part: Expression, query: string, within: string[] = []): Promise<Supply> {
    if (part.kind === 'selector') {
      return this.ofSelector(part.metric ?? '', query.slice(part.from, part.to), within);
    }
    const operator = part.kind === 'binary' ? part.operator : '';
    const needed = operator === 'unless' ? childrenOf(part).slice(0, 1) : childrenOf(part);
    const supplies: Supply[] = [];
    for (const child of needed) supplies.push(await this.supplyOf(child, query, within));
    const supply = operator === 'or' ? anyOf(supplies) : allOf(supplies);
    if (part.kind === 'call' && part.name.startsWith('absent'))
      return { missing: [], namesNode: true };
    return { ...supply, namesNode: supply.namesNode || makesNodeLabel(part) };
  }

  private async ofSelector(metric: string, text: string, within: string[]): Promise<Supply> {
    if (RECORDED_FAULTS.includes(metric)) return this.ask(text.replace(metric, DETECTOR_COUNTER));
    if (metric === XID) return this.ask(`${text} or ${text.replace(XID, TEMPERATURE)}`);
    if (ONLY_WITH_A_FAULT.includes(metric)) {
      const job = /\bjob[=!~]+"[^"]*"/.exec(text)?.[0] ?? '';
      return { ...(await this.ask(`up{${job}}`)), namesNode: true };
    }
    if (metric.startsWith('node_remediator_'))
      return { ...(await this.ask(RECEIVER)), namesNode: true };
    if (within.includes(metric)) return { missing: [text], namesNode: false };
    const recording = this.prometheus.rules.filter(({ name }) => name === metric).flatMap(parse);
    if (recording.length === 0) return this.ask(text);
    const supplies: Supply[] = [];
    for (const { rule, expression } of recording) {
      supplies.push(await this.supplyOf(expression, rule.query, [...within, metric]));
    }
    return anyOf(supplies);
  }

  private async ask(selector: string): Promise<Supply> {
    const known = this.known.get(selector);
    if (known) return known;
    const series = await this.prometheus.series(`count by (node, exported_node) (${selector})`);
    const isOurs = (labels: Labels): boolean => this.nodes.has(nodeOf(labels) ?? '');
    const supply = { missing: series.length > 0 ? [] : [selector], namesNode: series.some(isOurs) };
    this.known.set(selector, supply);
    return supply;
  }
}

function allOf(supplies: Supply[]): Supply {
  return {
    missing: supplies.flatMap(({ missing }) => missing),
    namesNode: supplies.some(({ namesNode }) => namesNode),
  };
}

function anyOf(supplies: Supply[]): Supply {
  const present = supplies.filter(({ missing }) => missing.length === 0);
  return allOf(present.length > 0 ? present : supplies);
}

function makesNodeLabel(part: Expression): boolean {
  if (part.kind !== 'call' || !/^label_(replace|join)$/.test(part.name)) return false;
  const [target, , source] = part.args.slice(1).map((arg) => arg.kind === 'string' && arg.value);
  return target === 'node' && source !== 'exported_node';
}
