import { expect, it, onTestFinished } from 'vitest';
import { runBacktest } from '../../../../src/commands/rules/backtest/command.js';
import { tempFolder } from '../../../cluster/mock-api.js';
import { serve } from '../../../lab/network.js';
import { captureConsole } from '../../support.js';
import { alert, ruleFile } from '../support.js';

/** Against a Prometheus that has only the series that count `heat`, if any. */
async function backtestOf(expr, hasHeat) {
  const server = await serve(async (request, response) => {
    const body = decodeURIComponent(request.url + (await request.toArray()).join(''));
    const values = [[Math.floor(Date.now() / 1000) - 60, '1']];
    const result = hasHeat && body.includes('count(heat)') ? [{ metric: {}, values }] : [];
    response.end(JSON.stringify({ status: 'success', data: { result } }));
  });
  onTestFinished(() => server.stop());
  const file = tempFolder().write('rules.yaml', ruleFile(alert(expr)));
  return runBacktest([file], { prometheus: server.url, since: '1h' });
}

it('fails, and names the metrics, when Prometheus has no data for any rule', async () => {
  const { stdout } = captureConsole();
  await expect(backtestOf('heat > 80', false)).rejects.toThrow(/nothing to backtest[^]*A: heat/);
  expect(stdout()).toBe('');
});

it('says that no alert would have fired when there was data to judge by', async () => {
  const { stdout } = captureConsole();
  await backtestOf('heat > 80 or smoke', true);
  expect(stdout()).toMatch(/No alert would have fired[^]*smoke has no data/);
});
