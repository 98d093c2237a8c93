import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { readSource } from '../../scripts/generate/repository.js';
import { AlertmanagerClient } from '../../src/alertmanager/client.js';
import { systemClock } from '../../src/support/clock.js';
import { startAlertmanager } from '../lab/monitoring.js';
import { fetchJson } from '../lab/network.js';
import { run, scratchFolder } from './support.js';

const [section] = /^### Pulling alerts[^]*/m.exec(readSource('docs/monitoring.md'));
const [rules, inhibition] = [...section.matchAll(/```yaml\n([^]*?)```/g)].map(([, text]) =>
  parse(text),
);
const [{ alert: alertname, labels }] = rules.groups[0].rules;

test("the manual's rule fires outside its window alone", () => {
  const folder = scratchFolder();
  const cases = Object.entries({ '59m': true, '1h': false, '4h59m': false, '5h': true });
  const alert_rule_test = cases.map(([eval_time, fires]) => ({
    eval_time,
    alertname,
    exp_alerts: fires ? [{ exp_labels: labels }] : [],
  }));
  const path = folder.writeYaml('test.yaml', {
    rule_files: [folder.writeYaml('rules.yaml', rules)],
    tests: [{ interval: '1m', alert_rule_test }],
  });
  expect(run('promtool', ['test', 'rules', path])).toContain('SUCCESS');
});

test("under the manual's inhibition, the list holds back a reboot but not a dead node or a record", async () => {
  const server = await startAlertmanager({
    route: { receiver: 'none' },
    receivers: [{ name: 'none' }],
    ...inhibition,
  });
  onTestFinished(server.stop);
  const asking = Object.entries({ OOMKilling: 'reboot', NotReady: 'replace', TaskHung: 'record' });
  await fetchJson(`${server.url}/api/v2/alerts`, [
    { labels: { alertname, ...labels } },
    ...asking.map(([problem, remediation]) => ({ labels: { node: 'a', problem, remediation } })),
  ]);
  const client = new AlertmanagerClient({ url: server.url, clock: systemClock });
  const held = async () =>
    (await client.list())
      .filter(({ suppressor }) => suppressor)
      .map(({ labels }) => labels.problem);
  await expect.poll(held, { timeout: 30_000 }).toEqual(['OOMKilling']);
});
