import { afterAll, beforeAll, expect, it } from 'vitest';
import { backtest } from '../../../../src/commands/rules/backtest/backtest.js';
import { Prometheus } from '../../../../src/commands/rules/backtest/prometheus.js';
import { toReport } from '../../../../src/commands/rules/backtest/report.js';
import { parseConfig } from '../../../../src/config/load.js';
import { DAY, MINUTE } from '../../../../src/support/duration.js';
import { checkPaths, SHIPPED_FILES } from '../support.js';
import { prometheusWith } from './history.js';

const START = Date.parse('2025-03-01T00:00:00Z');
const KILLS = { 'shop a': [20, 22], 'shop b': [], 'cart.1 a': [], 'cart.1 b': [40, 42] };

let server;
beforeAll(async () => {
  const history = {};
  for (const [who, times] of Object.entries(KILLS)) {
    const labels = who.replace(/(.+) (.+)/, 'cluster="$1",node="$2"');
    history[`kube_node_created{${labels}}`] = () => (START - DAY) / 1000;
    const counter = (reason) =>
      `problem_counter{job="node-problem-detector",${labels},reason="${reason}"}`;
    history[counter('PodsOOMKilling')] = () => 0;
    history[counter('OOMKilling')] = (minute) => times.filter((time) => time <= minute).length;
  }
  server = await prometheusWith(history, START, 60);
});
afterAll(() => server?.stop());

it.each([
  ['cluster=shop', ['a'], false],
  ['cluster!=shop', ['b'], false],
  ['cluster in (cart.1, other)', ['b'], false],
  ['cluster=absent', [], false],
  // Only the alerts have this label, as when Prometheus adds it to them.
  ['cluster=shop,site=eu', ['a'], false],
  ['', ['a', 'b'], true],
])('with alerts.match "%s" the backtest finds %j', async (match, nodes, isMixed) => {
  const { rules } = checkPaths(SHIPPED_FILES.filter((file) => file.endsWith('faults.yaml')));
  const { alerts, unknowns } = toReport(
    await backtest(rules, {
      prometheus: new Prometheus(server.url),
      config: parseConfig(JSON.stringify({ alerts: { match } }), 'c.yaml'),
      period: { from: START, to: START + 60 * MINUTE, step: MINUTE },
      progress: () => {},
    }),
  );
  expect(alerts.map(({ node }) => node)).toEqual(nodes);
  expect(unknowns.some((text) => text.includes('cart.1, shop are mixed'))).toBe(isMixed);
});
