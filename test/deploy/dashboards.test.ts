import { readdirSync } from 'node:fs';
import { parser } from '@prometheus-io/lezer-promql';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { expect, test } from 'vitest';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { dashboardQueries } from '../../scripts/generate/dashboards/queries.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { Counters } from '../../src/metrics/counters.js';
import { addLeaderGauges, addReplicaGauges } from '../../src/metrics/gauges.js';
import { find, run, scratchFolder } from './support.js';

const NAMES = ['causes', 'fleet', 'node', 'receiver'];
const shipped = (name) => JSON.parse(readSource(`dashboards/${name}.json`));
const queries = dashboardQueries({ node: 'worker-1' });

function inChart(objects, name) {
  const { data } = find(objects, 'ConfigMap', `node-remediator-${name}-dashboard`);
  return JSON.parse(data[`node-remediator-${name}.json`]);
}

test('every panel, annotation and variable query is PromQL', () => {
  expect(new Set(queries.map(({ kind }) => kind))).toEqual(
    new Set(['panel', 'annotation', 'variable']),
  );
  expect(queries.filter(({ expr }) => /\$\D/.test(expr))).toEqual([]);
  const rules = queries.map(({ expr }, index) => ({ record: `query_${index}`, expr }));
  const path = scratchFolder().writeYaml('rules.yaml', { groups: [{ name: 'all', rules }] });
  expect(run('promtool', ['check', 'rules', path])).toContain(`${queries.length} rules found`);
});

/** Each metric's name and labels: the receiver's from its own code, and other exporters' by hand. */
function knownMetrics() {
  const registry = new Registry();
  new Counters(registry);
  addReplicaGauges(registry, '0', false, () => true);
  addLeaderGauges(registry, () => undefined);
  collectDefaultMetrics({ register: registry });
  const ours = registry.getMetricsAsArray().flatMap(({ name, type, labelNames }) => {
    const suffixes = type === 'histogram' ? ['_bucket', '_sum', '_count'] : [''];
    return suffixes.map((end) => [name + end, ['job', ...labelNames, ...(end ? ['le'] : [])]]);
  });
  return {
    ...Object.fromEntries(ours),
    ALERTS: ['alertstate', 'node', 'problem', 'remediation'],
    kube_node_created: ['node', 'exported_node'],
    kube_node_status_condition: ['node', 'exported_node', 'condition', 'status'],
    'node_remediator:faults': ['node', 'exported_node', 'reason', 'pace'],
    'node_remediator:unplanned_boots': ['node'],
    problem_counter: ['job', 'node', 'exported_node', 'reason'],
    problem_gauge: ['node', 'exported_node', 'reason', 'type'],
  };
}

function termsOf(expr: string, kind: string) {
  const terms = [];
  parser.parse(expr).iterate({
    enter: ({ name, from, to }) => void (name === kind && terms.push(expr.slice(from, to))),
  });
  return terms;
}

test('every metric and label that is queried exists', () => {
  const known = knownMetrics();
  for (const { title, expr } of queries) {
    const metrics = termsOf(expr, 'Identifier');
    expect(metrics, title).not.toEqual([]);
    for (const metric of metrics) expect(Object.keys(known), title).toContain(metric);
    const labels = metrics.flatMap((metric) => known[metric]);
    for (const label of termsOf(expr, 'LabelName')) expect(labels, title).toContain(label);
  }
});

test.each(NAMES)(
  '%s keeps its UID, follows the data source variable and has no overlap',
  (name) => {
    const { uid, panels } = shipped(name);
    expect(uid).toBe(`node-remediator-${name}`);
    const sources = panels
      .flatMap((panel) => [panel, ...panel.targets])
      .map(({ datasource }) => datasource.uid);
    expect(new Set(sources)).toEqual(new Set(['${datasource}']));
    const cells = panels.flatMap(({ gridPos: { x, y, w, h } }) =>
      Array.from({ length: w * h }, (_, at) => `${x + (at % w)},${y + Math.floor(at / w)}`),
    );
    expect(new Set(cells).size).toBe(cells.length);
  },
);

