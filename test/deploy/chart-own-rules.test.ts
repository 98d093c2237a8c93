import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { ofKind, renderChart } from '../../scripts/generate/chart/render.js';
import { readRuleSets, rulesOf } from '../../scripts/generate/chart/rule-sets.js';
import { toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { checkRules } from '../../src/commands/rules/check/check.js';
import { configFor } from '../../src/commands/rules/sources.js';
import { parseConfig } from '../../src/config/load.js';
import { read } from '../rules/shipped/files.js';

const render = (values) => renderChart({ values, namespace: 'repair' });
const extraOf = (chart) => toRuleFile(chart).groups.find(({ name }) => /\.extra/.test(name)).rules;

function findingsIn(chart) {
  const text = chart.map((object) => stringify(object, { version: '1.1' })).join('---\n');
  const sources = [{ file: 'chart.yaml', text }];
  const { findings, warnings } = checkRules(sources, configFor(sources, undefined));
  // Forgets the actions.
  parseConfig('{}', 'config.yaml');
  return [...findings, ...warnings].map(({ code }) => code);
}

const HOT = {
  alert: 'NodeTooHot',
  expr: 'max by (node) (heat) > 95',
  for: '10m',
  labels: { remediation: 'cool,drain', dry_run: true },
  annotations: { description: '{{ $labels.node }} is at {{ $value }}.' },
};
const config = { actions: { cool: { job: { podTemplate: 'cool' } } } };

describe('extraRules', () => {
  test('are completed like shipped rules, keep their templates, and pass `rules check`', () => {
    const record = { record: 'heat', expr: 'temperature' };
    const own = {
      ...HOT,
      labels: { remediation: 'drain', problem: 'Heat', severity: 'none', namespace: 'x' },
      annotations: { settle: '20m' },
    };
    const chart = render({ config, extraRules: [record, HOT, own] });

    expect(extraOf(chart)).toEqual([
      record,
      {
        ...HOT,
        labels: {
          remediation: 'cool,drain',
          dry_run: 'true',
          namespace: 'repair',
          severity: 'warning',
          problem: 'TooHot',
        },
        annotations: { ...HOT.annotations, settle: '690s' },
      },
      { ...own, labels: { ...own.labels, namespace: 'repair' } },
    ]);
    expect(findingsIn(chart)).toEqual([]);
  });

  test('show their mistakes to `rules check`', () => {
    const extraRules = [{ ...HOT, expr: 'max(heat) > 95' }];
    expect(findingsIn(render({ config, extraRules }))).toEqual(['lost-node']);
  });

  test('are kept to one cluster exactly as the shipped rules are', () => {
    const sets = readRuleSets();
    const optionalRules = sets.flatMap((set) => set.optional ?? []);
    const monitoring = { clusterLabels: { cluster: 'shop' } };
    const extraRules = sets.flatMap(rulesOf).map(({ expr }) => ({ record: 'copy', expr }));
    const all = rulesOf(toRuleFile(render({ monitoring, optionalRules, extraRules })));
    const queries = (isCopy) =>
      all.filter(({ record }) => (record === 'copy') === isCopy).map(({ expr }) => expr);

    expect(queries(true).sort()).toEqual(queries(false).sort());
    expect(all.filter(({ labels }) => labels.cluster !== 'shop')).toEqual([]);
  });

  test('are kept to it however they are written', () => {
    const queries = [
      'SUM BY(§node) (one¤ offset 5m) > bool 1e3 # a {comment} of "words\n or once¤',
      'rate(a:b {@path=~"/{x}\\"}", c=`}`}[5m:1m] @ start()) / ignoring(code) group_left b¤',
      'count without (gpu) ({@__name__="up"}) * on (node) group_right (pool) byte¤ < +Inf',
    ];
    const extraRules = queries.map((query) => ({
      record: 'mine',
      expr: query.replace(/[§¤]|(?<=\{)@/g, ''),
    }));
    const chart = render({ monitoring: { clusterLabels: { cluster: 'shop' } }, extraRules });

    expect(extraOf(chart).map(({ expr }) => expr)).toEqual(
      queries.map((query) =>
        query
          .replace('§', 'cluster, ')
          .replaceAll('¤', '{cluster="shop"}')
          .replace('{@', '{cluster="shop", '),
      ),
    );
  });
});

test.each(['NodeStartsNoPods', 'NodeDiskPressure', 'NodeRepeatedRepairs'])(
  "the values in %s's runbook turn on a sound ladder",
  (name) => {
    const values = parse(/```yaml\n(.*?)```/s.exec(read(`rules/runbooks/${name}.md`))[1]);
    const chart = render(values);
    const { labels } = rulesOf(toRuleFile(chart)).find(({ alert }) => alert === name);
    expect(labels.remediation).toMatch(/replace$/);
    expect(findingsIn(chart)).toEqual([]);
  },
);

const NO_DETECTOR = { monitoring: { detector: { installed: false } } };

test('without the detector, only the rules that have another source remain', () => {
  const chart = render({ ...NO_DETECTOR, optionalRules: ['eks-agent', 'nvidia'] });
  const rules = rulesOf(toRuleFile(chart));
  const nameOf = ({ alert, record }) => alert ?? record;

  expect(ofKind(chart, 'PodMonitor')).toEqual([]);
  expect(
    rules
      .filter(({ expr }) => /problem_|:fault/.test(expr))
      .map(nameOf)
      .sort(),
  ).toEqual([
    'NodeFDPressure',
    'NodeThreadPressure',
    'node_remediator:gpu_conditions',
    'node_remediator:gpu_faults',
  ]);
  expect(rules.map(nameOf)).toEqual(
    expect.arrayContaining([
      'NodeNotReady',
      'NodeUnplannedReboots',
      'NodeStartsNoPods',
      'NodeKernelNotReady',
      'NodeGPUNeedsReset',
      'NodeRemediatorHeartbeat',
    ]),
  );
});

const tolerances = { TaskHung: { threshold: 2, window: '5m', remediation: 'reboot' } };

test.each([
  [{ extraRules: [HOT] }, /NodeTooHot.*unknown step "cool"/],
  [{ config, extraRules: [{ ...HOT, alert: 'NodeNotReady' }] }, 'NodeNotReady exists'],
  [{ config, extraRules: [{ ...HOT, expr: undefined }] }, 'expr'],
  [{ config, extraRules: [{ ...HOT, for: '10' }] }, 'extraRules'],
  [{ config, extraRules: [{ ...HOT, remediation: 'drain' }] }, 'remediation'],
  [{ ...NO_DETECTOR, tolerances }, 'installed is false'],
  [{ ...NO_DETECTOR, rules: { NodeOOMKilling: { threshold: 3 } } }, 'installed is false'],
])('refuses %j', (values, message) => {
  expect(() => render(values)).toThrow(message);
});
