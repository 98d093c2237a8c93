import { describe, expect, onTestFinished, test } from 'vitest';
import { dashboardQueries } from '../../scripts/generate/dashboards/queries.js';
import { fetchJson } from '../lab/network.js';
import { createFolder } from '../lab/process.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, waitForPods } from '../lab/workloads.js';
import { DEAD_POOLS } from './dead-nodes.cases.js';
import { PATIENT_DRAIN, POD_POOLS } from './pods.cases.js';
import { lab, shareLab } from './shared-lab.js';
import {
  actionsOn,
  expectNothingLeftOn,
  expectReplaced,
  panic,
  runOutOfMemory,
  sceneAt,
  SIDE_BY_SIDE,
  stepsOn,
  waitForChange,
  waitForNotice,
} from './support.js';

const startedAt = Date.now();

shareLab({
  values: { config: { cluster: 'shop', limits: SIDE_BY_SIDE, drain: PATIENT_DRAIN } },
  pools: {
    ...DEAD_POOLS,
    ...POD_POOLS,
    oom: { size: 2 },
    panic: { size: 2, joinTime: 2000 },
    dead: { size: 2 },
    calm: { size: 2 },
    budget: { size: 2 },
    silenced: { size: 2 },
    cni: { size: 1 },
    peer: { size: 1 },
    unlabelled: { size: 1, optIn: false },
  },
});

const allowDisruption = (name: string) =>
  lab.kube.patch(`${BUDGETS}/${name}`, { spec: { minAvailable: 1 } });

