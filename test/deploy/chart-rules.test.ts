import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { FOR_A_SLOW_JOB } from '../../scripts/generate/chart/placeholders.js';
import { ofKind, renderChart } from '../../scripts/generate/chart/render.js';
import { readRuleSets, rulesOf } from '../../scripts/generate/chart/rule-sets.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { selectorsIn } from '../../src/commands/rules/promql/expression.js';
import { parsePromql } from '../../src/commands/rules/promql/parse.js';
import { read } from '../rules/shipped/files.js';
import { run, scratchFolder } from './support.js';

const render = (values, namespace?) => toRuleFile(renderChart({ values, namespace }));
const byName = (file) => Object.fromEntries(rulesOf(file).map((rule) => [rule.alert, rule]));
const sets = readRuleSets();
const OWN_SCRAPE = { monitoring: { detector: { enabled: false } } };

test.each([
  ['the default sets', sets.filter((set) => !set.optional)],
  ['with every optional set', sets],
])('%s render exactly as rules/ has them', (_, expected) => {
  const optionalRules = expected.flatMap((set) => set.optional ?? []);
  const rendered = ofKind(
    renderChart({ values: { optionalRules, ...OWN_SCRAPE } }),
    'PrometheusRule',
  );
  expect(Object.fromEntries(rendered.map(({ metadata, spec }) => [metadata.name, spec]))).toEqual(
    Object.fromEntries(expected.map(({ name, groups }) => [name, { groups }])),
  );
});

describe("with the chart's own scrape of the detector", () => {
  const { groups } = render({ optionalRules: ['eks-agent'] });

  test('a condition is read once, and nothing else differs', () => {
    const general = rulesOf(render({ optionalRules: ['eks-agent'], ...OWN_SCRAPE }));
    expect(rulesOf({ groups })).toEqual(
      general.map((rule) => ({ ...rule, expr: rule.expr.replace(FOR_A_SLOW_JOB, '') })),
    );
    expect(byName({ groups }).NodeKubeletUnhealthy.expr.match(/problem_gauge/g)).toHaveLength(1);
  });

  test.each(['service-conditions', 'failed-scrapes', 'deadlock'])(
    '%s passes at that pace',
    (name) => {
      const suite = parse(read(`rules/tests/${name}.yaml`));
      const tests = suite.tests.filter(({ interval }) => interval === '10s');
      const folder = scratchFolder();
      const rule_files = [folder.writeYaml('rules.yaml', { groups })];
      const path = folder.writeYaml('test.yaml', { ...suite, rule_files, tests });

      expect(tests).not.toEqual([]);
      expect(run('promtool', ['test', 'rules', path])).toContain('SUCCESS');
    },
  );
});

test("every alert names the release's namespace, or the operator would not route it", () => {
  const tolerances = { TaskHung: { threshold: 1, window: '5m', remediation: 'notify' } };
  const rules = rulesOf(render({ tolerances, optionalRules: ['nvidia'] }, 'repair')).filter(
    (rule) => rule.alert,
  );
  expect(new Set(rules.map(({ labels }) => labels.namespace))).toEqual(new Set(['repair']));
});

test("a tolerance for OOMKilling keeps the shipped rule's guard against a stock detector", () => {
  const settings = { threshold: 4, window: '5m', remediation: 'reboot' };
  const queryWith = (values) => byName(render(values)).NodeOOMKilling.expr;
  expect(
    queryWith({
      rules: { NodeOOMKilling: { enabled: false } },
      tolerances: { OOMKilling: settings },
    }),
  ).toBe(queryWith({ rules: { NodeOOMKilling: settings } }));
});

