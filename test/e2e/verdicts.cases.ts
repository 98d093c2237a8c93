import { describe, expect, test } from 'vitest';
import { waitFor } from '../lab/wait.js';
import { lab } from './shared-lab.js';
import { actionsOn, episode, noticesOn, stepsOn, waitForNotice } from './support.js';

export const VERDICT_POOLS = {
  hidden: { size: 1 },
  stray: { size: 1 },
  lent: { size: 1 },
  held: { size: 1 },
  forger: { size: 1 },
  victim: { size: 1 },
};

const sourceOn = (node: string, problem: string) =>
  lab.report(node)?.spec.alerts.find((alert) => alert.problem === problem)?.sources[0];

describe.concurrent('what is believed', () => {
  test('a fault that survives its reboot is never called Repaired, and stays cordoned', async () => {
    const machine = lab.fleet.machine('hidden-1');

    await machine.fail('SystemdOffline', { curedBy: [] });
    await waitForNotice(lab, machine, /failed \(NotCured\)/);

    expect(actionsOn(lab, machine)).toEqual(['RebootInstances']);
    expect(noticesOn(lab, machine).filter(({ subject }) => /Repaired/.test(subject))).toEqual([]);
    expect((await lab.kube.get('/api/v1/nodes/hidden-1')).spec.unschedulable).toBe(true);
  });

  test("one replica's resolution, which the other takes back, passes for no cure", async () => {
    const machine = lab.fleet.machine('stray-1');
    const alert = episode(lab, machine.name, 'RuntimeDown', 'restart-runtime,reboot');
    await alert.fire();
    await waitFor('the restart', () => actionsOn(lab, machine).length > 0);

    await alert.resolve();
    await waitFor('the resolution', () => sourceOn(machine.name, 'RuntimeDown')?.resolvedAt);
    await alert.fire();
    await waitFor('the reboot', () => actionsOn(lab, machine).length > 1);
    await alert.resolve();
    await lab.waitForPhase(machine.name, 'Repaired');

    expect(stepsOn(lab, machine)).toEqual(['restart-runtime Failed', 'reboot Succeeded']);
  });

  test("a webhook that borrows a record's fingerprint gets no replacement", async () => {
    const machine = lab.fleet.machine('lent-1');
    const record = episode(lab, machine.name, 'TaskHung', 'record');
    await record.fire();
    const source = await waitFor('the record', () => sourceOn(machine.name, 'TaskHung'));

    const labels = { ...record.labels, remediation: 'replace' };
    const answer = await fetch(`${lab.receivers.url}/webhook`, {
      method: 'POST',
      headers: { authorization: `Bearer ${lab.settings.token}` },
      body: JSON.stringify({ alerts: [{ ...source, status: 'firing', labels }] }),
    });
    expect(answer.status).toBe(200);
    await lab.waitForReport(machine.name, 'to refuse it', ({ status }) =>
      /^Alert(Unconfirmed|Resolved)$/.test(status?.reason ?? ''),
    );

    expect(actionsOn(lab, machine)).toEqual([]);
    expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
  });

  test("a tenant's series about another node touches neither node", async () => {
    const [forger, victim] = ['forger-1', 'victim-1'].map((name) => lab.fleet.machine(name));

    forger.forged = [
      'problem_gauge{node="victim-1",type="CperHardwareErrorFatal",reason="Forged"} 1',
      'node_remediator_instance_state{node="victim-1",state="stopped"} 1',
    ];
    await lab.waitForReport(
      forger.name,
      'to refuse it',
      ({ status }) => status?.reason === 'ConditionNotTrue',
    );

    const forged = await lab.prometheus.query('problem_gauge{reason="Forged"}');
    expect(forged.map(({ metric }) => [metric.job, metric.exported_node]).sort()).toEqual([
      ['node-exporter', 'victim-1'],
      ['node-problem-detector', undefined],
    ]);
    expect(lab.report(victim.name)).toBeUndefined();
    for (const machine of [forger, victim]) {
      expect(actionsOn(lab, machine)).toEqual([]);
      expect(lab.journal.of(machine.name, 'cordoned')).toEqual([]);
    }
  });

  test('explain names the silence that holds an alert back', async () => {
    const machine = lab.fleet.machine('held-1');
    await lab.alertmanager.silence({ node: machine.name });

    await episode(lab, machine.name, 'BadMemory', 'replace').fire();
    await lab.waitForPhase(machine.name, 'Waiting');

    const { stdout } = await lab.run('explain', machine.name);
    expect(stdout).toMatch(
      /NodeBadMemory asks for replace, and is suppressed by silence [\da-f-]{36}/,
    );
    expect(actionsOn(lab, machine)).toEqual([]);
  });
});
