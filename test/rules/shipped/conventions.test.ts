import { PrometheusRule } from '@kubernetes-models/prometheus-operator/monitoring.coreos.com/v1/PrometheusRule';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { isRestart, parseLadder } from '../../../src/policy/steps/registry.js';
import { parseDuration } from '../../../src/support/duration.js';
import { alerts, documents, filesIn, read } from './files.js';

const checks = filesIn('rules/tests').flatMap((path) =>
  parse(read(path)).tests.flatMap((test) => test.promql_expr_test ?? []),
);

function testedStates(alert) {
  return checks
    .filter(({ expr }) => expr === `ALERTS{alertname="${alert}"}`)
    .map(({ exp_samples: [sample] }) => /alertstate="(\w+)"/.exec(sample?.labels)?.[1] ?? 'quiet');
}

const monitors = filesIn('deploy/detector/monitors', '.json').map((path) => JSON.parse(read(path)));
const conditionsOf = (plugin) =>
  monitors
    .filter((monitor) => monitor.plugin === plugin)
    .flatMap((monitor) => monitor.rules.map((rule) => rule.condition));

it.each(documents)('$path is a valid PrometheusRule', ({ document }) => {
  expect(() => new PrometheusRule(document).validate()).not.toThrow();
});

it('has one runbook for each alert and no other, and no name twice', () => {
  const expected = alerts.map(({ alert }) => `rules/runbooks/${alert}.md`);
  expect(filesIn('rules/runbooks', '.md').sort()).toEqual(expected.sort());
});

it('quarantines only where the node cannot run pods', () => {
  const quarantining = alerts.filter(({ labels }) => labels.quarantine === 'true');
  expect(quarantining.map(({ labels }) => labels.problem).sort()).toEqual([
    'AcceleratedHardwareNotReady',
    'CperHardwareErrorFatal',
    'GPUBroken',
    'GPUNeedsReset',
    'ReadonlyFilesystem',
    'StorageNotReady',
    'XfsShutdown',
  ]);
});

// Under vmalert a subquery with no step reaches back as little as half its range.
it.each(documents)('$path gives every subquery a step', ({ path }) => {
  expect(read(path)).not.toContain(':]');
});

describe.each(alerts.map((rule) => [rule.alert, rule]))('%s', (name, rule) => {
  const { expr, labels, annotations } = rule;

  it('links to a full runbook and is in the manual', () => {
    expect(annotations.runbook_url).toBe(`rules/runbooks/${name}.md`);
    expect(read(annotations.runbook_url).match(/(?<=^## ).*/gm)).toEqual([
      'Meaning',
      'Impact',
      'Diagnosis',
      'What automation tried',
      'How to pause',
    ]);
    expect(read('docs/rules.md')).toContain(`](../${annotations.runbook_url})`);
  });

  it('is tested in every state that it has', () => {
    const states = ['quiet', 'firing', ...(rule.for ? ['pending'] : [])];
    expect(new Set(testedStates(name))).toEqual(new Set(states));
  });

  it('ends in its threshold and has at most one window', () => {
    expect(expr).toMatch(/\s(==|>=?) [\d.]+\n$/);
    // The range of last_over_time only outlasts failed scrapes.
    const windows = expr.match(/(?<=(?<!last_over_time\([^[]*)\[|offset )\d+[smhd]\b/g);
    expect(new Set(windows).size).toBeLessThanOrEqual(1);
    expect(expr).not.toContain('increase(');
  });

  it('has a settle time above its `for` if it repairs, and else none', () => {
    if (/^(record|notify|)$/.test(labels.remediation ?? ''))
      expect(annotations.settle).toBeUndefined();
    else
      expect(parseDuration(annotations.settle)).toBeGreaterThanOrEqual(
        parseDuration(rule.for ?? '0s') + 60_000,
      );
  });

  it('asks for known steps if it is about a node, and else for none', () => {
    if (/^(NodeRemediator|CoreDNS)/.test(name)) expect(labels.remediation).toBeUndefined();
    else expect(parseLadder(labels.remediation)).toHaveProperty('ladder');
  });
});

describe('rules on the detector', () => {
  const named = (label) =>
    alerts.flatMap((rule) => {
      const value = new RegExp(`(?:problem_gauge|:faults)\\{${label}="(\\w+)"`).exec(
        rule.expr,
      )?.[1];
      return value ? [{ value, steps: rule.labels.remediation.split(',') }] : [];
    });

  it('name only what the shipped monitors report', () => {
    const reasons = monitors.flatMap((monitor) => monitor.rules.map((rule) => rule.reason));
    const conditions = [...conditionsOf('kmsg'), ...conditionsOf('custom')];
    const counted = named('reason').map(({ value }) => value);
    expect(counted).toEqual(expect.arrayContaining(['OOMKilling', 'PodsOOMKilling', 'KernelOops']));
    expect(reasons).toEqual(expect.arrayContaining(counted));
    expect(conditions).toEqual(expect.arrayContaining(named('type').map(({ value }) => value)));
  });

  it("take the same XIDs for fatal as the exporter's", () => {
    const lists = read('rules/optional/nvidia.yaml').matchAll(
      /\(([^()]+)\),\s+"type", "(GPU\w+)"/g,
    );
    const { rules } = monitors.find(({ source }) => source === 'gpu-monitor');
    expect([...lists].map(([, codes, type]) => [type, codes.match(/\d+/g)])).toEqual(
      rules.map(({ condition, args }) => [condition, args]),
    );
  });

  it('have the Node checked for the condition that they read', () => {
    // Pressure may be read from node_exporter instead.
    const reading = alerts.filter(
      ({ expr }) => /problem_gauge\{type/.test(expr) && !/node_(filefd|processes)/.test(expr),
    );
    expect(reading).not.toEqual([]);
    for (const { alert, expr, annotations } of reading)
      expect(annotations.condition, alert).toBe(/problem_gauge\{type="(\w+)"/.exec(expr)[1]);
  });

  it('try no restart on a condition that only a new detector process clears', () => {
    const sticky = named('type').filter(({ value }) => conditionsOf('kmsg').includes(value));
    expect(sticky).not.toEqual([]);
    expect(sticky.filter(({ steps }) => steps.some(isRestart))).toEqual([]);
  });
});
