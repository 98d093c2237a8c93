import { describe, expect, test } from 'vitest';
import { waitFor } from '../lab/wait.js';
import { deploy } from '../lab/workloads.js';
import { lab } from './shared-lab.js';
import { actionsOn, expectNothingLeftOn, waitForChange, waitForNotice } from './support.js';

export const DEAD_POOLS = { silent: { size: 2 }, local: { size: 1 } };

const nodePath = ({ name }) => `/api/v1/nodes/${name}`;

async function databaseIn(pool: string) {
  const [pod] = await deploy(lab.kube, { name: pool, pool, kind: 'StatefulSet' });
  const path = `/api/v1/namespaces/default/pods?labelSelector=app=${pool}`;
  const hasHeir = async () =>
    (await lab.kube.list(path)).some(({ metadata }) => metadata.uid !== pod.metadata.uid);
  return { machine: lab.fleet.machine(pod.spec.nodeName), hasHeir };
}

describe.concurrent('a dead node', () => {
  test('is fenced although its Node is deleted the moment that its instance ends', async () => {
    const { machine, hasHeir } = await databaseIn('silent');
    let held;
    // As the cloud controller does, and before the receiver has heard EC2's answer.
    lab.cloud.afterCall(async (call) => {
      if (call !== lab.cloud.callsTo('TerminateInstances', machine.instance.id)[0]) return;
      await lab.kube.delete(nodePath(machine));
      held = (await lab.kube.get(nodePath(machine))).metadata;
    });

    await machine.die();
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');

    expect(held).toMatchObject({
      deletionTimestamp: expect.any(String),
      finalizers: ['node-remediator.dev/fence'],
    });
    const fenced = await waitForChange(lab, machine, 'out of service');
    expect((await waitForChange(lab, machine, 'deleted')).revision).toBeGreaterThan(
      fenced.revision,
    );
    await waitFor("the pod's heir", hasHeir);
    expect(status.history[0].disrupted).toMatchObject([{ how: 'Released', count: 1 }]);
    const [termination] = lab.cloud.callsTo('TerminateInstances', machine.instance.id);
    // EC2 reports it sound, so its system gets its shutdown.
    expect(termination.params.SkipOsShutdown).toBeUndefined();
  });

  test('that is stopped with a local volume is fenced, kept, and freed once started', async () => {
    const { machine, hasHeir } = await databaseIn('local');
    const here = { key: 'kubernetes.io/hostname', operator: 'In', values: [machine.name] };
    await lab.kube.create('/api/v1/persistentvolumes', {
      metadata: { name: 'scratch' },
      spec: {
        accessModes: ['ReadWriteOnce'],
        capacity: { storage: '1Gi' },
        claimRef: { namespace: 'default', name: 'scratch' },
        local: { path: '/mnt/scratch' },
        nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [here] }] } },
      },
    });

    await lab.cloud.stopInstance(machine.instance.id);

    await waitFor("the pod's heir", hasHeir);
    expect((await waitForNotice(lab, machine, /is stopped/)).message).toContain('default/local-0');
    expect((await waitForNotice(lab, machine, /Approval needed/)).message).toContain('scratch');
    expect(lab.report(machine.name).spec.alerts).toContainEqual(
      expect.objectContaining({ alertname: 'NodeInstanceDown' }),
    );

    await lab.cloud.ask('ec2', 'StartInstances', { 'InstanceId.1': machine.instance.id });

    await lab.waitForReport(machine.name, 'to lift its fence', ({ status }) => !status.fence);
    // The status is stored before the Node is made to match it.
    const { metadata } = await waitFor('the taint to come off', async () => {
      const node = await lab.kube.get(nodePath(machine));
      return !node.spec.taints?.some(({ key }) => key.endsWith('/out-of-service')) && node;
    });
    expect(metadata.finalizers).toBeUndefined();
    await expectNothingLeftOn(lab, machine);
    expect(actionsOn(lab, machine)).toEqual([]);
  });
});
