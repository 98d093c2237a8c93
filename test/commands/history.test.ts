import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { runHistory } from '../../src/commands/history/command.js';
import { listOf } from '../cluster/mock-api.js';
import { alert, onKernel, repair, report } from '../history/reports.js';
import { captureConsole, cluster, REPORTS } from './support.js';

const CONFIG = '/api/v1/namespaces/node-remediator/configmaps/node-remediator';

const reports = [
  ...[1, 2, 3, 4, 5, 6].map((n) =>
    report(`bad-${n}`, [alert('KernelOops', [n])], {
      history: [repair('KernelOops', n, n > 1 ? 'Repaired' : 'Failed')],
      ...onKernel('6.1.141', 0.2),
    }),
  ),
  report('dry', [alert('OOMKilling', [100, 9])], {
    history: [
      repair('OOMKilling', 9, 'DryRun', {
        ending: { outcome: 'DryRun', reason: 'NoRoom', message: '' },
      }),
    ],
    ...onKernel('6.12\x1b[2J', 0.8),
  }),
];

async function history(options = {}, paths = {}) {
  const pages = ({ query }) => {
    const from = Number(query.continue ?? 0);
    return listOf(
      1,
      reports.slice(from, from + 3),
      from + 3 < reports.length ? `${from + 3}` : undefined,
    );
  };
  const { kubeconfig } = await cluster({ [REPORTS]: pages, ...paths });
  const { stdout } = captureConsole();
  await runHistory({ kubeconfig, since: '30d', by: 'problem', ...options });
  return stdout();
}

it('sums up every page, with dry runs apart and no bars in a pipe', async () => {
  const text = await history();
  expect(text).toMatch(/^KernelOops +6 +6 +5 +1 +0 +0 +5m +0$/m);
  expect(text).toMatch(/^All +8 +7 +5 +1 +0 /m);
  expect(text).toMatch(/touched nothing:\n.*\nOOMKilling +1 +reboot \(1\) +NoRoom \(1\)/);
  expect(text).toContain('6 of 6 machines with KernelOops had kernel 6.1.141, against 20%');
  expect(text).toMatch(/The data reaches back to \S+, in 7 reports/);
});

it("draws bars in a terminal, which a node's text cannot steer", async () => {
  const { isTTY } = process.stdout;
  onTestFinished(() => void (process.stdout.isTTY = isTTY));
  process.stdout.isTTY = true;
  const text = await history({ by: 'kernel' });
  expect(text).toMatch(/^6\.1\.141 .* █{10}\n6\.12 .* █{4}$/m);
  expect(text).not.toContain('\x1b[2J');
});

it('prints the same for a program, within --since', async () => {
  const review = JSON.parse(await history({ since: '3h30m', output: 'json' }));
  expect(review.groups).toMatchObject([{ group: 'KernelOops', faults: 3 }]);
  expect(parse(await history({ since: '3h30m', output: 'yaml' })).groups).toEqual(review.groups);
});

it('says when the period is longer than reports are kept, and when it is empty', async () => {
  const config = { [CONFIG]: { data: { 'config.yaml': 'history: { retention: 7d }' } } };
  expect(await history({}, config)).toMatch(/Nodes that were deleted before \S+ are missing/);
  expect(await history({ since: '1m' }, config)).toMatch(/^No fault or repair[^]*7 reports\.$/);
});

it.each(['30', '0d', 'last week', ''])('refuses --since %j', async (since) => {
  await expect(history({ since })).rejects.toThrow(/--since: .* is not a duration such as 30d/);
});
