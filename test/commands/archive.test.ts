import { expect, test } from 'vitest';
import { runExplain } from '../../src/commands/explain/command.js';
import { readReports } from '../../src/commands/reports.js';
import { runStatus } from '../../src/commands/status/command.js';
import { loadConfig } from '../../src/config/load.js';
import { alert, repair, report } from '../history/reports.js';
import { captureConsole, cluster, REPORTS } from './support.js';

const goneAt = (name, nodeGoneAt) =>
  report(name, [alert('KernelOops', [100])], {
    history: [repair('KernelOops', 100, 'Repaired')],
    nodeGoneAt: nodeGoneAt.toISOString(),
  });

const reports = [goneAt('old', new Date(0)), goneAt('recent', new Date())];

test('a command keeps no old report whole that it was not asked about', async () => {
  const { api } = await cluster({ [REPORTS]: reports });
  const index = await readReports(api, loadConfig(undefined), () => false);
  expect([...index.whole.values()].map(({ spec }) => spec.nodeName)).toEqual(['recent']);
  expect(index.size).toBe(1);
});

test.each([
  [false, { nodes: [], quietReports: 2 }],
  [true, { nodes: [{ node: 'old' }, { node: 'recent' }], quietReports: 0 }],
])('status counts an old report, and shows it with --all (%s)', async (all, expected) => {
  const { stdout } = captureConsole();
  const { kubeconfig } = await cluster({ [REPORTS]: reports });
  await runStatus({ kubeconfig, output: 'json', all });
  expect(JSON.parse(stdout())).toMatchObject(expected);
});

test('explain opens an old report', async () => {
  const { stdout } = captureConsole();
  const { kubeconfig } = await cluster({ [REPORTS]: reports });
  await runExplain('node/old', { kubeconfig });
  expect(stdout()).toContain('KernelOops');
});
