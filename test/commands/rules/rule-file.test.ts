import { spawnSync } from 'node:child_process';
import { afterAll, describe, expect, it } from 'vitest';
import { createFolder } from '../../lab/process.js';
import { tool } from '../../lab/tools.js';
import { check, checkPaths } from './support.js';

const folder = createFolder('rule-file');
afterAll(() => folder.remove());

const CLEAN = `groups:
  - name: g
    rules:
      - alert: A
        expr: x > 1
        for: 5m
        labels:
          namespace: node-remediator
          problem: P
          remediation: reboot
`;
const edited = (old, text) => CLEAN.replace(old, text);
const annotated = (summary) => `${CLEAN}        annotations:\n          summary: ${summary}\n`;
const messages = (text) => check(text).findings.map(({ line, message }) => `${line}: ${message}`);
const promtool = (...args) => spawnSync(tool('promtool'), args, { encoding: 'utf8' });

describe('a plain rule file', () => {
  function verdicts(content) {
    const path = folder.write('rules.yaml', content);
    const { findings } = checkPaths([path]);
    return { ours: findings.length === 0, promtool: promtool('check', 'rules', path).status === 0 };
  }

  it.each([
    ['nothing odd', CLEAN],
    ['a byte-order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
    ['empty values', `${edited('5m', '')}          team:\n        annotations:\n`],
    ['an unquoted true', `${CLEAN}          dry_run: true\n`],
    ['typographic quotes in a text', `${CLEAN}        annotations: { summary: “Sick” }\n`],
    ['a merge', `${edited('- alert', '- &a\n        alert')}      - { <<: *a, alert: B }\n`],
    ['a quoted text that goes on under its key', annotated('"Sick\n          node"')],
    ['a quoted text that goes on in the first column', annotated("'Sick\nnode'")],
    ['a quoted query that goes on further left', edited('x > 1', '"x\n  > 1"')],
    ['braces that go on further left', `${CLEAN}        annotations: { a: b,\n  c: d\n}\n`],
    ['tags', `${annotated('!!str 5')}          a: !!int 5\n          b: !ours text\n`],
  ])('passes here and in promtool with %s', (_, content) => {
    expect(verdicts(content)).toEqual({ ours: true, promtool: true });
  });

  it.each([
    ['a // comment', `// ours\n${CLEAN}`],
    ['a // comment after a query', edited('x > 1', 'x > 1 // why')],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
    ['no-break spaces', CLEAN.replaceAll('  ', '\u00A0 ')],
    ['a key in upper case', edited('expr', 'Expr')],
    ['Groups', edited('groups', 'Groups')],
    ['an unknown key at the top', `version: 1\n${CLEAN}`],
    ['a key twice', `${CLEAN}          problem: Q\n`],
    ['a group that is no list', edited('- name', '  name')],
    ['a rule that is no list', edited('- alert', '  alert')],
    ['a group without a name', edited('name: g', 'name: ""')],
    ['full-width digits', edited('5m', '５m')],
    ['UTF-16 without a mark', Buffer.from(CLEAN, 'utf16le')],
    ['a comment in Latin-1', Buffer.from(`# é\n${CLEAN}`, 'latin1')],
    ['a merge of text', `${CLEAN}          <<: text\n`],
    ['a quote that is never closed', annotated('"Sick')],
    ['a quote that the next one closes', `${annotated('"Sick')}          why: "a: b"\n`],
    [
      'a key after a closing brace',
      edited(/labels:[^]*/, 'labels: { a: b\n        } annotations: {}\n'),
    ],
    ['a quoted text that runs into the next document', annotated('"Sick\n---\nnode"')],
    ['a plain text that goes on under its key', annotated('Sick\n          node')],
    ['a template without quotes', annotated('{{ $labels.node }}')],
  ])('fails here and in promtool with %s', (_, content) => {
    expect(verdicts(content)).toEqual({ ours: false, promtool: false });
  });

  it('has the labels that Prometheus loads, so slashes are no comment', () => {
    const text = edited('reboot', 'reboot // was replace');
    const test = {
      input_series: [{ series: 'x', values: '2x9' }],
      alert_rule_test: [
        {
          eval_time: '6m',
          alertname: 'A',
          exp_alerts: [{ exp_labels: check(text).rules[0].labels }],
        },
      ],
    };
    const suite = {
      rule_files: [folder.write('slashes.yaml', text)],
      tests: [{ interval: '1m', ...test }],
    };
    const run = promtool('test', 'rules', folder.write('test.yaml', JSON.stringify(suite)));
    expect(run.status, run.stdout + run.stderr).toBe(0);
    expect(messages(text)).toEqual([
      expect.stringContaining('10: unknown step "reboot // was replace"'),
    ]);
  });

  it.each([
    [1, `\`\`\`yaml\n${CLEAN}\`\`\`\n`],
    [11, `${CLEAN}\`\`\`\n`],
  ])('names a Markdown fence on line %i', (line, text) => {
    expect(messages(text)).toEqual([`${line}: a \`\`\` line is Markdown, not YAML; delete it`]);
  });

  it('folds a quoted text, and keeps the lines of what follows', () => {
    const text = `${annotated('"Sick\nnode"')}      - alert: B\n        expr: "x\n> > 1"\n`;
    expect(check(text).rules[0].annotations).toEqual({ summary: 'Sick node' });
    expect(messages(text)).toEqual([expect.stringMatching(/^16: bad PromQL/)]);
  });

  it('has one document, since Prometheus loads no other', () => {
    const text = `${CLEAN}---\n${CLEAN}`;
    expect(promtool('check', 'rules', folder.write('two.yaml', text)).stdout).toContain('1 rules');
    expect(messages(text)).toEqual([
      expect.stringContaining('12: Prometheus reads only the first'),
    ]);
  });
});

it('a PrometheusRule needs quotes around a label that is not text', () => {
  const object = (value) =>
    `kind: PrometheusRule\nspec:\n${`${CLEAN}          dry_run: ${value}`.replace(/^/gm, '  ')}`;
  expect(messages(object('true'))).toEqual(['13: dry_run: Kubernetes needs quotes around "true"']);
  expect(messages(object('"true"'))).toEqual([]);
});

describe('aliases', () => {
  const many = (count, item) => Array(count).fill(item).join(',');

  it('may give a thousand rules their labels', () => {
    const more = '      - { alert: B, expr: x, labels: *l }\n'.repeat(1000);
    const { rules, findings } = check(edited('labels:', 'labels: &l') + more);
    expect([findings, rules.length, rules[1000].labels.problem]).toEqual([[], 1001, 'P']);
  });

  const keys = Array.from({ length: 2000 }, (_, index) => `k${index}: v`).join(',');
  const levels = [...'bcdefghij'].map((name, at) => `&${name} [${many(9, `*${'abcdefghi'[at]}`)}]`);

  it.each([
    ['4,000 to one list', `[&a [${many(8000, 'x')}], ${many(4000, '*a')}]`],
    ['4,000 merges of one map', `[&a {${keys}}, ${many(4000, '{<<: *a}')}]`],
    ['nine levels deep', `[&a [x], ${levels.join(',')}]`],
  ])('are refused with %s', (_, groups) => {
    expect(messages(`groups: ${groups}`)).toEqual(['1: the aliases expand too far']);
  });
});

it('a 200 kB line of comment signs is a comment', () => {
  expect(
    checkPaths([folder.write('long.yaml', `${CLEAN}${' #'.repeat(100_000)}"`)]).findings,
  ).toEqual([]);
});
