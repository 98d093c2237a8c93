import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../../../src/config/load.js';
import { alert, check, checkPaths, ruleFile, SHIPPED_FILES } from '../support.js';

const COUNT = 'problem_counter - min_over_time(problem_counter[30m]) >= 2';
const FAULTS = COUNT.replaceAll('problem_counter', 'node_remediator:faults{reason="TaskHung"}');
const BOOTS = COUNT.replaceAll('problem_counter', 'node_remediator:unplanned_boots');

const codes = (...rules) => check(ruleFile(...rules)).findings.map(({ code }) => code);
const messages = (text) => check(text).findings.map(({ line, message }) => `${line}: ${message}`);

it('finds nothing in the shipped rules', () => {
  const { rules, findings, warnings } = checkPaths(SHIPPED_FILES);
  expect([findings, warnings]).toEqual([[], []]);
  expect(rules.length).toBeGreaterThan(30);
});

describe('the node label', () => {
  it.each([
    'sum(x) > 1',
    'max by (instance) (x) > 1',
    'max without (node) (x) > 1',
    'max by (node) (sum by (zone) (x)) > 1',
    'x > on (instance) y',
    'x / ignoring (node) y > 1',
    'x or sum(y)',
    'x * on (zone) group_right sum by (zone) (y)',
    'absent(x)',
    'vector(1)',
    'hour() and x',
    'label_replace(x, "node", "", "", "")',
    'sum(y) and x offset 5m > 1',
  ])('is lost in %s', (expr) => {
    expect(codes(alert(expr))).toEqual(['lost-node']);
  });

  it.each([
    'x > 1',
    'SUM(x) BY (node) > 1',
    'max by (exported_node) (x) > 1',
    'max without (pod) (x) > 1',
    'topk(3, x)',
    '1 < x',
    'x and on () hour() > 2',
    'x unless on (zone) sum by (zone) (y)',
    'x > on (zone) group_left sum by (zone) (y)',
    'sum by (instance) (x) * on (instance) group_left (node) y',
    'label_replace(sum by (instance) (x), "node", "$1", "instance", "(.*):.*")',
    'histogram_quantile(0.9, sum by (le, node) (rate(x[5m]))) > 1',
    'absent(x{node="a"})',
    'x and y offset 5m > on (zone) z',
  ])('is kept in %s', (expr) => {
    expect(codes(alert(expr))).toEqual([]);
  });

  it('may come from a template, whose source must be kept', () => {
    const labels = { node: '{{ $labels.host }}' };
    expect(codes(alert('max by (host) (x) > 1', labels))).toEqual([]);
    expect(codes(alert('max by (zone) (x) > 1', labels))).toEqual(['lost-node']);
  });

  it('is followed through recording rules', () => {
    const user = alert('node:x{a=~"b|c"} > 1');
    expect(codes({ record: 'node:x', expr: 'max by (node, a) (x)' }, user)).toEqual([]);
    expect(codes({ record: 'node:x', expr: 'max by (a) (x)' }, user)).toEqual(['lost-node']);
  });

  it('is not asked of an alert without remediation', () => {
    expect(codes({ alert: 'A', expr: 'sum(increase(x[5m])) > 1' })).toEqual([]);
  });
});

describe('counts', () => {
  it.each([
    ['increase(problem_counter[30m]) >= 2', 'notify', ['increase-as-count']],
    ['rate(problem_counter[30m]) * 1800 >= 2', 'replace', ['increase-as-count']],
    ['increase(oom_kills_total[5m]) >= 2', 'reboot', ['increase-as-count']],
    ['increase(drops_total[5m]) > 0', 'notify', []],
    ['x == 1 unless increase(boots_total[1h]) > 0', 'reboot', []],
    [COUNT, 'reboot,replace', []],
    [COUNT, 'restart-kubelet,reboot', ['never-clears']],
    [COUNT.replace('30m', '2m'), 'restart-kubelet', []],
    ['problem_counter - problem_counter offset 1h > 2', 'restart-runtime', ['never-clears']],
    ['x_total - min_over_time(x_total[1h]) > 2', 'restart-runtime', ['never-clears']],
    ['changes(x[1h]) > 4', 'restart-kubelet', ['never-clears']],
    ['changes(x[1h]) > 4', 'reboot', ['never-clears']],
    ['changes(x[1h]) > 4', 'replace', []],
    ['max_over_time(problem_counter[1h]) > 2', 'reboot', ['never-clears']],
    ['min_over_time(problem_gauge[1h]) == 1', 'restart-kubelet', []],
    ['changes(x[1h]) > 4 and y == 1 # check: allow never-clears', 'reboot', []],
    [FAULTS, 'reboot,replace', []],
    [FAULTS, 'restart-kubelet', ['never-clears']],
    [`sum(${FAULTS})`, 'reboot', ['lost-node']],
    ['increase(node_remediator:faults[30m]) >= 2', 'notify', ['increase-as-count']],
    [BOOTS, 'replace', []],
    [BOOTS, 'reboot', ['never-clears']],
    ['x > bool 1', 'reboot', ['always-fires']],
    ['(x > bool 1) == 1', 'reboot', []],
  ])('%s with %s gives %j', (expr, remediation, expected) => {
    expect(codes(alert(expr, { remediation }))).toEqual(expected);
  });

  it("go by the configuration's deadlines", () => {
    const config = parseConfig('verify: { timeout: 1h, restartTimeout: 45m }', 'c.yaml');
    const text = ruleFile(alert(COUNT, { remediation: 'restart-kubelet' }));
    expect(check(text, config).findings).toEqual([]);
  });
});

