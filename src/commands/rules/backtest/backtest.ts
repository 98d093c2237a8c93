import type { Config } from '../../../config/schema.js';
import { located } from '../../../files/tree.js';
import { distinct } from '../../../support/collections.js';
import { UserError } from '../../../support/errors.js';
import { listSome } from '../../../support/text.js';
import { asksForRemediation } from '../check/check.js';
import { Inliner } from '../promql/inline.js';
import { fromDetectorCounters } from '../promql/recorded.js';
import { isForeign } from '../promql/scope.js';
import type { Rule } from '../rule-file.js';
import type { Opening } from './breakers.js';
import { readCoverage } from './coverage.js';
import { joinEpisodes, toEpisode, type Episode } from './episodes.js';
import { firingsOf, type Firing } from './firings.js';
import { nodeOf, readFleet } from './fleet.js';
import { QueryRefused, type Prometheus, type Range } from './prometheus.js';
import { replay, type Decision, type Outage } from './replay.js';
import { coarseRange, fineRange, type Period } from './time.js';
import { alwaysUnknown, unknownAboutNodes } from './unknowns.js';

export interface Backtest {
  range: Range;
  rules: number;
  nodes: number;
  decisions: Decision[];
  breakers: Opening[];
  unknowns: string[];
  /** Set, to the metrics that lack data, if there was nothing to judge the rules by. */
  missing: string[] | undefined;
}

export interface Trial {
  prometheus: Prometheus;
  config: Config;
  period: Period;
  progress: (task: string, shareDone?: number) => void;
}

export async function backtest(given: Rule[], trial: Trial): Promise<Backtest> {
  const { prometheus, config, period, progress } = trial;
  const { selector: match } = config.alerts.match;
  const rules = given.filter(({ labels }) => !isForeign(labels, match));
  const alerts = rules.filter(asksForAction);
  if (alerts.length === 0) {
    const which = rules.length < given.length ? 'that alerts.match admits' : 'here';
    throw new UserError(
      `no alert ${which} has a remediation label that asks for more than "record"`,
    );
  }
  const queriesAt = (inliner: Inliner): { rule: Rule; alert: string; query: string }[] =>
    alerts.map((rule) => ({
      rule,
      alert: rule.name,
      query: fromDetectorCounters(inliner.expand(rule.expr.text)),
    }));
  progress('Looking for data');
  const coarse = coarseRange(period);
  const clusters = await prometheus.follow(match, coarse);
  const inputs = queriesAt(new Inliner(rules, coarse.step));
  const { begins, gaps, isEmpty } = await readCoverage(prometheus, inputs, coarse);
  // A history shorter than was asked for gets the finer step that suits it.
  const range = fineRange({ ...period, from: Math.max(period.from, begins) });
  const inliner = new Inliner(rules, range.step);
  progress('Reading the nodes');
  const fleet = await readFleet(prometheus, coarseRange(range));
  const outages = await readOutages(prometheus, range);
  const found: (Episode | string)[][] = [];
  for (const [index, { rule, query }] of queriesAt(inliner).entries()) {
    const task = `[${index + 1}/${alerts.length}] ${rule.name}`;
    found.push(episodesOf(rule, await evaluate(rule, query, task, { ...trial, range })));
  }
  const episodes = joinEpisodes(
    found.flat().filter((each) => typeof each !== 'string'),
    config.verify.settle,
  );
  return {
    range,
    rules: alerts.length,
    nodes: distinct([
      ...fleet.machines.map(({ node }) => node),
      ...episodes.map(({ nodeName }) => nodeName),
    ]).length,
    ...replay({ episodes, outages, fleet }, config, range),
    missing: isEmpty && episodes.length === 0 ? gaps : undefined,
    unknowns: [
      ...(clusters.length > 1
        ? [
            `The clusters ${listSome(clusters)} are mixed here. Name one with alerts.match in --config.`,
          ]
        : []),
      ...new Set(found.flat().filter((each) => typeof each === 'string')),
      ...gaps,
      ...[...inliner.recursive].map(
        (name) => `${name} depends on itself, so its past is only what Prometheus recorded.`,
      ),
      ...[...prometheus.warnings].map((warning) => `Prometheus warned: ${warning}`),
      ...unknownAboutNodes(fleet, config, episodes),
      ...alwaysUnknown(range),
    ],
  };
}

function asksForAction(rule: Rule): boolean {
  return asksForRemediation(rule) && !/^record$/i.test(rule.labels.remediation ?? '');
}

/** A node that is not Ready counts as unreachable, but while it is known to say so itself. */
async function readOutages(prometheus: Prometheus, range: Range): Promise<Outage[]> {
  const read = async (ready: Outage['ready'], status: string, value: number): Promise<Outage[]> => {
    const series = `kube_node_status_condition{condition="Ready", status="${status}"}`;
    const pages = prometheus.pages(`max by (node, exported_node) (${series}) == ${value}`, range);
    const firings = await firingsOf({ labels: {}, for: 0, keepFiringFor: 0 }, pages, range);
    return firings.map(({ labels, from, to }) => ({
      nodeName: nodeOf(labels) ?? '',
      ready,
      from,
      to,
    }));
  };
  return [...(await read('Unknown', 'true', 0)), ...(await read('False', 'false', 1))];
}

function episodesOf(rule: Rule, firings: Firing[]): (Episode | string)[] {
  return firings.map((firing) => {
    const episode = toEpisode(rule.name, firing, rule.annotations.settle);
    return typeof episode === 'string'
      ? `${rule.name} fired and is left out: ${episode}.`
      : episode;
  });
}

async function evaluate(
  rule: Rule,
  query: string,
  task: string,
  { prometheus, range, progress }: Trial & { range: Range },
): Promise<Firing[]> {
  // An alert that was pending when the range began fires inside it.
  const lead = Math.ceil(rule.for / range.step) * range.step;
  const pages = prometheus.pages(query, { ...range, from: range.from - lead }, (done) =>
    progress(task, done),
  );
  try {
    progress(task);
    return await firingsOf(rule, pages, range);
  } catch (error) {
    if (!(error instanceof QueryRefused)) throw error;
    throw new Error(located(rule, `Prometheus cannot evaluate ${rule.name}`), { cause: error });
  }
}
