import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { readAlertmanager } from '../../../src/commands/doctor/alertmanager.js';
import { atUrl } from '../../../src/commands/doctor/endpoint.js';
import { destinationsOf } from '../../../src/commands/doctor/routing.js';
import { startAlertmanager } from '../../lab/monitoring.js';
import { tool } from '../../lab/tools.js';

const route = {
  receiver: 'default',
  routes: [
    { receiver: 'copy', matchers: ['severity=~"warning|critical", team!=web'], continue: true },
    { receiver: 'old', match: { team: 'db' }, match_re: { problem: 'OOM.*' } },
    { receiver: 'odd', matchers: [String.raw`note="a \"b\", c\\d"`] },
    {
      receiver: 'ours',
      matchers: ['remediation=~.+'],
      routes: [
        { receiver: 'late', matchers: ['remediation=~"(?i).*reboot.*"', 'problem!~NotReady'] },
        { matchers: ['team=web'] },
      ],
    },
  ],
};

test("the route tree is walked as amtool walks it, from a real Alertmanager's own print", async () => {
  const receivers = ['default', 'copy', 'old', 'odd', 'ours', 'late'].map((name) => ({ name }));
  const server = await startAlertmanager({ route, receivers });
  onTestFinished(server.stop);
  const { routing } = await readAlertmanager(atUrl('url', server.url));
  const reached = new Set();
  for (const labels of [
    { team: 'db' },
    { severity: 'warning' },
    { severity: 'critical', team: 'db', problem: 'OOMKilling', remediation: 'reboot' },
    { severity: 'warning', team: 'web', remediation: 'replace' },
    { remediation: 'Reboot', problem: 'KernelOops' },
    { remediation: 'reboot', problem: 'NotReady' },
    { note: String.raw`a "b", c\d` },
  ]) {
    const pairs = Object.entries(labels).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    const args = ['config', 'routes', 'test', `--alertmanager.url=${server.url}`, ...pairs];
    const expected = execFileSync(tool('amtool'), args, { encoding: 'utf8' }).trim().split(',');
    expect(destinationsOf(routing, labels).map(({ receiver }) => receiver)).toEqual(expected);
    for (const name of expected) reached.add(name);
  }
  expect(reached.size).toBe(receivers.length);
});