test('the chart ships the same dashboards', () => {
  const objects = renderChart();
  expect(readdirSync(inRepository('dashboards'))).toEqual(NAMES.map((name) => `${name}.json`));
  for (const name of NAMES) expect(inChart(objects, name)).toEqual(shipped(name));
});

test("the chart's Node dashboard shows the thresholds in force", () => {
  const values = {
    rules: {
      NodeOOMKilling: { threshold: 4, window: '2h' },
      NodeKernelOops: { enabled: false },
      NodePodsOOMKilling: { enabled: false },
      NodeUnclassifiedOOMKilling: { enabled: false },
      NodeVolumeFailed: { enabled: false },
    },
    tolerances: { TaskHung: { threshold: 5, window: '10m', remediation: 'reboot' } },
  };
  expect(inChart(renderChart({ values }), 'node').panels[0].targets).toMatchObject([
    {
      refId: 'A',
      legendFormat: 'OOMKilling (4 in 2h)',
      expr: expect.stringMatching(/\[2h\][^]*\/ 4$/),
    },
    {
      refId: 'B',
      legendFormat: 'UnplannedReboots (3 in 60m)',
      expr: expect.stringMatching(/\{node="\$node"\}\[60m\].*\/ 3$/),
    },
    {
      refId: 'C',
      legendFormat: 'TaskHung (5 in 10m)',
      expr: expect.stringMatching(/"TaskHung"[^]*\/ 5$/),
    },
  ]);
});

test('the Node dashboard draws shares of thresholds, and tells a check that cannot run from a fine one', () => {
  const exprOf = (title, part = '') =>
    queries.find((each) => each.title === title && each.expr.includes(part)).expr;
  const shows = (expr, samples) => ({
    expr,
    eval_time: '2m',
    exp_samples: Object.entries(samples).map(([labels, value]) => ({ labels, value })),
  });
  const series = {
    'node_remediator:unplanned_boots{node="worker-1"}': '3 4 6',
    'problem_counter{node="worker-1", reason="KernelOops"}': '0x2',
    'problem_counter{node="worker-1", reason="TaskHung"}': '2x2',
    'problem_gauge{node="worker-1", type="A"}': '0x2',
    'problem_gauge{node="worker-1", type="B"}': '1x2',
    'problem_gauge{node="worker-1", type="C"}': '0x2',
    'kube_node_status_condition{node="worker-1", condition="A", status="unknown"}': '0x2',
    'kube_node_status_condition{node="worker-1", condition="C", status="unknown"}': '1x2',
    'kube_node_status_condition{node="worker-1", condition="Ready", status="unknown"}': '1x2',
  };
  const path = scratchFolder().writeYaml('test.yaml', {
    tests: [
      {
        interval: '1m',
        input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
        promql_expr_test: [
          shows(exprOf('Faults against their thresholds', 'unplanned'), { '{}': 1 }),
          shows(exprOf('Faults against their thresholds', 'KernelOops'), { '{}': 0 }),
          shows(exprOf('Conditions'), { '{type="A"}': 0, '{type="B"}': 1, '{type="C"}': 2 }),
          shows(exprOf('All faults'), { '{reason="TaskHung"}': 2 }),
        ],
      },
    ],
  });
  expect(run('promtool', ['test', 'rules', path])).toContain('SUCCESS');
});

test.each(NAMES)("%s has its links in Grafana's top bar", (name) => {
  expect(shipped(name).links).toHaveLength(1);
  expect(shipped(name).links[0]).not.toHaveProperty('placement');
});

test('two leaders are as red as none, and switches are shown in words', () => {
  const defaults = (name, title) =>
    shipped(name).panels.find((panel) => panel.title === title).fieldConfig.defaults;
  const steps = defaults('receiver', 'Leaders').thresholds.steps;
  const colorOf = (count) => steps.findLast(({ value }) => count >= (value ?? -Infinity)).color;
  expect([0, 1, 2].map(colorOf)).toEqual(['red', 'green', 'red']);
  for (const title of ['Paused', 'Dry run']) {
    expect(defaults('fleet', title).mappings[0].options).toEqual({
      0: { text: 'No' },
      1: { text: 'Yes' },
    });
  }
});