describe.concurrent('from kernel line to notice', () => {
  test('a Ready node that starts no pods is told of, until they start', async () => {
    const machine = lab.fleet.machine('cni-1');
    const labels = { alertname: 'NodeStartsNoPods', node: machine.name };
    const isFiring = async () => (await lab.alertmanager.alerts(labels)).length > 0;
    machine.podNetworkWorks = false;
    const started = deploy(lab.kube, { name: 'stuck', pool: 'cni', replicas: 2 });
    const stuckForLong = 'node_remediator:pods_stuck{node="cni-1"} offset 20s';
    await waitFor('stuck pods', async () => (await lab.prometheus.query(stuckForLong)).length);

    await deploy(lab.kube, { name: 'fine', pool: 'peer' });
    await waitFor('the alert', isFiring);
    await waitForNotice(lab, machine, /StartsNoPods/);
    machine.podNetworkWorks = true;

    await started;
    await waitFor('its end', async () => !(await isFiring()));
    expect(actionsOn(lab, machine)).toEqual([]);
  });

  test('two OOM kills get the node drained, rebooted and returned', async () => {
    const machine = lab.fleet.machine('oom-1');
    const { bootId } = machine;
    await deploy(lab.kube, { name: 'cart', pool: 'oom', replicas: 2, minAvailable: 1 });
    await deploy(lab.kube, { name: 'agent', pool: 'oom', replicas: 2, kind: 'DaemonSet' });
    const atReboot = sceneAt(lab, 'RebootInstances', machine);

    await runOutOfMemory(machine);
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    const { node, pods } = await atReboot;
    expect(node.spec.unschedulable).toBe(true);
    expect(pods.map((pod) => pod.metadata.labels.app)).toEqual(['agent']);
    expect(lab.journal.of(machine.name, 'pod leaving')).toHaveLength(1);
    expect(machine.bootId).not.toBe(bootId);
    expect(status?.evidence?.console).toContain('Out of memory: Killed process 4388');
    await expectNothingLeftOn(lab, machine);

    const { message } = await waitForNotice(lab, machine, /repaired/i);
    for (const fact of ['shop', 'oom-1', 'OOMKilling', 'reboot', 'task=dd,pid=4211']) {
      expect(message).toContain(fact);
    }
    await waitFor('the Events in kubectl describe', async () => {
      const described = await lab.controlPlane.kubectl(['describe', 'node', machine.name]);
      return ['Start', 'Action', 'Succeed'].every((end) => described.includes(`NodeRepair${end}`));
    });
  });

  test('three panics get the node replaced, with the successor Ready before the drain', async () => {
    const machine = lab.fleet.machine('panic-1');
    await deploy(lab.kube, { name: 'search', pool: 'panic', replicas: 2, minAvailable: 1 });
    const atTermination = sceneAt(lab, 'TerminateInstances', machine);

    for (let count = 0; count < 3; count++) await panic(lab, machine);
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['DetachInstances', 'TerminateInstances']);
    const [joined] = lab.journal.of('panic-3', 'Ready=True');
    const [evicted] = lab.journal.of(machine.name, 'pod leaving');
    expect(evicted.revision).toBeGreaterThan(joined.revision);
    expect((await atTermination).pods).toEqual([]);
    await expectReplaced(lab, machine, 2);
    await expectNothingLeftOn(lab, lab.fleet.machine('panic-3'));
    await waitForPods(lab.kube, 'search', 2);

    const { message } = await waitForNotice(lab, machine, /repaired/i);
    expect(message).toMatch(/Repaired by replace: UnplannedReboots/);
    expect(message.match(/Kernel panic - not syncing/g)).toHaveLength(3);
    expect(await lab.controlPlane.kubectl(['get', 'nir'])).toMatch(/panic-1.*Repaired/);
  });

  test('a node that stays NotReady is replaced, once it has a successor', async () => {
    const machine = lab.fleet.machine('dead-1');
    const successorAtTermination = sceneAt(lab, 'TerminateInstances', machine).then(() =>
      lab.fleet.isReady('dead-3'),
    );

    await machine.die();
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(actionsOn(lab, machine)).toEqual(['DetachInstances', 'TerminateInstances']);
    expect(await successorAtTermination).toBe(true);
    await expectReplaced(lab, machine, 2);
    expect((await waitForNotice(lab, machine, /repaired/i)).message).toContain('NotReady');
  });

  test('a container at its own limit is recorded, and its node left alone', async () => {
    const machine = lab.fleet.machine('calm-1');
    for (const pid of [1, 2, 3]) await machine.runOutOfMemory('container', pid);

    const { spec, status } = await lab.waitForReport(machine.name, 'to be quiet again', (report) =>
      report.spec.alerts.every(({ sources }) => sources.every(({ resolvedAt }) => resolvedAt)),
    );

    expect(spec.alerts).toMatchObject([{ problem: 'ContainerOOMKilling', ladder: ['record'] }]);
    expect(status?.phase).toBe('Observed');
    expect(actionsOn(lab, machine)).toEqual([]);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });

  test('a node that is Ready again in time raises nothing', async () => {
    const machine = lab.fleet.machine('calm-2');
    const alerts = () => lab.prometheus.query('ALERTS{alertname="NodeNotReady",node="calm-2"}');

    machine.ready = false;
    await waitFor('the alert to be pending', async () => (await alerts()).length === 1);
    machine.ready = true;
    await waitFor('the alert to be gone', async () => (await alerts()).length === 0);

    const fired = 'last_over_time(ALERTS{alertstate="firing",node="calm-2"}[5m])';
    expect(await lab.prometheus.query(fired)).toEqual([]);
    expect(lab.report(machine.name)).toBeUndefined();
  });

  test('a disruption budget holds the reboot back until it allows the eviction', async () => {
    const machine = lab.fleet.machine('budget-1');
    await deploy(lab.kube, { name: 'ledger', pool: 'budget', replicas: 2, minAvailable: 2 });

    await runOutOfMemory(machine);
    await lab.waitForReport(machine.name, 'to name the budget', ({ status }) =>
      status?.message.includes('ledger'),
    );
    expect(lab.journal.of(machine.name, 'pod leaving')).toEqual([]);
    expect(actionsOn(lab, machine)).toEqual([]);

    await allowDisruption('ledger');
    await lab.waitForPhase(machine.name, 'Repaired');
    expect(lab.journal.of(machine.name, 'pod leaving')).toHaveLength(1);
    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
  });

  test('a silence set during the drain cancels the repair and undoes it', async () => {
    const machine = lab.fleet.machine('silenced-1');
    await deploy(lab.kube, { name: 'mail', pool: 'silenced', replicas: 2, minAvailable: 2 });
    await runOutOfMemory(machine);
    await waitForChange(lab, machine, 'cordoned');

    await lab.alertmanager.silence({ node: machine.name });
    await allowDisruption('mail');
    const { status } = await lab.waitForReport(machine.name, 'to end its repair', (report) =>
      report.status?.history?.at(0),
    );

    expect(status?.history).toMatchObject([{ ending: { outcome: 'Cancelled' } }]);
    expect(status?.history?.[0].ending?.message).toMatch(/silence/i);
    expect(stepsOn(lab, machine)).toEqual(['reboot Stopped']);
    expect(actionsOn(lab, machine)).toEqual([]);
    await expectNothingLeftOn(lab, machine);
  });

  test('a node that has not opted in gets a notice with the reason, and no repair', async () => {
    const machine = lab.fleet.machine('unlabelled-1');

    await runOutOfMemory(machine);

    const { message } = await waitForNotice(lab, machine, /unlabelled-1/);
    expect(message).toContain('npd-node-replace-enabled');
    expect(actionsOn(lab, machine)).toEqual([]);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });
});