describe('values', () => {
  const file = render({
    rules: {
      NodeOOMKilling: { threshold: '3', window: '10m', remediation: 'reboot, replace' },
      NodeNotReady: { for: '10m', labels: { approval: 'required', dry_run: true } },
      NodeReadyFlapping: { enabled: false },
      NodeSystemdOffline: { for: '1d1h1m1s1ms' },
      NodeConntrackFull: { remediation: 'notify,reboot' },
      NodeFDPressure: { for: '1m' },
      NodeRemediatorDown: { for: '1m' },
    },
    tolerances: {
      TaskHung: {
        threshold: 2,
        window: '5m',
        remediation: 'drain',
        labels: { node_selector: 'a=b' },
      },
    },
    monitoring: { runbookBaseUrl: 'https://wiki.example/runbooks/' },
  });
  const rules = byName(file);

  test('change `for`, labels and runbook links, and switch a rule off with its empty group', () => {
    expect(rules.NodeNotReady).toMatchObject({
      for: '10m',
      labels: { approval: 'required', dry_run: 'true', remediation: 'replace' },
      annotations: { runbook_url: 'https://wiki.example/runbooks/NodeNotReady.md' },
    });
    expect(rules).not.toHaveProperty('NodeReadyFlapping');
    expect(file.groups.filter((group) => group.rules.length === 0)).toEqual([]);
  });

  test('for NodeNotReady also hold NodeInstanceDown back, unless it has its own', () => {
    const off = { NodeNotReady: { enabled: false } };
    const ownSetting = { ...off, NodeInstanceDown: { enabled: true } };

    expect(rules.NodeInstanceDown.labels).toMatchObject({ approval: 'required', dry_run: 'true' });
    expect(rules.NodeInstanceDown.for).toBeUndefined();
    expect(byName(render({ rules: off }))).not.toHaveProperty('NodeInstanceDown');
    expect(byName(render({ rules: ownSetting }))).toHaveProperty('NodeInstanceDown');
  });

  test.each([
    ['NodeNotReady', '690s'],
    ['NodeSystemdOffline', '90152s'],
    ['NodeConntrackFull', '210s'],
    ['NodeTaskHung', '1m'],
    ['NodeFDPressure', undefined],
    ['NodeRemediatorDown', undefined],
  ])('keep the settle time of %s above its `for`: %s', (alert, settle) => {
    expect(rules[alert].annotations.settle).toBe(settle);
  });

  test("have a tolerance's reason recorded at the fast pace, and only there", () => {
    const reading = rulesOf(file).filter(
      ({ record, expr }) => record && expr.includes('problem_counter'),
    );
    expect(reading.map(({ expr, labels }) => [labels.pace, /\{.*\}/.exec(expr)[0]])).toEqual([
      ...Array(2).fill([
        'fast',
        '{reason=~"OOMKilling|KernelOops|TaskHung", job="node-problem-detector"}',
      ]),
      ...Array(2).fill([
        'slow',
        '{reason!~"OOMKilling|KernelOops|TaskHung", job="node-problem-detector"}',
      ]),
    ]);
  });

  test('give thresholds, windows and tolerances that Prometheus honours', () => {
    const counter = (node, reason, values) => ({
      series: `problem_counter{node="${node}", reason="${reason}", job="node-problem-detector"}`,
      values,
    });
    const firing = (problem, ...samples) => ({
      eval_time: '20m',
      expr: `count by (node, remediation, node_selector) (ALERTS{problem="${problem}", remediation!="record"})`,
      exp_samples: samples.map((labels) => ({ labels, value: 1 })),
    });
    const folder = scratchFolder();
    folder.writeYaml('rules.yaml', {
      groups: file.groups.map(({ name, rules }) => ({ name, rules })),
    });
    const path = folder.writeYaml('test.yaml', {
      rule_files: ['rules.yaml'],
      tests: [
        {
          interval: '1m',
          input_series: [
            counter('thrice', 'OOMKilling', '0x17 1 2 3'),
            counter('twice', 'OOMKilling', '0x17 1 2 2'),
            counter('slowly', 'OOMKilling', '0 1 2x17 3'),
            ...['thrice', 'twice', 'slowly'].map((node) => counter(node, 'PodsOOMKilling', '0x20')),
            counter('hung', 'TaskHung', '0x17 1 2 2'),
            counter('hung-long-ago', 'TaskHung', '0x11 2x8'),
          ],
          promql_expr_test: [
            firing('OOMKilling', '{node="thrice", remediation="reboot,replace"}'),
            firing('TaskHung', '{node="hung", remediation="drain", node_selector="a=b"}'),
          ],
        },
      ],
    });
    expect(run('promtool', ['test', 'rules', path])).toContain('SUCCESS');
  });
});

