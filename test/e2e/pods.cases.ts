import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { valuesOf } from '../lab/cloud/wire.js';
import { freePort, LOOPBACK } from '../lab/network.js';
import { SPEED } from '../lab/scale.js';
import { waitFor } from '../lab/wait.js';
import { BUDGETS, deploy, waitForPods } from '../lab/workloads.js';
import { lab } from './shared-lab.js';
import { actionsOn, runOutOfMemory, waitForNotice } from './support.js';

const EXCLUDED = 'node.kubernetes.io/exclude-from-external-load-balancers';

export const POD_POOLS = {
  tolerant: { size: 2 },
  guarded: { size: 2 },
  target: { size: 1 },
  lone: { size: 1 },
};

/** The API server's 30 seconds for a webhook, and the receiver's looks at a target, are not scaled. */
export const PATIENT_DRAIN = { timeout: '1h', loadBalancerTimeout: '40m' };

const isExcluded = async ({ name }) =>
  EXCLUDED in (await lab.kube.get(`/api/v1/nodes/${name}`)).metadata.labels;

function waitForMessage({ name }, words: RegExp) {
  const status = () => lab.report(name)?.status;
  const check = () => words.test(status()?.message ?? '') && status();
  return waitFor(`${name} to say ${words}`, check, { explain: () => status()?.message });
}

/** Denies the evictions of one app, until it is told to hang. The API server waits 30 s for it. */
async function startWebhook(app: string) {
  const { ca, servingKey } = lab.controlPlane;
  const webhook = { hangs: false, stop: () => server.close().closeAllConnections() };
  const server = createServer({ cert: ca, key: servingKey }, async (incoming, outgoing) => {
    const { request, apiVersion, kind } = await json(incoming);
    if (webhook.hangs) return;
    const status = { code: 429, message: 'a backup is running' };
    outgoing.setHeader('content-type', 'application/json');
    const response = { uid: request.uid, allowed: false, status };
    outgoing.end(JSON.stringify({ apiVersion, kind, response }));
  });
  const port = await freePort();
  await once(server.listen(port, LOOPBACK), 'listening');
  await lab.kube.create('/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: app },
    webhooks: [
      {
        name: 'guard.example.com',
        clientConfig: { url: `https://${LOOPBACK}:${port}`, caBundle: btoa(ca) },
        rules: [
          {
            apiGroups: [''],
            apiVersions: ['v1'],
            operations: ['CREATE'],
            resources: ['pods/eviction'],
          },
        ],
        matchConditions: [{ name: 'app', expression: `request.name.startsWith('${app}-')` }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        timeoutSeconds: 30,
      },
    ],
  });
  return webhook;
}

/** A Network Load Balancer with the instance as its target. Returns the controller's deregistration. */
async function registerTarget(instanceId: string) {
  const elb = (action, fields) => lab.cloud.ask('elasticloadbalancing', action, fields);
  const subnets = await lab.cloud.ask('ec2', 'DescribeSubnets');
  const [[subnet], [VpcId]] = [valuesOf('subnetId', subnets), valuesOf('vpcId', subnets)];
  const balancer = { Name: 'ingress', Type: 'network', 'Subnets.member.1': subnet };
  const [LoadBalancerArn] = valuesOf('LoadBalancerArn', await elb('CreateLoadBalancer', balancer));
  const tcp = { Protocol: 'TCP', Port: 443 };
  const group = await elb('CreateTargetGroup', {
    Name: 'ingress',
    TargetType: 'instance',
    VpcId,
    ...tcp,
  });
  const [TargetGroupArn] = valuesOf('TargetGroupArn', group);
  await elb('CreateListener', {
    LoadBalancerArn,
    ...tcp,
    'DefaultActions.member.1.Type': 'forward',
    'DefaultActions.member.1.TargetGroupArn': TargetGroupArn,
  });
  const target = {
    TargetGroupArn,
    'Targets.member.1.Id': instanceId,
    'Targets.member.1.Port': 30443,
  };
  await elb('RegisterTargets', target);
  return () => elb('DeregisterTargets', target);
}

describe.concurrent('pods and traffic', () => {
  test('pods that the scheduler puts back on the cordoned node keep their budget', async () => {
    const machine = lab.fleet.machine('tolerant-1');
    const tolerations = [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists' }];
    const gateway = { name: 'gateway', pool: 'tolerant', replicas: 2, minAvailable: 1 };
    // The other node could take them, but the scheduler avoids it.
    const taints = [{ key: 'example.com/spare', effect: 'PreferNoSchedule' }];
    await lab.kube.patch('/api/v1/nodes/tolerant-2', { spec: { taints } });
    await deploy(lab.kube, { ...gateway, tolerations });

    await runOutOfMemory(machine);
    await waitFor(
      'both evictions',
      () => lab.report(machine.name)?.status?.repair?.disrupted?.[0].count === 2,
    );
    await waitForPods(lab.kube, 'gateway', 2);
    await waitForMessage(machine, /^Budget default\/gateway cannot spare .*came back/);

    expect([actionsOn(lab, machine), await isExcluded(machine)]).toEqual([[], false]);
    await lab.kube.patch(`${BUDGETS}/gateway`, { spec: { minAvailable: 0 } });
    const { message } = await waitForNotice(lab, machine, /repaired/i);
    expect(message).toContain('Evicted 2 pods: Deployment default/gateway (2)');
  });

  test("a webhook's denial is quoted, and one that fails open after 30 s is heard out", async ({
    onTestFinished,
  }) => {
    const machine = lab.fleet.machine('guarded-1');
    const webhook = await startWebhook('vault');
    onTestFinished(webhook.stop);
    await deploy(lab.kube, { name: 'vault', pool: 'guarded', replicas: 2, minAvailable: 1 });

    await runOutOfMemory(machine);
    const denied = await waitForMessage(machine, /guard.example.com.*a backup is running/);

    expect([denied.reason, await isExcluded(machine)]).toEqual(['EvictionFailed', false]);
    webhook.hangs = true;
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');
    expect(status.history[0].disrupted).toMatchObject([{ workload: 'Deployment default/vault' }]);
  });

  test("a pod with nowhere to go serves through the load balancers' time", async () => {
    const machine = lab.fleet.machine('lone-1');
    await deploy(lab.kube, { name: 'kiosk', pool: 'lone' });

    await runOutOfMemory(machine);
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');

    const excludedAt = Date.parse(status.history[0].steps[0].progress.exclusion.at);
    const [eviction] = lab.journal.of(machine.name, 'pod leaving');
    expect(eviction.at - excludedAt).toBeGreaterThanOrEqual(30_000 / SPEED);
    await waitForPods(lab.kube, 'kiosk', 1);
  });

  test('the reboot waits until the target group has let the instance go', async () => {
    const machine = lab.fleet.machine('target-1');
    const deregister = await registerTarget(machine.instance.id);

    await runOutOfMemory(machine);
    await waitForMessage(machine, /targetgroup\/ingress.* to let go/);
    const exclusion = () => lab.report(machine.name).status.repair.steps[0].progress.exclusion;
    const { checkedAt } = exclusion();
    await waitFor('another look', () => exclusion().checkedAt > checkedAt);

    expect([actionsOn(lab, machine), await isExcluded(machine)]).toEqual([[], true]);
    await deregister();
    const { status } = await lab.waitForPhase(machine.name, 'Repaired');
    expect(status.history[0].steps[0].progress.exclusion.result).toBe('LetGo');
  });
});
