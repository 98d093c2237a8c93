import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { EVERYTHING } from '../deploy/everything.js';
import { lab, shareLab } from '../e2e/shared-lab.js';
import {
  actionsOn,
  expectNothingLeftOn,
  expectReplaced,
  runOutOfMemory,
  SIDE_BY_SIDE,
  waitForNotice,
} from '../e2e/support.js';
import { imitateOperator, type Installation, type Site } from '../lab/installation.js';
import {
  IDLE,
  startAlertmanager,
  startPrometheus,
  takeOverAlertmanager,
} from '../lab/monitoring.js';
import { fetchJson } from '../lab/network.js';
import { Cleanup } from '../lab/process.js';
import { scaleRoute, SPEED } from '../lab/scale.js';
import { allOf, waitFor } from '../lab/wait.js';
import { startRealStack } from './operator.js';
import { startStateMetrics } from './state-metrics.js';

// The tests are one story: each goes on with the release that the one before left.

let site: Site;
let stack: Awaited<ReturnType<typeof startRealStack>>;
let imitatedStateMetrics: string;

shareLab({
  values: {
    config: { limits: SIDE_BY_SIDE },
    nodeSelector: { 'eks.amazonaws.com/nodegroup': 'system' },
  },
  pools: {
    system: { size: 1, optIn: false },
    oom: { size: 1 },
    late: { size: 1 },
    dead: { size: 2 },
  },
  async install(cleanup, given) {
    site = given;
    imitatedStateMetrics = site.fleet.stateMetrics;
    [site.fleet.stateMetrics, stack] = await allOf([
      startStateMetrics(cleanup, site.controlPlane.kubeconfig),
      startRealStack(cleanup, site),
    ]);
    return stack.release('install', site.values);
  },
});

const hoursFromNow = (hours: number) =>
  new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);

/** Upgrades the release, and has Alertmanager load what the operator then writes. */
async function setWindow(from: number, to: number) {
  const times = [{ startTime: hoursFromNow(from), endTime: hoursFromNow(to) }];
  const { routing } = await stack.release(
    'upgrade',
    { ...site.values, routing: { maintenanceWindow: [{ times }] } },
    (written) => JSON.stringify(written).includes(`"${times[0].startTime}"`),
  );
  const route = scaleRoute(routing.route, SPEED);
  await takeOverAlertmanager(lab.alertmanager, { ...routing, route });
}

const asksForReboot = (node: string) =>
  lab.report(node)?.spec.alerts.some(({ ladder }) => ladder.includes('reboot')) ?? false;

describe('on the rules, routing and scrape jobs that the operator wrote', () => {
  test('two OOM kills get a node rebooted', async () => {
    const machine = lab.fleet.machine('oom-1');

    await runOutOfMemory(machine);
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    await waitForNotice(lab, machine, /repaired/i);
    await expectNothingLeftOn(lab, machine);
  });

  test('doctor follows the chain', async () => {
    const { stdout } = await lab.run(
      ...['doctor', '-o', 'json', '--no-aws', '--receiver', lab.receivers.url],
      ...['--prometheus', lab.prometheus.url, '--alertmanager', lab.alertmanager.url],
    );
    const { links } = JSON.parse(stdout);
    const chain = ['detector', 'rules', 'alerting', 'route', 'delivery'];
    expect(links.filter(({ link }) => chain.includes(link))).toMatchObject(
      chain.map((link) => ({ link, verdict: 'ok' })),
    );
  });

  test("outside the window a reboot waits, and kube-state-metrics' dead node is replaced", async () => {
    const [late, dead] = ['late-1', 'dead-1'].map((name) => lab.fleet.machine(name));
    await setWindow(2, 3);

    await runOutOfMemory(late);
    const held = () => lab.alertmanager.alerts({ alertname: 'NodeOOMKilling', node: late.name });
    await waitFor('the alert to reach Alertmanager', async () => (await held()).length);
    await dead.die();
    const { status } = await lab.waitForPhase(dead.name, 'Repaired');

    expect(status.history[0].cause.problem).toBe('NotReady');
    await expectReplaced(lab, dead, 2);
    const sources = await lab.prometheus.query('count by (instance) (kube_node_status_condition)');
    expect(sources.map(({ metric }) => metric.instance)).toEqual([lab.fleet.stateMetrics]);
    expect(await held()).toHaveLength(1);
    expect([asksForReboot(late.name), actionsOn(lab, late)]).toEqual([false, []]);
  });

  test('the reboot follows once the window is open', async () => {
    await setWindow(-1, 1);

    await lab.waitForPhase('late-1', 'Repaired');

    expect(actionsOn(lab, lab.fleet.machine('late-1'))).toEqual(['RebootInstances']);
  });
});

