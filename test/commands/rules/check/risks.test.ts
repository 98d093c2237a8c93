import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { renderChart } from '../../../../scripts/generate/chart/render.js';
import { alert, check, ruleFile } from '../support.js';

const object = (rule) =>
  stringify({ kind: 'PrometheusRule', spec: { groups: [{ name: 'g', rules: [rule] }] } });

function warningsOf(text) {
  const { findings, warnings } = check(text);
  expect(findings).toEqual([]);
  return warnings.map(({ code }) => code);
}

describe('routing', () => {
  it('needs a namespace label only under the operator, and only for our alerts', () => {
    expect(warningsOf(object(alert('x')))).toEqual(['missing-namespace']);
    expect(warningsOf(object(alert('x', { namespace: 'ops' })))).toEqual([]);
    expect(warningsOf(object(alert('x # check: allow missing-namespace')))).toEqual([]);
    expect(warningsOf(object({ alert: 'A', expr: 'x', labels: { severity: 'info' } }))).toEqual([]);
    expect(warningsOf(ruleFile(alert('x')))).toEqual([]);
  });

  it('inhibits severity: info', () => {
    expect(warningsOf(ruleFile(alert('x', { severity: 'info' })))).toEqual(['severity-info']);
  });
});

const CORDON = 'kube_node_spec_unschedulable';
const taint = (key) => `kube_node_spec_taint{key${key}}`;

it.each([
  ['absent(up{node="a"})', 'reboot', ['absent-repairs']],
  ['x and on () absent_over_time(y[5m])', 'cordon', ['absent-repairs']],
  ['absent(up{node="a"})', 'notify', []],
  ['x unless on () absent(y)', 'reboot', []],
  ['rate(errors_total[5m]) > 1', 'restart-runtime,reboot', ['slow-to-clear']],
  ['rate(errors_total[2m]) > 1', 'restart-runtime,reboot', []],
  ['rate(errors_total[5m]) > 1', 'reboot', []],
  ['rate(errors_total[15m]) > 1', 'reboot', ['slow-to-clear']],
  ['rate(errors_total[1h]) > 1', 'replace', []],
  ['x == 1 and rate(errors_total[1h]) > 1', 'reboot', []],
  [`x == 0 and on (cluster, node) ${CORDON}{job="ksm"} == 0`, 'drain', ['cordon-silences']],
  [`x unless on (node) (max by (node) (${CORDON}) == 1)`, 'reboot', ['cordon-silences']],
  [`x * on (node) (1 - ${CORDON}) > 0`, 'replace', ['cordon-silences']],
  [
    `x unless on (node) ${taint('="node.kubernetes.io/unschedulable"')}`,
    'cordon',
    ['cordon-silences'],
  ],
  [`x unless on (node) ${taint('="gpu"')}`, 'cordon', []],
  [`x and on (node) ${CORDON} == 0`, 'restart-kubelet,notify', []],
  [`x and on (node) ${CORDON} == 1`, 'reboot', []],
])('%s with %s warns of %j', (expr, remediation, expected) => {
  expect(warningsOf(ruleFile(alert(expr, { remediation })))).toEqual(expected);
});

it('follows a recording rule to the condition that a cordon changes', () => {
  const text = ruleFile(
    { record: 'node:open', expr: `${CORDON} == 0` },
    alert('x and on (node) node:open'),
  );
  expect(check(text).warnings).toMatchObject([
    { code: 'cordon-silences', message: expect.stringContaining('in a recording rule') },
  ]);
});

describe('Helm values', () => {
  const tolerances = { TaskHung: { threshold: 5, window: '10m', remediation: 'restart-kubelet' } };

  it.each([{ tolerances }, { rules: { NodeNotReady: { for: '10m' } } }])(
    'such as %j get the command that renders them',
    (values) => {
      expect(check(stringify(values)).findings[0].message).toContain(
        'helm template CHART --values r.yaml | node-remediator rules check -',
      );
    },
  );

  it('are checked once rendered', () => {
    const objects = renderChart({ values: { tolerances } });
    const { findings, warnings } = check(
      objects.map((each) => JSON.stringify(each)).join('\n---\n'),
    );
    expect(findings).toMatchObject([{ rule: 'NodeTaskHung', code: 'never-clears' }]);
    expect(warnings).toEqual([]);
  });
});