describe('after those repairs', () => {
  test('a backtest of the same rules finds the faults, and no others', async () => {
    const folder = createFolder('backtest');
    onTestFinished(folder.remove);
    const { code, stdout, stderr } = await lab.run(
      ...['rules', 'backtest', lab.prometheus.ruleFile, '--prometheus', lab.prometheus.url],
      ...['--since', '10m', '--config', folder.write('config.yaml', lab.settings.config)],
      ...['-o', 'json'],
    );

    expect(code, stderr).toBe(0);
    const { alerts } = JSON.parse(stdout);
    expect(alerts).toEqual(
      expect.arrayContaining(
        [
          { node: 'oom-1', problem: 'OOMKilling', outcome: 'Repair', step: 'reboot' },
          { node: 'panic-1', problem: 'UnplannedReboots', outcome: 'Repair', step: 'replace' },
          { node: 'dead-1', problem: 'NotReady', outcome: 'Repair', step: 'replace' },
        ].map((alert) => expect.objectContaining(alert)),
      ),
    );
    const silent = [...lab.fleet.machines.values()].filter(
      ({ name, state }) => name.startsWith('silent-') && state === 'off',
    );
    expect(silent).toHaveLength(1);
    const broken = [
      ...['budget-1', 'dead-1', 'oom-1', 'panic-1', 'silenced-1', 'unlabelled-1'],
      ...[silent[0].name, 'local-1', 'tolerant-1', 'guarded-1', 'target-1', 'lone-1', 'cni-1'],
    ];
    // A scrape may catch the dead node's instance terminated, which is a second alert for it.
    expect(new Set(alerts.map(({ node }) => node))).toEqual(new Set(broken));
  });

  test('every dashboard query has data', async () => {
    const queries = dashboardQueries({ node: 'oom-1' });
    const range = { start: `${startedAt / 1000}`, end: `${Date.now() / 1000}`, step: '1' };
    const empty = [];
    for (const { dashboard, title, expr } of queries) {
      const query = new URLSearchParams({ query: expr, ...range });
      const { data } = await fetchJson(`${lab.prometheus.url}/api/v1/query_range?${query}`);
      if (data.result.length === 0) empty.push(`${dashboard}, ${title}: ${expr}`);
    }
    expect(queries.length).toBeGreaterThan(10);
    expect(empty).toEqual([]);
  });
});