/** What Prometheus makes of these jobs, and the labels that it puts on an alert. */
async function runOn(cleanup: Cleanup, { prometheus: options }: Installation) {
  const rules = { groups: [{ name: 'probe', rules: [{ alert: 'Probe', expr: 'vector(1)' }] }] };
  const alertmanager = cleanup.add(await startAlertmanager(IDLE));
  const { url } = cleanup.add(
    await startPrometheus({
      ...options,
      rules,
      alertmanager: alertmanager.address,
      evaluationInterval: '1s',
      resendDelay: '1s',
    }),
  );
  const targets = await waitFor('targets in every job', async () => {
    const { activeTargets } = (await fetchJson(`${url}/api/v1/targets?state=active`)).data;
    const jobs = new Set(activeTargets.map(({ scrapePool }) => scrapePool));
    return jobs.size === options.scrapeConfigs.length && activeTargets;
  });
  const alert = await waitFor('the alert', async () => (await alertmanager.alerts())[0]);
  const byUrl = targets.map(({ scrapeUrl, scrapePool, labels, scrapeInterval, scrapeTimeout }) => [
    scrapeUrl,
    { scrapePool, labels, scrapeInterval, scrapeTimeout },
  ]);
  const treatments = options.scrapeConfigs.map((job) => [
    job.job_name,
    [job.honor_labels ?? false, job.metric_relabel_configs ?? []],
  ]);
  return {
    targets: Object.fromEntries(byUrl),
    treatments: Object.fromEntries(treatments),
    alertLabels: alert.labels,
  };
}

describe("with every part of the chart switched on, the lab's imitation of the operator", () => {
  const cleanup = new Cleanup();
  let real: Installation, imitated: Installation;

  beforeAll(async () => {
    const values = {
      ...EVERYTHING,
      monitoring: {},
      config: { ...site.values.config, alerts: { match: 'tier in (eu.1, us),!canary' } },
    };
    real = await stack.release('upgrade', values, (written) =>
      JSON.stringify(written).includes('saturday'),
    );
    imitated = await imitateOperator(cleanup, { ...site, values });
  });
  afterAll(cleanup.stop);

  test('has the same rules', () => {
    const byName = ({ rules }) => Object.fromEntries(rules.groups.map((each) => [each.name, each]));
    expect(byName(imitated)).toEqual(byName(real));
  });

  test('has the same routes, webhooks and window', () => {
    // These are Alertmanager's defaults, and each side spells out one of them.
    const defaults = { type: 'Bearer', max_alerts: 0 };
    function ours({ routing, token }) {
      // The first receiver, where other alerts go, is the user's own.
      const parts = [routing.route.routes, routing.receivers.slice(1), routing.mute_time_intervals];
      return JSON.parse(JSON.stringify(parts).replaceAll(token, 'TOKEN'), (key, value) =>
        value === defaults[key] ? undefined : value,
      );
    }
    expect(ours(imitated)).toEqual(ours(real));
  });

  test('gives targets and alerts the same labels', async () => {
    const [ours, theirs] = await allOf([imitated, real].map((each) => runOn(cleanup, each)));
    expect(ours).toEqual(theirs);
  });
});

test("the lab's imitation of kube-state-metrics serves the same series", async () => {
  const amounts = {
    'nvidia.com/gpu': '8',
    'ephemeral-storage': '20Gi',
    'hugepages-2Mi': '0',
    cpu: '3920m',
  };
  const { kube } = lab;
  await kube.create('/api/v1/nodes', {
    metadata: {
      name: 'odd',
      labels: { 'node-role.kubernetes.io/worker': '' },
      finalizers: ['example.com/kept'],
    },
    spec: {
      unschedulable: true,
      podCIDR: '10.1.0.0/24',
      taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }],
    },
    status: {
      capacity: amounts,
      addresses: [
        { type: 'Hostname', address: 'odd' },
        { type: 'InternalIP', address: '127.0.0.2' },
      ],
      nodeInfo: { osImage: 'Some "Linux"', systemUUID: 'ec2-1' },
    },
  });
  await kube.delete('/api/v1/nodes/odd');
  const pods = '/api/v1/namespaces/default/pods';
  const main = { name: 'main', image: 'main' };
  await kube.create(pods, {
    metadata: { name: 'stuck' },
    spec: { nodeName: 'odd', containers: [main] },
  });
  const state = { waiting: { reason: 'ContainerCreating' } };
  await kube.patch(`${pods}/stuck/status`, {
    status: { startTime: '2026-01-01T00:00:00Z', containerStatuses: [{ ...main, state }] },
  });

  async function seriesAt(address: string) {
    const lines = (await (await fetch(`http://${address}/metrics`)).text()).split('\n');
    const samples = lines.filter((line) => /^\w/.test(line)).map((line) => line.split(/ (?=\S+$)/));
    return samples.map(([series, value]) => `${series} ${Number(value)}`).sort();
  }

  // Each follows the API server by a watch of its own.
  await vi.waitFor(
    async () => {
      const [ours, theirs] = await allOf(
        [imitatedStateMetrics, lab.fleet.stateMetrics].map(seriesAt),
      );
      expect(theirs.join('\n')).toContain('kube_node_deletion_timestamp{node="odd"}');
      expect(theirs.join('\n')).toContain('reason="ContainerCreating"');
      expect(ours).toEqual(theirs);
    },
    { timeout: 20_000, interval: 250 },
  );
});
