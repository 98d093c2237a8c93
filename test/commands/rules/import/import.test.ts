import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { importPolicy } from '../../../../src/commands/rules/import/import.js';
import { SHIPPED_REASONS } from '../../../../src/commands/rules/import/reasons.js';
import { UserError } from '../../../../src/support/errors.js';
import { matches, parseSelector } from '../../../../src/support/selector.js';
import { createFolder } from '../../../lab/process.js';
import { REPOSITORY } from '../../../lab/program.js';
import { tool } from '../../../lab/tools.js';
import { check, checkPaths, fixture, SHIPPED_FILES } from '../support.js';

const [JSON_FILE, VALUES, SCORES] = ['tolerance.json', 'values.yaml', 'scores.yaml'].map(fixture);

const convert = (text) => importPolicy(text, 'old', { name: 'new', namespace: 'ops', labels: {} });
const rulesOf = (text) => parse(convert(text).yaml).spec.groups[0].rules;
const collection = (tolerancecollection) => JSON.stringify({ tolerancecollection });
const entries = parse(SCORES).spec.configs;
const withEntries = (...configs) => stringify({ kind: 'ToleranceConfig', spec: { configs } });

it('reads the scrape jobs that it is given', () => {
  const target = {
    name: 'new',
    namespace: 'ops',
    labels: {},
    detectorJob: 'npd',
    stateMetricsJob: 'ksm',
  };
  const yaml = [JSON_FILE.replace('TaskHung', 'OOMKilling'), VALUES]
    .map((text) => importPolicy(text, 'old', target).yaml)
    .join();
  expect(new Set(yaml.match(/job="[^"]*"/g))).toEqual(new Set(['job="npd"', 'job="ksm"']));
});

describe('formats', () => {
  it.each([JSON_FILE, VALUES, SCORES])('give rules that pass the check (%#)', (text) => {
    const { rules, findings, warnings } = check(convert(text).yaml);
    expect([findings, warnings]).toEqual([[], []]);
    expect(rules.length).toBeGreaterThan(1);
  });

  it.each([
    ['a ConfigMap', stringify({ kind: 'ConfigMap', data: { a: 'b', 't.json': JSON_FILE } })],
    ['Helm values', stringify({ toleranceConfig: { toleranceJson: JSON_FILE } })],
    ['a file from Windows', `\uFEFF${JSON_FILE.replaceAll('\n', ' // "x\r\n')}`],
    ['lower case', JSON_FILE.toLowerCase()],
    ['upper case', JSON_FILE.toUpperCase()],
    ['quoted numbers', JSON_FILE.replace(/: (\d+)/g, ': "$1"')],
  ])('of version 1 agree: %s', (_, text) => {
    expect(convert(text).yaml).toBe(convert(JSON_FILE).yaml);
  });

  it('of version 2 agree', () => {
    const list = stringify({ kind: 'List', items: [parse(SCORES)] });
    const values = stringify({ toleranceConfig: { create: true, configs: entries } });
    expect([list, values].map(rulesOf)).toEqual([rulesOf(SCORES), rulesOf(SCORES)]);
  });

  it("take the grace time from a Deployment's variable too", () => {
    const env = [{ name: 'NODE_DOULBE_CHECK_GRACE_TIME', value: '1.5' }];
    const deployment = stringify({ kind: 'Deployment', spec: { containers: [{ env }] } });
    expect(rulesOf(`${JSON_FILE}---\n${deployment}`).at(-1).for).toBe('1m30s');
  });
});

describe('what is imported stays in step with what is shipped', () => {
  const shipped = (name) =>
    checkPaths(SHIPPED_FILES).rules.find((rule) => rule.name === name).expr.text;

  it('in its queries', () => {
    const oom = collection({ OOMKilling: { times: 2, action: 'reboot', timewindowinminutes: 30 } });
    expect(rulesOf(oom)[0].expr).toBe(shipped('NodeOOMKilling'));
    expect(rulesOf(VALUES).at(-1).expr).toBe(shipped('NodeNotReady'));
  });

  it('in the reasons that it knows', () => {
    const folder = join(REPOSITORY, 'deploy/detector/monitors');
    const emitted = readdirSync(folder)
      .flatMap((name) => JSON.parse(readFileSync(join(folder, name), 'utf8')).rules)
      .map(({ reason }) => reason);
    expect(new Set(SHIPPED_REASONS)).toEqual(new Set(emitted));
  });
});

describe('version 2', () => {
  it.each([
    [{ pool: 'batch', tier: 'database' }, ['reboot,replace']],
    [{ pool: 'web', tier: 'database' }, ['notify']],
    [{ pool: 'web' }, ['replace']],
    [{ pool: 'other' }, []],
  ])('applies only the first entry that matches %j', (node, expected) => {
    const applying = rulesOf(SCORES).filter(({ labels }) =>
      matches(parseSelector(labels.node_selector), node),
    );
    expect(applying.map(({ labels }) => labels.remediation)).toEqual(expected);
  });

  it('replaces NotReady nodes only where an entry allows it', () => {
    const values = { env: { nodeDoubleCheckGraceTime: 4 }, toleranceConfig: { configs: entries } };
    expect(rulesOf(stringify(values)).filter((rule) => rule.for === '4m')).toMatchObject([
      { labels: { remediation: 'replace', node_selector: 'pool=batch' } },
      { labels: { remediation: 'notify' } },
      { labels: { remediation: 'replace', dry_run: 'true' } },
    ]);
  });

  it.each([
    [{ allowOperation: undefined }, 'notify', 'allowOperation is missing'],
    [{ action: 'paging' }, 'notify', 'paging does not escalate'],
    [{ escalateOperation: 'paging' }, 'reboot', 'the repair fails, you are told'],
    [{ escalateOperation: '' }, 'reboot', 'the repair fails, you are told'],
    [{ owner: 'me' }, 'reboot,replace', 'owner is unknown, and does not carry over'],
    [{}, 'reboot,replace', 'limits.escalationWindow: 1h30m'],
    [{}, 'reboot,replace', 'limits.maxConcurrentPerPool: 2'],
    [{}, 'reboot,replace', 'nodes.optIn'],
  ])('turns %j into %s and warns: %s', (change, remediation, warning) => {
    const text = withEntries({ ...entries[0], ...change });
    expect(rulesOf(text)).toMatchObject([{ labels: { remediation } }]);
    expect(convert(text).warnings).toContainEqual(expect.stringContaining(warning));
  });

  it('leaves out an entry that can never apply', () => {
    const text = withEntries(entries[0], { ...entries[2], nodeLabel: 'pool=batch' });
    expect(rulesOf(text)).toHaveLength(1);
    expect(convert(text).warnings).toContainEqual(expect.stringContaining('an earlier entry'));
  });
});

describe('warnings and errors', () => {
  const tolerance = { times: 1, action: 'reboot', timewindowinminutes: 5 };

  it('name the line inside embedded JSON', () => {
    expect(convert(VALUES).warnings).toEqual([
      expect.stringMatching(/^old:4: snsTopicArn/),
      expect.stringMatching(/^old:11: no known detector emits .* did you mean "KernelOops"\?/),
      expect.stringContaining('the shipped rules act too'),
    ]);
    expect(() => convert(VALUES.replace('"replace"', '"restart"'))).toThrow(/^old:11: action/);
  });

  it.each([
    [{ NTPProblem: tolerance }, 'did you mean "NTPIsDown"?'],
    [{ DockerHung: tolerance }, 'never emit DockerHung'],
    [{ taskhung: tolerance }, '"taskhung" is read as TaskHung'],
    [{ TaskHung: { times: 1, action: 'reboot' } }, 'counts over one day'],
  ])('warn of %j', (tolerances, warning) => {
    expect(convert(collection(tolerances)).warnings[0]).toContain(warning);
  });

  it.each([
    ['', 'expected "tolerancecollection"'],
    [collection({}), 'no tolerance to import'],
    [collection({ TaskHung: tolerance, taskhung: tolerance }), 'already given as "TaskHung"'],
    [collection({ TaskHung: { ...tolerance, times: 0 } }), 'times: expected a whole number, 1'],
    [collection({ TaskHung: { ...tolerance, timewindowinminutes: 0 } }), 'minutes above 0'],
    [collection({ TaskHung: { times: 1 } }), 'action: is missing'],
    [collection({ 'a"} or up{b="': tolerance }), "expected a detector's reason"],
    [withEntries({ ...entries[0], dry_run: true }), 'did you mean "dryRun"?'],
    [withEntries({ ...entries[0], nodeLabel: 'pool' }), 'expected one key=value'],
    [`${JSON_FILE}---\n${SCORES}`, 'a second policy'],
  ])('refuse %s', (text, message) => {
    expect(() => convert(text)).toThrow(UserError);
    expect(() => convert(text)).toThrow(message);
  });
});

describe('under promtool', () => {
  const folder = createFolder('import');
  afterAll(() => folder.remove());

  const counter = (node, reason, values, instance = 'a') => ({
    series: `problem_counter{node="${node}", reason="${reason}", instance="${instance}", job="node-problem-detector"}`,
    values,
  });

  /** Each expectation is a time and every alert firing then, as labels. */
  function expectFiring(text, input_series, expectations) {
    folder.write('rules.yaml', stringify(parse(convert(text).yaml).spec));
    const promql_expr_test = Object.entries(expectations).map(([eval_time, alerts]) => ({
      expr: 'count by (node, problem, remediation, dry_run) (ALERTS{alertstate="firing"})',
      eval_time,
      exp_samples: alerts.map((labels) => ({ labels: `{${labels}}`, value: 1 })),
    }));
    const tests = [{ interval: '1m', input_series, promql_expr_test }];
    const { groups } = parse(readFileSync(join(REPOSITORY, 'rules/faults.yaml'), 'utf8')).spec;
    const rules = groups.flatMap((group) => group.rules).filter(({ record }) => record);
    // One group runs them in order, with the helpers of every pace before what reads them.
    const isLast = ({ record }) => Number(record === 'node_remediator:faults');
    const recording = { name: 'recording', rules: rules.toSorted((a, b) => isLast(a) - isLast(b)) };
    folder.write('recording.yaml', stringify({ groups: [recording] }));
    const suite = stringify({
      rule_files: ['recording.yaml', 'rules.yaml'],
      group_eval_order: ['recording', 'new'],
      evaluation_interval: '15s',
      tests,
    });
    const run = spawnSync(tool('promtool'), ['test', 'rules', folder.write('test.yaml', suite)]);
    expect(run.status, `${run.stdout}${run.stderr}`).toBe(0);
  }

  it('a count fires at its threshold, inside its window, until the reboot', () => {
    const series = [
      counter('sick', 'TaskHung', '5 5 6 7 8 8 0x20'),
      counter('slow', 'TaskHung', '0x5 1x5 2x5 3x8'),
      counter('twice', 'TaskHung', '0 0 2x20'),
      counter('twice', 'TaskHung', '0 0 2x20', 'b'),
    ];
    const sick = 'node="sick", problem="TaskHung", remediation="reboot"';
    expectFiring(JSON_FILE, series, { '3m': [], '4m': [sick], '6m': [], '19m': [] });
  });

  it('scores add up across reasons, once for each node', () => {
    const series = [
      counter('mixed', 'TaskHung', '0 1 1 2x30'),
      counter('mixed', 'IOError', '0 0 2x30'),
      counter('single', 'IOError', '0 0 2 3x30'),
      counter('twice', 'IOError', '0 2x30'),
      counter('twice', 'IOError', '0 2x30', 'b'),
      counter('db', 'Ext4Error', '0 1 2 3x30'),
      counter('web', 'KernelOops', '0 0 0 1x30'),
    ];
    expectFiring(SCORES, series, {
      '2m': [],
      '3m15s': [
        'node="mixed", problem="FaultScore", remediation="reboot,replace"',
        'node="single", problem="FaultScore", remediation="reboot,replace"',
        'node="db", problem="Ext4Error", remediation="notify"',
        'node="web", problem="KernelOops", remediation="replace", dry_run="true"',
      ],
      '25m': [],
    });
  });

  it('NotReady waits for the grace time', () => {
    const ready = (node, values) => ({
      series: `kube_node_status_condition{node="${node}", condition="Ready", status="true", job="kube-state-metrics"}`,
      values,
    });
    expectFiring(VALUES, [ready('dead', '1 0x12'), ready('back', '1 0x5 1x6')], {
      '7m': [],
      '8m': ['node="dead", problem="NotReady", remediation="replace"'],
    });
  });
});
