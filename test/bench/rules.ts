import { renderChart } from '../../scripts/generate/chart/render.js';
import { type RuleFile, toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { partsOf, selectorsIn } from '../../src/commands/rules/promql/expression.js';
import { parsePromql } from '../../src/commands/rules/promql/parse.js';
import { MINUTE, parseDuration, SECOND } from '../../src/support/duration.js';
import { answers, fetchJson, freePort, LOOPBACK } from '../lab/network.js';
import { startPart, startProcess } from '../lab/process.js';
import { tool } from '../lab/tools.js';
import { times } from './objects.js';
import { encodeSamples, remoteWrite } from './remote-write.js';
import { exportersOf, type Scraped, selects } from './rule-series.js';
import { markdown, showMillis, showNumber } from './table.js';
import { cpuOf } from './usage.js';

type Group = RuleFile['groups'][number];

const TARGET = 1.3;
/** At the detector's pace this half fills a chunk, as a running Prometheus does on average. */
const LEAST_HISTORY = 10 * MINUTE;
/** In a round each group runs as often as in this time, so the groups that cost most run most. */
const ROUND = 20 * SECOND;
const MOST_IN_A_ROUND = 4;
const NODES_PER_WRITE = 20;

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const intervalOf = ({ interval }: Group) => parseDuration(interval!)!;
const isProbers = ({ name }: Group) => name.endsWith('.peers');

function startEmptyPrometheus() {
  return startPart(async (cleanup) => {
    const folder = cleanup.folder('prometheus');
    const address = `${LOOPBACK}:${await freePort()}`;
    const command = [
      tool('prometheus'),
      `--config.file=${folder.write('prometheus.yaml', 'global: { evaluation_interval: 30s }')}`,
      '--storage.tsdb.path=data',
      `--web.listen-address=${address}`,
      '--web.enable-remote-write-receiver',
    ];
    const server = cleanup.add(startProcess({ name: 'prometheus', folder, command }));
    await server.ready(() => answers(`http://${address}/-/ready`));
    return { url: `http://${address}`, pid: server.pid };
  });
}

/** Each series gets the samples of the longest window that reads it. */
async function fill(url: string, groups: Group[], size: number, end: number) {
  const windows = groups
    .flatMap(({ rules }) => rules.flatMap(({ expr }) => partsOf(parsePromql(expr))))
    .flatMap((part) =>
      'window' in part
        ? selectorsIn(part).map((selector) => ({ selector, span: part.window! }))
        : [],
    );
  const seriesOn = exportersOf(size, end);
  const spans = seriesOn(0).map((series) =>
    Math.max(
      LEAST_HISTORY,
      ...windows.filter(({ selector }) => selects(selector, series)).map(({ span }) => span),
    ),
  );
  const encoded = new Map<string, Buffer>();
  const withSamples = ({ labels, value, interval }: Scraped, place: number) => {
    const count = spans[place] / interval;
    const key = `${interval} ${count} ${value}`;
    if (!encoded.has(key)) {
      encoded.set(
        key,
        encodeSamples(times(count, (index) => [end - (count - 1 - index) * interval, value])),
      );
    }
    return { labels, samples: encoded.get(key)! };
  };
  for (let first = 0; first < size; first += NODES_PER_WRITE) {
    const nodes = times(Math.min(NODES_PER_WRITE, size - first), (index) => first + index);
    await remoteWrite(
      url,
      nodes.flatMap((index) => seriesOn(index).map(withSamples)),
    );
  }
}

/**
 * The floor's queries, which read a series and keep nothing. A series falls to the quickest group
 * that needs it. `share` is the part of a query's series that no query before it has read.
 */
function floorsOf(groups: Group[], sample: Scraped[]) {
  const unread = new Set(sample);
  const readsOf = (group: Group) =>
    group.rules.flatMap(({ expr }) =>
      selectorsIn(parsePromql(expr)).flatMap((selector) => {
        const all = sample.filter((series) => selects(selector, series));
        const fresh = all.filter((series) => unread.delete(series));
        const query = `${expr.slice(selector.from, selector.to)} < 0`;
        return fresh.length > 0 ? [{ query, share: fresh.length / all.length }] : [];
      }),
    );
  const quickestFirst = groups.toSorted((a, b) => intervalOf(a) - intervalOf(b));
  return new Map(quickestFirst.map((group) => [group, readsOf(group)]));
}

/**
 * A garbage collection lands on whichever query runs then, and can cost many times as much. So each
 * query counts by its least taking, and all that was spent beyond those is shared out in proportion.
 */
function evenedOut(takings: Map<string, number[]>) {
  const all = [...takings.values()];
  const factor = sum(all.flat()) / sum(all.map((each) => each.length * Math.min(...each)));
  return (query: string) => factor * Math.min(...takings.get(query)!);
}

/** The CPU time that Prometheus spends on each group of the chart's rules, and on its floor. */
export async function measureRules(
  size: number,
  { groups } = toRuleFile(renderChart({ values: { probers: { enabled: true } } })),
) {
  const { url, pid, stop } = await startEmptyPrometheus();
  try {
    const end = Date.now();
    const ask = async (query: string) => {
      const parameters = new URLSearchParams({ query, time: `${end / SECOND}` });
      return (await fetchJson(`${url}/api/v1/query?${parameters}`)).data.result;
    };
    const cpuFor = async (query: string) => {
      const before = cpuOf(pid);
      await ask(query);
      return cpuOf(pid) - before;
    };

    await fill(url, groups, size, end);
    // A join with nothing is cheaper than it will be in use.
    for (const { record, expr, labels } of groups.flatMap(({ rules }) => rules)) {
      const series = (record ? await ask(expr) : []).map(({ metric, value }) => ({
        labels: { ...metric, ...labels, __name__: record },
        samples: encodeSamples([[end, Number(value[1])]]),
      }));
      if (series.length > 0) await remoteWrite(url, series);
    }

    const floors = floorsOf(groups, exportersOf(size, end)(0));
    const takings = new Map<string, number[]>();
    const rounds = Math.min(6, Math.max(2, Math.round(3000 / size)));
    for (let round = 0; round < rounds; round++) {
      for (const group of groups) {
        const queries = [
          ...group.rules.map(({ expr }) => expr),
          ...floors.get(group)!.map(({ query }) => query),
        ];
        const runs = Math.min(MOST_IN_A_ROUND, Math.ceil(ROUND / intervalOf(group)));
        for (const query of times(runs, () => queries).flat()) {
          takings.set(query, [...(takings.get(query) ?? []), await cpuFor(query)]);
        }
      }
    }
    const costOf = evenedOut(takings);
    const costs = groups.map((group) => ({
      group,
      millis: sum(group.rules.map(({ expr }) => costOf(expr))),
      floor: sum(floors.get(group)!.map(({ query, share }) => share * costOf(query))),
    }));
    return show(costs, size);
  } finally {
    await stop();
  }
}

function show(costs: { group: Group; millis: number; floor: number }[], size: number) {
  const millicores = (some: typeof costs) =>
    (['millis', 'floor'] as const).map((key) =>
      sum(some.map((cost) => (1000 * cost[key]) / intervalOf(cost.group))),
    );
  const [total, floor] = millicores(costs.filter(({ group }) => !isProbers(group)));
  const table = markdown(
    [
      `Group, at ${showNumber(size)} nodes`,
      'Rules',
      'Interval',
      'CPU per evaluation',
      'Millicores',
      'Floor',
    ],
    [
      ...costs.map((cost) => {
        const { name, rules, interval } = cost.group;
        return [
          name,
          `${rules.length}`,
          interval!,
          showMillis(cost.millis),
          ...millicores([cost]).map(showNumber),
        ];
      }),
      ['All but the probers', '', '', '', showNumber(total), showNumber(floor)],
      ['All', '', '', '', ...millicores(costs).map(showNumber)],
    ],
  );
  const verdict = total <= TARGET * floor ? 'met' : '**missed**';
  return `${table}\n\nThe default rules cost ${(total / floor).toFixed(2)} × their floor. The target of ${TARGET} × is ${verdict}.`;
}