describe('what the rules believe', () => {
  const monitoring = {
    interval: '20s',
    stateMetricsJob: 'ksm',
    kubeletJob: 'nodes',
    gpuExporterJob: 'gpu\\.(a|b)',
    detector: { namespace: 'agents', job: 'npd', interval: '1m' },
  };
  const optionalRules = sets.flatMap((set) => set.optional ?? []);
  const chart = renderChart({ values: { monitoring, optionalRules } });
  const rules = rulesOf(toRuleFile(chart));

  test('is one job for each exporter, as the values name it', () => {
    const jobs = rules
      .filter(({ record, labels }) => record || labels.remediation)
      .flatMap(({ expr }) => selectorsIn(parsePromql(expr)))
      .filter(({ metric }) => !metric.includes(':'))
      .map(({ metric, matchers }) => [
        /^(node_)?[^_]+/.exec(metric)[0],
        matchers.find(({ label }) => label === 'job')?.value,
      ]);
    expect([...new Set(jobs.map((pair) => pair.join(' ').trim()))].sort()).toEqual([
      'DCGM gpu\\.(a|b)',
      'kube ksm',
      'kubelet nodes',
      // node_exporter's series only ever notify.
      'node_filefd',
      'node_processes',
      'node_remediator node-remediator',
      'probe node-remediator-peers',
      'problem npd',
      'up ksm',
    ]);
  });

  test('comes from detectors in one namespace, each about its own node', () => {
    expect(ofKind(chart, 'PodMonitor')[0].spec).toMatchObject({
      namespaceSelector: { matchNames: ['agents'] },
      podMetricsEndpoints: [
        {
          relabelings: [{ targetLabel: 'node' }, { targetLabel: 'job', replacement: 'npd' }],
          metricRelabelings: [{ action: 'labeldrop', regex: 'exported_node' }],
        },
      ],
    });
  });

  test.each([
    ['NodeKubeletUnhealthy', '[210s]'],
    ['NodeXfsShutdown', '[210s]'],
    ['NodeRemediatorNeedsAttention', '[70s]'],
  ])('outlasts two failed scrapes at any interval: %s', (name, range) => {
    expect(rules.find(({ alert }) => alert === name).expr).toContain(range);
  });
});

const tolerance = { threshold: 2, window: '5m', remediation: 'reboot' };

test.each([
  [{ rules: { NodeOomKilling: { threshold: 3 } } }, 'NodeOomKilling'],
  [{ rules: { NodeOOMKilling: { remediation: 'reboot,replce' } } }, /remediation.*reboot\|replace/],
  [{ rules: { NodeOOMKilling: { treshold: 3 } } }, 'treshold'],
  [{ rules: { NodeOOMKilling: { threshold: 0 } } }, 'threshold'],
  [{ rules: { NodeOOMKilling: { window: '30' } } }, 'window'],
  [{ rules: { NodeOOMKilling: { labels: { remediation: 'x' } } } }, 'cannot set remediation'],
  [{ rules: { NodeNotReady: { window: '10m' } } }, 'has no window'],
  [{ rules: { NodeKubeletUnhealthy: { threshold: 2 } } }, 'has no threshold'],
  [{ rules: { NodeRemediatorDetectorMissing: { remediation: 'reboot' } } }, 'starts no repair'],
  [{ rules: { NodeGPUBroken: { for: '1m' } } }, 'Add nvidia to optionalRules'],
  [{ optionalRules: ['gpu'] }, 'nvidia'],
  [{ tolerances: { OOMKilling: tolerance } }, 'Change it under rules.NodeOOMKilling'],
  [{ tolerances: { TaskHung: { threshold: 2, window: '5m' } } }, 'remediation'],
  [{ tolerances: { 'Task"Hung': tolerance } }, /Task.*Hung/],
])('refuses %j', (values, message) => {
  expect(() => render(values)).toThrow(message);
});