describe('labels', () => {
  it.each([
    [{ remediation: 'reboot,replce' }, 'unknown step "replce"; did you mean "replace"?'],
    [{ remediation: '' }, 'unknown step ""; expected one of record, notify'],
    [{ remediation: 'replace,reboot' }, '"reboot" comes after "replace"'],
    [{ remediation: undefined, Remediation: 'reboot' }, 'did you mean "remediation"?'],
    [{ dryRun: 'true' }, 'the label "dryRun" is ignored; did you mean "dry_run"?'],
    [{ dry_run: 'maybe' }, 'dry_run: expected "true" or "false", found "maybe"'],
    [{ quarantine: 'yes' }, 'quarantine: expected "true" or "false", found "yes"'],
    [{ quarantene: 'true' }, 'did you mean "quarantine"?'],
    [{ approval: 'yes' }, 'approval: expected "required"'],
    [{ node_selector: 'team in web' }, 'node_selector: expected a label selector'],
    [{ problem: undefined }, 'add a "problem" label'],
    [{ problem: '{{ $labels.reason }}' }, 'max() drops the "reason" label'],
    [{ count: '{{ $value }}' }, 'each new value makes a new alert'],
  ])('%j is a finding', (labels, message) => {
    expect(messages(ruleFile(alert('max by (node) (x) > 1', labels)))).toEqual([
      expect.stringContaining(message),
    ]);
  });

  it('may have values in any letter case, and be on the group, or made by the query', () => {
    const labels = { remediation: 'Reboot, REPLACE', dry_run: 'True', approval: 'Required' };
    const rule = { alert: 'A', expr: 'max by (node, problem) (x) > 1' };
    const { rules, findings } = check(
      JSON.stringify({ groups: [{ name: 'g', labels, rules: [rule] }] }),
    );
    expect(findings).toEqual([]);
    expect(rules[0].labels).toEqual(labels);
  });

  it('do nothing as annotations', () => {
    const rule = { alert: 'A', expr: 'x', annotations: { remediation: 'reboot' } };
    expect(codes(rule)).toEqual(['bad-label']);
  });
});

describe('files', () => {
  const TEXT = `kind: ConfigMap
---
kind: List
items:
  - kind: PrometheusRule
    spec:
      groups:
        - name: g
          rules:
            - alert: Block
              expr: |
                x > 1

                or sum(y) > 1
              labels:
                problem: P
                remediation: rebot
            - alert: Folded
              expr: "x{a=\\"b\\"} > 1
                or
                rat(y[5m])"
            - alert: Slow
              expr: x
              for: 5
---
groups:
  - name: g
    rules:
      - { alert: Typo, expr: x, lables: {} }
  - name: g
`;

  it.each([
    ['a clean file', TEXT],
    ['a file from Windows', `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`],
  ])('give every finding its line in %s', (_, text) => {
    expect(messages(text)).toEqual([
      '14: sum() drops the "node" label, so the alert names no node',
      '17: unknown step "rebot"; did you mean "reboot"?',
      '21: bad PromQL: unknown function "rat"',
      '24: for: expected a duration such as 90s, 5m or 1h30m, found "5"',
      '29: lables: unknown key; did you mean "labels"?',
      '30: there is already a group "g"',
    ]);
  });

  it.each([
    ['kind: PrometheusRules\nspec: { groups: [] }', '3: unknown kind; did you mean'],
    ['kind: PrometheusRule\nspec: { group: [] }', '3: this PrometheusRule has no spec.groups'],
  ])('do not pass over %j', (text, message) => {
    expect(messages(`groups: []\n---\n${text}`)).toEqual([expect.stringContaining(message)]);
  });

  it.each(['', 'kind: Pod'])('without rules, such as %j, do not pass', (text) => {
    expect(messages(text)).toEqual([expect.stringContaining('expected a PrometheusRule')]);
  });
});

describe('the annotation condition', () => {
  const GAUGE = 'problem_gauge{type="DiskWorn"} == 1';
  const annotated = (condition) => alert(GAUGE, {}, { annotations: { condition } });

  it.each(['DiskWorn', 'example.com/DiskWorn', '{{ $labels.type }}'])('may be %s', (condition) => {
    expect(codes(annotated(condition))).toEqual([]);
  });

  it.each(['DiskWorn=True', 'DiskWorn, DiskFull', 'Ready'])('may not be %s', (condition) => {
    expect(codes(annotated(condition))).toEqual(['bad-annotation']);
  });

  it('protects nothing if it is misspelt, or a label', () => {
    const misspelt = alert(GAUGE, {}, { annotations: { conditon: 'DiskWorn' } });
    expect(messages(ruleFile(misspelt))).toEqual([expect.stringContaining('"condition"?')]);
    const { warnings } = check(ruleFile(alert(GAUGE, { condition: 'DiskWorn' })));
    expect(warnings.map(({ code }) => code)).toEqual(['condition-label']);
  });
});
