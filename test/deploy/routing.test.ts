import { execFileSync } from 'node:child_process';
import { dirname } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { renderChart } from '../../scripts/generate/chart/render.js';
import { rulesOf } from '../../scripts/generate/chart/rule-sets.js';
import { toAlertmanagerConfig, toRuleFile } from '../../scripts/generate/chart/without-operator.js';
import { inRepository, readSource } from '../../scripts/generate/repository.js';
import { answers, fetchJson, freePort, LOOPBACK, serve } from '../lab/network.js';
import { startProcess } from '../lab/process.js';
import { tool } from '../lab/tools.js';
import { waitFor } from '../lab/wait.js';
import { EVERYTHING } from './everything.js';
import { receiversOf, run, scratchFolder } from './support.js';

const authorization = { credentials: 'secret' };
const shipped = (file) => inRepository(`deploy/alertmanager/${file}.yaml`);

test.each([
  'alertmanager',
  'examples/maintenance-window',
  'examples/copy-to-on-call',
  'examples/page-on-call',
])('%s.yaml is valid, and sends us repairs and the heartbeat only', (file) => {
  expect(run('amtool', ['check-config', shipped(file)])).toContain('SUCCESS');
  const route = (labels) => receiversOf(shipped(file), labels);
  expect(route({ remediation: 'reboot' })).toMatch(/node-remediator$/);
  expect(route({ alertname: 'NodeRemediatorHeartbeat' })).toBe('node-remediator');
  expect(route({ alertname: 'NodeRemediatorDetectorMissing', node: 'a' })).toBe('default');
});

test('the on-call gets a copy of disruptive repairs, and of nothing milder', () => {
  const route = (remediation) => receiversOf(shipped('examples/copy-to-on-call'), { remediation });
  expect(route('restart-kubelet,reboot')).toBe('on-call,node-remediator');
  expect(route('record')).toBe('node-remediator');
});

test("behind the operator's namespace matcher, every shipped alert reaches whom it should", () => {
  const objects = renderChart({ values: EVERYTHING, namespace: 'repair' });
  const config = scratchFolder().writeYaml(
    'alertmanager.yaml',
    toAlertmanagerConfig(objects, { authorization, asOperator: true }),
  );
  for (const { alert, labels } of rulesOf(toRuleFile(objects)).filter((rule) => rule.alert)) {
    const beats = alert === 'NodeRemediatorHeartbeat';
    const ours = `repair/node-remediator${beats ? '-heartbeat' : ''}/node-remediator`;
    expect(receiversOf(config, { alertname: alert, ...labels }), alert).toBe(
      labels.remediation || beats ? ours : 'default',
    );
  }
  expect(receiversOf(config, { remediation: 'reboot', namespace: 'elsewhere' })).toBe('default');
});

describe('a real Alertmanager', () => {
  const alerts = [
    { alertname: 'NodeOOMKilling', problem: 'OOMKilling', remediation: 'reboot' },
    { alertname: 'NodeNotReady', problem: 'NotReady', remediation: 'replace' },
    {
      alertname: 'NodeKubeletUnhealthy',
      problem: 'KubeletUnhealthy',
      remediation: 'restart-kubelet,reboot',
    },
    { alertname: 'NodeFaultSeen', problem: 'TaskHung', remediation: 'record' },
    { alertname: 'NodeRemediatorHeartbeat' },
  ];

  async function start(values) {
    const delivered = new Set();
    const webhook = await serve(async (request, response) => {
      const { commonLabels } = JSON.parse(Buffer.concat(await request.toArray()).toString());
      if (request.headers.authorization === 'Bearer secret') delivered.add(commonLabels.alertname);
      response.end();
    });
    const folder = scratchFolder();
    const config = toAlertmanagerConfig(renderChart({ values }), {
      authorization,
      url: webhook.url,
    });
    const address = `${LOOPBACK}:${await freePort()}`;
    const command = [
      tool('alertmanager'),
      `--config.file=${folder.writeYaml('alertmanager.yaml', config)}`,
      `--web.listen-address=${address}`,
      '--cluster.listen-address=',
      '--storage.path=data',
    ];
    const server = startProcess({ name: 'alertmanager', folder, command });
    onTestFinished(() => Promise.all([server.stop(), webhook.stop()]));
    const url = `http://${address}`;
    await server.ready(() => answers(`${url}/-/ready`));
    const post = (some) =>
      fetchJson(
        `${url}/api/v2/alerts`,
        some.map((labels) => ({ labels })),
      );

    /** The heartbeat follows last, so the others have had a whole group_wait more than they need. */
    async function deliver(expected: number) {
      await post(alerts.slice(0, -1));
      await waitFor('the alerts', () => delivered.size >= expected - 1);
      await post(alerts.slice(-1));
      await waitFor('the heartbeat', () => delivered.has('NodeRemediatorHeartbeat'));
      return [...delivered].sort();
    }
    return { url, deliver };
  }

  test.each([
    ['holds back reboots outside', '2000', []],
    ['delivers everything inside', '2000:2999', ['NodeOOMKilling']],
  ])('%s the maintenance window', async (_, years, reboots) => {
    const { deliver } = await start({ routing: { maintenanceWindow: [{ years: [years] }] } });
    const expected = [
      'NodeFaultSeen',
      'NodeKubeletUnhealthy',
      'NodeNotReady',
      ...reboots,
      'NodeRemediatorHeartbeat',
    ];
    expect(await deliver(expected.length)).toEqual(expected);
  });

  test.each([
    [['OOMKilling'], ['NodeOOMKilling']],
    [[], []],
  ])('lets only the urgent problems %j pass the window', async (urgentProblems, urgent) => {
    const maintenanceWindow = [{ years: ['2000'] }];
    const { deliver } = await start({ routing: { maintenanceWindow, urgentProblems } });
    const expected = ['NodeFaultSeen', ...urgent, 'NodeRemediatorHeartbeat'];
    expect(await deliver(expected.length)).toEqual(expected);
  });

  test("delivers only records and the heartbeat under the manual's silence", async () => {
    const { url, deliver } = await start({});
    const [command] = /^amtool silence add[^`]*?\n\n/m.exec(readSource('docs/monitoring.md'));
    const env = {
      PATH: `${dirname(tool('amtool'))}:${process.env.PATH}`,
      ALERTMANAGER: url,
      USER: 'me',
    };
    execFileSync('sh', ['-c', command], { env });
    expect(await deliver(2)).toEqual(['NodeFaultSeen', 'NodeRemediatorHeartbeat']);
  });
});
