import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from 'vitest';
import { dashboardQueries } from '../../scripts/generate/dashboards/queries.js';
import { startCentralLab } from '../lab/central.js';
import { fetchJson } from '../lab/network.js';
import { createFolder } from '../lab/process.js';
import { NAMESPACE } from '../lab/receivers.js';
import { waitFor } from '../lab/wait.js';
import { actionsOn, runOutOfMemory, SIDE_BY_SIDE, waitForNotice } from './support.js';

let lab;
const startedAt = Date.now();

beforeAll(async () => {
  lab = await startCentralLab(inject('oldAlertmanager'), {
    pools: { web: { size: 3 } },
    config: { limits: SIDE_BY_SIDE },
  });
});

afterAll(() => lab?.stop());

const actions = (cluster, node) => actionsOn(cluster, cluster.fleet.machine(node));
const valueOf = async (query) => Number((await lab.prometheus.query(query))[0]?.value[1] ?? 0);

function configOf(cluster) {
  const folder = createFolder('central');
  onTestFinished(folder.remove);
  return folder.write('config.yaml', cluster.settings.config);
}

/** As in the receiver's pod, and with no address for Alertmanager. */
async function doctor(cluster, env = {}) {
  const { kubeconfig: KUBECONFIG, token: WEBHOOK_TOKEN } = cluster.settings;
  const flags = ['--config', configOf(cluster), '--prometheus', lab.workspace.url, '--sigv4'];
  const pod = { KUBECONFIG, WEBHOOK_TOKEN, POD_NAME: 'receiver-1', POD_NAMESPACE: NAMESPACE };
  const { stdout, stderr } = await cluster.run(['doctor', '-o', 'json', ...flags], {
    ...pod,
    ...env,
  });
  expect(stderr).toBe('');
  return Object.fromEntries(JSON.parse(stdout).links.map((each) => [each.link, each]));
}

describe('two clusters with the same node names under one ruler and one Alertmanager', () => {
  test("a webhook that gets both clusters' alerts reboots only its own node", async () => {
    const { east, west } = lab;

    await runOutOfMemory(east.fleet.machine('web-1'));
    await east.waitForPhase('web-1', 'Repaired');

    expect(actions(east, 'web-1')).toEqual(['RebootInstances']);
    expect([west.report('web-1'), actions(west, 'web-1')]).toEqual([undefined, []]);
    const { subject } = await waitForNotice(east, east.fleet.machine('web-1'), /repaired/i);
    expect(subject).toContain('[east]');
  });

  test.each(['east', 'west'])(
    'doctor follows the chain of %s through the workspace',
    async (name) => {
      const links = await doctor(lab[name]);
      const doubts = Object.values(links).filter(({ verdict }) => verdict !== 'ok');
      // Nobody reads the lab's topic, and neither server runs in these clusters.
      expect(doubts.map(({ link, detail }) => `${link}: ${detail}`)).toEqual([
        expect.stringMatching(/^topic: \S+ has no confirmed subscription/),
        expect.stringMatching(/^placement: found no pod/),
      ]);
      expect(links.route.detail).toMatch(name === 'west' ? /are pulled/ : /reach the webhook/);
    },
  );

  test('the workspace refuses another key, and doctor says so without showing the session', async () => {
    expect(lab.workspace.calls.filter(({ status }) => status === 403)).toEqual([]);

    const links = await doctor(lab.west, {
      AWS_SECRET_ACCESS_KEY: 'other',
      AWS_SESSION_TOKEN: 'sesame',
    });

    expect(links.silences).toMatchObject({
      verdict: 'broken',
      detail: expect.stringContaining('403'),
    });
    expect(JSON.stringify(links)).not.toContain('sesame');
  });

  test('a receiver with no route reboots its node by pull, once the silence has ended', async () => {
    const { east, west, alertmanager } = lab;
    // No absence is believed before then, so the repair could not be called done.
    const { uptime } = await fetchJson(`${alertmanager.url}/api/v2/status`);
    const isWarm = () => Date.now() - Date.parse(uptime) > 105_000;
    await waitFor('Alertmanager to be nearly two minutes old', isWarm);
    const endSilence = await alertmanager.silence({ cluster: 'west', node: 'web-2' });

    await runOutOfMemory(west.fleet.machine('web-2'));
    const held = await west.waitForReport(
      'web-2',
      'to wait',
      ({ status }) => status?.reason === 'Silenced',
    );
    expect([
      held.spec.alerts.filter(({ ladder }) => ladder.includes('reboot')),
      actions(west, 'web-2'),
    ]).toEqual([[], []]);
    await endSilence();
    await west.waitForPhase('web-2', 'Repaired');

    expect(actions(west, 'web-2')).toEqual(['RebootInstances']);
    await west.waitForReport('web-2', 'to have the alert resolved', ({ spec }) =>
      spec.alerts.some(
        ({ alertname, sources }) => alertname === 'NodeOOMKilling' && sources[0].resolvedAt,
      ),
    );
    expect(await valueOf('sum(node_remediator_webhook_requests_total{cluster="west"})')).toBe(0);
    expect(
      await valueOf('node_remediator_alerts_skipped_total{cluster="east", reason="OtherCluster"}'),
    ).toBeGreaterThan(0);
    expect([east.report('web-2'), actions(east, 'web-2')]).toEqual([undefined, []]);
    expect(actions(west, 'web-1')).toEqual([]);
  }, 300_000);

  test.each([
    ['east', 'web-1'],
    ['west', 'web-2'],
  ])('a signed backtest of %s finds only %s', async (name, node) => {
    const { code, stdout, stderr } = await lab[name].run([
      ...[
        'rules',
        'backtest',
        lab.prometheus.ruleFile,
        '--prometheus',
        lab.workspace.url,
        '--sigv4',
      ],
      ...['--since', '10m', '--config', configOf(lab[name]), '-o', 'json'],
    ]);
    expect(code, stderr).toBe(0);
    expect(JSON.parse(stdout).alerts).toMatchObject([{ node, step: 'reboot' }]);
  });

  test("every query of a cluster's dashboards has data, and only that cluster's", async () => {
    const range = { start: `${startedAt / 1000}`, end: `${Date.now() / 1000}`, step: '1' };
    const queries = dashboardQueries({ node: 'web-1', chart: lab.east.chart });
    const empty = [];
    const nodes = new Set();
    for (const { dashboard, title, kind, expr } of queries) {
      const query = new URLSearchParams({ query: expr, ...range });
      const { data } = await fetchJson(`${lab.prometheus.url}/api/v1/query_range?${query}`);
      if (data.result.length === 0) empty.push(`${dashboard}, ${title}: ${expr}`);
      if (kind !== 'variable') for (const { metric } of data.result) nodes.add(metric.node);
    }
    expect(queries.length).toBeGreaterThan(60);
    expect(empty).toEqual([]);
    expect(nodes).toEqual(new Set([undefined, 'web-1']));
    expect(await valueOf(queries.find(({ title }) => title === 'Leaders').expr)).toBe(1);
  });
});
