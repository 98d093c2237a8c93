import { beforeEach, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { runCheck } from '../../../../src/commands/rules/check/command.js';
import { registerActions } from '../../../../src/policy/steps/registry.js';
import { tempFolder } from '../../../cluster/mock-api.js';
import { captureConsole } from '../../support.js';
import { alert, ruleFile } from '../support.js';

const configWith = (name, drain = false) =>
  stringify({ actions: { [name]: { job: { podTemplate: 'a' }, drain } } });
const rendered = (config, name = 'node-remediator') =>
  `---\n${stringify({ kind: 'ConfigMap', metadata: { name }, data: { 'config.yaml': config } })}`;
const RULES = ruleFile(alert('heat > 80', { remediation: 'flush,reboot' }));

function check(text, config = undefined) {
  const { stdout } = captureConsole();
  const folder = tempFolder();
  runCheck([folder.write('r.yaml', text)], { config: config && folder.write('c.yaml', config) });
  return stdout();
}

beforeEach(() => registerActions({}));

test.each([
  ['--config', RULES, configWith('flush')],
  ["the chart's ConfigMap beside the rules", RULES + rendered(configWith('flush')), undefined],
])('knows the actions of %s', (_, text, config) => {
  expect(check(text, config)).toBe('1 rule checked, no findings');
});

test.each([
  ['nothing', RULES, undefined],
  ['another ConfigMap', RULES + rendered(configWith('flush'), 'other'), undefined],
  [
    'a ConfigMap that --config replaces',
    RULES + rendered(configWith('flush')),
    configWith('zap-it'),
  ],
])('refuses an action that is defined by %s', (_, text, config) => {
  expect(check(text, config)).toMatch(/unknown step "flush"; .* given with --config/);
});

test.each([false, true])('gives an action verify.timeout to clear a count (drain: %s)', (drain) => {
  const counting = (window) =>
    check(
      ruleFile(alert(`changes(heat[${window}]) > 2`, { remediation: 'flush' })),
      configWith('flush', drain),
    );

  expect(counting('5m')).toBe('1 rule checked, no findings');
  expect(counting('20m')).toMatch(/flush cannot clear a count over 20m within the 10m allowed/);
});
