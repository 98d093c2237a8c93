import { Command } from 'commander';
import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { addRules } from '../../src/cli/rules.js';
import { UserError } from '../../src/support/errors.js';
import { prometheusWith } from '../commands/rules/backtest/history.js';
import { alert, fixture, ruleFile } from '../commands/rules/support.js';
import { createFolder } from '../lab/process.js';

const START = Date.parse('2025-03-01T00:00:00Z');
const folder = createFolder('rules-command');
let server;

beforeAll(async () => {
  const history = { 'problem_counter{node="a",reason="TaskHung"}': (at) => Math.min(at, 5) };
  server = await prometheusWith(history, START, 60);
});
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  folder.remove();
  await server?.stop();
});

async function rules(...args) {
  const seen = { stdout: '', stderr: '' };
  for (const [stream, method] of [
    ['stdout', 'log'],
    ['stderr', 'error'],
  ]) {
    vi.spyOn(console, method).mockImplementation((text) => (seen[stream] += `${text}\n`));
    vi.spyOn(process[stream], 'write').mockImplementation((text) => (seen[stream] += text));
  }
  const program = new Command().exitOverride();
  addRules(program);
  await program.parseAsync(['rules', ...args], { from: 'user' });
  const code = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { ...seen, code };
}

it('imports a policy, checks it and finds its repair in the past', async () => {
  const old = folder.write('old.json', fixture('tolerance.json'));
  const imported = await rules('import', old, '-l', 'release=prom');
  expect(imported.stdout).toContain('release: prom');
  expect(imported.stderr).toMatch(/^warning: /);

  const file = folder.write('new.yaml', imported.stdout);
  expect(await rules('check', file)).toMatchObject({
    code: 0,
    stdout: '2 rules checked, no findings\n',
  });

  const range = ['--since', '2025-03-01', '--until', '2025-03-01T01:00:00Z', '--step', '1m'];
  const options = ['--prometheus', server.url, '--config', folder.write('c.yaml', 'dryRun: true')];
  const { stdout, stderr } = await rules('backtest', file, ...range, ...options, '-o', 'json');
  expect(stderr).toContain('[1/2] ImportedTaskHung\n');
  expect(JSON.parse(stdout).alerts).toMatchObject([
    { node: 'a', outcome: 'DryRun', step: 'reboot', firedAt: '2025-03-01T00:03:00Z' },
  ]);
});

it('exits with 1 on a finding', async () => {
  const file = folder.write('lost.yaml', ruleFile(alert('sum(x) > 1')));
  const { code, stdout } = await rules('check', file);
  expect(code).toBe(1);
  expect(stdout).toMatch(/lost.yaml:5: A: sum\(\) drops .* \[lost-node\]\n1 finding\n$/);
  expect(JSON.parse((await rules('check', file, '-o', 'json')).stdout).findings).toMatchObject([
    { file, line: 5, rule: 'A', code: 'lost-node' },
  ]);
});

it('exits with 0 on a warning, unless it is strict', async () => {
  const file = folder.write('info.yaml', ruleFile(alert('x > 1', { severity: 'info' })));
  const { code, stdout } = await rules('check', file);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /:9: A: warning: .*\[severity-info\]\n1 rule checked, no findings, 1 warning\n$/,
  );
  expect((await rules('check', file, '--strict')).code).toBe(1);
});

it('takes a missing file, a bad option and a backtest of bad PromQL for mistakes', async () => {
  const file = folder.write('bad.yaml', ruleFile(alert('x >')));
  await expect(rules('check', `${file}.absent`)).rejects.toThrow(UserError);
  await expect(rules('import', file, '-l', 'release')).rejects.toThrow('--labels: expected');
  await expect(rules('backtest', file, '--prometheus', server.url)).rejects.toThrow(
    /bad.yaml:5: bad PromQL/,
  );
});
